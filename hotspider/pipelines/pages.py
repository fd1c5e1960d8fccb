"""Pages into `pages`, and their links and visits into the frontier, in the order that survives a crash."""

import asyncio
import logging
from time import monotonic
from typing import TYPE_CHECKING, Any, Self, cast
from weakref import WeakValueDictionary

from scrapy.crawler import Crawler

from hotspider import signals
from hotspider.items import Page
from hotspider.scheduling.page_visits import PageVisit
from hotspider.scheduling.rounds import MAX_OUTAGE
from hotspider.services import store_of
from hotspider.storage.batches import Batches
from hotspider.storage.frontier import Frontier
from hotspider.storage.pages import PageContent, Pages
from hotspider.storage.site_records import SiteRecords
from hotspider.storage.store import StoreFailure

if TYPE_CHECKING:
    from hotspider.spiders.sites import SiteSpider

logger = logging.getLogger(__name__)

_SLOW_WRITE = 0.2


class PagePipeline:
    """Stores a page with its visit, unless an earlier pipeline dropped it."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._spider = cast("SiteSpider", crawler.spider)
        self._store = store_of(crawler)
        self._arrived: WeakValueDictionary[str, Page] = WeakValueDictionary()
        self._batches = Batches(self._write_until_done, size=250, linger=0.1)
        self._is_closing = False

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_item(self, item: Any) -> Any:
        if isinstance(item, Page):
            self._arrived[item.url] = item
        return item

    def record(self, visit: PageVisit, *, hurry: bool) -> None:
        if visit.page:
            visit.page = self._arrived.pop(visit.page.url, None)
        self._batches.add(visit, hurry=hurry)

    async def close_spider(self) -> None:
        self._is_closing = True
        await self._batches.drain()

    async def _write_until_done(self, visits: list[PageVisit]) -> None:
        """Each step of a write can be repeated."""
        # Whatever is fetched and not yet stored must be fetched again after a crash, so keep that little.
        brake = asyncio.get_running_loop().call_later(_SLOW_WRITE, self._spider.scheduler.hold)
        try:
            await self._keep_trying(visits)
        except Exception as error:
            self._spider.fail(error)
        brake.cancel()
        for visit in visits:
            self._spider.settle(visit.target)
        self._spider.scheduler.resume()

    async def _keep_trying(self, visits: list[PageVisit]) -> None:
        began, has_warned = monotonic(), False
        while not self._crawler.stats.get_value("pages/unsaved"):
            try:
                await self._write(visits)
                return
            except StoreFailure as error:
                if self._is_closing or (self._spider.mode != "forever" and monotonic() - began > MAX_OUTAGE):
                    # They are still queued, and the next run fetches them again.
                    self._crawler.stats.inc_value("pages/unsaved", len(visits))
                    raise
                if not has_warned:
                    logger.warning("%s Pages wait to be stored.", self._store.explain(error))
                    has_warned = True
                await asyncio.sleep(0.5)

    async def _write(self, visits: list[PageVisit]) -> None:
        frontier, pages = Frontier(self._store), Pages(self._store)
        run = self._spider.run
        contents = [
            PageContent(visit.target, visit.page, visit.compared_text) for visit in visits if visit.page
        ]
        await frontier.add(run.source.name, (link for visit in visits for link in visit.links))
        self._spider.links_stored({link.host for visit in visits for link in visit.links})
        news = await pages.save(contents, run.source.changes.keep)
        await pages.mark([(v.target, v.at, v.status) for v in visits if v.status and v.target.is_stored])
        await frontier.finish((visit.target, visit.all_links) for visit in visits)
        await frontier.requeue([one for visit in visits for one in visit.requeue])
        if amounts := run.timetable.take_unsaved():
            run.timetable.load((await SiteRecords(self._store).add(run.source.name, amounts)).sums)
        if news:
            await self._crawler.signals.send_catch_log_async(signals.pages_stored, pages=news)
