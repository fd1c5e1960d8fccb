"""Entries into `snapshots` and `entries`, or onto the disk while MongoDB is away."""

import asyncio
import logging
from collections import defaultdict
from dataclasses import replace
from typing import Any, Self

from scrapy.crawler import Crawler

from hotspider import signals
from hotspider.items import Entry, Snapshot
from hotspider.scheduling.list_visits import ListVisit
from hotspider.services import services_of
from hotspider.storage.batches import Batches
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.sources import SourceStates
from hotspider.storage.spool import Spool

logger = logging.getLogger(__name__)


class SnapshotPipeline:
    """Gathers a source's entries, and stores them as one snapshot when its visit ends."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        services = services_of(crawler)
        self._store = services.optional_store
        self._spool = Spool(services.options)
        self._gathered: defaultdict[str, list[Entry]] = defaultdict(list)
        self._batches = Batches(self._write_or_count_lost, size=50, linger=0.02)
        self._may_have_backlog = True
        crawler.signals.connect(self._visit_ended, signals.list_visited)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_item(self, item: Any) -> Any:
        if isinstance(item, Entry):
            gathered = self._gathered[item.source]
            if gathered and gathered[-1].fetched_at != item.fetched_at:  # left by a visit that was cancelled
                gathered.clear()
            gathered.append(item)
        return item

    async def close_spider(self) -> None:
        await self._batches.drain()
        await self._store_backlog()

    async def _visit_ended(self, visit: ListVisit) -> None:
        entries = self._gathered.pop(visit.source.name, [])
        if not visit.by_another_run:
            snapshot = replace(visit.snapshot, entries=entries) if visit.snapshot and entries else None
            await self._batches.add(replace(visit, snapshot=snapshot)).wait()

    async def _write_or_count_lost(self, visits: list[ListVisit]) -> None:
        try:
            await self._write(visits)
        except Exception:
            self._crawler.stats.inc_value("snapshots/lost", len(visits))
            raise

    async def _write(self, visits: list[ListVisit]) -> None:
        await self._store_backlog()
        snapshots = [visit.snapshot for visit in visits if visit.snapshot]
        if snapshots and not await self._save(snapshots):
            await self._keep_on_disk(snapshots)
            return  # a stored state must not vouch for a snapshot that is not stored
        await self._store.attempt(SourceStates, lambda states: states.save(visit.state for visit in visits))
        if failed := [visit.source.name for visit in visits if visit.error]:
            await self._crawler.signals.send_catch_log_async(signals.sources_failed, names=failed)

    async def _save(self, snapshots: list[Snapshot]) -> bool:
        if await self._store.attempt(Snapshots, lambda stored: stored.save(snapshots)) is None:
            return False
        self._crawler.stats.inc_value("snapshots/stored", len(snapshots))
        await self._crawler.signals.send_catch_log_async(signals.snapshots_stored, snapshots=snapshots)
        return True

    async def _keep_on_disk(self, snapshots: list[Snapshot]) -> None:
        self._may_have_backlog = True
        try:
            await asyncio.to_thread(self._spool.add, snapshots)
        except OSError as error:
            if not self._crawler.stats.get_value("snapshots/lost"):
                logger.error("Results cannot be kept in %s either: %s.", self._spool.folder, error.strerror)
            self._crawler.stats.inc_value("snapshots/lost", len(snapshots))
        else:
            self._crawler.stats.inc_value("snapshots/waiting", len(snapshots))

    async def _store_backlog(self) -> None:
        if not self._may_have_backlog or self._store.problem:
            return
        batches = self._spool.batches()
        while batch := await asyncio.to_thread(next, batches, None):
            path, snapshots = batch
            if not await self._save(snapshots):
                return
            path.unlink(missing_ok=True)
            self._crawler.stats.inc_value("snapshots/recovered", len(snapshots))
        self._may_have_backlog = False
