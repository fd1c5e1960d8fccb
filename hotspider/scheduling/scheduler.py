"""Scrapy's scheduler, with a line of their own for the requests of visits."""

from collections import deque
from functools import cached_property

from scrapy import Request
from scrapy.core.scheduler import Scheduler

from hotspider import meta


class FrontierScheduler(Scheduler):
    """A visit's request is already in order, and cannot go into JOBDIR because a coroutine waits for it."""

    @cached_property
    def _of_visits(self) -> deque[Request]:
        return deque()

    def enqueue_request(self, request: Request) -> bool:
        if meta.ANSWER not in request.meta:
            return super().enqueue_request(request)
        self._of_visits.append(request)
        self._count("enqueued")
        return True

    def next_request(self) -> Request | None:
        if not self._of_visits:
            return super().next_request()
        self._count("dequeued")
        return self._of_visits.popleft()

    def __len__(self) -> int:
        return super().__len__() + len(self._of_visits)

    def _count(self, what: str) -> None:
        assert self.stats is not None
        self.stats.inc_value(f"scheduler/{what}/memory")
        self.stats.inc_value(f"scheduler/{what}")
