"""Scrapy's per-item and per-response log lines, built only when DEBUG is on."""

from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.logformatter import LogFormatter


class QuietLogFormatter(LogFormatter):
    is_debugging = False

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        formatter = cls()
        formatter.is_debugging = crawler.settings["LOG_LEVEL"] in ("DEBUG", 10)
        return formatter

    def crawled(self, *arguments: Any, **keywords: Any) -> Any:
        return super().crawled(*arguments, **keywords) if self.is_debugging else None

    def scraped(self, *arguments: Any, **keywords: Any) -> Any:
        return super().scraped(*arguments, **keywords) if self.is_debugging else None
