"""Scrapy's retries. Each one waits for its host like any other request."""

from scrapy import Request
from scrapy.downloadermiddlewares import retry
from scrapy.http import Response

from hotspider.fetching.failures import TimedOut
from hotspider.fetching.requests import is_ours


class RetryMiddleware(retry.RetryMiddleware):
    def process_exception(self, request: Request, exception: Exception) -> Request | Response | None:  # type: ignore[override]
        # A source that hangs would hold up the end of the run three times as long. OSError is our own disk's.
        if is_ours(request) and isinstance(exception, TimedOut | OSError):
            return None
        return super().process_exception(request, exception)
