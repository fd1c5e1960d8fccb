"""Pages into the `pages` collection."""

from scrapy.crawler import Crawler

from hotspider import signals
from hotspider.config.sites import Changes
from hotspider.items import Page
from hotspider.parsing.urls import host_of, url_key
from hotspider.pipelines.base import StoringPipeline
from hotspider.services import Services
from hotspider.storage.batches import Batches
from hotspider.storage.frontier import url_id
from hotspider.storage.pages import PageContent, Pages
from hotspider.visits.arrivals import whole_record


class PagePipeline(StoringPipeline):
    """A visit's page is saved when the visit is, after its links. Any other page is saved as it comes."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._others = Batches(self._save_others, size=250, linger=0.1)

    def add(self, item: object) -> None:
        if page := whole_record(Page, item):
            self._others.add(page)

    async def save(self, contents: list[PageContent], keep_changes: int) -> None:
        if news := await Pages(Services.of(self.crawler).store).save(contents, keep_changes):
            await self.crawler.signals.send_catch_log_async(signals.pages_stored, pages=news)

    async def close_spider(self) -> None:
        await self._others.drain()

    async def _save_others(self, pages: list[Page]) -> None:
        try:
            latest = {url_id(page.source, url_key(page.url)): page for page in pages}
            contents = [
                PageContent.without_visit(page, name, host_of(page.url)) for name, page in latest.items()
            ]
            await self.save(contents, Changes().keep)
        except Exception:
            self.crawler.stats.inc_value("items/lost", len(pages))
            raise
