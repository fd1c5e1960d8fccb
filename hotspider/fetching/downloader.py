"""Scrapy's downloader without its per-domain queues: `scheduling.hosts` does that job, for a whole fleet."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

from scrapy import Request, Spider
from scrapy.core.downloader import Downloader as ScrapyDownloader
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from twisted.internet.defer import Deferred

from hotspider import signals

T = TypeVar("T")


class Downloader(ScrapyDownloader):
    """`active` holds only the scheduler's requests, so one that waits for its host starves nobody."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._tasks: set[asyncio.Task[Any]] = set()
        self._is_aborted = False

    def fetch(self, request: Request, spider: Spider | None = None) -> Deferred[Response | Request]:
        self.active.add(request)
        task = asyncio.ensure_future(self._download_for_engine(request))
        return Deferred.fromFuture(task)

    async def download(self, request: Request) -> Response | Request:
        """One hop through the middlewares."""
        try:
            return await self.middleware.download_async(self.handlers.download_request_async, request)
        finally:
            # Here and not in a middleware, which never hears of a cancelled request.
            if turn := request.meta.pop("turn", None):
                turn.end()

    def abort(self) -> None:
        """Give up all that is `abortable`. A closing engine would wait for it, however stuck."""
        self._is_aborted = True
        for task in self._tasks:
            task.cancel()

    async def abortable(self, fetching: Coroutine[Any, Any, T]) -> T:
        """Raises IgnoreRequest at `abort`, or after it."""
        if self._is_aborted:
            fetching.close()
            raise IgnoreRequest("the crawl is stopping")
        task = asyncio.current_task()
        assert task
        self._tasks.add(task)
        try:
            return await fetching
        except asyncio.CancelledError:
            raise IgnoreRequest("the crawl is stopping") from None
        finally:
            self._tasks.discard(task)

    def close(self) -> None:
        super().close()
        self.signals.send_catch_log(signals.downloader_closed)

    async def _download_for_engine(self, request: Request) -> Response | Request:
        try:
            return await self.abortable(self.download(request))
        finally:
            self.active.discard(request)
