"""Crawlee's ParselCrawler, reading titles only and storing nothing: crawlee_site.py URL CONCURRENCY"""

import asyncio
import sys

from crawlee import ConcurrencySettings
from crawlee.crawlers import ParselCrawler
from crawlee.storage_clients import MemoryStorageClient


async def main(url, concurrency):
    limits = dict.fromkeys(("min_concurrency", "desired_concurrency", "max_concurrency"), concurrency)
    crawler = ParselCrawler(
        concurrency_settings=ConcurrencySettings(**limits), storage_client=MemoryStorageClient()
    )

    @crawler.router.default_handler
    async def read(context):
        context.selector.css("title::text").get()
        # The default strategy downloads the public suffix list.
        await context.enqueue_links(strategy="same-hostname")

    await crawler.run([url])


asyncio.run(main(sys.argv[1], int(sys.argv[2])))
