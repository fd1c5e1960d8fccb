"""Finding entries by their titles, following them over time, and seeing them as they were in a period.

The stored entries tell of their whole life, and have their last title.
"""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import pairwise

from hotspider.errors import Translatable, UsageError
from hotspider.storage.entries import Entries, EntrySummary, StoredEntry, day_number
from hotspider.storage.ranks import Ranks, Span, TitleSpan
from hotspider.storage.store import Store
from hotspider.text.keywords import KeywordPattern, has_all, search_words
from hotspider.trends.coverage import coverage_of
from hotspider.trends.lists import Movement, lists_at
from hotspider.trends.scope import ALL_TIME, Period

MAX_SEARCH = 200
MAX_POINTS = 1000

_READ_AT_ONCE = 1000


@dataclass(slots=True)
class Point:
    """One snapshot. `rank` is None while off the list."""

    at: datetime
    rank: int | None
    heat: int | float | None


@dataclass(slots=True, kw_only=True)
class EntryHistory(EntrySummary):
    movement: Movement
    """On its source's latest list."""
    seconds_on_board: float
    points: list[Point]
    wordings: list[TitleSpan]
    """Each title that it had, the last seen last."""


async def search(
    store: Store,
    text: str,
    period: Period = ALL_TIME,
    *,
    sources: list[str] | None = None,
    offset: int = 0,
    limit: int = 20,
) -> list[EntrySummary]:
    """Entries that had a title with every word of `text` in the period, under that title. Newest first."""
    if len(text.strip()) > MAX_SEARCH or not (keywords := search_words(text)) or "\0" in text:
        raise UsageError(Translatable("Give some text to look for, of at most {n} characters.", n=MAX_SEARCH))
    found: list[EntrySummary] = []
    wanted = offset + limit
    batches = Entries(store).sieved(keywords, period.since, period.until, sources, min(500, 2 * wanted))
    async with aclosing(batches):
        async for batch in batches:
            found += await asyncio.to_thread(_matching, await with_wordings(store, batch, period), keywords)
            if len(found) >= wanted:
                break
    return found[offset:wanted]


def _matching(
    entries: list[tuple[StoredEntry, list[TitleSpan]]], keywords: list[KeywordPattern]
) -> list[EntrySummary]:
    return [
        EntrySummary.of(as_worded(entry, wordings, titles[-1]))
        for entry, wordings in entries
        if (titles := [one.title for one in wordings if has_all(keywords, one.title)])
    ]


async def histories(store: Store, ids: Sequence[str], period: Period = ALL_TIME) -> list[EntryHistory]:
    """The history of each of these entries that exists, in their order, as it was in the period."""
    found = await Entries(store).get(ids)
    entries = [found[one] for one in ids if one in found]
    wordings = {entry.id: own for entry, own in await with_wordings(store, entries, period)}
    latest = await lists_at(store, sorted({entry.source for entry in entries}))
    movements = {row.id: row.movement for hot_list in latest for row in hot_list.entries}
    traces = [(await trace(store, [entry], period, MAX_POINTS))[entry.source] for entry in entries]
    return [
        EntryHistory.of(
            as_worded(entry, wordings[entry.id]) if entry.id in wordings else entry,
            wordings=wordings.get(entry.id, []),
            movement=movements.get(entry.id, Movement.GONE),
            seconds_on_board=await _seconds_on_list(store, entry.source, points),
            points=points,
        )
        for entry, points in zip(entries, traces, strict=True)
    ]


async def trace(
    store: Store, entries: Sequence[StoredEntry], period: Period, most: int
) -> dict[str, list[Point]]:
    """By source, the best placed of its `entries` in each of its snapshots, from their first to their last.

    Of more than `most` snapshots, an even sample is read, and those in which an entry came or went.
    """
    stored, sources = Ranks(store), by_source(entries)
    ends = {
        source: {moment for entry in own for moment in (entry.first_seen, entry.last_seen)}
        for source, own in sources.items()
    }
    times = await stored.times_within(
        Span(source, max(min(own), period.since), min(max(own), period.until)) for source, own in ends.items()
    )
    samples = {
        source: [one for one in own | _sample(times.get(source, []), most) if one in period]
        for source, own in ends.items()
    }
    keys = {(entry.source, entry.key) for entry in entries}
    points: dict[str, list[Point]] = {source: [] for source in sources}
    for (source, moment), rows in sorted((await stored.rows(samples, [key for _, key in keys])).items()):
        own_rows = (row for row in rows if (source, row["key"]) in keys)
        best = min(own_rows, key=lambda row: row["rank"], default={})
        points[source].append(Point(moment, best.get("rank"), best.get("heat")))
    return points


