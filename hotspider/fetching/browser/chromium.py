"""Finds and starts Chromium. It has no network of its own, and gives each page a context of its own."""

import asyncio
import logging
import os
import shlex
import shutil
import sys
import threading
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import AsyncExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from playwright.async_api import Browser, BrowserType, Error, Page, async_playwright
from scrapy.crawler import Crawler

from hotspider.errors import Cause, SourceError
from hotspider.messages import Reply
from hotspider.services import Services

T = TypeVar("T")

_OPENING_SECONDS = 60
_CLOSING_SECONDS = 10
_ANSWER_SECONDS = 5
STOPPING_SECONDS = 20
_FEATURES_OFF = (
    # Each context is a window. Without these it takes half the CPU time.
    "WebUIOmniboxPopup WebUIOmniboxAimPopup AimEnabled LensOverlay SpareRendererForSitePerProcess "
    "RenderDocument "
    # A frame in a process of its own would make its requests past the gate, where they go nowhere.
    "IsolateSandboxedIframes OriginKeyedProcessesByDefault "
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

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")

logger = logging.getLogger(__name__)


async def run_on(loop: asyncio.AbstractEventLoop, coroutine: Coroutine[Any, Any, T]) -> T:
    """On Windows, the browser is driven from another thread than Scrapy's."""
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(coroutine, loop))


@cache
def _loop_for_windows() -> asyncio.AbstractEventLoop | None:
    """There, Scrapy's kind of loop cannot start Playwright's driver."""
    if sys.platform != "win32":
        return None
    loop = asyncio.ProactorEventLoop()
    threading.Thread(target=loop.run_forever, name="playwright", daemon=True).start()
    return loop


class Chromium:
    """Lends pages. A page's context is closed afterwards, so that nothing that a site leaves behind adds up.

    The user's PLAYWRIGHT_* settings have no say here: they could give this browser a network.
    """

    browser: Browser

    def __init__(self, crawler: Crawler) -> None:
        self._loop = _loop_for_windows() or asyncio.get_running_loop()
        self._running = AsyncExitStack()
        self._launched = asyncio.create_task(run_on(self._loop, self._launch(crawler)))
        self._closing: set[asyncio.Task[None]] = set()
        self.pages_lent = 0

    async def lend_page(self, use: Callable[[Page], Awaitable[Reply]], **options: Any) -> Reply:
        """The options are those of its context."""
        self.pages_lent += 1
        await asyncio.wait_for(asyncio.shield(self._launched), _OPENING_SECONDS)
        return await run_on(self._loop, self._lend_page(use, options))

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
        self._launched.cancel()
        with suppress(Exception):  # Playwright raises a bare Exception when its driver has died
            await asyncio.wait_for(run_on(self._loop, self._running.aclose()), STOPPING_SECONDS)

    async def _launch(self, crawler: Crawler) -> None:
        chromium = (await self._running.enter_async_context(async_playwright())).chromium
        # As a context's option, the name would make Playwright invent a platform to go with it.
        flags = [*_FLAGS, f"--user-agent={crawler.settings['USER_AGENT']}"]
        chosen = Services.of(crawler).options.chromium
        self.browser = await launch(chromium, chromium.launch, chosen, {"args": flags})
        self._running.push_async_callback(self.browser.close)

    async def _lend_page(self, use: Callable[[Page], Awaitable[Reply]], options: dict[str, Any]) -> Reply:
        opening = asyncio.create_task(
            self.browser.new_page(service_workers="block", accept_downloads=False, **options)
        )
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


async def launch(
    browser_type: BrowserType, start: Callable[..., Awaitable[T]], chosen: Path | None, given: dict[str, Any]
) -> T:
    """Call `start` for the Chromium that is installed, unless the options `given` ask for another browser."""
    if browser_type.name != "chromium" or given.keys() & {"executable_path", "channel"}:
        return await start(**given)
    options = {
        "executable_path": _program(browser_type, chosen),
        "chromium_sandbox": not (hasattr(os, "geteuid") and os.geteuid() == 0),
        "handle_sigint": False,  # on Ctrl-C, Scrapy first finishes what it is doing
        **given,
    }
    try:
        return await start(**options)
    except Error as error:
        is_sandbox_refused = "sandbox" in error.message.partition("<launched>")[2].lower()
        if not (options["chromium_sandbox"] and is_sandbox_refused) or "chromium_sandbox" in given:
            raise
    logger.warning("This system does not let Chromium use its sandbox, so it runs without.")
    return await start(**options | {"chromium_sandbox": False})


def _program(browser_type: BrowserType, chosen: Path | None) -> str | Path | None:
    """None stands for Playwright's own."""
    names = [str(chosen.expanduser())] if chosen else _PROGRAMS
    program = next(filter(None, map(shutil.which, names)), chosen)
    if not Path(program or browser_type.executable_path).is_file():
        missing = f"HOTSPIDER_CHROMIUM names {program}, which is" if program else "it is"
        raise SourceError(
            Cause.BROWSER,
            f"This source needs Chromium, but {missing} not installed.",
            f"Install it with `{shlex.quote(sys.executable)} -m playwright install --with-deps "
            "chromium`, or set HOTSPIDER_CHROMIUM to the program of Chromium or Chrome.",
        )
    return program
