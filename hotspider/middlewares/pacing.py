"""The last gate before the network: Crawl-delay, a source's `delay`, Retry-After and back-off."""

import asyncio
from time import monotonic
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from hotspider.errors import Cause, SourceError
from hotspider.fetching.requests import call_of
from hotspider.items import utc_now
from hotspider.parsing.urls import host_of
from hotspider.scheduling.hosts import Host, Turn, refuse_long_rest
from hotspider.scheduling.pace import parse_retry_after
from hotspider.services import services_of


class PacingMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._hosts = services_of(crawler).hosts
        self._default_delay = crawler.settings.getfloat("DOWNLOAD_DELAY")

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> None:
        turn: Turn | None = request.meta.get("turn")
        if turn and turn.host.is_leased:  # the scheduler released it because its host was ready
            return
        if turn:
            turn.end()
            raise LeaseLostError(Cause.INTERNAL, "Another worker has taken the host over.")
        call, host = call_of(request), self._hosts[host_of(request.url)]
        delay = call.source.delay if call.source else self._default_delay
        if call.subresource:
            await self._admit_within_render(host, delay if call.page_load else None)
        else:
            request.meta["turn"] = await self._hosts.turn(
                host, delay, call.source.concurrency if call.source else 1
            )

    async def process_response(self, request: Request, response: Response) -> Response:
        host = self._hosts[host_of(request.url)]
        if call_of(request).page_load:
            host.pace.last_active = monotonic()
        if response.status in (429, 503):
            header = (response.headers.get("Retry-After") or b"").decode("latin-1")
            await self._hosts.rest(host, parse_retry_after(header, utc_now()))
        elif response.status < 500:
            host.pace.answered()
        return response

    async def _admit_within_render(self, host: Host, delay: float | None) -> None:
        """The render already holds the host's turn, so its own requests cannot wait for one."""
        while True:
            refuse_long_rest(host)
            ready_at = host.pace.rest_until if delay is None else host.pace.gap_ends_at(delay)
            if ready_at <= monotonic():
                break
            await asyncio.sleep(ready_at - monotonic())
        if delay is not None:
            host.pace.last_active = monotonic()


class LeaseLostError(SourceError):
    """The request was not sent, and is no longer this worker's to send."""
