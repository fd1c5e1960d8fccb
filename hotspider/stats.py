"""The crawl's stats, which every request counts in about ten times."""

from scrapy.statscollectors import MemoryStatsCollector


class QuickStats(MemoryStatsCollector):
    # Scrapy's own wraps each look-up, only to warn of a deprecated argument. That takes 3% of a fast crawl.
    __getattribute__ = object.__getattribute__
