"""Reading stories. `Event` (in brief) and `Story` (in full) are public names in the OpenAPI document."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Self

from hotspider.storage.entries import Entries, EntrySummary, StoredEntry, day_number
from hotspider.storage.ranks import Ranks
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.store import Store
from hotspider.storage.stories import Stories, StorySummary
from hotspider.trends.history import Point, trace
from hotspider.trends.periods import ALL_TIME, Period
from hotspider.trends.summary import (
    Arrival,
    in_order_of_arrival,
    score,
    spread,
    summarise,
)

_CHART_POINTS = 100
_LARGEST_BATCH = 2000


@dataclass(slots=True, kw_only=True)
class Event(StorySummary):
    """Everything in it is drawn from its `entries`, which are in order of arrival."""

    spread: list[Arrival]
    entries: list[EntrySummary]

    @classmethod
    def of(cls, story_id: str, entries: Sequence[StoredEntry], **more: Any) -> Self:
        summary = summarise(story_id, entries)
        return cls(
            **{name: getattr(summary, name) for name in StorySummary.__slots__},
            spread=spread(entries),
            entries=[EntrySummary.of(entry) for entry in in_order_of_arrival(entries)],
            **more,
        )


@dataclass(slots=True, kw_only=True)
class Story(Event):
    ranks: dict[str, list[Point]]
    """By source, the story's best rank over time."""


async def top_stories(
    store: Store,
    period: Period,
    *,
    sources: list[str] | None = None,
    min_sources: int = 1,
    offset: int = 0,
    limit: int | None = None,
) -> list[Event]:
    """The hottest stories first, each made of its entries that were on a list in the period.

    With `sources`, only stories that were on one of those; their entries on other sources stay.
    """
    if not (last := await Snapshots(store).last_time()):
        return []
    wanted = None if limit is None else offset + limit
    batches = Stories(store).hottest(
        period.since,
        min(period.until, last + timedelta(seconds=1)),
        sources=sources,
        min_sources=min_sources,
        batch=min(_LARGEST_BATCH, wanted + 20) if wanted else _LARGEST_BATCH,
    )
    found: list[tuple[float, str, list[StoredEntry]]] = []
    async with aclosing(batches):
        async for ceilings in batches:
            members = await _members_in(store, ceilings, period)
            for story_id in ceilings:
                on = {entry.source for entry in members[story_id]}
                if len(on) >= max(1, min_sources) and (sources is None or not on.isdisjoint(sources)):
                    found.append((score(members[story_id]), story_id, members[story_id]))
            found.sort(key=lambda story: -story[0])
            # A period's score is at most that of the whole life, so no later story can enter the page.
            if wanted and len(found) >= wanted and found[wanted - 1][0] >= min(ceilings.values()):
                break
    return [Event.of(story_id, entries) for _, story_id, entries in found[offset:wanted]]


async def whole_story(store: Store, story_id: str) -> Story | None:
    """The whole life of a story. If it was merged into another, that one, with its own `id`."""
    story = await Stories(store).get(story_id)
    if not story or not (entries := (await Entries(store).of_stories([story.id])).get(story.id)):
        return None
    by_source = _by_source(in_order_of_arrival(entries))
    traces = await asyncio.gather(*(trace(store, own, ALL_TIME, _CHART_POINTS) for own in by_source.values()))
    return Story.of(story.id, entries, ranks=dict(zip(by_source, traces, strict=True)))


async def _members_in(
    store: Store, ids: Iterable[str], period: Period
) -> defaultdict[str, list[StoredEntry]]:
    days = range(day_number(period.since), day_number(period.until) + 1)
    present, doubtful = [], []
    for entries in (await Entries(store).of_stories(ids)).values():
        for entry in entries:
            if entry.first_seen in period or entry.last_seen in period:
                present.append(entry)
            elif entry.first_seen < period.since < entry.last_seen and any(day in days for day in entry.days):
                doubtful.append(entry)  # seen before and after, but perhaps off the list in between
    stored = Ranks(store)
    for source, entries in _by_source(doubtful).items():
        seen = await stored.keys_seen(source, [entry.key for entry in entries], period.since, period.until)
        present += [entry for entry in entries if entry.key in seen]
    members = defaultdict(list)
    for entry in present:
        members[str(entry.event)].append(entry)
    return members


def _by_source(entries: Iterable[StoredEntry]) -> dict[str, list[StoredEntry]]:
    by_source = defaultdict(list)
    for entry in entries:
        by_source[entry.source].append(entry)
    return by_source
