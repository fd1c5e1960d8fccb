"""Fetching for what is not a spider, such as a query or a watch's download: through Scrapy's downloader."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, Protocol, cast

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.settings import Settings

from hotspider.config.options import Options, settings_module
from hotspider.fetching.downloader import Downloader
from hotspider.fetching.failures import explained
from hotspider.fetching.requests import content_of
from hotspider.messages import Reply
from hotspider.services import Services
from hotspider.storage.store import Store


class Fetches(Protocol):
    async def fetch(self, request: Request) -> Reply:
        """The response, whatever its status but 429. Raises `SourceError` when there is none."""


class Fetcher:
    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.store = Services.of(crawler).store
        self.options = self.store.options

    async def fetch(self, request: Request) -> Reply:
        """Like `engine.download_async`, but it can be cancelled and still works while the spider closes."""
        downloader = cast(Downloader, self.crawler.engine.downloader)
        try:
            while isinstance(result := await downloader.download(request), Request):
                request = result
        except IgnoreRequest as error:
            raise explained(error) from None
        result.request = result.request or request
        self.crawler.signals.send_catch_log(
            signals.response_received, response=result, request=result.request, spider=self.crawler.spider
        )
        return content_of(result)


class _IdleSpider(Spider):
    """Keeps an engine open for a fetcher. It gives no items, and must not end as a crawl would."""

    name = "fetcher"
    custom_settings = {  # noqa: RUF012
        "ITEM_PIPELINES": {},
        "FEEDS": {},
        "JOBDIR": None,
        "EXTENSIONS": {"scrapy.extensions.closespider.CloseSpider": None},
    }

    async def start(self) -> AsyncIterator[Any]:
        await asyncio.Event().wait()
        yield


@asynccontextmanager
async def running(
    spider: type[Spider], options: Options, store: Store | None = None, **arguments: Any
) -> AsyncIterator[Crawler]:
    """Run a spider on the current loop, which must be `runtime`'s, and stop it on leaving."""
    settings = Settings()
    settings.setmodule(settings_module())
    settings.setdict({**dict.fromkeys(Options.setting_names()), **options.as_settings()}, "cmdline")
    crawler = Crawler(spider, settings)
    if store:
        Services.lent[crawler] = store
    started = asyncio.Event()

    def on_first_round() -> None:
        started.set()

    # engine_started is too early: an engine cannot be stopped until after that signal.
    crawler.signals.connect(on_first_round, signals.scheduler_empty)
    crawl = asyncio.create_task(crawler.crawl_async(**arguments))
    crawl.add_done_callback(lambda _: started.set())
    try:
        await started.wait()
        crawler.signals.disconnect(on_first_round, signals.scheduler_empty)
        if crawl.done():
            crawl.result()
        yield crawler
    finally:
        await started.wait()
        await crawler.stop_async()
        await asyncio.wait([crawl])


@asynccontextmanager
async def open_fetcher(options: Options, store: Store | None = None) -> AsyncIterator[Fetcher]:
    """A fetcher outside a crawl. Use it within `runtime.run`."""
    async with running(_IdleSpider, options, store) as crawler:
        yield Fetcher(crawler)
