"""Crawl4AI's HTTP crawler, making pruned Markdown and storing nothing: crawl4ai_site.py URL CONCURRENCY"""

import asyncio
import os
import sys
from pathlib import Path

os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"  # or importing it calls the internet
os.environ["CRAWL4_AI_BASE_DIRECTORY"] = str(Path.cwd())

from crawl4ai import AsyncWebCrawler, CrawlerRunConfig, DefaultMarkdownGenerator, PruningContentFilterLXML
from crawl4ai.async_crawler_strategy import AsyncHTTPCrawlerStrategy
from crawl4ai.deep_crawling import BFSDeepCrawlStrategy, FilterChain, URLFilter


class OwnPages(URLFilter):
    def apply(self, url):
        return url.startswith(sys.argv[1].rpartition("/")[0] + "/") and url.endswith(".html")


async def main(url, concurrency):
    config = CrawlerRunConfig(
        deep_crawl_strategy=BFSDeepCrawlStrategy(max_depth=100, filter_chain=FilterChain([OwnPages()])),
        markdown_generator=DefaultMarkdownGenerator(content_filter=PruningContentFilterLXML()),
        semaphore_count=concurrency,
        mean_delay=0,
        max_range=0,
        stream=True,
        verbose=False,
    )
    async with AsyncWebCrawler(crawler_strategy=AsyncHTTPCrawlerStrategy()) as crawler:
        async for _ in await crawler.arun(url, config=config):
            pass


asyncio.run(main(sys.argv[1], int(sys.argv[2])))
