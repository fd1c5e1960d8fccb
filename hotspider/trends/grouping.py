"""Keeps events up to date. Each snapshot is marked `ungrouped` until its entries are in their events."""

import asyncio
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta

from hotspider.spelling import fold
from hotspider.storage.entries import Entries, StoredEntry
from hotspider.storage.events import Candidate, Events
from hotspider.storage.leases import Leases
from hotspider.storage.snapshots import Backlog, Snapshots
from hotspider.storage.store import Store
from hotspider.trends.summary import summarise

LEASE = "events"
WINDOW = timedelta(hours=48)
"""A new entry is compared with those that first appeared within this time of it."""
MAX_CANDIDATES = 20_000
MAX_SEARCHED = 1000
"""Characters of a title that are kept for search."""

_STEP = timedelta(hours=6)
_STEP_ROWS = 10_000
_EVENTS_PER_WRITE = 1000


async def update_events(
    store: Store, *, wait: bool = False, progress: Callable[[int], None] | None = None
) -> None:
    """Group what is stored and not yet grouped, oldest first. It costs one query when nothing is.

    If another worker is at it, return at once, or with `wait` when the work is done. `progress` is
    given the number of snapshots of each step. Any step can be interrupted, and is then repeated.
    """
    snapshots = Snapshots(store)
    # Those that arrive meanwhile are left to the next call, or a busy crawl could keep this one for ever.
    if not (last := await snapshots.last_ungrouped()):
        return
    leases = Leases(store)
    while await snapshots.first_ungrouped(last):
        async with leases.hold(LEASE, store.options.lease) as held:
            while held and (backlog := await snapshots.backlog(last, _STEP, _STEP_ROWS)):
                await _group(store, backlog)
                await snapshots.mark_grouped(backlog)
                if progress:
                    progress(len(backlog.snapshot_ids))
        if held or not wait:
            return
        await asyncio.sleep(0.2)


async def sum_up(store: Store, ids: Iterable[str] = ()) -> None:
    """Rewrite these events, and the stale ones, from their entries. The caller holds the lease."""
    entries, events = Entries(store), Events(store)
    pending = sorted({*ids, *await events.stale()})
    for start in range(0, len(pending), _EVENTS_PER_WRITE):
        chunk = pending[start : start + _EVENTS_PER_WRITE]
        members = await entries.of_events(chunk)
        await events.replace(chunk, await asyncio.to_thread(list, map(summarise, members, members.values())))


async def _group(store: Store, backlog: Backlog) -> None:
    events = Events(store)
    seen = await Entries(store).get(backlog.entry_ids)
    changed = await asyncio.to_thread(_new_or_retitled, seen.values())
    merges: dict[str, str] = {}
    if new := [entry for entry in changed.values() if not entry.event]:
        founded, merges = await _decide(events, new, backlog.first, backlog.last)
        for entry in list(changed.values()):
            event = entry.event or founded[entry.id]
            changed[entry.id] = entry._replace(event=merges.get(event, event))
    await events.assign(changed.values(), merges)
    await sum_up(store, filter(None, (changed.get(entry.id, entry).event for entry in seen.values())))


def _new_or_retitled(entries: Iterable[StoredEntry]) -> dict[str, Candidate]:
    return {
        entry.id: Candidate(entry.first_seen, entry.id, entry.source, folded, entry.url, entry.event)
        for entry in entries
        if (folded := fold(entry.title[:MAX_SEARCHED])) != entry.folded
    }


async def _decide(
    events: Events, new: list[Candidate], first: datetime, last: datetime
) -> tuple[dict[str, str], dict[str, str]]:
    """The event of each new entry, and for each event that is merged away, the one that it joins."""
    known = await events.candidates(first - WINDOW, last + WINDOW, MAX_CANDIDATES)
    sizes = await events.sizes({entry.event or entry.id for entry in (*known, *new)})
    entries = sorted([*known, *new], key=lambda entry: (entry.first_seen, entry.id))
    outcome = list(zip(entries, await asyncio.to_thread(_regroup, entries, sizes), strict=True))
    founded = {entry.id: event for entry, event in outcome if not entry.event}
    # An entry that was deleted as old and has come back can still be the namesake of a living event.
    before = (
        (entry.event or entry.id, event) for entry, event in outcome if entry.event or entry.id in sizes
    )
    return founded, {old: event for old, event in before if old != event}


def _regroup(entries: list[Candidate], sizes: dict[str, int]) -> list[str]:
    from hotspider.trends.clustering import regroup  # in the thread, since NumPy takes a while to load

    return regroup(entries, sizes)
