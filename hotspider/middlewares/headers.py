"""The headers of each hop: who we are, the source's own, and cookies."""

from collections import defaultdict
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.http.cookies import CookieJar

from hotspider.fetching.requests import call_of
from hotspider.parsing.urls import origin_of


def is_own_host(url: str, first_url: str) -> bool:
    """Whether what was meant for `first_url` may go to `url`: the same origin, or its upgrade to TLS."""
    origin, first = origin_of(url), origin_of(first_url)
    return origin in (first, first.replace("http:", "https:", 1))


class HeadersMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        self._defaults = {"User-Agent": settings["USER_AGENT"], **settings.getdict("DEFAULT_REQUEST_HEADERS")}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_request(self, request: Request) -> None:
        call = call_of(request)
        if call.headers and ("redirects" not in request.meta or is_own_host(request.url, call.url)):
            request.headers.update(call.headers)
        for name, value in self._defaults.items():
            request.headers.setdefault(name, value)


class CookiesMiddleware:
    """A jar for each source, or for each fetch that has none.

    Scrapy's own middleware downloads the public suffix list, and discards a source's Cookie header.
    """

    def __init__(self) -> None:
        self._jars: defaultdict[str, CookieJar] = defaultdict(CookieJar)

    def process_request(self, request: Request) -> None:
        if jar := self._jar(request):
            configured = request.headers.pop("Cookie", [])
            jar.add_cookie_header(request)
            kept = (request.headers.pop("Cookie", None) or [b""])[0].split(b"; ")
            # A control code in one cookie would make every later request unsendable.
            if cookies := configured + [one for one in kept if one and one.decode().isprintable()]:
                request.headers["Cookie"] = b"; ".join(cookies)

    def process_response(self, request: Request, response: Response) -> Response:
        if b"Set-Cookie" in response.headers and (jar := self._jar(request)) is not None:
            jar.extract_cookies(response, request)
        return response

    def _jar(self, request: Request) -> CookieJar | None:
        call = call_of(request)
        if call.subresource or call.render:  # the browser keeps its own
            return None
        return self._jars[call.source.name] if call.source else request.meta.setdefault("jar", CookieJar())
