"""The one way to fetch: through Scrapy's downloader, so that every fetch is polite."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.settings import Settings

from hotspider.config.options import Options
from hotspider.content import Content
from hotspider.fetching.requests import fetch
from hotspider.messages import Call
from hotspider.services import services_of
from hotspider.storage.store import Store


class Fetcher:
    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler

    @property
    def store(self) -> Store:
        return services_of(self.crawler).store

    @property
    def options(self) -> Options:
        return services_of(self.crawler).options

    async def fetch(self, call: Call) -> Content:
        """The reply, whatever its status but 429. Raises `SourceError` when there is none."""
        return await fetch(self.crawler, call)


class _IdleSpider(Spider):
    """Keeps an engine open for a fetcher."""

    name = "fetcher"

    async def start(self) -> AsyncIterator[Any]:
        await asyncio.Event().wait()
        yield


@asynccontextmanager
async def running(spider: type[Spider], options: Options, **arguments: Any) -> AsyncIterator[Crawler]:
    """Run a spider on the current loop, which must be `runtime`'s, and stop it on leaving."""
    settings = Settings()
    settings.setmodule(os.environ.get("SCRAPY_SETTINGS_MODULE", "hotspider.settings"))
    settings.setdict({**dict.fromkeys(Options.setting_names()), **options.as_settings()}, "cmdline")
    crawler = Crawler(spider, settings)
    started = asyncio.Event()

    def on_first_round() -> None:
        started.set()

    # engine_started is too early: an engine cannot be stopped until after that signal.
    crawler.signals.connect(on_first_round, signals.scheduler_empty)
    crawl = asyncio.create_task(crawler.crawl_async(**arguments))
    crawl.add_done_callback(lambda _: started.set())
    try:
        await started.wait()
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
    async with running(_IdleSpider, options, borrowed_store=store) as crawler:
        yield Fetcher(crawler)
