"""A user's own Python files, and the settings that install them."""

import json
import textwrap

from tests.lists.crawls import configure as configure_list
from tests.lists.crawls import hot_list
from tests.sites.pages import configure as configure_site
from tests.sites.pages import page

SPIDER = """
import scrapy


class Mine(scrapy.Spider):
    name = "mine"

    async def start(self):
        for url in self.urls.split():
            yield scrapy.Request(url, errback=self.failed, **getattr(self, "keywords", {}))

    def parse(self, response):
        yield {"url": response.url, "title": response.css("title::text").get()}
        yield from response.follow_all(css="a", errback=self.failed)

    def failed(self, failure):
        yield {"url": failure.request.url, "ignored": bool(failure.check(scrapy.exceptions.IgnoreRequest))}
"""


def install(project, *, spider="", components="", **settings):
    """Make the folder a Scrapy project called `own`. `spider` is added to the body of its spider's class."""
    package = project.folder / "own"
    package.mkdir(exist_ok=True)
    settings = {"SPIDER_MODULES": ["own.spiders"], **settings}
    lines = ["from hotspider.settings import *", *(f"{name} = {value!r}" for name, value in settings.items())]
    files = {
        "__init__": "",
        "settings": "\n".join(lines),
        "spiders": SPIDER + textwrap.indent(textwrap.dedent(spider), "    "),
        "components": textwrap.dedent(components),
    }
    for name, text in files.items():
        (package / f"{name}.py").write_text(text)
    (project.folder / "scrapy.cfg").write_text("[settings]\ndefault = own.settings\n")


def crawl_mine(project, urls, *arguments):
    """The items of one run of the user's spider."""
    project.crawl("mine", "-a", f"urls={' '.join(urls)}", "-O", "items.json", *arguments)
    return json.loads((project.folder / "items.json").read_text())


def three_pages(project, serve, kind, routes=None):
    """A site with three pages for a "list", a "site" or the spider "mine", and that crawl's arguments."""
    if kind == "list":
        site = serve({"/": lambda hit: hot_list(f"Story {hit.query['p']}"), **(routes or {})})
        configure_list(project, "list", f"{site.url}/", paging="{param: p, start: 1, max_pages: 3}")
        return site, ["list"]
    site = serve({"/": page("/a", "/b"), "/a": page(text="a"), "/b": page(text="b"), **(routes or {})})
    if kind == "site":
        configure_site(project, site, sitemaps="false")
        return site, ["site"]
    return site, ["mine", "-a", f"urls={site.url}/"]
