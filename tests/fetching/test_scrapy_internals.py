"""What hotspider takes from Scrapy beyond its documented interface. Look here first after an upgrade."""

import ast
import asyncio
import inspect
import pkgutil
import re
import time
from importlib import import_module

import pytest
from scrapy import Request, signals

from hotspider.demo.server import Answer
from hotspider.fetching.fetcher import open_fetcher, running
from hotspider.fetching.runtime import run
from hotspider.signals import downloader_closed
from hotspider.spiders.loader import spider_named
from tests.lists_crawl.support import configure, hot_list
from tests.project import ROOT
from tests.sites.pages import configure as configure_site
from tests.sites.pages import page

PRIVATE = {
    "scrapy.core.downloader:Downloader": "_download _enqueue_request _get_slot",
    "scrapy.core.downloader.handlers._aiohttp": "_ClientResponse",
    "scrapy.core.downloader.handlers._aiohttp:AiohttpDownloadHandler": """
        _bind_address _cancel_maxsize _default_maxsize _extract_headers _proxy_auth_encoding
        _fail_on_dataloss_warned _iter_body_chunks _make_request _read_response _session _ssl_context
    """,
    "scrapy.downloadermiddlewares.cookies:CookiesMiddleware": "_process_cookies",
}


def private_names(code):
    """Those that it defines, imports or reads as an attribute."""
    nodes = ast.walk(ast.parse(inspect.cleandoc(f"\n{code}")))
    names = (getattr(node, "attr", None) or getattr(node, "name", None) or "" for node in nodes)
    return {name for name in names if re.match(r"_[^_]", name)}


def scrapys_names(owner):
    """The private names of a module, or of a class with its bases."""
    parts = [one for one in getattr(owner, "__mro__", [owner]) if "scrapy." in repr(one)]
    return {name for part in parts for name in private_names(inspect.getsource(part))}


@pytest.mark.parametrize("owner", PRIVATE)
def test_scrapy_still_has_the_private_names_that_we_use(owner):
    assert set(PRIVATE[owner].split()) <= scrapys_names(pkgutil.resolve_name(owner))


def test_we_use_no_other_private_name():
    used = set()
    for path in (ROOT / "hotspider").rglob("*.py"):
        if "scrapy" not in (code := path.read_text()):
            continue
        module = import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))
        for node in ast.walk(ast.parse(code)):
            match node:
                case ast.ImportFrom(module=str(origin)) if origin.startswith("scrapy"):
                    used |= private_names(ast.unparse(node))
                case ast.ClassDef(name=name) if hasattr(module, name):
                    used |= private_names(ast.unparse(node)) & scrapys_names(getattr(module, name))
                case ast.Attribute() if re.search(r"\b(crawler|engine|scraper)\b", ast.unparse(node.value)):
                    used |= private_names(f"x.{node.attr}")
    assert used == {name for names in PRIVATE.values() for name in names.split()}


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
    """As CLOSESPIDER_ITEMCOUNT does."""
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


def test_the_engine_takes_all_ready_requests_from_start_before_it_sends_one(serve, project):
    """It does so while `needs_backout` is true."""
    site, seen = serve({"/": page(*(f"/{n}" for n in range(8))), "*": page()}), []
    configure_site(project, site, concurrency=8, sitemaps="false")

    def note(signal):
        seen.append("s" if signal is signals.request_scheduled else "e")

    async def crawl():
        async with running(spider_named("site"), project.options) as crawler:
            for signal in (signals.request_scheduled, signals.scheduler_empty):
                crawler.signals.connect(note, signal)
            await crawler.signals.wait_for(signals.spider_closed)

    run(crawl())
    assert "s" * 8 in "".join(seen)
