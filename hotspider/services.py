"""What the components of one crawl share: the options, the store and the hosts."""

import hashlib
import os
from typing import ClassVar, Self
from weakref import WeakKeyDictionary

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings
from scrapy.utils.misc import load_object

from hotspider.config.options import Options
from hotspider.scheduling.hosts import Hosts
from hotspider.storage.outage import OptionalStore
from hotspider.storage.store import Store


def read_options(settings: BaseSettings) -> Options:
    """`-s NAME=…` wins over the environment, which wins over the settings module."""
    values = {}
    for name in Options.setting_names():
        was_typed = (settings.getpriority(name) or 0) > SETTINGS_PRIORITIES["project"]
        values[name] = settings[name] if was_typed else os.environ.get(name, settings[name])
    return Options.from_settings(values)


def is_chosen(settings: BaseSettings, name: str) -> bool:
    """Whether the user has set it, rather than Scrapy or our add-on."""
    return (settings.getpriority(name) or 0) > SETTINGS_PRIORITIES["addon"]


def item_components_id(settings: BaseSettings) -> str | None:
    """Stands for the user's pipelines and spider middlewares. When they change, a 304 is not good enough."""
    names = [
        f"{load_object(name).__module__}.{load_object(name).__qualname__}"
        for setting in ("SPIDER_MIDDLEWARES", "ITEM_PIPELINES")
        for name, priority in settings.getdict(setting).items()
        if priority is not None
    ]
    own = sorted(name for name in names if not name.startswith("hotspider."))
    return hashlib.sha256(" ".join(own).encode()).hexdigest()[:8] if own else None


def has_lost_items(crawler: Crawler) -> bool:
    return any(map(crawler.stats.get_value, ("items/lost", "snapshots/lost", "pages/unsaved")))


class Component:
    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)


class Shared(Component):
    """An extension that other components look up, with `of`."""

    @classmethod
    def of(cls, crawler: Crawler) -> Self:
        extension = crawler.get_extension(cls)
        assert extension, "hotspider.addon.Addon is missing from the ADDONS setting"
        return extension


class Services(Shared):
    lent: ClassVar[WeakKeyDictionary[Crawler, Store]] = WeakKeyDictionary()
    """Stores for crawlers to use in place of their own. Settings are copied, so they cannot hold one."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.store = self.lent.get(crawler) or Store(read_options(crawler.settings))
        self.options = self.store.options
        self.optional_store = OptionalStore(self.store)
        self.hosts = Hosts(self.store, self.optional_store, crawler.settings.getint("CONCURRENT_REQUESTS"))
        crawler.signals.connect(self._close, signals.engine_stopped)

    async def _close(self) -> None:
        await self.hosts.close()
        if self.crawler not in self.lent:
            await self.store.close()
