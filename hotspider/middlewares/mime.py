"""Asks with HEAD before downloading a URL that may not be a page."""

from scrapy import Request
from scrapy.http import Response

from hotspider import meta
from hotspider.errors import Cause


class HeadFirstMiddleware:
    """The download handler refuses a wrong type or size. Any other answer, or none, leads to the GET."""

    def process_request(self, request: Request) -> None:
        if request.meta.get(meta.HEAD_FIRST):
            request.method = "HEAD"

    def process_response(self, request: Request, response: Response) -> Request | Response:
        return _get(request) if request.meta.get(meta.HEAD_FIRST) and response.status != 429 else response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        is_unanswered = getattr(exception, "cause", None) in (Cause.NETWORK, Cause.TIMEOUT)
        return _get(request) if is_unanswered and request.meta.get(meta.HEAD_FIRST) else None


def _get(request: Request) -> Request:
    return request.replace(method="GET", meta=request.meta | {meta.HEAD_FIRST: False})
