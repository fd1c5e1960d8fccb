"""Reads stories, in brief or in full: the top ones of a period, or those that a search finds."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass, fields
from datetime import datetime, timedelta
from itertools import chain
from typing import NamedTuple

from hotspider.errors import Translatable, UsageError
from hotspider.storage.entries import Entries, EntrySummary, StoredEntry
from hotspider.storage.llm import Answers, StoryAccount, Translation
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.store import Store
from hotspider.storage.stories import Counterparts, LaterStep, Stories, StorySummary, Threads
from hotspider.stories.grouping import kept_apart
from hotspider.stories.summary import (
    Arrival,
    Origin,
    by_language,
    headline,
    headlines,
    in_order_of_arrival,
    origins,
    score,
    spread,
)
from hotspider.stories.telling import teller_of
from hotspider.trends.history import Point, as_seen_in, search, trace
from hotspider.trends.scope import ALL_TIME, Period, recent_period

_CHART_POINTS = 100
_LARGEST_BATCH, _SPARE, _SPARE_IF_SIFTED = 2000, 20, 250
_MOST_COUNTERPARTS = 3

MAX_MATCHES = 10_000
_FAIRLY_LIKELY = 0.2


@dataclass(slots=True, kw_only=True)
class BriefStory(StorySummary):
    """A story in a period. Its `entries` are those of the period, in order of arrival.

    The fields that start with `first_`, and `lead_seconds`, tell how it began, which may have been earlier.
    """

    thread: str | None
    """Shared by the stories of one running subject."""
    counterparts: list[str]
    """Up to three stories in the other language that may tell the same, likeliest first."""
    is_compared: bool
    """With the stories of the other language, by meaning. Until it is, it may be there unnoticed."""
    first_sources: list[str]
    """Every source that may have been first, given when each was fetched."""
    headlines: dict[str, str]
    """By language, `zh` or `en`, for each that it has a title in."""
    first_language: str | None
    """If it is in both languages, and the times of fetching show that one had it first."""
    lead_seconds: float | None
    """By at least how much."""
    spread: list[Arrival]
    entries: list[EntrySummary]
    translations: list[Translation]
    """Of the headlines that it has had, by a language model."""
    account: StoryAccount | None
    summary: str | None = None
    """That of the entry which tells its `title` best."""

    def translation(self, language: str) -> str | None:
        """Of its `title`, unless a site has given it one in that language."""
        fitting = (
            one.text for one in self.translations if (one.original, one.language) == (self.title, language)
        )
        return None if language in self.headlines else next(fitting, None)

    def headline(self, language: str) -> str:
        return self.headlines.get(language, self.title)

    def teller(self, language: str = "") -> EntrySummary | None:
        """The entry whose summary goes under that language's headline."""
        return teller_of(self.entries, self.headline(language))

    def summary_in(self, language: str = "") -> str | None:
        return teller.summary if (teller := self.teller(language)) else None


@dataclass(slots=True, kw_only=True)
class Story(BriefStory):
    ranks: dict[str, list[Point]]
    """By source, the story's best rank over time."""


@dataclass(slots=True)
class Members:
    """The entries of a story."""

    ever: list[StoredEntry]
    in_period: list[StoredEntry]
    headed_by: Sequence[StoredEntry] = ()
    """Those that give it its headlines, if not those of the period."""


class Counterpart(NamedTuple):
    """A story that may tell the same as another."""

    id: str
    language: str
    chance: float
    first_seen: datetime
    last_seen: datetime


async def top_stories(
    store: Store,
    period: Period,
    *,
    sources: list[str] | None = None,
    min_sources: int = 1,
    offset: int = 0,
    limit: int | None = None,
    keep: Callable[[Members], bool] | None = None,
) -> list[BriefStory]:
    """The hottest stories first, each made of its entries as they were in the period.

    With `sources`, only stories that were on one of those; their entries on other sources stay.
    `keep` is a further test for each.
    """
    wanted = None if limit is None else offset + limit
    found = await hottest(store, period, sources, min_sources, wanted, keep=keep)
    return await in_brief(store, {name: one for group in found[offset:] for name, one in group.items()})


