"""What the two storing pipelines share."""

from abc import ABC, abstractmethod
from typing import Any

from scrapy.crawler import Crawler

from hotspider import signals
from hotspider.services import Component


class StoringPipeline(Component, ABC):
    """Stores the items of a user's own spider as they come, and those of a list or site by whole visits."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._spider_has_visits = False
        crawler.signals.connect(self._crawl_started, signals.crawl_started)
        crawler.signals.connect(self._item_without_visit, signals.item_without_visit)

    def process_item(self, item: Any) -> Any:
        # A pipeline is not told which response an item came from, so a visit collects its own afterwards.
        if not self._spider_has_visits:
            self.add(item)
        return item

    @abstractmethod
    def add(self, item: object) -> None:
        """Store an item that belongs to no visit, if it is of this pipeline's kind."""

    def _crawl_started(self) -> None:
        self._spider_has_visits = True

    def _item_without_visit(self, item: object) -> None:
        try:
            self.add(item)
        except ValueError:
            self.crawler.stats.inc_value("items/lost")
            raise
