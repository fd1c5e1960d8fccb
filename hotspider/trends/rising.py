"""What is rising: the stories that stand on more lists, or higher, than a few hours before. No forecast."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from datetime import datetime, timedelta

from hotspider.storage.snapshots import Snapshots
from hotspider.storage.store import Store
from hotspider.stories.reading import BriefStory, stories_in
from hotspider.stories.summary import rank_weight
from hotspider.trends.lists import RankedList, lists_at
from hotspider.trends.scope import Period

STRETCH = timedelta(hours=3)

_STALE = timedelta(hours=6)
"""An older snapshot does not show how its list stood at the start of the stretch."""
_LEAST_GAIN = 0.1  # a place or two up and down is what lists always do


@dataclass(slots=True, kw_only=True)
class Rise:
    since: datetime
    until: datetime
    before: dict[str, int]
    """By source, the story's best rank at `since`."""
    now: dict[str, int]
    """The same at `until`."""


@dataclass(slots=True, kw_only=True)
class RisingStory(BriefStory):
    rise: Rise


async def rising_stories(
    store: Store,
    period: Period,
    *,
    sources: list[str] | None = None,
    min_sources: int = 1,
    limit: int | None = None,
    stretch: timedelta = STRETCH,
) -> list[RisingStory]:
    """Those that gained most in the period's last `stretch`, on the lists that are known at both its ends."""
    if not (last := await Snapshots(store).last_time()) or last < period.since:
        return []
    until = min(last, period.until)
    since = max(period.since, until - stretch)
    earlier = [one for one in await lists_at(store, sources, at=since) if one.taken_at >= since - _STALE]
    later = await lists_at(
        store, [one.source for one in earlier], at=period.until - timedelta(milliseconds=1)
    )
    before, now = _ranks(earlier), _ranks(later)
    gains = {
        story: gain
        for story, ranks in now.items()
        if len(ranks) >= min_sources and (gain := _standing(ranks) - _standing(before[story])) >= _LEAST_GAIN
    }
    order = sorted(gains, key=lambda story: (-gains[story], story))[:limit]
    found = {story.id: story for story in await stories_in(store, order, period)}
    return [
        RisingStory(
            **{field.name: getattr(found[story], field.name) for field in fields(BriefStory)},
            rise=Rise(since=since, until=until, before=before[story], now=now[story]),
        )
        for story in order
        if story in found
    ]


def _ranks(lists: Iterable[RankedList]) -> defaultdict[str, dict[str, int]]:
    """By story and source, the best placed first."""
    ranks = defaultdict[str, dict[str, int]](dict)
    for entry in sorted((entry for one in lists for entry in one.entries), key=lambda entry: entry.rank):
        if entry.event:
            ranks[entry.event].setdefault(entry.source, entry.rank)
    return ranks


def _standing(ranks: Mapping[str, int]) -> float:
    """A second list tells more than any rank on one, where a feed puts whatever is newest first."""
    return max(0, len(ranks) - 1) + sum(map(rank_weight, ranks.values()))
