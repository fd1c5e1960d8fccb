"""The download handler for calls with `render`."""

import asyncio
from collections import defaultdict
from contextlib import AsyncExitStack, suppress
from dataclasses import replace

from playwright.async_api import Error, Page
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from hotspider.config.templates import mask
from hotspider.content import Content
from hotspider.errors import Cause, SourceError
from hotspider.fetching.browser.chromium import Chromium
from hotspider.fetching.browser.gate import Gate
from hotspider.fetching.browser.memory import AssetCache, CookieJar
from hotspider.fetching.browser.visit import Visit
from hotspider.fetching.requests import call_of, fetch
from hotspider.messages import Call
from hotspider.parsing.urls import host_of
from hotspider.services import services_of

MOST_PAGES = 4
IDLE_SECONDS = 120.0
PAGES_PER_BROWSER = 1000


class BrowserHandler:
    """Starts Chromium for the first render, and stops it when there has been none for a while."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._loop = asyncio.get_running_loop()
        self._chromium: Chromium | None = None
        self._pages = asyncio.Semaphore(MOST_PAGES)
        self._renders = 0
        self._renewing = asyncio.Lock()
        self._idle: asyncio.TimerHandle | None = None
        self._stopping: set[asyncio.Task[None]] = set()
        self._jars: defaultdict[str, CookieJar] = defaultdict(CookieJar)
        self._assets = AssetCache()

    async def download_request(self, request: Request) -> Response:
        self._renders += 1
        if self._idle:
            self._idle.cancel()
        try:
            await self._renew_worn_browser()
            async with self._pages:
                reply = await self._render_or_relaunch(replace(call_of(request), url=request.url))
        finally:
            self._renders -= 1
            if not self._renders:
                self._idle = self._loop.call_later(IDLE_SECONDS, self._stop_browser)
        self._crawler.stats.inc_value("browser/render_count")
        request.meta.update(navigations=reply.navigations, ajax=reply.ajax)
        headers = {name: values.split("\n") for name, values in reply.headers.items()}
        flags = ["rendered"] if reply.rendered else []
        return Response(reply.url, status=reply.status, headers=headers, body=reply.body, flags=flags)

    async def close(self) -> None:
        if self._idle:
            self._idle.cancel()
        self._stop_browser()
        await asyncio.gather(*self._stopping)

    async def _renew_worn_browser(self) -> None:
        """Chromium's main process grows a little with every page, and a long crawl never leaves it idle."""
        async with self._renewing, AsyncExitStack() as all_pages:
            if self._chromium and self._chromium.pages_lent >= PAGES_PER_BROWSER:
                for _ in range(MOST_PAGES):
                    await all_pages.enter_async_context(self._pages)
                self._stop_browser()

    def _stop_browser(self) -> None:
        if self._chromium:
            task = asyncio.create_task(self._chromium.close())
            self._stopping.add(task)
            task.add_done_callback(self._stopping.discard)
            self._chromium = None

    async def _render_or_relaunch(self, call: Call, is_retry: bool = False) -> Content:
        self._chromium = chromium = self._chromium or Chromium(
            self._crawler, services_of(self._crawler).options
        )
        try:
            return await chromium.lend_page(call.url, lambda page: self._render(call, page))
        except SourceError:
            raise
        except Exception as error:  # Playwright raises a bare Exception when its driver has died
            if chromium is self._chromium and not await chromium.is_alive():
                self._stop_browser()
            if not is_retry and chromium is not self._chromium:
                return await self._render_or_relaunch(replace(call, page_load=True), is_retry=True)
            reason = mask(str(error).partition("\n")[0] or "it does not answer", call.secrets)
            raise SourceError(Cause.BROWSER, f"The browser failed: {reason}") from error

    async def _render(self, call: Call, page: Page) -> Content:
        assert call.render
        jar = self._jars[call.source.name] if call.source else CookieJar()
        if cookies := jar.all():
            with suppress(Error):  # one that Chromium will not take back must not fail every later render
                await page.context.add_cookies(cookies)
        pace = services_of(self._crawler).hosts[host_of(call.url)].pace
        reply = await Visit(call, call.render, page, Gate(call, self._fetch, self._assets, pace)).run()
        with suppress(TimeoutError):
            jar.update(cookies, await asyncio.wait_for(page.context.cookies(), 5))
        return reply

    async def _fetch(self, call: Call) -> Content:
        # On Windows, scrapy-playwright drives the browser from another thread.
        return await asyncio.wrap_future(
            asyncio.run_coroutine_threadsafe(fetch(self._crawler, call), self._loop)
        )
