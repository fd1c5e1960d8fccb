"""Scrapy's CrawlSpider, reading titles only and storing nothing: scrapy_site.py URL CONCURRENCY"""

import sys
from urllib.parse import urlsplit

from scrapy.crawler import AsyncCrawlerProcess
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule


class Site(CrawlSpider):
    name = "site"
    start_urls = (sys.argv[1],)
    allowed_domains = (urlsplit(sys.argv[1]).hostname,)
    rules = (Rule(LinkExtractor(), callback="parse_page", follow=True),)

    def parse_page(self, response):
        if hasattr(response, "selector"):
            yield {"url": response.url, "title": response.css("title::text").get()}


process = AsyncCrawlerProcess(
    {
        "CONCURRENT_REQUESTS": int(sys.argv[2]),
        "CONCURRENT_REQUESTS_PER_DOMAIN": int(sys.argv[2]),
        "LOG_LEVEL": "INFO",
        "REMOTE_CONTROL_ENABLED": False,
        "TELNETCONSOLE_ENABLED": False,
    }
)
process.crawl(Site)
process.start()
