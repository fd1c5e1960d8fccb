"""The generic site spider: connects the frontier, the engine and the page reader."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, cast

from scrapy import Request, signals
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from twisted.python.failure import Failure

from hotspider.config.catalogue import Catalogue
from hotspider.crawling.page_reader import Attempt, PageReader, Reading
from hotspider.crawling.site_status import SiteStatus
from hotspider.errors import Cause, HotspiderError, SourceError
from hotspider.fetching.downloader import Downloader
from hotspider.fetching.fetcher import Fetcher
from hotspider.fetching.requests import to_reply, to_request
from hotspider.items import utc_now
from hotspider.middlewares.pacing import LeaseLostError
from hotspider.middlewares.robots import RobotsMiddleware
from hotspider.pipelines.pages import PagePipeline
from hotspider.scheduling.page_visits import CHANGED, NEW, PageVisit, Timetable
from hotspider.scheduling.rounds import Rounds
from hotspider.scheduling.scheduler import FrontierScheduler
from hotspider.scheduling.sharing import Share
from hotspider.scheduling.site_run import SiteRun, Tally
from hotspider.spiders.base import EXTENSIONS, SHOWN, ConfiguredSpider
from hotspider.storage.frontier import Frontier
from hotspider.storage.frontier_records import Target
from hotspider.storage.pages import Pages
from hotspider.storage.store import StoreFailure

logger = logging.getLogger(__name__)


class SiteSpider(ConfiguredSpider):
    components: ClassVar = {
        "SCHEDULER": "hotspider.scheduling.scheduler.FrontierScheduler",
        "EXTENSIONS": EXTENSIONS,
        "DOWNLOADER_MIDDLEWARES": {"hotspider.middlewares.warc.WarcMiddleware": 920},
        "ITEM_PIPELINES": {"hotspider.pipelines.pages.PagePipeline": 800},
    }

    def __init__(self, name: str, catalogue: Catalogue, **arguments: Any) -> None:
        super().__init__(name, catalogue, **arguments)
        source = catalogue.sites[name]
        self.tally = Tally()
        self.run = SiteRun(source, self.tally, Timetable(source.revisit, runs_forever=self.mode == "forever"))
        self._exported: set[str] = set()

    async def work(self) -> None:
        services, crawler = self.services, self.crawler
        crawler.signals.connect(self._callback_failed, signals.spider_error)
        robots = cast(RobotsMiddleware, crawler.get_downloader_middleware(RobotsMiddleware))
        frontier = Frontier(services.store)
        await services.store.open(Pages)
        share = Share(self, self.scheduler, services.hosts, frontier, robots, self._rounds.rouse)
        try:
            await self._rounds.run(share, self._status.report_now_and_then)
        finally:
            share.close()
            cast(Downloader, crawler.engine.downloader).abort()
        if self._exports_everything:
            async for page in Pages(services.store).current(self.name, self._exported):
                await self.emit(page)

    def catalogue_reloaded(self) -> None:
        source = self.catalogue.sites.get(self.name)
        self._rounds.is_paused = source is None
        if source and source != self.run.source:
            try:
                self.run = SiteRun(source, self.tally, self.run.timetable)
            except SourceError as error:
                logger.error("The edit of %s is not applied: %s", self.name, error)
            self._reader = PageReader(self.run, Fetcher(self.crawler))
        self._rounds.rouse()

    def exit_status(self) -> int:
        nothing_worked = self.mode != "forever" and self.tally.error and not self.tally.pages_read
        return 1 if self.fatal or nothing_worked or self.crawler.stats.get_value("pages/unsaved") else 0

    async def closed(self, reason: str) -> None:
        await super().closed(reason)
        if not (self.fatal or self.crawler.stats.get_value("pages/unsaved")):
            with suppress(StoreFailure):
                await self._status.report()
        for kind, counts in (("pages", self.tally.visited), ("skipped", +self.tally.skipped)):
            for name, count in counts.items():
                self.crawler.stats.set_value(f"{kind}/{name}", count)
            logger.info(
                "%s: %s", kind.title(), ", ".join(f"{n} {name}" for name, n in counts.items()) or "none"
            )
        if self.tally.error and not self.tally.pages_read:
            logger.error("No page of %s could be read: %s", self.name, self.tally.error, extra=SHOWN)

    def request_for(self, target: Target) -> Request:
        return self._request(Attempt(target, target.url, self.run.rendering.needs_browser(target)))

    def skip(self, target: Target, reason: str | SourceError) -> None:
        visit = PageVisit(target, utc_now())
        if isinstance(reason, str):
            self.run.timetable.unwanted(target, reason)
        else:
            self.run.timetable.absent(target, "forbidden by robots.txt", visit.at)
            visit.error = reason
        self._record(Reading(visit))

    def links_stored(self, hosts: set[str]) -> None:
        for host in hosts:
            if queue := self.scheduler.queues.get(host):
                queue.look_again()
            else:
                self._rounds.rouse()

    def settle(self, target: Target) -> None:
        if queue := self.scheduler.queues.get(target.host):
            queue.settle(target)

    def _request(self, attempt: Attempt) -> Request:
        target = attempt.target
        call = self.run.call_for(target, attempt.url, render=attempt.render)
        is_first_sight = not (target.is_sitemap or target.is_stored or attempt.bounces or attempt.plain)
        head_first = is_first_sight and not attempt.render and self.run.mime.needs_head(target.url)
        meta = {"target": target, "attempt": attempt, "head_first": head_first}
        request = to_request(call, meta, callback=self._answered, errback=self._unanswered)
        request.method = "HEAD" if head_first else "GET"
        return request

    async def _answered(self, response: Response) -> None:
        assert response.request
        attempt: Attempt = response.request.meta["attempt"]
        self._note_answer(attempt, None)
        reply = to_reply(response, response.request)
        if self.run.secrets:  # they are in the headers only, and links need the URL unmasked
            reply = replace(reply, url=response.url)
        try:
            result = await self._reader.read(attempt, reply)
        except (StoreFailure, IgnoreRequest):
            await asyncio.sleep(1 if self.is_working else 0)
            self.settle(attempt.target)  # it is still queued
            return
        except Exception as error:
            result = self._failure(attempt.target, error)
        if isinstance(result, Attempt):
            self.crawler.engine.crawl(self._request(result))
            return
        visit = result.visit
        if visit.page and (self.mode == "once" or visit.target.outcome in (NEW, CHANGED)):
            if self._exports_everything:
                self._exported.add(visit.target.id)
            await self.emit(visit.page)
        elif visit.page:
            self._pipeline.process_item(visit.page)  # stored, for its validators, but not exported
        self._record(result)

    def _unanswered(self, failure: Failure) -> None:
        attempt: Attempt = failure.request.meta["attempt"]  # type: ignore[attr-defined]
        error, host = failure.value, self.services.hosts[attempt.target.host]
        if isinstance(error, HotspiderError) and not isinstance(error, SourceError):
            self.fail(error)  # the trouble is on this machine, such as a full disk
        # After a freeze, timeouts say nothing of the page, and its host is another worker's.
        if isinstance(error, LeaseLostError) or not host.is_leased or not self.is_working:
            self.settle(attempt.target)
            return
        reading = self._failure(attempt.target, error)
        self._note_answer(attempt, reading.visit.error)
        self._record(reading)

    def _callback_failed(self, failure: Failure) -> None:
        """Its URL would never be settled, so the crawl would wait for ever."""
        self.fail(failure.value or RuntimeError())

    def _failure(self, target: Target, error: BaseException | None) -> Reading:
        visit = PageVisit(target, utc_now())
        if not isinstance(error, SourceError):
            logger.error("%s could not be read", target.url, exc_info=error)
            error = SourceError(Cause.INTERNAL, f"An unexpected {type(error).__name__}; see the log.")
        if error.cause is Cause.WRONG_TYPE:
            self.run.mime.learn(target.url, accepted=False)
        if error.cause in (Cause.WRONG_TYPE, Cause.TOO_LARGE) and not (target.is_stored or target.is_sitemap):
            self.run.timetable.unwanted(target, error.cause.replace("_", " "))
            if error.cause is Cause.TOO_LARGE:
                logger.warning("%s is skipped: %s", target.url, error, extra=SHOWN)
        else:
            self.run.timetable.failed(target, visit.at)
            logger.warning("%s failed: %s", target.url, error, extra=SHOWN)
        visit.error = error
        return Reading(visit)

    def _record(self, reading: Reading) -> None:
        """Links are found and queued for storage in one step, since each is offered only once."""
        visit, target = reading.visit, reading.visit.target
        if reading.parsed:
            visit.links += self.run.links.on_page(reading.parsed, target.url, target.depth)
            if self.run.source.max_depth is not None:
                visit.all_links = list(reading.parsed.links)
        visit.requeue += self.run.canonicals.visited(target)
        self.tally.count(target.outcome or "")
        if visit.error and (target.failures or self.run.links.is_start(target)):
            self.tally.error = visit.error
        queue = self.scheduler.queues.get(target.host)
        self._pipeline.record(visit, hurry=not queue or queue.is_hungry)

    def _note_answer(self, attempt: Attempt, error: SourceError | None) -> None:
        if queue := self.scheduler.queues.get(attempt.target.host):
            queue.note_answer(attempt.url, error)

    @cached_property
    def _exports_everything(self) -> bool:
        return self.mode == "once" and bool(self.settings.getdict("FEEDS"))

    @cached_property
    def scheduler(self) -> FrontierScheduler:
        return cast(FrontierScheduler, self.crawler.engine.scheduler)

    @cached_property
    def _pipeline(self) -> PagePipeline:
        return cast(PagePipeline, self.crawler.get_item_pipeline(PagePipeline))

    @cached_property
    def _reader(self) -> PageReader:
        return PageReader(self.run, Fetcher(self.crawler))

    @cached_property
    def _rounds(self) -> Rounds:
        return Rounds(self, self.services.store, self.mode)

    @cached_property
    def _status(self) -> SiteStatus:
        return SiteStatus(self.crawler, self.name, self.tally)
