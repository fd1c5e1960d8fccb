"""Finds Chromium, and starts scrapy-playwright's download handler when it is first needed."""

import asyncio
import copy
import logging
import os
import shlex
import shutil
import sys
from collections.abc import Awaitable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from playwright.async_api import Error
from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.settings import Settings
from scrapy.signalmanager import SignalManager
from scrapy_playwright.handler import Config, ScrapyPlaywrightDownloadHandler
from scrapy_playwright.provider import PlaywrightBrowserProvider

from hotspider.errors import Cause, SourceError
from hotspider.services import Services

BLANK = "about:blank"
_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_STOPPING_SECONDS = 20

logger = logging.getLogger(__name__)
library_logger = logging.getLogger("scrapy-playwright")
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
        async with asyncio.timeout(_STOPPING_SECONDS):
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
