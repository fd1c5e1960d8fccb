"""Entries as they were in a period. The stored ones tell of their whole life, and have their last title."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from hotspider.storage.entries import StoredEntry, day_number
from hotspider.storage.ranks import Ranks, Wording
from hotspider.storage.store import Store
from hotspider.trends.periods import Period


async def as_seen_in(store: Store, entries: Iterable[StoredEntry], period: Period) -> list[StoredEntry]:
    """Those that were on their list in the period, each with the title, ranks, heat and `last_seen` of then.

    `first_seen` stays, so it tells whether the entry was new.
    """
    inside: list[StoredEntry] = []
    across: list[StoredEntry] = []
    for entry in entries:
        (inside if entry.first_seen in period and entry.last_seen in period else across).append(entry)
    found = await wordings_in(store, across, period)
    return inside + [as_worded(entry, found[entry.id]) for entry in across if entry.id in found]


async def wordings_in(
    store: Store, entries: Iterable[StoredEntry], period: Period
) -> dict[str, list[Wording]]:
    """By id, the titles that each had in the period, the last seen last. One that had none is left out."""
    days = range(day_number(period.since), day_number(period.until) + 1)
    found: dict[str, list[Wording]] = {}

    async def read(source: str, own: list[StoredEntry]) -> None:
        ids = {entry.key: entry.id for entry in own}
        first, last = min(entry.first_seen for entry in own), max(entry.last_seen for entry in own)
        wordings = await Ranks(store).wordings(
            source, list(ids), max(first, period.since), last, period.until
        )
        found.update((ids[key], some) for key, some in wordings.items())

    likely = (
        entry
        for entry in entries
        if entry.last_seen >= period.since and entry.first_seen < period.until
        if any(day in days for day in entry.days)
    )
    await asyncio.gather(*(read(source, own) for source, own in by_source(likely).items()))
    return found


def as_worded(entry: StoredEntry, wordings: list[Wording]) -> StoredEntry:
    last = wordings[-1]
    return replace(
        entry,
        title=last.title,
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
