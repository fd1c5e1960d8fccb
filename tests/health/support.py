"""A source's health, as the user reads it."""

import asyncio

from hotspider.config.catalogue import load_catalogue
from hotspider.health.status import source_health
from hotspider.storage.store import open_store


def health(project, name="hot"):
    async def read():
        async with open_store(project.options) as store:
            return await source_health(store, load_catalogue(project.config_dir))

    return next(row for row in asyncio.run(read()) if row.source == name)


def crawled(project, name="hot"):
    project.crawl_here(name)
    row = health(project, name)
    return row.status, " ".join(map(str, row.warnings))
