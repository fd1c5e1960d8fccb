"""Keeps what has not changed out of the feed exports of `due` and `forever` crawls."""

from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from hotspider.items import Entry


class OnlyChangesPipeline:
    """Runs after storage, because an unchanged entry still extends its time on the board."""

    def __init__(self, crawler: Crawler) -> None:
        self._spider: Any = crawler.spider

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_item(self, item: Any) -> Any:
        if isinstance(item, Entry) and not self._spider.exports(item):
            raise DropItem("unchanged", log_level="DEBUG")
        return item
