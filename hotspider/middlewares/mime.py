"""Asks with HEAD before downloading a URL that may not be a page."""

from scrapy import Request
from scrapy.http import Response

from hotspider.middlewares.calls import next_hop


class HeadFirstMiddleware:
    """The transport refuses a wrong type or size. Any other answer, even a refusal, leads to the GET."""

    def process_response(self, request: Request, response: Response) -> Request | Response:
        if request.method == "HEAD" and request.meta.get("head_first") and response.status != 429:
            return next_hop(request, method="GET")
        return response
