"""What the list and site spiders share: the catalogue, the mode, and starting and stopping."""

import asyncio
import logging
from collections.abc import AsyncIterator, Coroutine
from functools import cached_property
from typing import Any, Self

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.http import Response
from scrapy.settings import BaseSettings
from twisted.python.failure import Failure

from hotspider import meta, signals
from hotspider.config.catalogue import Catalogue, catalogue_edits, load_catalogue
from hotspider.config.source import settings_may_sign_in
from hotspider.errors import HotspiderError, UsageError
from hotspider.services import Services, has_lost_items, is_chosen, read_options
from hotspider.storage.store import StoreFailure
from hotspider.visits.exchange import Exchanges

logger = logging.getLogger(__name__)

MODES = ("once", "due", "forever")

_CLEAN_UP_SECONDS = 5
_WATCH_EVERY = 0.25
_INSTEAD_OF = {
    "JOBDIR": "A site resumes from MongoDB without it: run the same command again.",
    "DEPTH_LIMIT": "Set `max_depth` in the site's file.",
    "DEPTH_PRIORITY": "Shallow pages come first, unless the site's file has `focus`.",
    "DUPEFILTER_CLASS": "Set `ignore_params` in the site's file.",
    "SCHEDULER_MEMORY_QUEUE": "Shallow pages come first, unless the site's file has `focus`.",
    "REFERRER_POLICY": "Set a Referer under `headers` in the source's file.",
}


class ConfiguredSpider(Spider):
    catalogue: Catalogue

    def __init__(self, name: str | None = None, mode: str = "once", **arguments: Any) -> None:
        if unknown := [key for key in arguments if not key.startswith("_")]:  # Scrapyd passes _job
            raise UsageError(
                f"Unknown argument -a {unknown[0]}. Expected mode, or for `trending` sources or tags."
            )
        if mode not in MODES:
            raise UsageError(f"Unknown mode {mode!r}. Expected once, due or forever.")
        super().__init__(name, **arguments)
        self.mode = mode
        self.fatal: HotspiderError | None = None
        self.has_started = self._is_working = self._has_finished = False
        self._tasks: set[asyncio.Task[Any]] = set()

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **arguments: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **arguments)
        if not hasattr(spider, "catalogue"):
            spider.catalogue = load_catalogue(read_options(crawler.settings).config_dir)
        _adapt(spider.catalogue, crawler.settings)
        spider.prepare()
        return spider

    @property
    def services(self) -> Services:
        return Services.of(self.crawler)

    @cached_property
    def exchanges(self) -> Exchanges:
        return Exchanges(self.crawler, self.failed)

    async def start(self) -> AsyncIterator[Any]:
        self.crawler.signals.connect(self._stop, signals.downloader_closed)
        logger.info("Configs: %s. Database: %s.", self.catalogue.location, self.services.store)
        for typo in self.catalogue.warnings:
            if typo.name == self.name or (self.name == "trending" and typo.name in self.catalogue.lists):
                logger.warning("%s", typo)
        for name, advice in _INSTEAD_OF.items():
            if self.settings[name] and is_chosen(self.settings, name):
                logger.warning("%s does not apply to lists and sites. %s", name, advice)
        await self.crawler.signals.send_catch_log_async(
            signals.crawl_started, catalogue=self.catalogue, mode=self.mode
        )
        self.has_started = self._is_working = True
        self.spawn(self.work()).add_done_callback(self._work_ended)
        self.spawn(self._watch_engine())
        if self.mode == "forever":
            self.spawn(self._reload())
        async for request in self.exchanges.start():
            yield request
        if self.fatal:
            raise CloseSpider("error")

    def parse(self, response: Response, **keywords: Any) -> Any:
        return (
            self.exchanges.answered(response) if meta.ANSWER in response.meta else self.parse_alone(response)
        )

    def failed(self, failure: Failure) -> Any:
        return self.exchanges.failed(failure)

    async def closed(self, reason: str) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=_CLEAN_UP_SECONDS)
        for task in self._tasks:
            task.cancel()
        if self.has_started and not (self._has_finished or self.fatal or self.mode == "forever"):
            why = "was interrupted" if reason == "shutdown" else f"was stopped early ({reason})"
            logger.warning("The crawl %s, and is incomplete. Run it again to finish.", why)

    def prepare(self) -> None:
        """Check the arguments against the catalogue. Raises UsageError."""

    async def work(self) -> None:
        """The whole crawl. It is cancelled when the crawl is told to stop."""

    def parse_alone(self, response: Response) -> Any:
        """The items of a response that no visit asked for: a middleware did, or `scrapy parse`."""

    def catalogue_reloaded(self) -> None:
        """Apply the new `catalogue`."""

    def exit_status(self) -> int:
        return 1 if self.fatal or has_lost_items(self.crawler) else 0

    def spawn(self, job: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        """A task that ends with the crawl, and whose fault ends the crawl."""
        task = asyncio.create_task(job)
        self._tasks.add(task)
        task.add_done_callback(self._task_ended)
        if not self._is_working:
            task.cancel()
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

    async def _watch_engine(self) -> None:
        """An engine that begins to close sends no signal, and would wait long for our requests."""
        engine = self.crawler.engine
        assert engine.scraper.slot
        while (
            not engine.needs_backout()
            or engine.downloader.needs_backout()
            or engine.scraper.slot.needs_backout()
        ):
            await asyncio.sleep(_WATCH_EVERY)
        self._stop()

    def _work_ended(self, work: asyncio.Task[None]) -> None:
        self._has_finished = not work.cancelled()
        self._stop()

    def _stop(self, _: object = None) -> None:
        """Only once: a second cancellation would interrupt the tasks as they give up their leases."""
        if self._is_working:
            self._is_working = False
            self.exchanges.for_start.put_nowait(None)
            for task in self._tasks:
                task.cancel()

    def _task_ended(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self.fail(error)

    async def _reload(self) -> None:
        async for catalogue in catalogue_edits(self.services.options.config_dir, self.catalogue):
            for problem in catalogue.problems:
                logger.error("%s", problem)
            logger.info("The configs have changed, and were read again.")
            _adapt(catalogue, self.settings)
            self.catalogue = catalogue
            self.catalogue_reloaded()
            await self.crawler.signals.send_catch_log_async(signals.catalogue_changed, catalogue=catalogue)


def _adapt(catalogue: Catalogue, settings: BaseSettings) -> None:
    """Tell the sources what only the crawl's settings know. A user's own middleware may sign requests in."""
    zone = read_options(settings).zone
    tables = {name: settings.getdict(name) for name in ("DOWNLOADER_MIDDLEWARES", "DEFAULT_REQUEST_HEADERS")}
    may_sign_in = settings_may_sign_in({**tables, "HTTPAUTH_USER": settings["HTTPAUTH_USER"]})
    for source in (*catalogue.lists.values(), *catalogue.sites.values()):
        source.assume_zone(zone)
        if may_sign_in:
            source.assume_credentials()
