"""Streams a sitemap's entries into the frontier."""

from collections.abc import Iterator
from itertools import islice

from hotspider.errors import SourceError
from hotspider.messages import Reply
from hotspider.parsing.sitemaps import SitemapEntry, read_sitemap
from hotspider.parsing.urls import host_of
from hotspider.sites.run import SiteRun
from hotspider.storage.frontier import Frontier, Link, Target

MAX_NESTING = 5
"""Indexes of indexes, and redirects between them."""
_SITEMAP_BATCH = 2000


async def queue_sitemap(run: SiteRun, frontier: Frontier, sitemap: Target, reply: Reply) -> None:
    """Queues a sitemap's entries as they come. A fault raises SourceError, and those before it stay."""
    faults: list[SourceError] = []
    links = _links(run, sitemap, reply, faults)
    while batch := list(islice(links, _SITEMAP_BATCH)):
        await frontier.add(run.source.name, batch, trust_lastmod=run.timetable.trusts_lastmod)
    if faults:
        raise faults[0]


def nested_sitemap(run: SiteRun, parent: Target, entry: SitemapEntry) -> Iterator[Link]:
    if parent.hops >= MAX_NESTING:
        run.tally.skipped["sitemap nested too deep"] += 1
    elif host_of(entry.url) not in (parent.host, *run.links.bounds.hosts):
        run.tally.skipped["off-site"] += 1
    else:
        link = run.links.sitemap(entry.url, parent.hops + 1)
        link.lastmod = entry.lastmod
        yield link


def _links(run: SiteRun, sitemap: Target, reply: Reply, faults: list[SourceError]) -> Iterator[Link]:
    try:
        for entry in read_sitemap(reply.body, reply.url):
            yield from (
                nested_sitemap(run, sitemap, entry) if entry.is_sitemap else run.links.in_sitemap(entry)
            )
    except SourceError as error:
        faults.append(error)
