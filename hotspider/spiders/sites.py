"""The generic site spider: one site, under its own name."""

import logging
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import cached_property

from scrapy.http import Response

from hotspider.errors import SourceError
from hotspider.fetching.requests import content_of
from hotspider.health.sites import SiteStatus
from hotspider.items import Page
from hotspider.logs import SHOWN
from hotspider.pipelines.pages import PagePipeline
from hotspider.services import item_components_id
from hotspider.sites.links import is_denied
from hotspider.sites.reading import PageReader
from hotspider.sites.run import SiteRun, Tally
from hotspider.sites.timetable import PageVisit, Timetable
from hotspider.sites.visit import SiteVisitor
from hotspider.sites.worker import Share, Worker
from hotspider.sites.writing import VisitWriter
from hotspider.spiders.base import ConfiguredSpider
from hotspider.storage.frontier import Frontier
from hotspider.storage.pages import Pages
from hotspider.storage.store import StoreFailure

logger = logging.getLogger(__name__)


class SiteSpider(ConfiguredSpider):
    def prepare(self) -> None:
        source = self.catalogue.sites[self.name]
        self.tally = Tally()
        timetable = Timetable(source.revisit, runs_forever=self.mode == "forever")
        self.run = SiteRun(source, self.tally, timetable)
        self._worker: Worker | None = None
        self._through_pipelines: set[str] = set()

    async def work(self) -> None:
        store, pipeline = self.services.store, self.crawler.get_item_pipeline(PagePipeline)
        self.run = SiteRun(self.run.source, self.tally, self.run.timetable, item_components_id(self.settings))
        self._visitor = SiteVisitor(
            self.crawler,
            self.run,
            self.exchanges,
            exports_unchanged=self.mode == "once",
            on_visit=self._visited,
        )
        slots = self.settings.getint("CONCURRENT_REQUESTS")
        share = Share(self._visitor, self.services.hosts, Frontier(store), self.spawn, slots)
        self._writer = VisitWriter(self.crawler, share, pipeline.save if pipeline else None, self.fail)
        self._worker = Worker(share, store, self.mode)
        await store.open(Pages)
        await self._worker.run(self.status.report_now_and_then)
        if self._exports_everything:
            async for page in Pages(store).current(self.name, self._through_pipelines):
                if not is_denied(self.run.source, page.url):
                    await self.exchanges.export_stored(page)

    async def parse_alone(self, response: Response) -> AsyncIterator[Page]:
        reader = PageReader(self.crawler, self.run)
        content = content_of(response)
        if content.status < 300 and not (parsed := await reader.parse(content)).noindex:
            yield parsed.as_item(self.name, content.url, 0, content.status)

    def catalogue_reloaded(self) -> None:
        assert self._worker
        source = self.catalogue.sites.get(self.name)
        if source and source != self.run.source:
            try:
                self.run = SiteRun(source, self.tally, self.run.timetable, item_components_id(self.settings))
            except SourceError as error:
                logger.error("The edit of %s is not applied: %s", self.name, error)
            self._visitor.use(self.run)
        self._worker.pause(source is None)

    def exit_status(self) -> int:
        nothing_worked = self.mode != "forever" and self.status.error and not self.tally.pages_read
        return 1 if nothing_worked else super().exit_status()

    async def closed(self, reason: str) -> None:
        await super().closed(reason)
        if not self._worker:
            return
        await self._writer.close()
        if not (self.fatal or self.crawler.stats.get_value("pages/unsaved")):
            with suppress(StoreFailure):
                await self.status.report()
        for kind, counts in (("pages", self.tally.visited), ("skipped", +self.tally.skipped)):
            for name, count in counts.items():
                self.crawler.stats.set_value(f"{kind}/{name}", count)
            logger.info(
                "%s: %s", kind.title(), ", ".join(f"{n} {name}" for name, n in counts.items()) or "none"
            )
        if error := self.status.error:
            trouble = "%s is failing: %s" if self.tally.pages_read else "No page of %s could be read: %s"
            logger.error(trouble, self.name, error, extra=SHOWN)
        for warning in () if error else self.status.warnings:
            logger.warning("%s is degraded: %s", self.name, warning, extra=SHOWN)

    def _visited(self, visit: PageVisit) -> None:
        if self._exports_everything and (visit.page or visit.target.outcome == "dropped"):
            self._through_pipelines.add(visit.target.id)
        self._writer.add(visit)

    @cached_property
    def _exports_everything(self) -> bool:
        return self.mode == "once" and bool(self.settings.getdict("FEEDS"))

    @cached_property
    def status(self) -> SiteStatus:
        return SiteStatus(self.crawler, lambda: self.run, lambda: self._writer.written())
