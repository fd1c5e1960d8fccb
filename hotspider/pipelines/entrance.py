"""Notes what the spider middlewares have let through, before any pipeline of the user's sees it."""

from typing import Any

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from hotspider.crawling.arrivals import CURRENT
from hotspider.services import Component, item_components_id


class EntrancePipeline(Component):
    """Without it, an item that a middleware left out would look like one that a pipeline lost."""

    def __init__(self, crawler: Crawler) -> None:
        if not item_components_id(crawler.settings):
            raise NotConfigured
        super().__init__(crawler)

    def process_item(self, item: Any) -> Any:
        if arrivals := CURRENT.get():
            arrivals.enter(item)
        return item
