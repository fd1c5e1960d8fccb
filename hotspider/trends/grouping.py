"""Keeps stories up to date. Each snapshot is marked `ungrouped` until its entries are in their stories."""

import asyncio
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta

from hotspider.spelling import fold
from hotspider.storage.entries import Entries, StoredEntry
from hotspider.storage.leases import Leases
from hotspider.storage.snapshots import Backlog, Snapshots
from hotspider.storage.store import Store
from hotspider.storage.stories import Candidate, Stories
from hotspider.trends.summary import summarise

LEASE = "events"
WINDOW = timedelta(hours=48)
"""A new entry is compared with those that first appeared within this time of it."""
MAX_CANDIDATES = 20_000
MAX_SEARCHED = 1000
"""Characters of a title that are kept for search."""

_STEP = timedelta(hours=6)
_STEP_ROWS = 10_000
_STORIES_PER_WRITE = 1000


async def update_stories(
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
    """Rewrite these stories, and the stale ones, from their entries. The caller holds the lease."""
    entries, stories = Entries(store), Stories(store)
    pending = sorted({*ids, *await stories.stale()})
    for start in range(0, len(pending), _STORIES_PER_WRITE):
        chunk = pending[start : start + _STORIES_PER_WRITE]
        members = await entries.of_stories(chunk)
        await stories.replace(chunk, await asyncio.to_thread(list, map(summarise, members, members.values())))


async def _group(store: Store, backlog: Backlog) -> None:
    stories = Stories(store)
    seen = await Entries(store).get(backlog.entry_ids)
    changed = await asyncio.to_thread(_new_or_retitled, seen.values())
    merges: dict[str, str] = {}
    if new := [entry for entry in changed.values() if not entry.event]:
        founded, merges = await _decide(stories, new, backlog.first, backlog.last)
        for entry in list(changed.values()):
            story = entry.event or founded[entry.id]
            changed[entry.id] = entry._replace(event=merges.get(story, story))
    await stories.assign(changed.values(), merges)
    await sum_up(store, filter(None, (changed.get(entry.id, entry).event for entry in seen.values())))


def _new_or_retitled(entries: Iterable[StoredEntry]) -> dict[str, Candidate]:
    return {
        entry.id: Candidate(entry.first_seen, entry.id, entry.source, folded, entry.url, entry.event)
        for entry in entries
        if (folded := fold(entry.title[:MAX_SEARCHED])) != entry.folded
    }


async def _decide(
    stories: Stories, new: list[Candidate], first: datetime, last: datetime
) -> tuple[dict[str, str], dict[str, str]]:
    """The story of each new entry, and for each story that is merged away, the one that it joins."""
    known = await stories.candidates(first - WINDOW, last + WINDOW, MAX_CANDIDATES)
    sizes = await stories.sizes({entry.event or entry.id for entry in (*known, *new)})
    entries = sorted([*known, *new], key=lambda entry: (entry.first_seen, entry.id))
    outcome = list(zip(entries, await asyncio.to_thread(_regroup, entries, sizes), strict=True))
    founded = {entry.id: story for entry, story in outcome if not entry.event}
    # An entry that was deleted as old and has come back can still be the namesake of a living story.
    before = (
        (entry.event or entry.id, story) for entry, story in outcome if entry.event or entry.id in sizes
    )
    return founded, {old: story for old, story in before if old != story}


def _regroup(entries: list[Candidate], sizes: dict[str, int]) -> list[str]:
    from hotspider.trends.clustering import regroup  # in the thread, since NumPy takes a while to load

    return regroup(entries, sizes)
