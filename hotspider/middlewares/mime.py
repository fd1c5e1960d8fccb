"""Asks with HEAD before downloading a URL that may not be a page."""

from scrapy import Request
from scrapy.http import Response

from hotspider.errors import Cause, SourceError
from hotspider.fetching.requests import next_hop


class HeadFirstMiddleware:
    """The transport refuses a wrong type or size. Any other answer, or none, leads to the GET."""

    def process_response(self, request: Request, response: Response) -> Request | Response:
        if _asks_first(request) and response.status != 429:
            return next_hop(request, method="GET")
        return response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        is_unanswered = isinstance(exception, SourceError) and exception.cause in (
            Cause.NETWORK,
            Cause.TIMEOUT,
        )
        return next_hop(request, method="GET") if is_unanswered and _asks_first(request) else None


def _asks_first(request: Request) -> bool:
    return request.method == "HEAD" and bool(request.meta.get("head_first"))
