"""Makes a spider of each config file, beside those in SPIDER_MODULES."""

import logging
import sys
from typing import Any

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings
from scrapy.spiderloader import SpiderLoader

from hotspider.config.catalogue import Catalogue, load_catalogue
from hotspider.errors import UsageError
from hotspider.services import read_options

logger = logging.getLogger(__name__)


class UnknownSpider(UsageError, KeyError):
    """Scrapy's commands expect a KeyError, whose own text would be in quotes."""

    __str__ = UsageError.__str__


class SourceSpider(Spider):
    """Becomes a list or a site spider when the crawl starts, by the files as they are then."""

    name = "source"

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **arguments: Any) -> Any:
        name = cls.name
        if name == "source":
            # Scrapyd's queue cannot carry an argument called `name`, hence the second spelling.
            name = arguments.pop("name", None) or arguments.pop("source", None)
        if not name:
            raise UsageError("Say which source: scrapy crawl source -a name=NAME")
        catalogue = load_catalogue(read_options(crawler.settings).config_dir)
        return _spider_class(name, catalogue).from_crawler(crawler, **arguments)


def spider_named(name: str) -> type[Spider]:
    """An unknown name is refused when the crawl starts, with the nearest known one."""
    return type("SourceSpider", (SourceSpider,), {"name": name})


class ConfigSpiderLoader(SpiderLoader):
    def __init__(self, settings: BaseSettings) -> None:
        super().__init__(settings)
        self._settings = settings
        self._catalogue: Catalogue | None = None

    def load(self, spider_name: str) -> type[Spider]:
        if spider_name == "source":
            return SourceSpider
        catalogue = self._read_catalogue()
        if spider_name in super().list():
            if spider_name not in _names(catalogue):
                return super().load(spider_name)
            logger.warning("Your spider `%s` is hidden by the source of that name. Rename one.", spider_name)
        try:
            return _spider_class(spider_name, catalogue)
        except UsageError as error:
            raise UnknownSpider(str(error)) from None

    def list(self) -> list[str]:
        try:
            catalogue = self._read_catalogue()
        except UsageError as error:
            print(error, file=sys.stderr)
            sys.exit(error.exit_status)
        for problem in catalogue.problems:
            print(problem, file=sys.stderr)
        return [*dict.fromkeys([*_names(catalogue), *super().list()])]

    def _read_catalogue(self) -> Catalogue:
        self._catalogue = load_catalogue(read_options(self._settings).config_dir, self._catalogue)
        return self._catalogue


def _names(catalogue: Catalogue) -> list[str]:
    lists = [name for name, source in catalogue.lists.items() if not source.queries_only]
    return ["trending", "source", *lists, *catalogue.sites]


def _spider_class(name: str, catalogue: Catalogue) -> type[Spider]:
    kind: type[Spider]
    if name == "trending" or catalogue.find(name).kind == "list":
        from hotspider.spiders.lists import ListSpider as kind
    elif name in catalogue.sites:
        from hotspider.spiders.sites import SiteSpider as kind
    else:
        raise UsageError(
            f"{name} is a watch. Watches run within any crawl; `hotspider watch {name}` tries one."
        )
    return type(kind.__name__, (kind,), {"name": name, "catalogue": catalogue})
