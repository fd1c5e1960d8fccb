"""Lets a visit be straight-line code, while Scrapy sees a spider that yields requests and items.

A visit awaits `fetch` and `send`. What it asks for first is yielded by the spider's `start`, and whatever
it asks for or sends after a response is yielded by that response's callback. Scrapy's item
signals carry that response, and so lead each item back to its visit.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self, TypeVar

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response, TextResponse
from scrapy.spidermiddlewares.httperror import HttpError
from twisted.python.failure import Failure

from hotspider import meta
from hotspider.fetching.downloader import Downloader
from hotspider.fetching.failures import explained
from hotspider.fetching.requests import AwaitedResponse, Stage, content_of
from hotspider.messages import Reply
from hotspider.signals import item_without_visit
from hotspider.visits.arrivals import Arrivals, arrivals_of

T = TypeVar("T")

_OF_ONE_VISIT = (meta.ANSWER, meta.ARRIVALS, meta.MAY_SEND, meta.VALIDATORS, meta.ACCEPTS, meta.HEAD_FIRST)


class Exchanges:
    """The open exchanges of one spider."""

    def __init__(self, crawler: Crawler, errback: Callable[[Failure], Any]) -> None:
        self.crawler, self.errback = crawler, errback
        self.waiting: dict[AwaitedResponse, Exchange] = {}
        self.for_start: asyncio.Queue[Request | None] = asyncio.Queue()
        self._in_scheduler: list[AwaitedResponse] = []
        self._answered = AwaitedResponse()
        self._answered.set_result(Response("about:blank"))
        connect = crawler.signals.connect
        connect(self._request_scheduled, signals.request_scheduled)
        connect(self._scheduler_empty, signals.scheduler_empty)
        connect(self._item_scraped, signals.item_scraped)
        connect(self._item_dropped, signals.item_dropped)
        connect(self._item_lost, signals.item_error)
        connect(self._item_lost, signals.spider_error)

    async def start(self) -> AsyncIterator[Request]:
        downloader = self.crawler.engine.downloader
        while request := await self.for_start.get():
            answer = request.meta[meta.ANSWER]
            if isinstance(downloader, Downloader):
                downloader.reading_ahead = None if self.for_start.empty() else asyncio.current_task()
            yield request
            _fail_if_left_at(Stage.YIELDED, answer)

    def answered(self, response: Response) -> AsyncIterator[Any] | None:
        """The callback's output."""
        answer = response.meta[meta.ANSWER]
        if answer.done():
            return None
        answer.set_result(response)
        response.meta[meta.ANSWER] = self._answered  # or the cycle would keep each body for the collector
        return self.waiting[answer].outputs(response)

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

    async def export_stored(self, item: object) -> None:
        """Give the feed exports what has not changed. It has been through the pipelines before."""
        await self.crawler.signals.send_catch_log_async(
            signals.item_scraped, item=item, response=None, spider=self.crawler.spider, is_stored=True
        )

    def _request_scheduled(self, request: Request) -> None:
        if answer := request.meta.get(meta.ANSWER):
            if answer.cancelled():
                raise IgnoreRequest("its visit was given up")
            is_under_way = answer.stage in (Stage.SCHEDULED, Stage.DOWNLOADING)
            if answer.done() or is_under_way:  # this is a middleware's copy, beside ours
                for key in _OF_ONE_VISIT:
                    request.meta.pop(key, None)
            else:
                answer.stage = Stage.SCHEDULED
                self._in_scheduler.append(answer)

    def _scheduler_empty(self) -> None:
        """What went in and never came out was refused, for which Scrapy calls no errback."""
        scheduler = self.crawler.engine.scheduler
        if self._in_scheduler and scheduler is not None and not scheduler.has_pending_requests():
            for answer in self._in_scheduler:
                _fail_if_left_at(Stage.SCHEDULED, answer)
            self._in_scheduler.clear()

    def _item_scraped(self, item: object, response: object, is_stored: bool = False) -> None:
        if arrivals := arrivals_of(response):
            arrivals.take(item)
        elif not is_stored:
            self.crawler.signals.send_catch_log(item_without_visit, item=item)

    def _item_dropped(self, item: object, response: object) -> None:
        if arrivals := arrivals_of(response):
            arrivals.drop(item)

    def _item_lost(self, failure: Failure, response: object, signal: object) -> None:
        if arrivals := arrivals_of(response):
            part = "An item pipeline" if signal is signals.item_error else "A spider middleware"
            arrivals.fail(f"{part} raised {failure.value!r:.200}.")
        else:
            self.crawler.stats.inc_value("items/lost")