def _sample(times: list[datetime], most: int) -> set[datetime]:
    return set(times[:: len(times) // most + 1])


async def _seconds_on_list(store: Store, source: str, points: list[Point]) -> float:
    """Between snapshots that both have it. Nothing is known of a gap in the crawling, so that is left out."""
    if not (stays := [(a.at, b.at) for a, b in pairwise(points) if a.rank and b.rank]):
        return 0
    [crawled] = (await coverage_of(store, Period(stays[0][0], stays[-1][1]), [source])).sources
    unknown = (gap.until - gap.since for gap in crawled.gaps if any(a <= gap.since < b for a, b in stays))
    return (sum((b - a for a, b in stays), timedelta()) - sum(unknown, timedelta())).total_seconds()


async def as_seen_in(store: Store, entries: Iterable[StoredEntry], period: Period) -> list[StoredEntry]:
    """Those that were on their list in the period, each with the title, ranks, heat and `last_seen` of then.

    `first_seen` stays, so it tells whether the entry was new.
    """
    entries = list(entries)
    found = await _read_wordings(store, (one for one in entries if not _lies_within(one, period)), period)
    return [
        as_worded(entry, found[entry.id]) if entry.id in found else entry
        for entry in entries
        if entry.id in found or _lies_within(entry, period)
    ]


def _lies_within(entry: StoredEntry, period: Period) -> bool:
    return period.since <= entry.first_seen and entry.last_seen < period.until


async def with_wordings(
    store: Store, entries: Iterable[StoredEntry], period: Period
) -> list[tuple[StoredEntry, list[TitleSpan]]]:
    """Those that were on their list in the period, each with its titles of then, the last seen last."""
    entries = list(entries)
    found = {
        entry.id: [TitleSpan(**{name: getattr(entry, name) for name in TitleSpan.__slots__})]
        for entry in entries
        if _lies_within(entry, period) and not entry.was_reworded
    }
    found |= await _read_wordings(store, (entry for entry in entries if entry.id not in found), period)
    return [(entry, found[entry.id]) for entry in entries if entry.id in found]


async def _read_wordings(
    store: Store, entries: Iterable[StoredEntry], period: Period
) -> dict[str, list[TitleSpan]]:
    days = range(day_number(period.since), day_number(period.until) + 1)
    likely = [
        entry
        for entry in entries
        if entry.last_seen >= period.since and entry.first_seen < period.until
        if any(day in days for day in entry.days)
    ]
    likely.sort(key=lambda entry: (entry.source, entry.first_seen))  # so that parts share few snapshots
    end = period.until - timedelta(microseconds=1)

    async def read(part: list[StoredEntry]) -> dict[str, list[TitleSpan]]:
        spans = (Span(one.source, max(one.first_seen, period.since), min(one.last_seen, end)) for one in part)
        found = await Ranks(store).wordings(spans, [entry.key for entry in part])
        return {entry.id: own for entry in part if (own := found.get((entry.source, entry.key)))}

    parts = (likely[start : start + _READ_AT_ONCE] for start in range(0, len(likely), _READ_AT_ONCE))
    return {name: own for found in await asyncio.gather(*map(read, parts)) for name, own in found.items()}


def as_worded(entry: StoredEntry, wordings: list[TitleSpan], title: str = "") -> StoredEntry:
    last = wordings[-1]
    return replace(
        entry,
        title=title or last.title,
        url=last.url,
        rank=last.rank,
        heat=last.heat,
        last_seen=last.last_seen,
        best_rank=min(one.best_rank for one in wordings),
    )


def by_source(entries: Iterable[StoredEntry]) -> dict[str, list[StoredEntry]]:
    grouped = defaultdict(list)
    for entry in entries:
        grouped[entry.source].append(entry)
    return grouped
