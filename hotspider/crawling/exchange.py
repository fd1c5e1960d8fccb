"""Lets a visit be straight-line code, while Scrapy sees a spider that yields requests and items.

A visit awaits `fetch` and `send`. What it asks for first is yielded by the spider's `start`, and whatever
it asks for or sends after a response is yielded by that response's callback.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from typing import Any, Self, TypeVar

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.spidermiddlewares.httperror import HttpError
from twisted.python.failure import Failure

from hotspider import meta
from hotspider.content import Content
from hotspider.crawling.arrivals import CURRENT, Arrivals
from hotspider.fetching.downloader import Downloader
from hotspider.fetching.failures import explained
from hotspider.fetching.requests import Answer, content_of

T = TypeVar("T")

_OF_ONE_VISIT = (meta.ANSWER, meta.MAY_SEND, meta.VALIDATORS, meta.ACCEPTS, meta.HEAD_FIRST)


class Exchanges:
    """The open exchanges of one spider."""

    def __init__(self, crawler: Crawler, errback: Callable[[Failure], Any]) -> None:
        self._crawler, self.errback = crawler, errback
        self.waiting: dict[Answer, Exchange] = {}
        self.for_start: asyncio.Queue[Request | None] = asyncio.Queue()
        crawler.signals.connect(self._scheduled, signals.request_scheduled)

    async def start(self) -> AsyncIterator[Request]:
        downloader = self._crawler.engine.downloader
        while request := await self.for_start.get():
            answer = request.meta[meta.ANSWER]
            if isinstance(downloader, Downloader):
                downloader.reading_ahead = None if self.for_start.empty() else asyncio.current_task()
            yield request
            _fail_unless_scheduled(answer)

    def answered(self, response: Response) -> AsyncIterator[Any] | None:
        """The callback's output."""
        answer = response.meta[meta.ANSWER]
        if answer.done():
            return None
        answer.set_result(response)
        return self.waiting[answer].outputs()

    def failed(self, failure: Failure) -> AsyncIterator[Any] | Failure | None:
        """The errback's output."""
        error, answer = failure.value, failure.request.meta.get(meta.ANSWER)  # type: ignore[attr-defined]
        if not (error and answer):
            return failure
        if isinstance(error, HttpError):  # a visit knows what each status means
            return self.answered(error.response)
        if not answer.done():
            answer.set_exception(explained(error))
        return None

    async def notice_dropped_requests(self) -> None:
        """Scrapy calls no errback for a request that a scheduler or a signal's receiver refuses."""
        engine, waiting = self._crawler.engine, [answer for answer in self.waiting if answer.scheduled]
        for _ in range(4):  # a response takes a turn of the loop to get from the downloader to the scraper
            assert engine.scheduler is not None
            assert engine.scraper.slot
            if engine.downloader.active or engine.scheduler.has_pending_requests():
                return
            if not (waiting and engine.scraper.slot.is_idle()):
                return
            await asyncio.sleep(0)
        for answer in waiting:
            _fail_as_dropped(answer)

    def _scheduled(self, request: Request) -> None:
        if answer := request.meta.get(meta.ANSWER):
            if answer.cancelled():
                raise IgnoreRequest("its visit was given up")
            if answer.done() or answer.scheduled > answer.downloaded:  # a middleware's copy, beside ours
                for key in _OF_ONE_VISIT:
                    request.meta.pop(key, None)
            else:
                answer.scheduled += 1


class Exchange:
    """The requests and the items of one visit."""

    def __init__(self, exchanges: Exchanges, arrivals: Arrivals[Any]) -> None:
        self._exchanges, self.arrivals = exchanges, arrivals
        self._answers: set[Answer] = set()
        self._callback: tuple[asyncio.Future[Sequence[Any]], asyncio.Task[Any]] | None = None
        """What the latest response's callback is to yield, and the task in which Scrapy handles that."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._callback:
            self._yield([])

    async def fetch(self, request: Request) -> Content:
        return content_of(await self.response(request))

    async def response(self, request: Request) -> Response:
        answer = request.meta[meta.ANSWER] = Answer()
        request.errback = self._exchanges.errback
        self._answers.add(answer)
        self._exchanges.waiting[answer] = self
        if self._callback:
            self._yield([request]).add_done_callback(lambda _: _fail_unless_scheduled(answer))
        else:
            self._exchanges.for_start.put_nowait(request)
        try:
            return await answer
        finally:
            self._answers.remove(answer)
            del self._exchanges.waiting[answer]

    async def send(self, items: Sequence[Any], conclude: Callable[[], T]) -> T:
        """Pass the items through the pipelines. Then `conclude` runs, even if this was cancelled."""
        if not self._callback:  # the last request failed, and Scrapy lets no spider middleware see an errback
            await self.response(Request("data:,", dont_filter=True))
        self.arrivals.sent = items
        concluded: asyncio.Future[T] = asyncio.Future()

        def on_scraped(_: object) -> None:
            try:
                concluded.set_result(conclude())
            except Exception as error:
                concluded.set_exception(error)

        self._yield(items).add_done_callback(on_scraped)
        return await asyncio.shield(concluded)

    def outputs(self) -> AsyncIterator[Any]:
        """Not itself a generator: it must run at once, in the task that then starts the pipelines."""
        CURRENT.set(self.arrivals)
        outputs: asyncio.Future[Sequence[Any]] = asyncio.Future()
        # An open callback counts against Scrapy's limit on memory, and could keep our other requests back.
        if all(answer.done() for answer in self._answers) and (task := asyncio.current_task()):
            self._callback = (outputs, task)
        else:
            outputs.set_result([])
        return _when_ready(outputs)

    def _yield(self, outputs: Sequence[Any]) -> asyncio.Task[Any]:
        assert self._callback
        (future, task), self._callback = self._callback, None
        if not future.done():
            future.set_result(outputs)
        return task


async def _when_ready(outputs: asyncio.Future[Sequence[Any]]) -> AsyncIterator[Any]:
    for output in await outputs:
        yield output


def _fail_unless_scheduled(answer: Answer) -> None:
    if not answer.scheduled:
        _fail_as_dropped(answer)


def _fail_as_dropped(answer: Answer) -> None:
    if not answer.done():
        answer.set_exception(explained(IgnoreRequest()))
