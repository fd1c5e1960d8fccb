"""The generic list spider: `trending`, or one list under its own name."""

import asyncio
import logging
from typing import Any

from scrapy.http import Response

from hotspider import signals
from hotspider.config.lists import ListSource
from hotspider.config.values import split_at_commas
from hotspider.errors import UsageError
from hotspider.fetching.requests import content_of
from hotspider.items import Entry, utc_now
from hotspider.lists.articles import ArticleReader
from hotspider.lists.timetable import ListVisit
from hotspider.lists.visit import ListVisitor
from hotspider.logs import SHOWN
from hotspider.parsing.rows import Extractor
from hotspider.pipelines.snapshots import SnapshotPipeline
from hotspider.spiders.base import ConfiguredSpider
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.spool import Spool

logger = logging.getLogger(__name__)


class ListSpider(ConfiguredSpider):
    def __init__(self, name: str | None = None, sources: str = "", tags: str = "", **arguments: Any) -> None:
        super().__init__(name, **arguments)
        self._names, self._tags = split_at_commas(sources), set(split_at_commas(tags))
        self.visits: dict[str, ListVisit] = {}
        """The latest of each source."""
        self._running: dict[str, tuple[ListSource, asyncio.Task[None]]] = {}

    def selected(self) -> list[ListSource]:
        lists = self.catalogue.lists.values()
        if not self._names:
            return [source for source in lists if source.runs_for(self._tags)]
        named = (source for source in lists if source.name in self._names and not source.queries_only)
        return [source for source in named if not self._tags or self._tags.intersection(source.tags)]

    def exit_status(self) -> int:
        all_failed = self.visits and all(visit.error for visit in self.visits.values())
        nothing_worked = self.mode != "forever" and (all_failed or not self.selected())
        return 1 if nothing_worked else super().exit_status()

    async def work(self) -> None:
        for problem in self.catalogue.problems:
            if not self._names or problem.name in self._names:
                logger.error("%s", problem)
        # Connect first, so that a newer format stops the crawl before it fetches anything.
        await self.services.optional_store.attempt(Snapshots, lambda _: asyncio.sleep(0))
        self.crawler.signals.connect(self._list_visited, signals.list_visited)
        if pipeline := self.crawler.get_item_pipeline(SnapshotPipeline):
            await pipeline.store_backlog()
        if self.mode == "forever":
            self.catalogue_reloaded()
            await asyncio.Event().wait()
        if not self.selected():
            logger.error("There is no enabled list in %s.", self.catalogue.location)
            return
        visits = (
            one.visit_now() if self.mode == "once" else one.visit_if_due(retry_failure=True)
            for one in map(self._visitor, self.selected())
        )
        await asyncio.wait([self.spawn(visit) for visit in visits])
        await ArticleReader.of(self.crawler).finish()

    def catalogue_reloaded(self) -> None:
        wanted = {source.name: source for source in self.selected()}
        for name, (source, task) in list(self._running.items()):
            if wanted.get(name) != source:
                task.cancel()
                del self._running[name]
        for name in wanted.keys() - self._running.keys():
            self._running[name] = (wanted[name], self.spawn(self._visitor(wanted[name]).keep_visiting()))

    async def closed(self, reason: str) -> None:
        await super().closed(reason)
        stats = self.crawler.stats
        waiting = stats.get_value("snapshots/waiting")
        if waiting and self.services.optional_store.problem:
            folder = Spool(self.services.options).folder
            logger.warning(
                "Snapshots that wait on disk in %s: %d. A later run will store them.", folder, waiting
            )
        if recovered := stats.get_value("snapshots/recovered"):
            logger.info("Snapshots that were waiting on disk, and are now stored: %d.", recovered)

    def parse_alone(self, response: Response) -> list[Entry]:
        if self.has_started:
            logger.warning("%s is part of no list. Give its request a callback of your own.", response)
            return []
        if len(sources := self.selected()) != 1:
            raise UsageError("Name the list whose file is to read this response: --spider=NAME.")
        extractor = Extractor(sources[0], utc_now(), sources[0].template_context())
        extractor.add_page(content_of(response))
        return extractor.finish().entries

    def _visitor(self, source: ListSource) -> ListVisitor:
        return ListVisitor(source, self.exchanges, exports_unchanged=self.mode == "once")

    def _list_visited(self, visit: ListVisit) -> None:
        name = visit.source.name
        self.visits[name] = visit
        self.crawler.stats.inc_value("lists/failed" if visit.error else "lists/read")
        if not visit.state.failures and visit.state.warnings:
            self.crawler.stats.inc_value("lists/degraded")
            for warning in visit.state.warnings:
                logger.warning("%s is degraded: %s", name, warning, extra=SHOWN)
        if visit.error and not visit.is_doubted:
            kept = f" The response is kept in {visit.kept_response}." if visit.kept_response else ""
            logger.warning("%s failed: %s%s", name, visit.error, kept, extra=SHOWN)
        elif snapshot := visit.snapshot:
            logger.info("%s: %d rows, %d new, %.1f s", name, len(snapshot.entries), visit.new, visit.seconds)

    def prepare(self) -> None:
        if self.name in self.catalogue.lists:
            self._names = [self.name]
        for name in self._names:
            if any(problem.name == name for problem in self.catalogue.problems) and len(self._names) > 1:
                continue  # reported when the crawl starts; the others still run
            source = self.catalogue.find(name)
            if not isinstance(source, ListSource):
                raise UsageError(f"{name} is not a list. Crawl a site with `scrapy crawl {name}`.")
            if source.queries_only:
                raise UsageError(f"{name} has a parameter without a default, so it is only for queries.")
        if self._tags and not self.selected():
            known = sorted({tag for source in self.catalogue.lists.values() for tag in source.tags})
            asked = " or ".join(sorted(self._tags))
            raise UsageError(
                f"No enabled list has the tag {asked}. Tags in use: {', '.join(known) or 'none'}."
            )
