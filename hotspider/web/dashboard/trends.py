"""The pages of stories, lists, keywords and search."""

import datetime as dt
import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from itertools import groupby
from typing import Annotated

from fastapi import APIRouter, Depends, Response
from fastapi.responses import RedirectResponse

from hotspider.errors import Translatable, UsageError
from hotspider.health.watches import silences
from hotspider.storage.articles import Articles
from hotspider.storage.ranks import Ranks
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.sources import SourceStates
from hotspider.storage.store import Store
from hotspider.stories.corrections import decisions_on
from hotspider.stories.reading import hottest, top_stories
from hotspider.stories.summary import by_language
from hotspider.stories.threads import (
    counterpart_stories,
    likely_pairs,
    related_stories,
    top_threads,
    whole_thread,
)
from hotspider.trends.history import Point, by_source, search
from hotspider.trends.scope import ALL_TIME, DAY, Period, day_of, recent_period
from hotspider.web.api import trends as api
from hotspider.web.api.parameters import AnyPeriod, ChosenSources, CurrentPaging, time_of
from hotspider.web.context import FRESH_STORIES_OR_NOTICE
from hotspider.web.dashboard.view import CurrentView

router = APIRouter()

_THREADS_OF_A_LANGUAGE = 15
_STORIES_THAT_ORDER_LISTS = 30
_KEPT_PARAMETERS = ("date", "lang", "theme")

_YEARS = range(1971, 3000)

_RANK_TICKS = (1, 3, 5, 10, 20, 30, 50, 100, 200, 500, 1000)
_STEP_MINUTES = (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440)
_MOST_TIME_TICKS = 6
_MOST_CHART_ROWS = 48
_DAY = timedelta(days=1)


@dataclass(slots=True)
class Day:
    """A local calendar day or, if none is chosen, the 24 hours up to the last snapshot."""

    date: dt.date
    is_chosen: bool
    period: Period
    last_snapshot: dt.datetime | None

    @property
    def chosen(self) -> dt.date | None:
        return self.date if self.is_chosen else None

    @property
    def last_moment(self) -> str:
        """Of a chosen day, as a time is typed."""
        return (self.period.until - dt.timedelta(milliseconds=1)).isoformat() if self.is_chosen else ""

    @property
    def before(self) -> dt.date:
        return self.date - DAY

    @property
    def after(self) -> dt.date | None:
        has_later = self.last_snapshot and self.last_snapshot >= self.period.until
        return self.date + DAY if has_later else None

    def percent(self, moment: dt.datetime) -> float:
        """How far into the day's 24 hours the moment is."""
        return round(min(100, max(0, 100 * (moment - self.period.since) / DAY)), 1)


async def _day(view: CurrentView, date: dt.date | None = None) -> Day:
    store = view.context.store
    last = await Snapshots(store).last_time()
    if not date:
        period = await recent_period(store)
        return Day((period.since + DAY).astimezone(view.zone).date(), False, period, last)
    if date.year not in _YEARS:
        raise UsageError(
            Translatable("Choose a date from {first} to {last}.", first=_YEARS[0], last=_YEARS[-1])
        )
    return Day(date, True, day_of(dt.datetime.combine(date, dt.time(12), view.zone), view.zone), last)


ChosenDay = Annotated[Day, Depends(_day)]


@router.get("/", dependencies=FRESH_STORIES_OR_NOTICE)
async def stories(
    view: CurrentView, paging: CurrentPaging, sources: ChosenSources, day: ChosenDay
) -> Response:
    found = await api.list_threads(view.context, paging, sources, day.period)
    is_linking = await view.context.trends.linking.is_running()
    rising = [] if paging.offset else await view.context.trends.rising(day.period, sources)
    silent = list(silences(view.context.catalogue, await SourceStates(view.context.store).all()))
    return view.render(
        "stories", silences=silent, rising=rising, found=found, paging=paging, day=day, is_linking=is_linking
    )


