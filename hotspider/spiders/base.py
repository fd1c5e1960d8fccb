"""What the list and site spiders share: the catalogue, the mode, and starting and stopping."""

import asyncio
import logging
from collections.abc import AsyncIterator, Coroutine
from typing import Any, ClassVar

from scrapy import Spider
from scrapy.exceptions import CloseSpider

from hotspider import signals
from hotspider.config.catalogue import Catalogue
from hotspider.config.reloading import catalogue_edits
from hotspider.errors import HotspiderError, UsageError
from hotspider.services import Services, services_of
from hotspider.storage.store import StoreFailure

logger = logging.getLogger(__name__)

MODES = ("once", "due", "forever")
SHOWN = {"shown": True}
"""Marks a log record whose content the terminal display shows in its own way."""

_CLEAN_UP_SECONDS = 5

EXTENSIONS = {
    "hotspider.extensions.trends.TrendsExtension": 0,
    "hotspider.extensions.watches.WatchExtension": 0,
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
        self.is_working = False
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def services(self) -> Services:
        return services_of(self.crawler)

    async def work(self) -> None:
        """The whole crawl. It is cancelled when the crawl is told to stop."""

    def catalogue_reloaded(self) -> None:
        """Apply the new `catalogue`."""

    def spawn(self, job: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """A task that ends with the crawl, and whose fault ends the crawl."""
        task = asyncio.create_task(job)
        self._tasks.add(task)
        task.add_done_callback(self._task_ended)
        return task

    def fail(self, error: BaseException) -> None:
        """End the crawl with exit status 1."""
        if self.fatal:
            return
        if isinstance(error, StoreFailure):
            self.fatal = HotspiderError(self.services.store.explain(error))
        elif isinstance(error, HotspiderError):
            self.fatal = error
        else:
            self.fatal = HotspiderError(f"An unexpected {type(error).__name__} ended the crawl.")
        is_explained = isinstance(error, StoreFailure | HotspiderError)
        logger.error("%s", self.fatal, exc_info=None if is_explained else error)
        self._stop()

    def exit_status(self) -> int:
        return 1 if self.fatal else 0

    async def start(self) -> AsyncIterator[Any]:
        logger.info("Configs: %s. Database: %s.", self.catalogue.location, self.services.store)
        # CLOSESPIDER_* closes the pipelines without cancelling this generator.
        self.crawler.signals.connect(self._stop, signals.downloader_closed)
        self.is_working = True
        work = self.spawn(self.work())
        if self.mode == "forever":
            self.spawn(self._reload())
        try:
            await asyncio.wait([work])
        finally:
            self._stop()
        if self.fatal:
            raise CloseSpider("error")
        return
        yield  # Scrapy wants a generator; requests come from the fetcher and the frontier

    async def closed(self, reason: str) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=_CLEAN_UP_SECONDS)
        for task in self._tasks:
            task.cancel()

    async def emit(self, item: object) -> None:
        """Pass an item through the pipelines and feed exports. Unlike `yield`, this waits for them."""
        scraper = self.crawler.engine.scraper
        try:
            await scraper.start_itemproc_async(item, response=None)
        finally:
            # A closing scraper waits for every item, but looks again only after a response.
            if scraper.slot and scraper.slot.closing and not scraper.slot.closing.called:
                scraper._check_if_closing()

    def _stop(self) -> None:
        """Only once: a second cancellation would interrupt the tasks as they give up their leases."""
        if self.is_working:
            self.is_working = False
            for task in self._tasks:
                task.cancel()

    def _task_ended(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self.fail(error)

    async def _reload(self) -> None:
        async for catalogue in catalogue_edits(self.services.options.config_dir, self.catalogue):
            for problem in catalogue.problems:
                logger.error("%s", problem)
            logger.info("The configs have changed, and were read again.")
            self.catalogue = catalogue
            self.catalogue_reloaded()
            await self.crawler.signals.send_catch_log_async(signals.catalogue_changed, catalogue=catalogue)
