"""The spider of `hotspider reparse`. It fetches nothing, and is there for the user's item pipelines."""

from typing import Any

from hotspider.archive.reparse import Reparse
from hotspider.errors import UsageError
from hotspider.items import Page
from hotspider.pipelines.pages import PagePipeline
from hotspider.pipelines.snapshots import SnapshotPipeline
from hotspider.spiders.base import ConfiguredSpider
from hotspider.visits.arrivals import Arrivals
from hotspider.visits.exchange import Exchange


class ReparseSpider(ConfiguredSpider):
    custom_settings = {  # noqa: RUF012
        "FEEDS": {},
        "JOBDIR": None,
        "EXTENSIONS": {
            "scrapy.extensions.closespider.CloseSpider": None,
            "hotspider.extensions.watches.WatchExtension": None,
        },
    }

    def __init__(self, job: Reparse, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._job = job

    async def work(self) -> None:
        storing = PagePipeline if self.name in self.catalogue.sites else SnapshotPipeline
        if not self.crawler.get_item_pipeline(storing):
            raise UsageError(f"Your settings turn {storing.__name__} off, so nothing can be stored.")
        await self._job.run(self.services.store, self._through_pipelines)
        self._job.is_done = True

    async def _through_pipelines(self, items: list[Any]) -> list[Any]:
        """What a pipeline drops or hides must not come back into the store this way."""
        first = items[0]
        defaults = {"source": self.name, "fetched_at": first.fetched_at}
        arrivals = Arrivals(type(first), defaults)
        if isinstance(first, Page):
            arrivals.expect(first)
        with Exchange(self.exchanges, arrivals) as exchange:
            await exchange.send(items, lambda: None)
        if error := arrivals.error:
            raise error
        return arrivals.records
