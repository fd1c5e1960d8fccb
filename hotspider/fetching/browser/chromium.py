"""Chromium's processes, contexts and pages. The only module that knows scrapy-playwright."""

import asyncio
import logging
import os
import shlex
import shutil
import sys
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from playwright.async_api import Browser, Error, Page
from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler
from scrapy_playwright.provider import PlaywrightBrowserProvider

from hotspider.config.options import Options
from hotspider.content import Content
from hotspider.errors import Cause, SourceError

logger = logging.getLogger(__name__)
# Its debug log shows every URL, secrets included.
logging.getLogger("scrapy-playwright").setLevel(logging.WARNING)

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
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
_CONTEXT = {"service_workers": "block", "accept_downloads": False}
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


class _Launcher(PlaywrightBrowserProvider):  # type: ignore[misc]
    async def launch_browser(self) -> Browser:
        options = self.config.launch_options
        program = options["executable_path"] or self.browser_type.executable_path
        if not Path(program).is_file():
            missing = (
                f"HOTSPIDER_CHROMIUM names {program}, which is" if options["executable_path"] else "it is"
            )
            raise SourceError(
                Cause.BROWSER,
                f"This source needs Chromium, but {missing} not installed.",
                f"Install it with `{shlex.quote(sys.executable)} -m playwright install --with-deps "
                "chromium`, or set HOTSPIDER_CHROMIUM to the program of Chromium or Chrome.",
            )
        try:
            browser: Browser = await super().launch_browser()
        except Error as error:
            if not (
                options["chromium_sandbox"] and "sandbox" in error.message.partition("<launched>")[2].lower()
            ):
                raise
            logger.warning("This system does not let Chromium use its sandbox, so it runs without.")
            options["chromium_sandbox"] = False
            return await self.launch_browser()
        return browser


class Chromium(ScrapyPlaywrightDownloadHandler):  # type: ignore[misc]
    """Lends pages, each in a context of its own, so that nothing that a site leaves behind adds up.

    scrapy-playwright launches the browser, and again when it has died. Its own download waits for a `load`
    event that may never come and does not see redirects, so that step is replaced. This takes some of its
    private methods, which is why its version is pinned.
    """

    def __init__(self, crawler: Crawler, options: Options) -> None:
        super().__init__(crawler)
        program = options.chromium
        crawler.signals.disconnect(self._maybe_launch_in_thread, signals.engine_started)
        names = [str(program.expanduser())] if program else _PROGRAMS
        self.browser_provider_cls = _Launcher
        self.config.max_pages_per_context = 1
        self.config.launch_options = {
            "executable_path": next(filter(None, map(shutil.which, names)), program),
            # As a context's option, the name would make Playwright invent a platform to go with it.
            "args": [*_FLAGS, f"--user-agent={crawler.settings['USER_AGENT']}"],
            "chromium_sandbox": not (hasattr(os, "geteuid") and os.geteuid() == 0),
            "handle_sigint": False,  # on Ctrl-C, Scrapy first finishes what it is doing
        }
        self._started = asyncio.ensure_future(self._maybe_launch_in_thread())
        self.pages_lent = 0
        self._closing: set[asyncio.Task[None]] = set()

    async def lend_page(self, url: str, use: Callable[[Page], Awaitable[Content]]) -> Content:
        self.pages_lent += 1
        await asyncio.shield(self._started)
        meta = {
            "playwright_context": uuid.uuid4().hex,
            "playwright_context_kwargs": _CONTEXT,
            "use": use,
        }
        reply: Content = await self.download_request(Request(url, meta={"playwright": True, **meta}))
        return reply

    async def is_alive(self) -> bool:
        """Asks the browser, since the news of its death may arrive after the errors that it causes."""

        async def ask() -> None:
            await (await self.browser.new_browser_cdp_session()).detach()

        try:
            await asyncio.wait_for(self._maybe_future_from_coro(ask()), _ANSWER_SECONDS)
        except Exception:
            return False
        return True

    async def _download_request(self, request: Request, spider: Spider | None = None) -> Any:
        # Shielded, since a context that opened after a cancellation would never be closed.
        opening = asyncio.ensure_future(self._create_page(request, spider))
        try:
            return await request.meta["use"](
                await asyncio.wait_for(asyncio.shield(opening), _OPENING_SECONDS)
            )
        finally:
            closing = asyncio.create_task(self._close_context(request.meta["playwright_context"], opening))
            self._closing.add(closing)
            closing.add_done_callback(self._closing.discard)
            await asyncio.wait([closing], timeout=_CLOSING_SECONDS)

    async def _close_context(self, name: str, opening: Awaitable[Page]) -> None:
        with suppress(Exception):  # the render reports it
            await opening
        if wrapper := self.context_wrappers.get(name):
            with suppress(Exception):  # a dead browser's contexts are closed already
                await wrapper.context.close()

    async def close(self) -> None:
        with suppress(Exception):  # Playwright raises a bare Exception when its driver has died
            async with asyncio.timeout(2 * _CLOSING_SECONDS):
                await self._started
                await super().close()