class Exchange:
    """The requests and the items of one visit."""

    def __init__(self, exchanges: Exchanges, arrivals: Arrivals[Any]) -> None:
        self._exchanges, self.arrivals = exchanges, arrivals
        self._answers: set[AwaitedResponse] = set()
        self._latest: Response | None = None
        self._callback: tuple[asyncio.Future[Sequence[Any]], asyncio.Task[Any]] | None = None
        """What the latest response's callback is to yield, and the task in which Scrapy handles that."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._callback:
            self._yield([])

    async def fetch(self, request: Request) -> Reply:
        return content_of(await self.response(request))

    async def response(self, request: Request) -> Response:
        with self._expecting(request) as answer:
            if self._callback:
                self._yield([request]).add_done_callback(lambda _: _fail_if_left_at(Stage.YIELDED, answer))
            else:
                self._exchanges.for_start.put_nowait(request)
            return await answer

    async def send(self, items: Sequence[Any], conclude: Callable[[], T]) -> T:
        """Pass the items through the pipelines. Then `conclude` runs, even if this was cancelled."""
        if not self._callback:
            await self._reopen_callback()
        self.arrivals.sent = items
        concluded: asyncio.Future[T] = asyncio.Future()

        def on_scraped(_: object) -> None:
            try:
                concluded.set_result(conclude())
            except Exception as error:
                concluded.set_exception(error)

        self._yield(items).add_done_callback(on_scraped)
        return await asyncio.shield(concluded)

    def outputs(self, response: Response) -> AsyncIterator[Any]:
        """Not itself a generator: it must run at once, in the task that then waits for the pipelines."""
        self._latest, response.meta[meta.ARRIVALS] = response, self.arrivals
        outputs: asyncio.Future[Sequence[Any]] = asyncio.Future()
        # An open callback counts against Scrapy's limit on memory, and could keep our other requests back.
        if all(answer.done() for answer in self._answers) and (task := asyncio.current_task()):
            self._callback = (outputs, task)
        else:
            outputs.set_result([])
        return _when_ready(outputs)

    async def _reopen_callback(self) -> None:
        """The last request failed, and spider middlewares do not see what an errback yields.

        So the spider gets the latest response once more. `reparse` has none, and gives it an empty one.
        """
        latest = self._latest or TextResponse("about:blank", request=Request("about:blank"))
        assert latest.request
        request = latest.request.copy()
        with self._expecting(request) as answer:
            self._exchanges.crawler.engine.scraper.enqueue_scrape(latest.replace(request=request), request)
            await answer

    @contextmanager
    def _expecting(self, request: Request) -> Iterator[AwaitedResponse]:
        answer = request.meta[meta.ANSWER] = AwaitedResponse()
        request.errback = self._exchanges.errback
        self._answers.add(answer)
        self._exchanges.waiting[answer] = self
        try:
            yield answer
        finally:
            self._answers.remove(answer)
            del self._exchanges.waiting[answer]

    def _yield(self, outputs: Sequence[Any]) -> asyncio.Task[Any]:
        assert self._callback
        (future, task), self._callback = self._callback, None
        if not future.done():
            future.set_result(outputs)
        return task


async def _when_ready(outputs: asyncio.Future[Sequence[Any]]) -> AsyncIterator[Any]:
    for output in await outputs:
        yield output


def _fail_if_left_at(stage: Stage, answer: AwaitedResponse) -> None:
    if answer.stage is stage and not answer.done():
        answer.set_exception(explained(IgnoreRequest()))
