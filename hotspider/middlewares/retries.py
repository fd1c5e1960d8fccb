"""Tries again after a failure that may pass. Each retry waits for the host like any other request."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from hotspider.errors import Cause, SourceError
from hotspider.fetching.requests import call_of, next_hop
from hotspider.parsing.urls import host_of

_PASSING_STATUSES = frozenset({408, 429, 500, 502, 503, 504})


class RetryMiddleware:
    """A timeout is not retried: a source that hangs would hold up the end of the run three times as long."""

    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        self._limit = settings.getint("RETRY_TIMES") if settings.getbool("RETRY_ENABLED") else 0
        self._stats = crawler.stats

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_response(self, request: Request, response: Response) -> Request | Response:
        if response.status in _PASSING_STATUSES and (retry := self._retry(request)):
            return retry
        if response.status == 429:
            raise SourceError(
                Cause.RATE_LIMITED,
                f"{host_of(request.url)} says that we ask too often (HTTP 429).",
                "Set a longer `delay` or `revisit`.",
            )
        return response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        if isinstance(exception, SourceError) and exception.cause is Cause.NETWORK:
            return self._retry(request)
        return None

    def _retry(self, request: Request) -> Request | None:
        retries = request.meta.get("retry_times", 0)
        if retries >= self._limit or request.meta.get("dont_retry") or call_of(request).subresource:
            return None
        self._stats.inc_value("retry/count")
        retry = next_hop(request)
        retry.meta["retry_times"] = retries + 1
        return retry
