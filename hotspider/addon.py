"""Wires every component into Scrapy, at a priority below the user's own settings."""

from importlib.util import find_spec
from typing import Any

from scrapy.settings import BaseSettings, Settings

from hotspider import __version__
from hotspider.services import Services

_DEFAULTS = {
    "CONCURRENT_ITEMS": 1,
    "CONCURRENT_REQUESTS": 64,
    "DOWNLOAD_DELAY": 1,
    "DOWNLOAD_MAXSIZE": 32 * 2**20,
    "DOWNLOAD_TIMEOUT": 30,
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "DEFAULT_REQUEST_HEADERS": {"Accept": "*/*"},
    "DOWNLOADER": "hotspider.fetching.downloader.Downloader",
    "FEED_EXPORT_ENCODING": "utf-8",
    "LOG_FORMATTER": "hotspider.logs.QuietLogFormatter",
    "REMOTE_CONTROL_ENABLED": False,
    "SCRAPER_SLOT_MAX_ACTIVE_SIZE": 32 * 2**20,
    "TELNETCONSOLE_ENABLED": False,
}

_COMPONENTS: dict[str, dict[str, Any]] = {
    "DOWNLOAD_HANDLERS": {
        "http": "hotspider.fetching.transport.Transport",
        "https": "hotspider.fetching.transport.Transport",
        **dict.fromkeys(("data", "file", "ftp", "s3")),
    },
    "DOWNLOADER_MIDDLEWARES": {
        "hotspider.middlewares.robots.RobotsMiddleware": 100,
        "hotspider.middlewares.headers.HeadersMiddleware": 400,
        "hotspider.middlewares.revisits.RevisitMiddleware": 450,
        "hotspider.middlewares.retries.RetryMiddleware": 550,
        "hotspider.middlewares.mime.HeadFirstMiddleware": 570,
        "hotspider.middlewares.redirects.RedirectMiddleware": 600,
        "hotspider.middlewares.headers.CookiesMiddleware": 700,
        "hotspider.middlewares.pacing.PacingMiddleware": 950,
    },
    "FEED_EXPORTERS": {
        "csv": "hotspider.exporters.wide_csv.WideCsvExporter",
        "marshal": "hotspider.exporters.plain.MarshalExporter",
        "xml": "hotspider.exporters.plain.XmlExporter",
    },
}

# Scrapy's components whose work ours do. Loading them would cost time at start-up and on every request.
_REPLACED = {
    "DOWNLOADER_MIDDLEWARES_BASE": (
        "offsite robotstxt httpauth downloadtimeout defaultheaders useragent retry redirect "
        "httpcompression cookies stats"
    ),
    "SPIDER_MIDDLEWARES_BASE": "start httperror referer urllength depth metacopy",
    "EXTENSIONS_BASE": "throttle",
}
_DISABLED = {"telnet": "TELNETCONSOLE_ENABLED", "remote_control": "REMOTE_CONTROL_ENABLED"}


class Addon(Services):
    @classmethod
    def update_pre_crawler_settings(cls, settings: BaseSettings) -> None:
        settings.set("LOG_LEVEL", "INFO", "addon")
        if find_spec("uvloop"):
            settings.set("ASYNCIO_EVENT_LOOP", "uvloop.Loop", "addon")

    def update_settings(self, settings: Settings) -> None:
        contact = f" (+{self.options.contact})" if self.options.contact else ""
        settings.setdict({**_DEFAULTS, "USER_AGENT": f"hotspider/{__version__}{contact}"}, "addon")
        for name, modules in _REPLACED.items():
            _drop(settings[name], modules.split())
        _drop(
            settings["EXTENSIONS_BASE"], [name for name, on in _DISABLED.items() if not settings.getbool(on)]
        )
        for components in (_COMPONENTS, getattr(self.crawler.spider, "components", {})):
            for name, entries in components.items():
                if isinstance(entries, dict):
                    settings[name].update(
                        {k: v for k, v in entries.items() if k not in settings[name]}, "addon"
                    )
                else:
                    settings.set(name, entries, "addon")


def _drop(components: BaseSettings, modules: list[str]) -> None:
    for path in list(components):
        if str(path).split(".")[-2] in modules:
            del components[path]
