"""What hotspider takes from Scrapy beyond its documented interface. Look here first after an upgrade."""

import asyncio
import time

from scrapy import Request, signals
from scrapy.settings import default_settings

from hotspider import addon
from hotspider.demo.server import Answer
from hotspider.fetching.fetcher import open_fetcher, running
from hotspider.fetching.runtime import run
from hotspider.signals import downloader_closed
from hotspider.spiders.loader import spider_named
from tests.lists_crawl.support import configure, hot_list


def test_the_components_that_the_add_on_drops_exist_and_no_unknown_one_is_left(project):
    for setting, modules in addon._REPLACED.items():
        assert set(modules.split()) <= {path.split(".")[-2] for path in getattr(default_settings, setting)}

    async def loaded():
        async with open_fetcher(project.options) as fetcher:
            engine = fetcher.crawler.engine
            return [*engine.downloader.middleware.middlewares, *engine.scraper.spidermw.middlewares]

    modules = {type(one).__module__ for one in run(loaded())}
    assert {name for name in modules if name.startswith("scrapy")} == {
        "scrapy.downloadermiddlewares.httpproxy"
    }
    assert any("robotstxt" in path for path in default_settings.DOWNLOADER_MIDDLEWARES_BASE)


def test_the_engine_fetches_through_our_downloader_and_closes_it_before_the_spider(serve, project):
    site, seen = serve({"/a": Answer.redirect("/b"), "/b": "ok"}), []

    def closed(signal):
        seen.append(signal)

    async def fetch():
        async with open_fetcher(project.options) as fetcher:
            crawler = fetcher.crawler
            for signal in (downloader_closed, signals.spider_closed):
                crawler.signals.connect(closed, signal)
            # As `scrapy fetch --no-redirect` and `scrapy shell` ask.
            request = Request(f"{site.url}/a", meta={"handle_httpstatus_all": True})
            response = await crawler.engine.download_async(request)
            return response.status, set(crawler.engine.downloader.active)

    assert run(fetch()) == (302, set())
    assert [hit.path for hit in site.hits] == ["/robots.txt", "/a"]
    assert seen == [downloader_closed, signals.spider_closed]


def test_a_crawl_can_be_closed_while_an_item_is_in_the_pipelines(serve, project):
    """As CLOSESPIDER_ITEMCOUNT does. It pins `start_itemproc_async` and `_check_if_closing`."""
    configure(project, "a", serve({"/": hot_list("One", "Two")}).url)
    configure(project, "stuck", serve({"/": lambda hit: time.sleep(60) or ""}).url)

    async def crawl():
        async with running(spider_named("trending"), project.options) as crawler:
            item_is_in = asyncio.Event()

            async def hold_item():
                item_is_in.set()
                await asyncio.sleep(0.2)

            crawler.signals.connect(hold_item, signals.item_scraped)
            async with asyncio.timeout(20):
                await item_is_in.wait()
                await crawler.engine.close_spider_async(reason="enough")
        return crawler.stats.get_value("finish_reason")

    assert run(crawl()) == "enough"
    assert project.db.leases.count_documents({"owner": {"$ne": None}}) == 0
