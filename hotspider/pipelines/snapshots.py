"""Entries into `snapshots` and `entries`, or onto the disk while MongoDB is away."""

import asyncio
import logging
from collections import Counter, defaultdict
from collections.abc import Container, Iterable
from dataclasses import replace
from itertools import accumulate

from scrapy.crawler import Crawler

from hotspider import signals
from hotspider.errors import Notice
from hotspider.items import Entry, Snapshot
from hotspider.lists.timetable import ListVisit
from hotspider.pipelines.base import StoringPipeline
from hotspider.services import Services
from hotspider.storage.batches import Batches
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.sources import SourceState, SourceStates
from hotspider.storage.spool import Spool
from hotspider.visits.arrivals import ranked, whole_record

logger = logging.getLogger(__name__)

MAX_HELD_ROWS = 100_000
"""In memory, while neither MongoDB nor the disk takes them. Past that, the oldest snapshots go."""

_Result = tuple[Snapshot | None, SourceState | None]


class SnapshotPipeline(StoringPipeline):
    """The entries of a visit are stored as one snapshot when it ends.

    Those of a user's own spider form one until it reads the list again, or closes.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        services = Services.of(crawler)
        self._store = services.optional_store
        self._spool = Spool(services.options)
        self._without_visit: defaultdict[str, dict[str, Entry]] = defaultdict(dict)
        self._batches = Batches(self._write_or_count_lost, size=50, linger=0.02)
        self._may_have_backlog = True
        self._held: list[Snapshot] = []
        self._lost: Counter[str] = Counter()
        """By source, the snapshots whose loss its status has yet to tell of."""
        crawler.signals.connect(self._list_visited, signals.list_visited)

    def add(self, item: object) -> None:
        if not (entry := whole_record(Entry, item)):
            return
        entries = self._without_visit[entry.source]
        if (earlier := entries.get(entry.key)) and _is_read_again(entry, earlier, entries.values()):
            # What is new in this reading may have come before its first old entry.
            newer = {key: one for key, one in entries.items() if one.fetched_at == entry.fetched_at}
            self._store_without_visit(entry.source, leaving=newer)
            self._without_visit[entry.source] = {**newer, entry.key: entry}
        elif not earlier or entry.rank < earlier.rank:
            entries[entry.key] = entry

    async def close_spider(self) -> None:
        for source in list(self._without_visit):
            self._store_without_visit(source)
        await self._batches.drain()
        if self._held:
            await self._write([])
            self._give_up(len(self._held))

    def _list_visited(self, visit: ListVisit) -> None:
        if not visit.is_stored:
            snapshot = visit.snapshot if visit.snapshot and visit.snapshot.entries else None
            visit.written = self._batches.add((snapshot, visit.state))

    def _store_without_visit(self, source: str, leaving: Container[str] = ()) -> None:
        entries = ranked([one for one in self._without_visit.pop(source).values() if one.key not in leaving])
        self._batches.add((Snapshot(source, entries[0].fetched_at, entries), None))

    async def _write_or_count_lost(self, results: list[_Result]) -> None:
        try:
            await self._write(results)
        except Exception:
            self.crawler.stats.inc_value("snapshots/lost", len(results))
            raise

    async def _write(self, results: list[_Result]) -> None:
        await self.store_backlog()
        snapshots = self._held + [snapshot for snapshot, _ in results if snapshot]
        if snapshots and not await self._save(snapshots):
            await self._keep_on_disk(snapshots)
            return  # a stored state must not vouch for a snapshot that is not stored
        self._held = []
        states = [self._with_losses(state) for _, state in results if state]
        await self._store.attempt(SourceStates, lambda stored: stored.save(states))
        if failed := [state.name for state in states if state.failures or state.warnings]:
            await self.crawler.signals.send_catch_log_async(signals.sources_failed, names=failed)

    async def _save(self, snapshots: list[Snapshot]) -> bool:
        if await self._store.attempt(Snapshots, lambda stored: stored.save(snapshots)) is None:
            return False
        self.crawler.stats.inc_value("snapshots/stored", len(snapshots))
        await self.crawler.signals.send_catch_log_async(signals.snapshots_stored, snapshots=snapshots)
        return True

    async def _keep_on_disk(self, snapshots: list[Snapshot]) -> None:
        self._may_have_backlog = True
        try:
            await asyncio.to_thread(self._spool.add, snapshots)
        except OSError as error:
            if not self._held:
                message = "Results cannot be kept in %s either: %s. They are held in memory for now."
                logger.error(message, self._spool.folder, error.strerror)
            self._held = snapshots
            sizes = accumulate(len(snapshot.entries) for snapshot in reversed(snapshots))
            self._give_up(sum(rows > MAX_HELD_ROWS for rows in sizes))
        else:
            self._held = []
            self.crawler.stats.inc_value("snapshots/waiting", len(snapshots))

    def _give_up(self, count: int) -> None:
        """Of the oldest snapshots that are held."""
        for snapshot in self._held[:count]:
            when = f"{snapshot.taken_at:%Y-%m-%d %H:%M:%S} UTC"
            logger.error("The snapshot of %s at %s is lost: there is no room for it.", snapshot.source, when)
            self.crawler.stats.inc_value("snapshots/lost")
            self._lost[snapshot.source] += 1
        del self._held[:count]

    def _with_losses(self, state: SourceState) -> SourceState:
        if not (count := self._lost.pop(state.name, 0)):
            return state
        notice = Notice(f"Snapshots lost while nothing could be stored: {count}.", "The log has their times.")
        return replace(state, warnings=[*state.warnings, notice])

    async def store_backlog(self) -> None:
        if not self._may_have_backlog or self._store.problem:
            return
        batches = self._spool.batches(Services.of(self.crawler).store.name)
        while batch := await asyncio.to_thread(next, batches, None):
            path, snapshots = batch
            if not await self._save(snapshots):
                return
            path.unlink(missing_ok=True)
            self.crawler.stats.inc_value("snapshots/recovered", len(snapshots))
        self._may_have_backlog = False


def _is_read_again(entry: Entry, earlier: Entry, entries: Iterable[Entry]) -> bool:
    """Or else one page has the same link twice."""
    seconds = abs((entry.fetched_at - earlier.fetched_at).total_seconds())
    return seconds >= 1 or (seconds > 0 and any(one.rank == entry.rank for one in entries))
