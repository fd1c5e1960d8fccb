"""The spider of `hotspider reparse`. It fetches nothing, and is there for the user's item pipelines."""

from operator import attrgetter
from typing import Any

from hotspider.crawling.arrivals import Arrivals
from hotspider.crawling.exchange import Exchange
from hotspider.crawling.reparse import Reparse
from hotspider.items import Entry
from hotspider.spiders.lists import ListSpider


class ReparseSpider(ListSpider):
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
        await self._job.run(self.services.store, self._through_pipelines)

    async def _through_pipelines(self, entries: list[Entry]) -> list[Entry]:
        """What a pipeline drops or hides must not come back into the store this way."""
        arrivals = Arrivals(Entry, {"source": self.name, "fetched_at": entries[0].fetched_at})
        with Exchange(self.exchanges, arrivals) as exchange:
            await exchange.send(entries, lambda: None)
        if error := arrivals.error:
            raise error
        ranked = sorted(self.entries_of(arrivals, entries), key=attrgetter("rank"))
        best = {entry.key: entry for entry in reversed(ranked)}
        return [entry for entry in ranked if best[entry.key] is entry]
