"""What Scrapy itself costs: it is told the URLs, and parses and stores nothing: scrapy_floor.py FILE N"""

import sys
from pathlib import Path

from scrapy import Request, Spider
from scrapy.crawler import AsyncCrawlerProcess


class Floor(Spider):
    name = "floor"
    start_urls = ("data:,",)

    def parse(self, response):
        return (Request(url, self.item, dont_filter=True) for url in Path(sys.argv[1]).read_text().split())

    def item(self, response):
        yield {"url": response.url}


process = AsyncCrawlerProcess(
    {
        "ASYNCIO_EVENT_LOOP": "uvloop.Loop",
        "CONCURRENT_ITEMS": 1,
        "CONCURRENT_REQUESTS": int(sys.argv[2]),
        "CONCURRENT_REQUESTS_PER_DOMAIN": int(sys.argv[2]),
        "DOWNLOAD_HANDLERS": {"http": "scrapy.core.downloader.handlers._aiohttp.AiohttpDownloadHandler"},
        "LOG_LEVEL": "INFO",
        "REMOTE_CONTROL_ENABLED": False,
        "TELNETCONSOLE_ENABLED": False,
    }
)
process.crawl(Floor)
process.start()
