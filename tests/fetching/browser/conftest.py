"""One fetcher, and so one Chromium, for all of these tests: starting it is the slow part."""

import asyncio
import tempfile
import uuid
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path

import psutil
import pytest
from parsel import Selector

from hotspider.config.lists import ListSource
from hotspider.config.options import Options
from hotspider.config.source import Render
from hotspider.fetching import runtime
from hotspider.fetching.fetcher import open_fetcher
from hotspider.fetching.requests import request_for


class Browser:
    def __init__(self, fetcher):
        self.fetcher = fetcher

    def request(self, url, *, name=None, delay=0, request=None, **render):
        keys = {"url": url, "rows": "li", "fields": {"title": "."}, "delay": delay, "concurrency": 8}
        source = ListSource.model_validate({"name": name or uuid.uuid4().hex, **keys})
        return request_for(url, source=source, render=Render(**render), **request or {})

    def render(self, url, **keywords):
        return runtime.run(self.fetcher.fetch(self.request(url, **keywords)))

    def items(self, url, **keywords):
        return items_of(self.render(url, **keywords))

    def start(self, url, **keywords):
        """Begin a render, and return a future that a test can wait for or cancel."""

        async def current_loop():
            return asyncio.get_running_loop()

        fetching = self.fetcher.fetch(self.request(url, **keywords))
        return asyncio.run_coroutine_threadsafe(fetching, runtime.run(current_loop()))

    @property
    def chromium(self):
        return self.fetcher.crawler.engine.downloader.handlers._get_handler("http").browser._chromium


def items_of(reply):
    return Selector(reply.body.decode()).css("li::text").getall()


def browser_processes():
    """Playwright's drivers that this process started, and all that they started."""
    found = set()
    for child in psutil.Process().children():
        if child.status() != psutil.STATUS_ZOMBIE and "run-driver" in child.cmdline():
            found |= {child, *child.children(recursive=True)}
    return found


@contextmanager
def open_browser(mongo_uri, **settings):
    with tempfile.TemporaryDirectory() as folder:
        database = f"test_{uuid.uuid4().hex}"
        options = Options(data_dir=Path(folder), mongo_uri=mongo_uri, mongo_database=database, **settings)
        stack = AsyncExitStack()
        try:
            yield Browser(runtime.run(stack.enter_async_context(open_fetcher(options))))
        finally:
            runtime.run(stack.aclose())


@pytest.fixture(scope="package")
def browser(mongo_uri):
    with open_browser(mongo_uri) as browser:
        yield browser