async def stories_in(store: Store, ids: Iterable[str], period: Period) -> list[BriefStory]:
    """These stories as they were in the period, hottest first. Those that were on no list are left out."""
    found = await in_brief(store, await _members(store, ids, period)) if (ids := list(ids)) else []
    return sorted(found, key=lambda story: (-story.score, story.id))


async def whole_story(store: Store, story_id: str, period: Period | None = None) -> Story | None:
    """The whole life of a story. If it was merged into another, that one, with its own `id`.

    It has the headline that it has among the stories of `period`, by default the latest.
    """
    story = await Stories(store).get(story_id)
    if not story or not (entries := (await Entries(store).of_stories([story.id])).get(story.id)):
        return None
    listed = await as_seen_in(store, entries, period or await recent_period(store))
    [whole] = await in_brief(store, {story.id: Members(entries, entries, listed)})
    return Story(
        **{field.name: getattr(whole, field.name) for field in fields(whole)},
        ranks=await trace(store, in_order_of_arrival(entries), ALL_TIME, _CHART_POINTS),
    )


async def hottest(
    store: Store,
    period: Period,
    sources: list[str] | None,
    min_sources: int,
    wanted: int | None,
    *,
    keep: Callable[[Members], bool] | None = None,
    by_thread: bool = False,
    only: str | None = None,
) -> list[dict[str, Members]]:
    """The first `wanted` groups of stories by their ids. A group is one story or, `by_thread`, a thread.

    With `only`, those whose titles have all been in that language, and that have no counterpart.
    """
    if not (last := await Snapshots(store).last_time()):
        return []

    def is_chosen(members: Members) -> bool:
        on = {entry.source for entry in members.in_period}
        is_on_one = sources is None or not on.isdisjoint(sources)
        return len(on) >= min_sources and is_on_one and (not keep or keep(members))

    batches = Stories(store).hottest(
        period.since,
        min(period.until, last + timedelta(seconds=1)),
        sources=sources,
        min_sources=min_sources,
        batch=min(_LARGEST_BATCH, 2 * wanted + (_SPARE_IF_SIFTED if keep or only else _SPARE))
        if wanted
        else _LARGEST_BATCH,
        by_thread=by_thread,
    )
    found: list[tuple[float, dict[str, Members]]] = []
    async with aclosing(batches):
        async for batch in batches:
            ever = await Entries(store).of_stories(chain.from_iterable(one.stories for one in batch))
            unwanted = await _not_only_in(store, ever, only) if only else set()
            # To see entries as they were costs most, so a group of which nothing is wanted is spared.
            groups = [ids for _, ids in batch if not unwanted.issuperset(ids)]
            members = await _in_period(
                store, {one: ever[one] for ids in groups for one in ids if one in ever}, period
            )
            for ids in groups:
                listed = {one: members[one] for one in ids if one in members}
                if not unwanted.isdisjoint(listed):
                    continue
                if group := {story_id: one for story_id, one in listed.items() if is_chosen(one)}:
                    found.append((score([entry for one in group.values() for entry in one.in_period]), group))
            found.sort(key=lambda scored: -scored[0])
            # A period's score is at most that of the whole life, so no later group can enter the page.
            if wanted and len(found) >= wanted and found[wanted - 1][0] >= batch[-1].ceiling:
                break
    return [group for _, group in found[:wanted]]


async def _not_only_in(store: Store, stories: Mapping[str, list[StoredEntry]], language: str) -> set[str]:
    alone = {name: own for name, own in stories.items() if by_language(own).keys() == {language}}
    return stories.keys() - {name for name, near in (await counterparts_of(store, alone)).items() if not near}


