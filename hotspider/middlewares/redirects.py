"""Follows redirects, each as a new request, so that robots.txt and pacing see every hop."""

from scrapy import Request
from scrapy.http import Response

from hotspider.errors import Cause, SourceError
from hotspider.fetching.requests import call_of, next_hop
from hotspider.middlewares.headers import is_own_host
from hotspider.parsing.urls import resolve

MAX_REDIRECTS = 10
REDIRECT_STATUSES = frozenset({301, 302, 303, 307, 308})


class RedirectMiddleware:
    def process_response(self, request: Request, response: Response) -> Request | Response:
        if response.status not in REDIRECT_STATUSES:
            return response
        call, location = call_of(request), response.headers.get("Location")
        if not (call.follow_redirects and location):
            return response
        target = resolve(location.decode(errors="replace"), request.url)
        if not target:
            raise SourceError(
                Cause.REDIRECT, "The site redirects to something that is not an http(s) URL, or is too long."
            )
        redirects = request.meta.get("redirects", 0) + 1
        if redirects > MAX_REDIRECTS:
            raise SourceError(Cause.REDIRECT, f"The site redirects in a loop, or over {MAX_REDIRECTS} times.")
        if response.status in (307, 308) or request.method in ("GET", "HEAD"):
            if request.body and call.secrets and not is_own_host(target, call.url):
                raise SourceError(
                    Cause.REDIRECT, "The site redirects a request with secrets to another host."
                )
            hop = next_hop(request, url=target)
        else:
            hop = next_hop(request, url=target, method="GET", body=b"")
        hop.meta["redirects"] = redirects
        return hop
