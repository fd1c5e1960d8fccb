"""A spider middleware that notes what the user's own have let through, before any pipeline sees it."""

from collections.abc import AsyncIterator
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from hotspider.services import Component, item_components_id
from hotspider.visits.arrivals import arrivals_of


class ArrivalsMiddleware(Component):
    """Without it, an item that a middleware left out would look like one that a pipeline lost."""

    def __init__(self, crawler: Crawler) -> None:
        if not item_components_id(crawler.settings):
            raise NotConfigured
        super().__init__(crawler)

    async def process_spider_output(
        self, response: Response, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        async for output in result:
            if output is not None and not isinstance(output, Request) and (arrivals := arrivals_of(response)):
                arrivals.enter(output)
            yield output
