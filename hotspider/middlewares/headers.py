"""The headers of each hop: the source's own, and cookies."""

from collections import defaultdict
from collections.abc import Iterable
from http.cookiejar import Cookie
from typing import Any

from scrapy import Request
from scrapy.downloadermiddlewares import cookies
from scrapy.http import Response
from scrapy.http.cookies import CookieJar
from scrapy.utils.httpobj import urlparse_cached

from hotspider import meta
from hotspider.fetching.domains import suffixes
from hotspider.fetching.requests import first_url, is_ours
from hotspider.parsing.urls import is_own_host


class HeadersMiddleware:
    """Adds a source's headers to the hops that stay on its host, and takes them off the others."""

    def process_request(self, request: Request) -> None:
        if not is_ours(request):
            return
        headers = request.meta.get(meta.HEADERS, {})
        if request.headers:  # what the previous hop was given
            for name in ("Cookie", *headers):
                request.headers.pop(name, None)
        if headers and is_own_host(request.url, first_url(request)):
            request.headers.update(headers)


class _Jars(defaultdict[Any, CookieJar]):
    def __missing__(self, key: Any) -> CookieJar:
        """A fetch that has no source carries its own jar, which then goes away with it."""
        return key if isinstance(key, CookieJar) else super().__missing__(key)


class CookiesMiddleware(cookies.CookiesMiddleware):
    """Scrapy's own downloads the public suffix list, and discards a source's Cookie header."""

    def __init__(self, debug: bool = False) -> None:
        super().__init__(debug)
        self.jars = _Jars(CookieJar)

    def process_request(self, request: Request) -> None:  # type: ignore[override]
        if not is_ours(request):
            super().process_request(request)
        elif self._keeps_cookies(request) and (request.cookies or self.jars[request.meta["cookiejar"]]):
            configured = request.headers.pop("Cookie", [])
            super().process_request(request)
            kept = (request.headers.pop("Cookie", None) or [b""])[0].split(b"; ")
            # A control code in one cookie would make every later request unsendable.
            if sent := configured + [one for one in kept if one and one.decode().isprintable()]:
                request.headers["Cookie"] = b"; ".join(sent)

    def process_response(self, request: Request, response: Response) -> Response:  # type: ignore[override]
        if b"Set-Cookie" in response.headers and (not is_ours(request) or self._keeps_cookies(request)):
            super().process_response(request, response)
        return response

    def _keeps_cookies(self, request: Request) -> bool:
        keys = request.meta
        if "cookiejar" not in keys:
            keys["cookiejar"] = CookieJar()
        # The browser keeps its own.
        return not (keys.get(meta.SUBRESOURCE) or keys.get(meta.RENDER) or keys.get("dont_merge_cookies"))

    def _process_cookies(self, cookies: Iterable[Cookie], *, jar: CookieJar, request: Request) -> None:
        for cookie in cookies:
            domain = cookie.domain.removeprefix(".")
            if cookie.domain_specified and not suffixes()(domain).domain:  # such as co.uk
                if domain != urlparse_cached(request).hostname:
                    continue
                cookie.domain = domain
            jar.set_cookie_if_ok(cookie, request)
