"""Scrapy's downloader, with downloads that can be cancelled and waits that hold up no other host."""

import asyncio
from typing import Any

from scrapy import Request, Spider
from scrapy import signals as scrapy_signals
from scrapy.core.downloader import Downloader as ScrapyDownloader
from scrapy.core.downloader import Slot
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from twisted.internet.defer import Deferred

from hotspider import meta, signals
from hotspider.fetching.requests import Stage
from hotspider.scheduling.hosts import HostLeft
from hotspider.services import Services


class Downloader(ScrapyDownloader):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._hosts = Services.of(crawler).hosts
        self._of_visits = 0
        self.reading_ahead: asyncio.Task[Any] | None = None
        """The engine's task that reads `start`, while that has more requests ready."""
        self._transfers: dict[Request, asyncio.Task[Any] | None] = {}
        crawler.signals.connect(self._close_slots, scrapy_signals.engine_stopped)

    def fetch(self, request: Request, spider: Spider | None = None) -> Deferred[Response | Request]:
        self.active.add(request)
        if answer := request.meta.get(meta.ANSWER):
            answer.stage = Stage.DOWNLOADING
            self._of_visits += 1
        return Deferred.fromFuture(asyncio.ensure_future(self._fetch_for_engine(request)))

    def needs_backout(self) -> bool:
        """Visits ask for little at a time, and count against CONCURRENT_REQUESTS once their host is ready."""
        # The engine takes one request from `start` in three turns of the loop, unless it is told to back out.
        # Requests that set out together cost a third less.
        if self.reading_ahead and self.reading_ahead is asyncio.current_task():
            return True
        return 0 < self.total_concurrency <= len(self.active) - self._of_visits

    async def download(self, request: Request) -> Response | Request:
        """One hop through the middlewares, the slot and the handler."""
        try:
            return await self.middleware.download_async(self._enqueue_request, request)
        finally:
            # Here and not in a middleware, which never hears of a cancelled request.
            if transfer := self._transfers.get(request):
                transfer.cancel()
            self._hosts.end_turn(request)

    def close(self) -> None:
        """The slots stay open until the engine stops, for the downloads of watches."""
        self.signals.send_catch_log(signals.downloader_closed)

    def _close_slots(self) -> None:
        super().close()

    async def _fetch_for_engine(self, request: Request) -> Response | Request:
        task, answer = asyncio.current_task(), request.meta.get(meta.ANSWER)

        def give_up(answer: asyncio.Future[Response]) -> None:
            if task and answer.cancelled():
                task.cancel()

        # Scrapy's scheduler prefers the slots with the fewest requests. Ours wait before they reach theirs.
        _, slot = self._get_slot(request)
        slot.active.add(request)
        try:
            if answer:
                answer.add_done_callback(give_up)
            return await self.download(request)
        except asyncio.CancelledError:
            raise IgnoreRequest("its visit was given up") from None
        finally:
            if answer:
                answer.remove_done_callback(give_up)
                answer.stage = Stage.DOWNLOADED
                self._of_visits -= 1
            slot.active.discard(request)
            self.active.discard(request)

    async def _download(self, slot: Slot, request: Request) -> Response:
        if request not in slot.active:
            raise IgnoreRequest("it was given up while it waited")
        if (may_send := request.meta.get(meta.MAY_SEND)) and not may_send():
            raise HostLeft  # its turn came several rounds of the loop ago, and a freeze may lie between
        self._transfers[request] = asyncio.current_task()
        try:
            return await super()._download(slot, request)
        finally:
            del self._transfers[request]
