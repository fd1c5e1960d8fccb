"""Downloads the requests that need a browser: those with `render`, and those with `playwright`."""

import asyncio
import re
from collections import defaultdict
from contextlib import AsyncExitStack, suppress
from datetime import UTC

from playwright.async_api import Error, Page
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes

from hotspider import meta
from hotspider.config.templates import mask
from hotspider.errors import Cause, SourceError
from hotspider.fetching.browser.chromium import Chromium, run_on
from hotspider.fetching.browser.gate import AssetCache, CookieJar, Gate
from hotspider.fetching.browser.playwright_meta import StockBrowser
from hotspider.fetching.browser.render import PageRender
from hotspider.fetching.fetcher import Fetcher
from hotspider.fetching.requests import secrets_of
from hotspider.messages import Reply
from hotspider.parsing.urls import host_of
from hotspider.services import Services

MOST_PAGES = 4
IDLE_SECONDS = 120.0
PAGES_PER_BROWSER = 1000
_FIRST_LANGUAGE = re.compile(rb"[a-z]{2,3}(-[a-z]{4})?(-[a-z]{2}|-\d{3})?\b", re.IGNORECASE)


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
        self._stock = StockBrowser(crawler)

    async def render(self, request: Request) -> Response:
        self._renders += 1
        if self._idle:
            self._idle.cancel()
        try:
            await self._renew_worn_browser()
            async with self._pages:
                reply = await self._render_or_relaunch(request)
        finally:
            self._renders -= 1
            if not self._renders:
                self._idle = self._loop.call_later(IDLE_SECONDS, self._stop_browser)
        self._crawler.stats.inc_value("browser/render_count")
        request.meta[meta.RENDERED] = reply
        headers = Headers({name: values.split("\n") for name, values in reply.headers.items()})
        kind = responsetypes.from_args(headers=headers, url=reply.url, body=reply.body)
        flags = ["rendered"] if reply.rendered else []
        return kind(reply.url, status=reply.status, headers=headers, body=reply.body, flags=flags)

    async def download_with_playwright(self, request: Request) -> Response:
        return await self._stock.download(request)

    async def close(self) -> None:
        if self._idle:
            self._idle.cancel()
        self._stop_browser()
        await asyncio.gather(*self._stopping, self._stock.close())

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

    async def _render_or_relaunch(self, request: Request, is_retry: bool = False) -> Reply:
        self._chromium = chromium = self._chromium or Chromium(self._crawler)
        try:
            return await chromium.lend_page(
                lambda page: self._visit(request, page, is_retry), **self._locality(request)
            )
        except SourceError:
            raise
        except Exception as error:  # Playwright raises a bare Exception when its driver has died
            if chromium is self._chromium and not await chromium.is_alive():
                self._stop_browser()
            if not is_retry and chromium is not self._chromium:
                return await self._render_or_relaunch(request, is_retry=True)
            reason = mask(str(error).partition("\n")[0] or "it does not answer", secrets_of(request))
            raise SourceError(Cause.BROWSER, f"The browser failed: {reason}") from error

    def _locality(self, request: Request) -> dict[str, str | None]:
        """Scripts write times and numbers for their reader, so the browser must be the reader that we are."""
        source = request.meta.get(meta.SOURCE)
        zone = source.zone if source else Services.of(self._crawler).options.zone
        language = _FIRST_LANGUAGE.match((request.headers.get("Accept-Language") or b"").replace(b"_", b"-"))
        # A zone without a name is the machine's, which the browser has anyway.
        name = "UTC" if zone is UTC else getattr(zone, "key", None)
        return {"timezone_id": name, "locale": language[0].decode() if language else None}

    async def _visit(self, request: Request, page: Page, is_retry: bool) -> Reply:
        source = request.meta.get(meta.SOURCE)
        jar = self._jars[source.name] if source else CookieJar()
        if session := request.meta.get(meta.SESSION):
            jar = session.jar
        if cookies := jar.all():
            with suppress(Error):  # one that Chromium will not take back must not fail every later render
                await page.context.add_cookies(cookies)
        pace = Services.of(self._crawler).hosts[host_of(request.url)].pace
        reply = await PageRender(
            request, page, Gate(request, self._fetch, self._assets, pace, is_retry)
        ).run()
        with suppress(TimeoutError):
            jar.update(cookies, await asyncio.wait_for(page.context.cookies(), 5))
        return reply

    async def _fetch(self, request: Request) -> Reply:
        return await run_on(self._loop, Fetcher(self._crawler).fetch(request))
