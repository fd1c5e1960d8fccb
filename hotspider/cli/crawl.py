"""`hotspider crawl`: `scrapy crawl`, from any folder."""

import os
from typing import Annotated

import typer

from hotspider.config.options import settings_module


def crawl(
    context: typer.Context,
    name: Annotated[
        str, typer.Argument(help="A list, a site, or `trending` for every enabled list.")
    ] = "trending",
) -> None:
    """Crawl, with the options of `scrapy crawl`, as in: hotspider crawl trending -a mode=due -O out.csv"""
    from scrapy.cmdline import execute

    os.environ["SCRAPY_SETTINGS_MODULE"] = settings_module()
    spider = ["trending", name] if name.startswith("-") else [name]
    execute(["scrapy", "crawl", *spider, *context.args])
