"""The lists at one time, with each entry's movement."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from hotspider.items import Entry, Snapshot
from hotspider.storage.entries import Entries, StoredEntry, entry_id
from hotspider.storage.ranks import Ranks
from hotspider.storage.snapshots import LATEST, Snapshots
from hotspider.storage.store import Store
from hotspider.text.summaries import as_summary


class Movement(StrEnum):
    NEW = "new"
    BACK = "back"
    RISING = "rising"
    FALLING = "falling"
    STEADY = "steady"
    GONE = "gone"


@dataclass(slots=True, kw_only=True)
class RankedEntry:
    id: str
    source: str
    taken_at: datetime
    rank: int
    title: str
    url: str | None
    heat: int | float | None
    movement: Movement
    previous_rank: int | None
    first_seen: datetime
    best_rank: int
    """Of its whole life, also on a list of the past."""
    event: str | None
    summary: str | None = None


@dataclass(slots=True)
class RankedList:
    source: str
    taken_at: datetime
    entries: list[RankedEntry]


@dataclass(slots=True)
class _SnapshotPair:
    now: Snapshot
    compared_with: datetime | None
    ranks_then: dict[str, int]


async def lists_at(
    store: Store,
    sources: list[str] | None = None,
    *,
    at: datetime | None = None,
    limit: int | None = None,
    compare: timedelta = timedelta(0),
) -> list[RankedList]:
    """The first `limit` entries of each source's last snapshot up to `at`. Sources without one are left out.

    Movement is against the last snapshot that is more than `compare` older: by default, the one before.
    """
    names = await Snapshots(store).sources() if sources is None else sources
    latest = await Ranks(store).at(names, at or LATEST, limit)
    before = await Ranks(store).ranks_before({one.source: one.taken_at - compare for one in latest})
    changes = [_SnapshotPair(one, *before.get(one.source, (None, {}))) for one in latest]
    ids = (entry_id(row.source, row.key) for change in changes for row in change.now.entries)
    known = {(one.source, one.key): one for one in (await Entries(store).get(ids)).values()}
    return [
        RankedList(
            change.now.source,
            change.now.taken_at,
            [_list_entry(row, known.get((row.source, row.key)), change) for row in change.now.entries],
        )
        for change in changes
    ]


def movement(rank: int, previous_rank: int | None, *, was_known: bool) -> Movement:
    if previous_rank is None:
        return Movement.BACK if was_known else Movement.NEW
    if rank == previous_rank:
        return Movement.STEADY
    return Movement.RISING if rank < previous_rank else Movement.FALLING


def _list_entry(row: Entry, entry: StoredEntry | None, change: _SnapshotPair) -> RankedEntry:
    """`entry` is None only if retention has just deleted it."""
    first_seen = entry.first_seen if entry else row.fetched_at
    previous_rank = change.ranks_then.get(row.key)
    was_known = change.compared_with is not None and first_seen <= change.compared_with
    return RankedEntry(
        id=entry.id if entry else entry_id(row.source, row.key),
        source=row.source,
        taken_at=row.fetched_at,
        rank=row.rank,
        title=row.title,
        url=row.url,
        heat=row.heat,
        movement=movement(row.rank, previous_rank, was_known=was_known),
        previous_rank=previous_rank,
        first_seen=first_seen,
        best_rank=entry.best_rank if entry else row.rank,
        event=entry.event if entry else None,
        summary=as_summary(row.extra.get("summary"), row.title) or (entry.summary if entry else None),
    )
