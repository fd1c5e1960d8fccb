"""Obeys robots.txt on every hop of every fetch."""

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from hotspider import meta
from hotspider.config.templates import mask
from hotspider.fetching.failures import FetchRefused
from hotspider.fetching.requests import is_web, secrets_of
from hotspider.fetching.robots import Robots
from hotspider.services import Component


class RobotsMiddleware(Component):
    """Scrapy's own allows everything when robots.txt cannot be read, and ignores Crawl-delay."""

    def __init__(self, crawler: Crawler) -> None:
        if not crawler.settings.getbool("ROBOTSTXT_OBEY"):
            raise NotConfigured
        super().__init__(crawler)
        self._robots = Robots.of(crawler)
        self._robots.is_obeyed = True

    async def process_request(self, request: Request) -> None:
        if request.meta.get("dont_obey_robotstxt") or not is_web(request):
            return
        permission = await self._robots.permission(request)
        if refusal := permission.refusal(request.url, request.meta.get(meta.SOURCE)):
            self.crawler.stats.inc_value("robotstxt/forbidden")
            raise FetchRefused(refusal.cause, mask(refusal.message, secrets_of(request)), refusal.advice)
