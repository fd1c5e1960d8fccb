"""The Chromium for `render`. It has no network of its own, and gives each page a context of its own."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from playwright.async_api import Browser, Page
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy_playwright.page import PageMethod

from hotspider.content import Content
from hotspider.fetching.browser.launch import BLANK, start_handler, stop_handler

T = TypeVar("T")

_OPENING_SECONDS = 60
_CLOSING_SECONDS = 10
_ANSWER_SECONDS = 5
_FEATURES_OFF = (
    # Each context is a window. Without these it takes half the CPU time.
    "WebUIOmniboxPopup WebUIOmniboxAimPopup AimEnabled LensOverlay SpareRendererForSitePerProcess "
    "RenderDocument "
    # Playwright relies on these being off, and our flag replaces its own.
    "HttpsUpgrades HttpsFirstBalancedModeAutoEnable AvoidCorsURLLoaderRestartOnRedirect PaintHolding "
    "MediaRouter "
    "AvoidUnnecessaryBeforeUnloadCheckSync DestroyProfileOnBrowserClose ThirdPartyStoragePartitioning"
)
_FLAGS = [
    # No name or address resolves, so what is not intercepted (WebSockets, popups, updates) goes nowhere.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--disable-quic",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",  # the headless shell's spelling
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-gpu",
    f"--disable-features={_FEATURES_OFF.replace(' ', ',')}",
    "--js-flags=--max-old-space-size=1024",
]


async def run_on(loop: asyncio.AbstractEventLoop, coroutine: Coroutine[Any, Any, T]) -> T:
    """On Windows, scrapy-playwright drives the browser from another thread than Scrapy's."""
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(coroutine, loop))


class Chromium:
    """Lends pages. A page's context is closed afterwards, so that nothing that a site leaves behind adds up.

    scrapy-playwright starts and stops the browser. Its download waits for a `load` event that may never come,
    and does not see redirects, so we only ask it for a blank page, and open our own in that page's browser.
    """

    browser: Browser
    _loop: asyncio.AbstractEventLoop

    def __init__(self, crawler: Crawler) -> None:
        # The user's PLAYWRIGHT_* settings are left out: they could give this browser a network.
        settings = {str(name): value for name, value in crawler.settings.items()}
        settings = {name: value for name, value in settings.items() if not name.startswith("PLAYWRIGHT_")}
        settings["PLAYWRIGHT_RESTART_DISCONNECTED_BROWSER"] = False
        # As a context's option, the name would make Playwright invent a platform to go with it.
        settings["PLAYWRIGHT_LAUNCH_OPTIONS"] = {"args": [*_FLAGS, f"--user-agent={settings['USER_AGENT']}"]}
        self._handler = asyncio.create_task(start_handler(crawler, settings))
        self._launched = asyncio.create_task(self._launch())
        self._closing: set[asyncio.Task[None]] = set()
        self.pages_lent = 0

    async def lend_page(self, use: Callable[[Page], Awaitable[Content]]) -> Content:
        self.pages_lent += 1
        await asyncio.wait_for(asyncio.shield(self._launched), _OPENING_SECONDS)
        return await run_on(self._loop, self._lend_page(use))

    async def is_alive(self) -> bool:
        """Asks the browser, since the news of its death may arrive after the errors that it causes."""

        async def ask() -> None:
            await (await self.browser.new_browser_cdp_session()).detach()

        try:
            await asyncio.wait_for(run_on(self._loop, ask()), _ANSWER_SECONDS)
        except Exception:
            return False
        return True

    async def close(self) -> None:
        await asyncio.wait([self._launched], timeout=_CLOSING_SECONDS)
        await stop_handler(self._handler)

    async def _launch(self) -> None:
        def keep(page: Page) -> None:
            assert page.context.browser
            self.browser, self._loop = page.context.browser, asyncio.get_running_loop()

        blank = Request(BLANK, meta={"playwright": True, "playwright_page_methods": [PageMethod(keep)]})
        await (await self._handler).download_request(blank)
        await run_on(self._loop, self.browser.contexts[0].close())

    async def _lend_page(self, use: Callable[[Page], Awaitable[Content]]) -> Content:
        opening = asyncio.create_task(self.browser.new_page(service_workers="block", accept_downloads=False))
        try:
            # Shielded, since a page that opened after a cancellation would never be closed.
            return await use(await asyncio.wait_for(asyncio.shield(opening), _OPENING_SECONDS))
        finally:
            closing = asyncio.create_task(_close_context(opening))
            self._closing.add(closing)
            closing.add_done_callback(self._closing.discard)
            await asyncio.wait([closing], timeout=_CLOSING_SECONDS)


async def _close_context(opening: Awaitable[Page]) -> None:
    with suppress(Exception):  # the render reports a failed opening, and a dead browser's contexts are closed
        await (await opening).context.close()