@router.get("/stories/{id}", dependencies=FRESH_STORIES_OR_NOTICE)
async def story(view: CurrentView, id: str, day: ChosenDay) -> Response:
    found, store = await api.get_event(view.context, id, day.period), view.context.store
    if found.id != id:
        return RedirectResponse(
            view.url(f"/stories/{found.id}", **{name: view.param(name) for name in _KEPT_PARAMETERS})
        )
    return view.render(
        "story",
        story=found,
        chart=rank_chart(found.ranks, view.zone),
        thread=found.thread and await whole_thread(store, found.thread),
        related=await related_stories(store, found),
        counterparts=await counterpart_stories(store, found),
        articles=await Articles(store).outcomes(entry.id for entry in found.entries),
        decisions=await decisions_on(store, found.id),
    )


@router.get("/threads/{id}", dependencies=FRESH_STORIES_OR_NOTICE)
async def thread(view: CurrentView, id: str) -> Response:
    return view.render("thread", thread=await api.get_thread(view.context, id))


@router.get("/languages", dependencies=FRESH_STORIES_OR_NOTICE)
async def languages(view: CurrentView, day: ChosenDay) -> Response:
    store, linking = view.context.store, view.context.trends.linking
    return view.render(
        "languages",
        day=day,
        chinese=await top_threads(store, day.period, limit=_THREADS_OF_A_LANGUAGE, only="zh"),
        english=await top_threads(store, day.period, limit=_THREADS_OF_A_LANGUAGE, only="en"),
        both=await top_stories(
            store,
            day.period,
            min_sources=2,
            limit=_THREADS_OF_A_LANGUAGE,
            keep=lambda one: len(by_language(one.in_period)) > 1,
        ),
        unsure=await likely_pairs(store, day.period, _THREADS_OF_A_LANGUAGE),
        is_linking=await linking.is_running(),
        lacks_model=await linking.lacks_model(),
    )


@router.get("/keywords", dependencies=FRESH_STORIES_OR_NOTICE)
async def keywords(view: CurrentView, sources: ChosenSources, day: ChosenDay) -> Response:
    period, found = await view.context.trends.keywords(day.period, sources)
    return view.render("keywords", keywords=found, day=day, period=period)


@router.get("/boards")
async def all_lists(
    view: CurrentView, paging: CurrentPaging, sources: ChosenSources, day: ChosenDay, at: str = ""
) -> Response:
    at = at or day.last_moment
    if not view.param("sources"):
        sources = await _biggest_first(view.context.store, sources, time_of(at, view.context))
    found = await api.list_boards(view.context, paging, sources, at)
    states = await SourceStates(view.context.store).all()
    translated = await view.translated(entry.title for one in found.items for entry in one.entries)
    return view.render(
        "lists",
        found=found,
        paging=paging,
        at=time_of(at, view.context),
        states=states,
        translated=translated,
    )


async def _biggest_first(store: Store, sources: list[str] | None, at: datetime | None) -> list[str]:
    """By how many of the day's top stories each list had."""
    period = await recent_period(store, until=at)
    top = await hottest(store, period, sources, 1, _STORIES_THAT_ORDER_LISTS)
    had = Counter(source for group in top for one in group.values() for source in by_source(one.in_period))
    return sorted(sources or await Snapshots(store).sources(), key=lambda source: -had[source])


@router.get("/boards/{source:path}")
async def one_list(view: CurrentView, source: str, day: ChosenDay, at: str = "") -> Response:
    at = at or day.last_moment
    found = await api.get_board(view.context, source, at)
    states = await SourceStates(view.context.store).all()
    snapshots = await Ranks(view.context.store).at([source], found.taken_at)
    rows = {row.rank: row for snapshot in snapshots for row in snapshot.entries}
    translated = await view.translated(entry.title for entry in found.entries)
    return view.render(
        "list", hot_list=found, rows=rows, at=time_of(at, view.context), states=states, translated=translated
    )


