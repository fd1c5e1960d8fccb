"""Finding entries by their titles, and following them over time."""

import asyncio
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

from hotspider.errors import Phrase, UsageError
from hotspider.keyword_patterns import Keyword, has_all, search_words
from hotspider.storage.entries import Entries, EntrySummary, StoredEntry
from hotspider.storage.ranks import Ranks, Span, Wording
from hotspider.storage.store import Store
from hotspider.trends.lists import Movement, lists_at
from hotspider.trends.periods import ALL_TIME, Period
from hotspider.trends.sightings import as_worded, by_source, with_wordings

MAX_SEARCH = 200
MAX_POINTS = 1000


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
    wordings: list[Wording]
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
        raise UsageError(Phrase("Give some text to look for, of at most {n} characters.", n=MAX_SEARCH))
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
    entries: list[tuple[StoredEntry, list[Wording]]], keywords: list[Keyword]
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
            seconds_on_board=_seconds_on_list(points),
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


def _seconds_on_list(points: list[Point]) -> float:
    return sum((b.at - a.at).total_seconds() for a, b in pairwise(points) if a.rank and b.rank)
