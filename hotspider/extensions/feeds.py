"""Scrapy's feed exports, less what a `due` or `forever` crawl has found unchanged."""

from typing import Any

from scrapy import Spider
from scrapy.extensions.feedexport import FeedExporter

from hotspider.visits.arrivals import arrivals_of


class ChangesExporter(FeedExporter):
    """No pipeline can drop those items: an unchanged entry still belongs in its snapshot."""

    def item_scraped(self, item: Any, spider: Spider, response: object = None) -> None:
        if not (arrivals := arrivals_of(response)) or arrivals.is_for_export(item):
            super().item_scraped(item, spider)
