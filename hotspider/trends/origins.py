"""Who had a story first, as far as the times of fetching can tell.

A story reached a list at some moment after the last fetch that lacked it. A source that was fetched at
10:00 and 11:00, and had the story at 11:00, may therefore have been before one that had it at 10:30.
"""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from hotspider.storage.entries import StoredEntry
from hotspider.storage.ranks import Ranks
from hotspider.storage.snapshots import EARLIEST
from hotspider.storage.store import Store
from hotspider.trends.summary import by_language, spread

_Fetches = Mapping[str, Mapping[datetime, datetime]]
"""By source and the time of a snapshot, the time of the one before."""


@dataclass(slots=True, kw_only=True)
class Origin:
    first_seen: datetime
    first_source: str
    first_sources: list[str]
    first_language: str | None = None
    lead_seconds: float | None = None


async def origins(store: Store, stories: Mapping[str, Sequence[StoredEntry]]) -> dict[str, Origin]:
    """By id, the origin of each story. Give all of its entries, of whatever time."""
    moments = defaultdict(set)
    for entries in stories.values():
        for entry in entries if len(entries) > 1 else ():
            moments[entry.source].add(entry.first_seen)
    found = await asyncio.gather(*(Ranks(store).times_before(*asked) for asked in moments.items()))
    fetches = dict(zip(moments, found, strict=True))
    return {story_id: _origin(entries, fetches) for story_id, entries in stories.items()}


def _origin(entries: Sequence[StoredEntry], fetches: _Fetches) -> Origin:
    def lacked_at(source: str, first_seen: datetime) -> datetime:
        return fetches.get(source, {}).get(first_seen, EARLIEST)

    arrivals = spread(entries)
    start = arrivals[0].first_seen
    origin = Origin(
        first_seen=start,
        first_source=arrivals[0].source,
        first_sources=[one.source for one in arrivals if lacked_at(one.source, one.first_seen) < start],
    )
    if len(sides := by_language(entries)) > 1:
        (language, first), (_, second) = ((language, spread(own)) for language, own in sides.items())
        lead = min(lacked_at(one.source, one.first_seen) for one in second) - first[0].first_seen
        if lead.total_seconds() >= 0:
            origin.first_language, origin.lead_seconds = language, lead.total_seconds()
    return origin
