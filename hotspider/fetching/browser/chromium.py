"""Finds and starts Chromium. It has no network of its own, and gives each page a context of its own."""

import asyncio
import copy
import logging
import os
import shlex
import shutil
import sys
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from playwright.async_api import Browser, Error, Page
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.settings import Settings
from scrapy.signalmanager import SignalManager
from scrapy_playwright.handler import Config, ScrapyPlaywrightDownloadHandler
from scrapy_playwright.page import PageMethod
from scrapy_playwright.provider import PlaywrightBrowserProvider

from hotspider.errors import Cause, SourceError
from hotspider.messages import Reply
from hotspider.services import Services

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

BLANK = "about:blank"
_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_HANDLER_STOPPING_SECONDS = 20

logger = logging.getLogger(__name__)
library_logger = logging.getLogger("scrapy-playwright")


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

    async def lend_page(self, use: Callable[[Page], Awaitable[Reply]]) -> Reply:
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

    async def _lend_page(self, use: Callable[[Page], Awaitable[Reply]]) -> Reply:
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


library_logger.setLevel(logging.WARNING)  # below that it logs every request of every page
# It warns that a blank page comes without a response.
library_logger.addFilter(lambda record: getattr(record, "scrapy_request_url", None) != BLANK)


async def start_handler(crawler: Crawler, settings: Mapping[Any, Any]) -> ScrapyPlaywrightDownloadHandler:
    """The handler starts on `engine_started`, which is past, so it gets a crawler with its own signals."""
    twin = copy.copy(crawler)
    twin.signals = SignalManager(twin)
    provider = partial(_Launcher, chosen=Services.of(crawler).options.chromium)
    twin.settings = Settings({"PLAYWRIGHT_BROWSER_PROVIDER": provider, **settings})
    handler = ScrapyPlaywrightDownloadHandler.from_crawler(twin)
    for _, result in await twin.signals.send_catch_log_async(signals.engine_started, dont_log=Exception):
        if isinstance(result, Exception):
            await handler.close()
            raise result
    return handler


async def stop_handler(starting: Awaitable[ScrapyPlaywrightDownloadHandler]) -> None:
    with suppress(Exception):  # Playwright raises a bare Exception when its driver has died
        async with asyncio.timeout(_HANDLER_STOPPING_SECONDS):
            await (await starting).close()


class _Launcher(PlaywrightBrowserProvider):  # type: ignore[misc]
    """Launches the Chromium that is installed, unless the settings ask for another browser."""

    def __init__(self, config: Config, chosen: Path | None) -> None:
        super().__init__(config)
        self._chosen = chosen

    async def launch_browser(self) -> Any:
        if self.config.cdp_url or self.config.connect_url:
            return await super().launch_browser()
        return await self._launch(self.browser_type.launch, self.config.launch_options)

    async def launch_persistent_context(self, context_kwargs: dict[str, Any]) -> Any:
        return await self._launch(self.browser_type.launch_persistent_context, context_kwargs)

    async def _launch(self, launch: Any, given: dict[str, Any]) -> Any:
        if self.browser_type.name != "chromium" or given.keys() & {"executable_path", "channel"}:
            return await launch(**given)
        options = {
            "executable_path": self._program(),
            "chromium_sandbox": not (hasattr(os, "geteuid") and os.geteuid() == 0),
            "handle_sigint": False,  # on Ctrl-C, Scrapy first finishes what it is doing
            **given,
        }
        try:
            return await launch(**options)
        except Error as error:
            is_sandbox_refused = "sandbox" in error.message.partition("<launched>")[2].lower()
            if not (options["chromium_sandbox"] and is_sandbox_refused) or "chromium_sandbox" in given:
                raise
        logger.warning("This system does not let Chromium use its sandbox, so it runs without.")
        return await launch(**options | {"chromium_sandbox": False})

    def _program(self) -> str | Path | None:
        """None stands for Playwright's own."""
        names = [str(self._chosen.expanduser())] if self._chosen else _PROGRAMS
        program = next(filter(None, map(shutil.which, names)), self._chosen)
        if not Path(program or self.browser_type.executable_path).is_file():
            missing = f"HOTSPIDER_CHROMIUM names {program}, which is" if program else "it is"
            raise SourceError(
                Cause.BROWSER,
                f"This source needs Chromium, but {missing} not installed.",
                f"Install it with `{shlex.quote(sys.executable)} -m playwright install --with-deps "
                "chromium`, or set HOTSPIDER_CHROMIUM to the program of Chromium or Chrome.",
            )
        return program
