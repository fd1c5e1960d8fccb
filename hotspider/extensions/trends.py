"""Keeps events up to date, and applies retention, while a crawl runs."""

import asyncio
import logging
from contextlib import suppress
from datetime import timedelta
from time import monotonic

from scrapy import signals as scrapy_signals
from scrapy.crawler import Crawler

from hotspider import signals
from hotspider.items import utc_now
from hotspider.services import Component, Services
from hotspider.storage.snapshots import EARLIEST
from hotspider.storage.store import Store, StoreFailure
from hotspider.stories.grouping import update_stories
from hotspider.stories.languages.linking import Linking
from hotspider.trends.retention import forget_before

logger = logging.getLogger(__name__)

_RETENTION_SECONDS = 3600
_MIN_PAUSE, _MAX_PAUSE = 1.0, 60.0
_PAUSE_PER_SECOND_OF_WORK = 10


class TrendsExtension(Component):
    """A `once` crawl leaves the grouping to whoever reads events next, so that it ends as soon as it can."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._mode = "once"
        self._news = asyncio.Event()
        self._closing = asyncio.Event()
        self._worker: asyncio.Task[None] | None = None
        self._linking: Linking | None = None
        self._next_retention = monotonic()
        crawler.signals.connect(self._started, signals.crawl_started)
        crawler.signals.connect(self._stored, signals.snapshots_stored)
        crawler.signals.connect(self._closed, scrapy_signals.spider_closed)

    def _started(self, mode: str) -> None:
        self._mode = mode

    def _stored(self) -> None:
        self._news.set()
        self._worker = self._worker or asyncio.create_task(self._work())

    async def _closed(self, reason: str) -> None:
        if self._worker:
            self._closing.set()
            self._news.set()
            if reason != "finished":  # what is left stays marked in MongoDB
                self._worker.cancel()
            await asyncio.wait([self._worker])

    async def _work(self) -> None:
        while await self._news.wait():
            self._news.clear()
            is_last, started = self._closing.is_set(), monotonic()
            await self._catch_up(Services.of(self.crawler).store)
            if is_last:
                return
            pause = (monotonic() - started) * _PAUSE_PER_SECOND_OF_WORK
            with suppress(TimeoutError):
                await asyncio.wait_for(self._closing.wait(), min(max(pause, _MIN_PAUSE), _MAX_PAUSE))

    async def _catch_up(self, store: Store) -> None:
        try:
            if store.options.retention and monotonic() >= self._next_retention:
                now = utc_now()
                age = timedelta(seconds=min(store.options.retention, (now - EARLIEST).total_seconds()))
                if await forget_before(store, now - age):
                    self._next_retention = monotonic() + _RETENTION_SECONDS
            if self._mode == "forever":
                self._linking = self._linking or Linking(store)
                await self._linking.keep_up(wait=False)
            elif self._mode != "once":
                await update_stories(store)
        except StoreFailure as error:
            logger.warning("Events will be updated later. %s", store.explain(error))
        except Exception:  # one fault must not end the grouping of a crawl that runs for months
            logger.exception("Events could not be updated.")