async def in_brief(store: Store, stories: Mapping[str, Members]) -> list[BriefStory]:
    ever = {story_id: members.ever for story_id, members in stories.items()}
    near = await counterparts_of(store, ever)
    heading = {story_id: members.headed_by or members.in_period for story_id, members in stories.items()}
    began = await origins(store, ever, heading)
    translations, accounts = await Answers(store).on_stories(ever)
    threads = await Threads(store).of(stories)
    waiting = await Stories(store).those_waiting(LaterStep.LINK, stories)

    def brief(story_id: str, entries: Sequence[StoredEntry]) -> BriefStory:
        arrivals, origin = spread(entries), began[story_id]
        _doubt_lead(origin, near[story_id])
        story = BriefStory(
            id=story_id,
            title=headline(heading[story_id]),
            headlines=headlines(entries) | (headlines(own) if (own := stories[story_id].headed_by) else {}),
            score=score(entries),
            last_seen=max(entry.last_seen for entry in entries),
            sources=[arrival.source for arrival in arrivals],
            thread=threads.get(story_id),
            counterparts=_offered(near[story_id], entries),
            is_compared=story_id not in waiting,
            translations=translations[story_id],
            account=accounts.get(story_id),
            spread=arrivals,
            entries=[EntrySummary.of(entry) for entry in in_order_of_arrival(entries)],
            **{field.name: getattr(origin, field.name) for field in fields(origin)},
        )
        story.summary = story.summary_in()
        return story

    return [brief(story_id, members.in_period) for story_id, members in stories.items()]


async def counterparts_of(
    store: Store, stories: Mapping[str, Sequence[StoredEntry]]
) -> dict[str, list[Counterpart]]:
    """All that nobody has rejected, likeliest first. Give all the entries of each story."""
    if not stories or not any((near := await Counterparts(store).of(stories)).values()):
        return {story: [] for story in stories}
    apart = await kept_apart(store, (entry.id for own in stories.values() for entry in own))
    lives = await Stories(store).lives({story for own in near.values() for pair in own for story in pair[:2]})
    found: dict[str, dict[str, Counterpart]] = {story: {} for story in stories}
    for story, pairs in near.items():
        for pair in pairs:
            other, language = (pair.english, "en") if pair.chinese == story else (pair.chinese, "zh")
            if other in lives and (story, other) not in apart:
                found[story].setdefault(other, Counterpart(other, language, pair.chance, *lives[other]))
    return {story: list(own.values()) for story, own in found.items()}


def _offered(counterparts: list[Counterpart], entries: Sequence[StoredEntry]) -> list[str]:
    """The likeliest, and next those that were on a list at the same time as these entries."""
    since, until = min(entry.first_seen for entry in entries), max(entry.last_seen for entry in entries)
    others = sorted(counterparts[1:], key=lambda one: one.last_seen < since or one.first_seen > until)
    chosen = [*counterparts[:1], *others][:_MOST_COUNTERPARTS]
    return [one.id for one in counterparts if one in chosen]


def _doubt_lead(origin: Origin, counterparts: list[Counterpart]) -> None:
    """The other language may have had it sooner, in a story that was not joined."""
    if any(
        one.language != origin.first_language
        and one.chance >= _FAIRLY_LIKELY
        and (one.first_seen - origin.first_seen).total_seconds() < (origin.lead_seconds or 0)
        for one in counterparts
    ):
        origin.first_language = origin.lead_seconds = None


async def _members(store: Store, ids: Iterable[str], period: Period) -> dict[str, Members]:
    return await _in_period(store, await Entries(store).of_stories(ids), period)


async def _in_period(
    store: Store, ever: Mapping[str, list[StoredEntry]], period: Period
) -> dict[str, Members]:
    listed = defaultdict(list)
    for entry in await as_seen_in(store, chain.from_iterable(ever.values()), period):
        listed[str(entry.event)].append(entry)
    return {story_id: Members(ever[story_id], entries) for story_id, entries in listed.items()}


async def find_stories(
    store: Store,
    text: str,
    period: Period,
    *,
    sources: list[str] | None = None,
    min_sources: int = 1,
    offset: int = 0,
    limit: int | None = None,
) -> list[BriefStory]:
    """As `top_stories`. With `text`, only those in which some title has every word of it."""
    if not text.strip():
        return await top_stories(
            store, period, sources=sources, min_sources=min_sources, offset=offset, limit=limit
        )
    matches = {
        entry.id: entry.event
        for entry in await search(store, text, period, sources=sources, limit=MAX_MATCHES + 1)
    }
    if len(matches) > MAX_MATCHES:  # the hottest stories could be among those left out
        raise UsageError(
            Translatable("Over {n:,} entries match. Add a word, or choose a shorter period.", n=MAX_MATCHES)
        )
    found = [
        story
        for story in await stories_in(store, set(filter(None, matches.values())), period)
        if len(story.sources) >= min_sources and any(entry.id in matches for entry in story.entries)
    ]
    return found[offset:][:limit]
