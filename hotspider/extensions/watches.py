"""Runs the watches inside every crawl. Without a watch, nothing more is even imported."""

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING

from scrapy import signals as scrapy_signals
from scrapy.crawler import Crawler

from hotspider import signals
from hotspider.config.catalogue import Catalogue, load_catalogue
from hotspider.services import Component, Services
from hotspider.storage.store import StoreFailure

if TYPE_CHECKING:
    from hotspider.watches.watcher import Watcher

STOP_SECONDS = 3.0
"""How long a crawl that was told to stop still sends. The rest waits in MongoDB for the next one."""


class WatchExtension(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._forever = self._has_started = False
        self._watcher: Watcher | None = None
        self._finishing: asyncio.Task[None] | None = None
        crawler.signals.connect(self._started, signals.crawl_started)
        crawler.signals.connect(self._closed, scrapy_signals.spider_closed)
        crawler.signals.connect(self._stop, scrapy_signals.engine_stopped)
        crawler.signals.connect(self._follow, signals.catalogue_changed)
        for signal in (signals.snapshots_stored, signals.pages_stored, signals.sources_failed):
            crawler.signals.connect(self._wake, signal)

    async def _started(self, catalogue: Catalogue, mode: str) -> None:
        self._forever, self._has_started = mode == "forever", True
        await self._follow(catalogue)

    async def _follow(self, catalogue: Catalogue) -> None:
        if catalogue.watches and not self._watcher:
            from hotspider.fetching.fetcher import Fetcher
            from hotspider.watches.watcher import Watcher

            self._watcher = Watcher(Fetcher(self.crawler), catalogue, forever=self._forever)
        if self._watcher:
            with suppress(StoreFailure):  # the first scan meets the same trouble, reports it and retries
                await self._watcher.follow(catalogue)

    async def _wake(self) -> None:
        if not self._has_started:  # a user's own spider, which needs no watches until it stores something
            await self._started(load_catalogue(Services.of(self.crawler).options.config_dir), "once")
        if self._watcher:
            self._watcher.wake()

    async def _closed(self, reason: str) -> None:
        """A crawl that ran to its end waits for its downloads."""
        if self._watcher:
            ran_to_end = reason == "finished"
            self._finishing = asyncio.create_task(self._watcher.finish(actions=ran_to_end))
            await asyncio.wait([self._finishing], timeout=None if ran_to_end else STOP_SECONDS)
            await self._stop()

    async def _stop(self) -> None:
        """An engine that is stopped as it closes drops its connections, without waiting for `_closed`."""
        if self._watcher and self._finishing:
            self._finishing.cancel()
            await asyncio.wait([self._finishing, *self._watcher.cancel()])
