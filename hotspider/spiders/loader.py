"""Makes a spider of each config file."""

import builtins
import sys
from typing import Any, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from hotspider.config.catalogue import load_catalogue
from hotspider.config.lists import ListSource
from hotspider.config.sites import SiteSource
from hotspider.errors import UsageError
from hotspider.services import read_options


class SourceSpider(Spider):
    """Becomes a list or a site spider when the crawl starts, by the files as they are then."""

    name = "source"

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **arguments: Any) -> Any:
        from hotspider.spiders.lists import ListSpider

        name = cls.name
        if (
            name == "source"
        ):  # Scrapyd's queue cannot carry an argument called `name`, hence the second spelling
            name = arguments.pop("name", None) or arguments.pop("source", None)
        if not name:
            raise UsageError("Say which source: scrapy crawl source -a name=NAME")
        catalogue = load_catalogue(read_options(crawler.settings).config_dir)
        if name == "trending":
            return ListSpider.from_crawler(crawler, name, catalogue, **arguments)
        source = catalogue.find(name)
        if isinstance(source, ListSource):
            return ListSpider.from_crawler(crawler, name, catalogue, **{**arguments, "sources": name})
        if isinstance(source, SiteSource):
            from hotspider.spiders.sites import SiteSpider

            return SiteSpider.from_crawler(crawler, name, catalogue, **arguments)
        raise UsageError(
            f"{name} is a watch. Watches run within any crawl; `hotspider watch {name}` tries one."
        )


def spider_named(name: str) -> type[Spider]:
    """An unknown name is refused when the crawl starts, with the nearest known one."""
    return type("SourceSpider", (SourceSpider,), {"name": name})


class ConfigSpiderLoader:
    def __init__(self, settings: BaseSettings) -> None:
        self._settings = settings

    @classmethod
    def from_settings(cls, settings: BaseSettings) -> Self:
        return cls(settings)

    def load(self, spider_name: str) -> type[Spider]:
        return spider_named(spider_name)

    def list(self) -> list[str]:
        try:
            catalogue = load_catalogue(read_options(self._settings).config_dir)
        except UsageError as error:
            print(error, file=sys.stderr)
            sys.exit(error.exit_status)
        for problem in catalogue.problems:
            print(problem, file=sys.stderr)
        lists = [name for name, source in catalogue.lists.items() if not source.queries_only]
        return ["trending", "source", *lists, *catalogue.sites]

    def find_by_request(self, request: Request) -> builtins.list[str]:
        return []