@router.get("/search", dependencies=FRESH_STORIES_OR_NOTICE)
async def search_titles(
    view: CurrentView,
    paging: CurrentPaging,
    sources: ChosenSources,
    day: ChosenDay,
    asked: AnyPeriod,
    q: str = "",
) -> Response:
    period, found = day.period if day.is_chosen and asked == ALL_TIME else asked, []
    if q.strip():
        found = await search(
            view.context.store, q, period, sources=sources, offset=paging.start, limit=paging.probe
        )
    return view.render(
        "search", found=paging.slice(found), paging=paging, day=day, period=period, q=q.strip()
    )


@dataclass(slots=True)
class Chart:
    """The geometry of a chart of rank over time. Every position is a percentage, to fit any width."""

    lines: dict[str, str]
    """Each source's SVG path."""
    dots: dict[str, str]
    """The path of the points where each line starts or breaks off, which a lone snapshot also needs."""
    ranks: list[tuple[float, int]]
    times: list[tuple[float, str]]
    rows: list[tuple[float, datetime, dict[str, int]]]
    """Its values: a place on the time axis, when that stretch starts, and each source's best rank in it."""


def rank_chart(ranks: Mapping[str, list[Point]], zone: tzinfo) -> Chart | None:
    placed = [point for points in ranks.values() for point in points if point.rank]
    if not placed:
        return None
    first, last = min(point.at for point in placed), max(point.at for point in placed)
    margin = max((last - first) / 50, timedelta(minutes=1))
    first, last = first - margin, last + margin
    worst = max(10, *(point.rank or 0 for point in placed))

    def x(moment: datetime) -> float:
        return round(100 * (moment - first) / (last - first), 2)

    def y(rank: int) -> float:
        """A step near the top means more than one near the bottom, so it gets more room."""
        return round(100 * (math.sqrt(rank) - 1) / (math.sqrt(worst) - 1), 2)

    def stretches(points: list[Point]) -> list[list[str]]:
        """The positions in each stay on the list."""
        runs = (run for is_listed, run in groupby(points, lambda point: bool(point.rank)) if is_listed)
        return [[f"{x(point.at)} {y(point.rank or 0)}" for point in run] for run in runs]

    rows: dict[int, tuple[float, datetime, dict[str, int]]] = {}
    for at, source, rank in sorted(
        (one.at, name, one.rank) for name, own in ranks.items() for one in own if one.rank
    ):
        *_, best = rows.setdefault(int(x(at) * _MOST_CHART_ROWS / 100), (x(at), at, {}))
        best[source] = min(rank, best.get(source, rank))

    runs = {source: stretches(points) for source, points in ranks.items()}
    return Chart(
        rows=list(rows.values()),
        lines={source: "".join(f"M{'L'.join(run)}" for run in own) for source, own in runs.items()},
        dots={source: "".join(f"M{run[0]}h0M{run[-1]}h0" for run in own) for source, own in runs.items()},
        ranks=[(y(rank), rank) for rank in _RANK_TICKS if rank <= worst and (rank == 1 or y(rank) > 8)],
        times=[(x(moment), label) for moment, label in _time_ticks(first.astimezone(zone), last)],
    )


def _time_ticks(first: datetime, last: datetime) -> Iterator[tuple[datetime, str]]:
    """Round local times. Midnight is labelled with its date."""
    least = (last - first) / _MOST_TIME_TICKS
    steps = (timedelta(minutes=minutes) for minutes in _STEP_MINUTES)
    step = next((step for step in steps if step >= least), _DAY * math.ceil(least / _DAY))
    moment = first.replace(hour=0, minute=0, second=0, microsecond=0)
    while moment <= last:
        if moment >= first:
            yield moment, moment.strftime("%H:%M" if moment.hour or moment.minute else "%m-%d")
        moment += step
