"""Entries as they were in a period. The stored ones tell of their whole life, and have their last title."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import timedelta

from hotspider.storage.entries import StoredEntry, day_number
from hotspider.storage.ranks import Ranks, Span, Wording
from hotspider.storage.store import Store
from hotspider.trends.periods import Period

_READ_AT_ONCE = 1000


async def as_seen_in(store: Store, entries: Iterable[StoredEntry], period: Period) -> list[StoredEntry]:
    """Those that were on their list in the period, each with the title, ranks, heat and `last_seen` of then.

    `first_seen` stays, so it tells whether the entry was new.
    """
    return [as_worded(entry, wordings) for entry, wordings in await with_wordings(store, entries, period)]


async def with_wordings(
    store: Store, entries: Iterable[StoredEntry], period: Period
) -> list[tuple[StoredEntry, list[Wording]]]:
    """Those that were on their list in the period, each with its titles of then, the last seen last."""
    entries = list(entries)
    found = {
        entry.id: [Wording(**{name: getattr(entry, name) for name in Wording.__slots__})]
        for entry in entries
        if entry.first_seen in period and entry.last_seen in period and not entry.was_reworded
    }
    found |= await _read_wordings(store, (entry for entry in entries if entry.id not in found), period)
    return [(entry, found[entry.id]) for entry in entries if entry.id in found]


async def _read_wordings(
    store: Store, entries: Iterable[StoredEntry], period: Period
) -> dict[str, list[Wording]]:
    days = range(day_number(period.since), day_number(period.until) + 1)
    likely = [
        entry
        for entry in entries
        if entry.last_seen >= period.since and entry.first_seen < period.until
        if any(day in days for day in entry.days)
    ]
    likely.sort(key=lambda entry: (entry.source, entry.first_seen))  # so that parts share few snapshots
    end = period.until - timedelta(microseconds=1)

    async def read(part: list[StoredEntry]) -> dict[str, list[Wording]]:
        spans = (
            Span(source, max(own[0].first_seen, period.since), min(max(one.last_seen for one in own), end))
            for source, own in by_source(part).items()
        )
        found = await Ranks(store).wordings(spans, [entry.key for entry in part])
        return {entry.id: own for entry in part if (own := found.get((entry.source, entry.key)))}

    parts = (likely[start : start + _READ_AT_ONCE] for start in range(0, len(likely), _READ_AT_ONCE))
    return {name: own for found in await asyncio.gather(*map(read, parts)) for name, own in found.items()}


def as_worded(entry: StoredEntry, wordings: list[Wording], title: str = "") -> StoredEntry:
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
