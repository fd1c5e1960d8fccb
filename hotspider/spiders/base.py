"""What the list and site spiders share: the catalogue, the mode, and starting and stopping."""

import asyncio
import logging
from collections.abc import AsyncIterator
from typing import Any, ClassVar

from scrapy import Spider
from scrapy.exceptions import CloseSpider

from hotspider import signals
from hotspider.config.catalogue import Catalogue
from hotspider.errors import HotspiderError, UsageError
from hotspider.services import Services, services_of
from hotspider.spiders.reloading import catalogue_edits
from hotspider.storage.store import StoreFailure

logger = logging.getLogger(__name__)

MODES = ("once", "due", "forever")
SHOWN = {"shown": True}
"""Marks a log record whose content the terminal display shows in its own way."""

EXTENSIONS = {
    "hotspider.trends.extension.TrendsExtension": 0,
    "hotspider.trends.watches.extension.WatchExtension": 0,
}


class ConfiguredSpider(Spider):
    components: ClassVar[dict[str, Any]]
    """Settings that the add-on applies for this kind of spider."""

    def __init__(self, name: str, catalogue: Catalogue, mode: str = "once", **arguments: Any) -> None:
        # Scrapyd passes _job and the like; `running` passes a store.
        if unknown := [key for key in arguments if not key.startswith("_") and key != "borrowed_store"]:
            raise UsageError(
                f"Unknown argument -a {unknown[0]}. Expected mode, or for `trending` sources or tags."
            )
        if mode not in MODES:
            raise UsageError(f"Unknown mode {mode!r}. Expected once, due or forever.")
        super().__init__(name, **arguments)
        self.catalogue = catalogue
        self.mode = mode
        self.fatal: HotspiderError | None = None
        self._work: asyncio.Task[None] | None = None

    @property
    def services(self) -> Services:
        return services_of(self.crawler)

    @property
    def is_working(self) -> bool:
        return bool(self._work and not self._work.done())

    async def work(self) -> None:
        """The whole crawl. It is cancelled when the crawl is told to stop."""

    def catalogue_reloaded(self) -> None:
        """Apply the new `catalogue`."""

    def fail(self, error: Exception) -> None:
        """End the crawl because of a fault in a task that `work` does not wait for."""
        logger.error("The crawl cannot go on", exc_info=error)
        self.fatal = HotspiderError(f"An unexpected {type(error).__name__} ended the crawl; see the log.")
        if self._work:
            self._work.cancel()

    def exit_status(self) -> int:
        return 1 if self.fatal else 0

    async def start(self) -> AsyncIterator[Any]:
        logger.info("Configs: %s. Database: %s.", self.catalogue.location, self.services.store)
        self._work = asyncio.create_task(self._work_and_reload())
        try:
            await self._work
        except StoreFailure as error:
            self.fatal = HotspiderError(self.services.store.explain(error))
        except HotspiderError as error:
            self.fatal = error
        except asyncio.CancelledError:
            if not self.fatal:
                raise
        if self.fatal:
            logger.error("%s", self.fatal)
            raise CloseSpider("error")
        return
        yield  # Scrapy wants a generator; requests come from the fetcher and the frontier

    async def closed(self, reason: str) -> None:
        if self._work:
            self._work.cancel()
            await asyncio.wait([self._work])

    async def emit(self, item: object) -> None:
        """Pass an item through the pipelines and feed exports. Unlike `yield`, this waits for them."""
        await self.crawler.engine.scraper.start_itemproc_async(item, response=None)

    async def _work_and_reload(self) -> None:
        reloading = asyncio.create_task(self._reload()) if self.mode == "forever" else None
        try:
            await self.work()
        finally:
            if reloading:
                reloading.cancel()

    async def _reload(self) -> None:
        async for catalogue in catalogue_edits(self.services.options.config_dir, self.catalogue):
            for problem in catalogue.problems:
                logger.error("%s", problem)
            logger.info("The configs have changed, and were read again.")
            self.catalogue = catalogue
            self.catalogue_reloaded()
            await self.crawler.signals.send_catch_log_async(signals.catalogue_changed, catalogue=catalogue)
