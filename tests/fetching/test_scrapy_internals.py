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
from tests.lists.crawls import configure, hot_list
from tests.project import ROOT
from tests.sites.pages import configure as configure_site
from tests.sites.pages import page

UNDOCUMENTED = {
    "scrapy.core.downloader:Downloader": """
        _download _enqueue_request _get_slot active fetch middleware total_concurrency
    """,
    "scrapy.core.downloader.middleware:DownloaderMiddlewareManager": "download_async",
    "scrapy.core.engine:ExecutionEngine": "downloader scraper",
    "scrapy.core.scraper:Scraper": "enqueue_scrape slot",
    "scrapy.core.scraper:Slot": "needs_backout",
    "scrapy.core.downloader.handlers._aiohttp": "_ClientResponse",
    "scrapy.core.downloader.handlers._aiohttp:AiohttpDownloadHandler": """
        _bind_address _cancel_maxsize _default_maxsize _extract_headers _proxy_auth_encoding
        _fail_on_dataloss_warned _iter_body_chunks _make_request _read_response _session _ssl_context
    """,
    "scrapy.downloadermiddlewares.cookies:CookiesMiddleware": "_process_cookies jars",
    "scrapy.downloadermiddlewares.httpproxy:HttpProxyMiddleware": "_scheme_proxy proxies",
    "scrapy.downloadermiddlewares.redirect:RedirectMiddleware": "max_redirect_times",
    "scrapy.extensions.feedexport:FeedExporter": "item_scraped",
    "scrapy.commands.crawl:Command": "crawler_process",
    "scrapy.http.cookies:CookieJar": "clear set_cookie",
}
DOCUMENTED = """
    allowed crawl_delay download
    add_options close crawled crawler download_request enqueue_request exitcode export_item fields_to_export
    finish_exporting from_crawler has_pending_requests list load name next_request parse process_exception
    process_options process_request process_response run scheduler scraped serialize_field settings signals
    start stats
"""
OF_THE_ENGINE = re.compile(r"\b_?(engine|scraper|downloader|slot|middleware|scheduler)$")
ENGINE_PARTS = [name for name in UNDOCUMENTED if re.fullmatch(r"scrapy\.core\.\w+(\.middleware)?:.*", name)]


def own_names(node):
    """Those that a class defines, or reads from itself or its base."""
    names = {one.name for one in node.body if hasattr(one, "name")}
    attributes = (one for one in ast.walk(node) if isinstance(one, ast.Attribute))
    names |= {one.attr for one in attributes if ast.unparse(one.value) in ("self", "cls", "super()")}
    return {name for name in names if not name.startswith("__")}


def scrapys_names(owner):
    """The names of a module, or of a class with its bases."""
    if inspect.ismodule(owner):
        return set(vars(owner))
    bases = [one for one in owner.__mro__ if one.__module__.startswith("scrapy.")]
    return {name for base in bases for name in own_names(ast.parse(inspect.getsource(base)).body[0])}


def names_used():
    of_engine = {name for part in ENGINE_PARTS for name in scrapys_names(pkgutil.resolve_name(part))}
    for path in (ROOT / "hotspider").rglob("*.py"):
        if "scrapy" not in (code := path.read_text()):
            continue
        module = import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))
        for node in ast.walk(ast.parse(code)):
            match node:
                case ast.ImportFrom(module=str(origin)) if origin.startswith("scrapy"):
                    yield from (one.name for one in node.names if one.name.startswith("_"))
                case ast.ClassDef(name=name) if hasattr(module, name):
                    yield from own_names(node) & scrapys_names(getattr(module, name))
                case ast.Attribute() if OF_THE_ENGINE.search(ast.unparse(node.value)):
                    yield from {node.attr} & of_engine
                case ast.Constant(value=str(key)) if re.fullmatch(r"_\w+_proxy", key):
                    yield key


@pytest.mark.parametrize("owner", UNDOCUMENTED)
def test_scrapy_still_has_the_undocumented_names_that_we_use(owner):
    part = pkgutil.resolve_name(owner)
    meta_keys = set(re.findall(r'"(_\w+)"', inspect.getsource(part)))
    assert set(UNDOCUMENTED[owner].split()) <= scrapys_names(part) | meta_keys


def test_we_use_no_other_undocumented_name():
    assert set(names_used()) - set(DOCUMENTED.split()) == set(" ".join(UNDOCUMENTED.values()).split())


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
