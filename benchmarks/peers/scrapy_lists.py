"""The usual way to read lists with Scrapy: scrapy_lists.py CONCURRENCY [URL...]"""

import os
import sys
from datetime import UTC, datetime

from scrapy import Spider
from scrapy.crawler import AsyncCrawlerProcess


class InsertMany:
    """Writes in batches, and never blocks the reactor."""

    def open_spider(self):
        from pymongo import AsyncMongoClient

        self.entries = AsyncMongoClient(os.environ["MONGO_URI"])[os.environ["MONGO_DATABASE"]].entries
        self.batch = []

    async def process_item(self, item):
        self.batch.append(dict(item))
        if len(self.batch) >= 500:
            await self.write()
        return item

    async def close_spider(self):
        await self.write()

    async def write(self):
        batch, self.batch = self.batch, []
        if batch:
            await self.entries.insert_many(batch, ordered=False)


class Lists(Spider):
    name = "lists"
    start_urls = sys.argv[2:]

    def parse(self, response):
        for rank, row in enumerate(response.css("li"), 1):
            yield {
                "source": response.url,
                "rank": rank,
                "title": row.css("a::text").get(),
                "url": response.urljoin(row.css("a::attr(href)").get()),
                "heat": int(row.css("b::text").get().replace(",", "")),
                "fetched_at": datetime.now(UTC),
            }


process = AsyncCrawlerProcess(
    {
        "CONCURRENT_REQUESTS": int(sys.argv[1]),
        "ITEM_PIPELINES": {InsertMany: 300} if Lists.start_urls else {},
        "LOG_LEVEL": "INFO",
        "REMOTE_CONTROL_ENABLED": False,
        "ROBOTSTXT_OBEY": True,
        "TELNETCONSOLE_ENABLED": False,
    }
)
process.crawl(Lists)
process.start()
