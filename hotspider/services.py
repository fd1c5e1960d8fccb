"""What the components of one crawl share: the options, the store and the hosts."""

import os
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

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


class Services:
    """The base of the add-on, because Scrapy builds add-ons before every other component."""

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        borrowed: Store | None = getattr(crawler.spider, "borrowed_store", None)
        self.options = borrowed.options if borrowed else read_options(crawler.settings)
        self.store = borrowed or Store(self.options)
        self.optional_store = OptionalStore(self.store)
        self._owns_store = not borrowed
        self._hosts: Hosts | None = None
        crawler.signals.connect(self._close, signals.engine_stopped)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @property
    def hosts(self) -> Hosts:
        if not self._hosts:  # built late, when the settings are final
            limit = self.crawler.settings.getint("CONCURRENT_REQUESTS")
            self._hosts = Hosts(self.store, self.optional_store, limit)
        return self._hosts

    async def _close(self) -> None:
        await self.hosts.close()
        if self._owns_store:
            await self.store.close()


def services_of(crawler: Crawler) -> Services:
    services = crawler.get_addon(Services)
    assert services, "hotspider.addon.Addon is missing from the ADDONS setting"
    return services


def store_of(crawler: Crawler) -> Store:
    return services_of(crawler).store


def options_of(crawler: Crawler) -> Options:
    return services_of(crawler).options
