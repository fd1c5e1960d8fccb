"""Scrapy's scheduler interface over the frontier. It releases a request only when its host is ready."""

import asyncio
import math
from collections import deque
from time import monotonic
from typing import Self

from scrapy import Request
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler

from hotspider.scheduling.host_queue import HostQueue


class FrontierScheduler(BaseScheduler):
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._slots = crawler.settings.getint("CONCURRENT_REQUESTS") or math.inf
        self.queues: dict[str, HostQueue] = {}
        """By host, the one served longest ago first."""
        self.concurrency = 1
        self._released: deque[Request] = deque()
        self._is_held = False
        self._alarm: asyncio.TimerHandle | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def has_pending_requests(self) -> bool:
        """The spider's `start` keeps the crawl open for as long as the frontier has work."""
        return False

    def enqueue_request(self, request: Request) -> bool:
        if "turn" in request.meta:
            self._released.append(request)
        elif queue := self.queues.get(request.meta["target"].host):
            queue.again(request)
        return True

    def next_request(self) -> Request | None:
        return self._released.popleft() if self._released else self._take()

    def wake(self) -> None:
        """An idle engine would sleep until its next heartbeat; handing it a request is what rouses it."""
        engine = self._crawler.engine
        if not self._released and not engine.needs_backout() and (request := self._take()):
            engine.crawl(request)

    def hold(self) -> None:
        self._is_held = True

    def resume(self) -> None:
        self._is_held = False
        self.wake()

    def _take(self) -> Request | None:
        if self._is_held:
            return None
        # No host may fill every slot while others have work, however slowly it answers.
        concurrency = int(min(self.concurrency, max(1, self._slots / max(len(self.queues), 1))))
        now, soonest = monotonic(), math.inf
        for name, queue in self.queues.items():
            ready_at = queue.ready_at(concurrency)
            if ready_at > now:
                soonest = min(soonest, ready_at)
            elif request := queue.take():
                self.queues[name] = self.queues.pop(name)
                return request
        if self._alarm:
            self._alarm.cancel()
        if soonest < math.inf:
            self._alarm = asyncio.get_running_loop().call_later(soonest - now + 0.001, self.wake)
        return None
