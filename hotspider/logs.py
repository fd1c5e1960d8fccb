"""Scrapy's log lines and stats: without secrets, and cheap enough for every request and item."""

from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.logformatter import LogFormatter
from scrapy.statscollectors import MemoryStatsCollector

from hotspider import meta
from hotspider.config.templates import mask

SHOWN = {"shown": True}
"""Marks a log record whose content the terminal display shows in its own way."""


class QuietLogFormatter(LogFormatter):
    is_debugging = False

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        formatter = cls()
        formatter.is_debugging = crawler.settings["LOG_LEVEL"] in ("DEBUG", 10)
        return formatter

    def crawled(self, *arguments: Any, **keywords: Any) -> Any:
        return super().crawled(*arguments, **keywords) if self.is_debugging else None

    def scraped(self, item: Any, response: Any, spider: Any) -> Any:
        if not self.is_debugging:
            return None
        if isinstance(response, Response) and response.request:
            response = mask(repr(response), response.meta.get(meta.SECRETS, ()))
        return super().scraped(item, response, spider)


class QuickStats(MemoryStatsCollector):
    """The crawl's stats, which every request counts in about ten times."""

    # Scrapy's own wraps each look-up, only to warn of a deprecated argument. That takes 3% of a fast crawl.
    __getattribute__ = object.__getattribute__
