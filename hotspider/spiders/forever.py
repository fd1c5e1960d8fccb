"""Every enabled list and site, for ever, in one process."""

import asyncio
import logging

from hotspider.config.catalogue import Catalogue, catalogue_edits, load_catalogue
from hotspider.config.options import Options
from hotspider.errors import HotspiderError
from hotspider.fetching.fetcher import running
from hotspider.spiders.loader import spider_named

logger = logging.getLogger(__name__)

_LOOK_EVERY = 5
_RESTART_AFTER = 30


async def crawl_forever(options: Options) -> None:
    """Run until cancelled, within `runtime.run`. Each spider follows the edits of its own sources."""
    crawls: dict[str, asyncio.Task[None]] = {}
    ending: list[asyncio.Task[None]] = []

    def follow(catalogue: Catalogue) -> None:
        wanted = {"trending", *(name for name, site in catalogue.sites.items() if site.enabled)}
        for name in crawls.keys() - wanted:
            ending.append(crawls.pop(name))
            ending[-1].cancel()
        for name in wanted - crawls.keys():
            crawls[name] = asyncio.create_task(_keep_crawling(name, options))

    try:
        follow(catalogue := load_catalogue(options.config_dir))
        async for edited in catalogue_edits(options.config_dir, catalogue):
            follow(edited)
        await asyncio.Event().wait()
    finally:
        for crawl in crawls.values():
            crawl.cancel()
        await asyncio.gather(*crawls.values(), *ending, return_exceptions=True)


async def _keep_crawling(name: str, options: Options) -> None:
    while True:
        try:
            async with running(spider_named(name), options, mode="forever") as crawler:
                while crawler.crawling:
                    await asyncio.sleep(_LOOK_EVERY)
        except HotspiderError as error:
            logger.error("%s cannot be crawled: %s", name, error)
        except Exception:
            logger.exception("%s cannot be crawled", name)
        await asyncio.sleep(_RESTART_AFTER)
