"""Keeps stories up to date. Each snapshot is marked `ungrouped` until its entries are in their stories."""

import asyncio
import math
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime, timedelta
from functools import partial
from itertools import product

from hotspider.storage.corrections import Corrections
from hotspider.storage.entries import Entries, StoredEntry, with_titles
from hotspider.storage.leases import Leases
from hotspider.storage.snapshots import EARLIEST, LATEST, Backlog, Snapshots
from hotspider.storage.store import Store
from hotspider.storage.stories import Candidate, LaterStep, Stories, Threading, Threads
from hotspider.stories.summary import summarise
from hotspider.stories.window import Window, resumed_window

LEASE = "events"

_STEP = timedelta(hours=48)
_THREAD_STEP = timedelta(hours=24)
_STEP_ROWS = 10_000
_STORIES_PER_WRITE = 1000


async def has_backlog(store: Store, up_to: datetime = LATEST) -> bool:
    """Whether `update_stories` has anything to do."""
    return bool(
        await Snapshots(store).first_ungrouped(up_to)
        or await Stories(store).waiting(LaterStep.THREAD, _STEP, 1)
    )


async def update_stories(
    store: Store, *, wait: bool = False, progress: Callable[[int], None] | None = None
) -> None:
    """Group what is stored and not yet grouped, oldest first, and put the stories in their threads.

    If another worker is at it, return at once, or with `wait` when the work is done. `progress` is
    given the number of snapshots of each step. Any step can be interrupted, and is then repeated.
    """
    snapshots = Snapshots(store)
    # Those that arrive meanwhile are left to the next call, or a busy crawl could keep this one for ever.
    last = await snapshots.last_ungrouped() or EARLIEST
    is_wanted = partial(has_backlog, store, last)
    if last == EARLIEST and not await is_wanted():
        return
    async with Leases(store).wait_for(LEASE, patience=math.inf if wait else 0, is_wanted=is_wanted) as held:
        if not held:
            return
        async with resumed_window(store) as window:
            if window.is_new:  # what a crash has left stale must not change behind its back
                await sum_up(store)
            while backlog := await snapshots.backlog(last, _STEP, _STEP_ROWS):
                await _group(store, window, backlog)
                await snapshots.mark_grouped(backlog)
                if progress:
                    progress(len(backlog.snapshot_ids))
            while grown := await Stories(store).waiting(LaterStep.THREAD, _THREAD_STEP, _STEP_ROWS):
                await _thread(store, window, grown)


async def sum_up(store: Store, ids: Iterable[str] = ()) -> None:
    """Rewrite these stories, and the stale ones, from their entries. The caller holds the lease."""
    entries, stories = Entries(store), Stories(store)
    pending = sorted({*ids, *await stories.stale()})
    for start in range(0, len(pending), _STORIES_PER_WRITE):
        chunk = pending[start : start + _STORIES_PER_WRITE]
        members = await entries.of_stories(chunk)
        newest = {story: max(entry.first_seen for entry in own) for story, own in members.items()}
        summaries = await asyncio.to_thread(list, map(summarise, members, members.values()))
        await stories.replace(chunk, summaries, newest)


async def merge(store: Store, sizes: Mapping[str, int]) -> str:
    """Make two stories one, under the id of the larger, which is returned. The caller holds the lease."""
    gone, kept = sorted(sizes, key=lambda story: (sizes[story], story))
    await Stories(store).assign([], {gone: kept})
    await sum_up(store)
    return kept


async def kept_apart(store: Store, entry_ids: Iterable[str]) -> set[tuple[str, str]]:
    """The pairs of stories, both ways round, that corrections of these entries have said are not the same."""
    if not (found := [one for one in await Corrections(store).of_entries(entry_ids) if not one.is_same]):
        return set()
    now = await Entries(store).story_ids({entry for one in found for entry in (*one.ours, *one.theirs)})
    sides = (
        [{now[entry] for entry in side if entry in now} for side in (one.ours, one.theirs)] for one in found
    )
    pairs = {(one, other) for ours, theirs in sides for one, other in product(ours, theirs) if one != other}
    return pairs | {(other, one) for one, other in pairs}


