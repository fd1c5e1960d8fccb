"""The last gate before the network: Crawl-delay, a source's `delay`, Retry-After and back-off."""

import asyncio
from time import monotonic

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.httpobj import urlparse_cached

from hotspider import meta
from hotspider.fetching.requests import is_web
from hotspider.items import utc_now
from hotspider.parsing.urls import host_of
from hotspider.scheduling.hosts import Host, long_rest
from hotspider.scheduling.pace import parse_retry_after
from hotspider.services import Component, Services, is_chosen


class PacingMiddleware(Component):
    """Scrapy's own delays and limits, AutoThrottle's too, apply after these, within one process."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._hosts, settings = Services.of(crawler).hosts, crawler.settings
        self._least_delay = settings.getfloat("DOWNLOAD_DELAY")
        self._slots = settings.getdict("DOWNLOAD_SLOTS")
        per_domain = "CONCURRENT_REQUESTS_PER_DOMAIN"
        self._defaults = {
            "delay": self._least_delay if is_chosen(settings, "DOWNLOAD_DELAY") else 1.0,
            "concurrency": settings.getint(per_domain) if is_chosen(settings, per_domain) else 1,
        }

    async def process_request(self, request: Request) -> None:
        if not is_web(request):
            return
        host, (delay, concurrency) = self._hosts[host_of(request.url)], self._limits(request)
        if request.meta.get(meta.SUBRESOURCE):
            await self._admit_within_render(host, delay if request.meta.get(meta.PAGE_LOAD) else None)
        else:
            may_send, source = request.meta.get(meta.MAY_SEND), request.meta.get(meta.SOURCE)
            await self._hosts.take_turn(request, host, delay, concurrency, may_send, source and source.name)

    async def process_response(self, request: Request, response: Response) -> Response:
        if not is_web(request) or "cached" in response.flags:
            return response
        host = self._hosts[host_of(request.url)]
        if request.meta.get(meta.PAGE_LOAD):
            host.pace.last_active = monotonic()
        if response.status in (429, 503):
            header, date = (
                (response.headers.get(name) or b"").decode("latin-1") for name in ("Retry-After", "Date")
            )
            await self._hosts.rest(host, parse_retry_after(header, utc_now(), date))
        elif response.status < 500:
            host.pace.answered()
        return response

    def _limits(self, request: Request) -> tuple[float, int]:
        if source := request.meta.get(meta.SOURCE):
            return max(source.delay, self._least_delay), source.concurrency
        slot = request.meta.get("download_slot") or urlparse_cached(request).hostname
        limits = self._defaults | ({} if request.meta.get(meta.SUBRESOURCE) else self._slots.get(slot, {}))
        return limits["delay"], int(limits["concurrency"])

    async def _admit_within_render(self, host: Host, delay: float | None) -> None:
        """The render already holds the host's turn, so its own requests cannot wait for one."""
        while True:
            if error := long_rest(host):
                raise error
            ready_at = host.pace.rest_until if delay is None else host.pace.gap_ends_at(delay)
            if ready_at <= monotonic():
                break
            await asyncio.sleep(ready_at - monotonic())
        if delay is not None:
            host.pace.last_active = monotonic()
