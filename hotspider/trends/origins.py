"""Who had a story first, as far as the times of fetching can tell.

A story reached a list at some moment after the last fetch that lacked it. A source that was fetched at
10:00 and 11:00, and had the story at 11:00, may therefore have been before one that had it at 10:30.
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from hotspider.storage.entries import StoredEntry
from hotspider.storage.ranks import Ranks, Span
from hotspider.storage.snapshots import EARLIEST
from hotspider.storage.store import Store
from hotspider.trends.summary import by_language, spread

_Fetches = Mapping[str, list[datetime]]
"""By source, the times of its snapshots between a story's start and its arrival there, at the least."""


@dataclass(slots=True, kw_only=True)
class Origin:
    first_seen: datetime
    first_source: str
    first_sources: list[str]
    first_language: str | None = None
    lead_seconds: float | None = None


async def origins(store: Store, stories: Mapping[str, Sequence[StoredEntry]]) -> dict[str, Origin]:
    """By id, the origin of each story. Give all of its entries, of whatever time."""
    fetches = await Ranks(store).times_within(span for own in stories.values() for span in _waits(own))
    return {story_id: _origin(entries, fetches) for story_id, entries in stories.items()}


def _waits(entries: Sequence[StoredEntry]) -> list[Span]:
    start = min(entry.first_seen for entry in entries)
    return [Span(entry.source, start, entry.first_seen) for entry in entries if entry.first_seen > start]


def _origin(entries: Sequence[StoredEntry], fetches: _Fetches) -> Origin:
    def lacked_at(source: str, first_seen: datetime) -> datetime:
        times = fetches.get(source, [])
        return times[place - 1] if (place := bisect_left(times, first_seen)) else EARLIEST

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