async def _group(store: Store, window: Window, backlog: Backlog) -> None:
    seen = await Entries(store).get(backlog.titles)
    changed = await asyncio.to_thread(new_or_reworded, seen.values(), backlog.titles)
    current = [
        _by_first_title(changed.get(one.id) or _candidate(one, one.folded or "")) for one in seen.values()
    ]
    window.add(current)
    merges: dict[str, str] = {}
    if new := [entry for entry in current if not entry.event and entry.id in changed]:
        founded, merges = await _decide(store, window, new, (backlog.first, backlog.last))
        for entry in list(changed.values()):
            story = entry.event or founded[entry.id]
            changed[entry.id] = entry._replace(event=merges.get(story, story))
    await Stories(store).assign(changed.values(), merges)
    touched = set(filter(None, (changed.get(entry.id, entry).event for entry in seen.values())))
    await sum_up(store, touched)
    window.forget({*touched, *merges, *merges.values()})


async def _decide(
    store: Store, window: Window, new: list[Candidate], period: tuple[datetime, datetime]
) -> tuple[dict[str, str], dict[str, str]]:
    """The story of each new entry, and for each story that is merged away, the one that it joins."""
    known = await window.around(period)
    entries = sorted([*known, *new])
    stories = await window.stories({entry.event or entry.id for entry in entries})
    sizes = {story: standing.size for story, standing in stories.items()}
    apart = await kept_apart(store, (entry.id for entry in known))
    outcome = zip(entries, await asyncio.to_thread(_regroup, entries, sizes, apart), strict=True)
    moved = [(entry, story) for entry, story in outcome if entry.event != story]
    window.add([entry._replace(event=story) for entry, story in moved])
    founded = {entry.id: story for entry, story in moved if not entry.event}
    # An entry that was deleted as old and has come back can still be the namesake of a living story.
    before = ((entry.event or entry.id, story) for entry, story in moved if entry.event or entry.id in sizes)
    return founded, {old: story for old, story in before if old != story}


def _regroup(entries: list[Candidate], sizes: dict[str, int], apart: set[tuple[str, str]]) -> list[str]:
    from hotspider.stories.clustering import regroup_in_turn  # here, since NumPy takes a while to load

    return regroup_in_turn(entries, sizes, apart)


async def _thread(store: Store, window: Window, grown: dict[str, datetime]) -> None:
    stories, threads = Stories(store), Threads(store)
    entries = await window.around(grown.values())
    standings = await window.stories({str(entry.event) for entry in entries})
    before = {story: standing.thread for story, standing in standings.items() if standing.thread}
    if entries:
        sizes = await window.thread_sizes(set(before.values()))
        apart = await kept_apart(store, (entry.id for entry in entries))
        after = await asyncio.to_thread(_rethread, entries, before, sizes, grown, apart)
        await threads.apply(after, {before[story] for story in grown if story in before})
        window.forget({*grown, *after.threads})
    await stories.mark_done(LaterStep.THREAD, grown)


def _rethread(
    entries: list[Candidate],
    threads: dict[str, str],
    sizes: dict[str, int],
    grown: dict[str, datetime],
    apart: set[tuple[str, str]],
) -> Threading:
    from hotspider.stories.clustering import rethread

    return rethread(entries, threads, sizes, grown, apart)


def new_or_reworded(
    entries: Iterable[StoredEntry], titles: Mapping[str, Iterable[str]]
) -> dict[str, Candidate]:
    """By id, those for which one of their `titles` is news, with the `folded` that they should now have.

    An entry's `folded` has a line for each title that it has had, so that all stay searchable.
    """
    return {
        entry.id: _candidate(entry, folded)
        for entry in entries
        if (folded := with_titles(entry.folded, titles[entry.id])) != entry.folded
    }


def _candidate(entry: StoredEntry, folded: str) -> Candidate:
    return Candidate(entry.first_seen, entry.id, entry.source, folded, entry.url, entry.event, entry.title)


def _by_first_title(entry: Candidate) -> Candidate:
    return entry._replace(folded=entry.folded.partition("\n")[0]) if "\n" in entry.folded else entry
