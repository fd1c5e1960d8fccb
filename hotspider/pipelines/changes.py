"""Keeps what has not changed out of the feed exports of `due` and `forever` crawls."""

from typing import Any

from scrapy.exceptions import DropItem

from hotspider.crawling.arrivals import CURRENT


class Unchanged(DropItem):
    pass


class OnlyChangesPipeline:
    """Runs after storage, because an unchanged entry still extends its time on the list."""

    def process_item(self, item: Any) -> Any:
        if (arrivals := CURRENT.get()) and arrivals.is_unchanged(item):
            raise Unchanged("unchanged", log_level="DEBUG")
        return item
