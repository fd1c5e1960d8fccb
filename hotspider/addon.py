"""Wires every component into Scrapy, at a priority below the user's own settings."""

import logging
from importlib.util import find_spec
from typing import Any

from scrapy.settings import BaseSettings, Settings
from scrapy.utils.misc import load_object

from hotspider import __version__
from hotspider.fetching.requests import BROWSER_SLOT, MAX_REDIRECTS
from hotspider.services import read_options

_UNLIMITED = 10_000
_TRANSPORT = "hotspider.fetching.transport.Transport"

_DEFAULTS = {
    "CONCURRENT_ITEMS": 1,
    "CONCURRENT_REQUESTS": 64,
    "CONCURRENT_REQUESTS_PER_DOMAIN": _UNLIMITED,  # our pacing applies each source's own
    "DOWNLOAD_MAXSIZE": 32 * 2**20,
    "DOWNLOAD_TIMEOUT": 30,
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "DEFAULT_REQUEST_HEADERS": {"Accept": "*/*"},
    "DOWNLOADER": "hotspider.fetching.downloader.Downloader",
    "FEED_EXPORT_ENCODING": "utf-8",
    "LOG_FORMATTER": "hotspider.logs.QuietLogFormatter",
    "REDIRECT_MAX_TIMES": MAX_REDIRECTS,
    "REMOTE_CONTROL_ENABLED": False,
    "ROBOTSTXT_OBEY": True,
    "SCHEDULER": "hotspider.scheduling.scheduler.FrontierScheduler",
    "SCRAPER_SLOT_MAX_ACTIVE_SIZE": 32 * 2**20,
    "STATS_CLASS": "hotspider.logs.QuickStats",
    "TELNETCONSOLE_ENABLED": False,
}

_BY_KEY: dict[str, dict[str, Any]] = {
    "DOWNLOAD_HANDLERS": dict.fromkeys(("http", "https"), _TRANSPORT),
    "DOWNLOAD_SLOTS": {BROWSER_SLOT: {"delay": 0, "concurrency": _UNLIMITED}},
    "FEED_EXPORTERS": {
        "csv": "hotspider.exporters.WideCsvExporter",
        "marshal": "hotspider.exporters.MarshalExporter",
        "xml": "hotspider.exporters.XmlExporter",
    },
}

_ADDED = {
    "DOWNLOADER_MIDDLEWARES": {
        "hotspider.middlewares.headers.HeadersMiddleware": 390,
        "hotspider.middlewares.revisits.RevisitMiddleware": 450,
        "hotspider.middlewares.mime.HeadFirstMiddleware": 570,
        "hotspider.middlewares.login.LoginMiddleware": 650,
        "hotspider.middlewares.warc.WarcMiddleware": 920,
        "hotspider.middlewares.pacing.PacingMiddleware": 950,
    },
    "EXTENSIONS": {
        "hotspider.services.Services": -2,
        "hotspider.fetching.robots.Robots": -1,
        "hotspider.lists.articles.ArticleReader": 0,
        "hotspider.extensions.trends.TrendsExtension": 0,
        "hotspider.extensions.llm.LanguageModelExtension": 0,
        "hotspider.extensions.watches.WatchExtension": 0,
    },
    # Far outside the usual range of 0 to 1,000, so that these come after all of the user's.
    "SPIDER_MIDDLEWARES": {"hotspider.middlewares.arrivals.ArrivalsMiddleware": -100_000},
    "ITEM_PIPELINES": {
        "hotspider.pipelines.snapshots.SnapshotPipeline": 100_000,
        "hotspider.pipelines.pages.PagePipeline": 100_001,
    },
}

_IN_PLACE_OF = {
    "DOWNLOADER_MIDDLEWARES": {
        "middlewares.robots.RobotsMiddleware": "downloadermiddlewares.robotstxt.RobotsTxtMiddleware",
        "middlewares.retries.RetryMiddleware": "downloadermiddlewares.retry.RetryMiddleware",
        "middlewares.redirects.MetaRefreshMiddleware": "downloadermiddlewares.redirect.MetaRefreshMiddleware",
        "middlewares.redirects.RedirectMiddleware": "downloadermiddlewares.redirect.RedirectMiddleware",
        "middlewares.headers.CookiesMiddleware": "downloadermiddlewares.cookies.CookiesMiddleware",
        "middlewares.proxies.ProxyMiddleware": "downloadermiddlewares.httpproxy.HttpProxyMiddleware",
    },
    "EXTENSIONS": {"extensions.feeds.ChangesExporter": "extensions.feedexport.FeedExporter"},
}


class Addon:
    @classmethod
    def update_pre_crawler_settings(cls, settings: BaseSettings) -> None:
        settings.set("LOG_LEVEL", "INFO", "addon")
        # Scrapy filters in its handler, so the driver would describe every command only to be ignored.
        if not (driver := logging.getLogger("pymongo")).level:
            driver.setLevel(logging.INFO)
        if find_spec("uvloop"):
            settings.set("ASYNCIO_EVENT_LOOP", "uvloop.Loop", "addon")

    def update_settings(self, settings: Settings) -> None:
        contact = read_options(settings).contact
        agent = f"hotspider/{__version__}" + (f" (+{contact})" if contact else "")
        settings.setdict({**_DEFAULTS, "USER_AGENT": agent}, "addon")
        for name, entries in _BY_KEY.items():
            _put(settings, name, entries | settings.getdict(name))
        for name, entries in _ADDED.items():
            _put(settings, name, _by_class(entries) | _by_class(settings.getdict(name)))
        for name, entries in _IN_PLACE_OF.items():
            _replace_scrapys(settings, name, entries)
        if settings["DOWNLOAD_HANDLERS"]["https"] == _TRANSPORT:
            # Only Scrapy's own handler raises this one, and importing that is a seventh of a crawl's start.
            retried = [one for one in settings.getlist("RETRY_EXCEPTIONS") if "TunnelError" not in str(one)]
            settings.set("RETRY_EXCEPTIONS", retried, "addon")


def _replace_scrapys(settings: Settings, name: str, replacements: dict[str, str]) -> None:
    """What the user says of Scrapy's component, such as `None` to turn it off, holds for ours."""
    chosen = settings.getdict(name)
    for ours, scrapys in replacements.items():
        path = f"scrapy.{scrapys}"
        usual = settings[f"{name}_BASE"].get(path)
        chosen.setdefault(load_object(f"hotspider.{ours}"), chosen.get(load_object(path), usual))
        chosen[load_object(path)] = None
    _put(settings, name, chosen)


def _by_class(components: dict[Any, Any]) -> dict[Any, Any]:
    """A component can be named by its class or by its path."""
    loaded = {}
    for name, priority in components.items():
        try:
            loaded[load_object(name)] = priority
        except (ImportError, NameError, ValueError):  # Scrapy reports it, unless it is turned off
            loaded[name] = priority
    return loaded


def _put(settings: Settings, name: str, value: dict[Any, Any]) -> None:
    settings.set(name, value, settings.getpriority(name) or 0)
