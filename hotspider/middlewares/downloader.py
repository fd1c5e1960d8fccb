"""Scrapy's downloader without its per-domain queues: `scheduling.hosts` does that job, for a whole fleet."""

import asyncio

from scrapy import Request, Spider
from scrapy.core.downloader import Downloader as ScrapyDownloader
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from twisted.internet.defer import Deferred


class Downloader(ScrapyDownloader):
    """`active` holds only the scheduler's requests, so one that waits for its host starves nobody."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._tasks: set[asyncio.Task[Response | Request]] = set()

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
        """Give up the scheduler's requests. A closing engine would wait for them, however stuck."""
        for task in self._tasks:
            task.cancel()

    async def _download_for_engine(self, request: Request) -> Response | Request:
        task = asyncio.current_task()
        assert task
        self._tasks.add(task)
        try:
            return await self.download(request)
        except asyncio.CancelledError:
            raise IgnoreRequest("the crawl is stopping") from None
        finally:
            self._tasks.discard(task)
            self.active.discard(request)
