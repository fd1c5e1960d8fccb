"""Scrapy's redirects, with what a source needs beyond them."""

from scrapy import Request
from scrapy.downloadermiddlewares import redirect
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from hotspider import meta
from hotspider.errors import Cause
from hotspider.fetching.failures import FetchRefused
from hotspider.fetching.requests import REDIRECT_STATUSES, acting_link, first_url, is_ours, secrets_of
from hotspider.parsing.actions import ActionGuard
from hotspider.parsing.urls import is_own_host, resolve


class RedirectMiddleware(redirect.RedirectMiddleware):
    """Reads a source's Location as a browser does, keeps secrets on their host, and says why it stops."""

    def process_response(self, request: Request, response: Response) -> Request | Response:  # type: ignore[override]
        if response.status not in REDIRECT_STATUSES or request.meta.get("dont_redirect"):
            return response
        if not (is_ours(request) and (location := response.headers.get("Location"))):
            return super().process_response(request, response)
        if not (target := resolve(location.decode(errors="replace"), request.url)):
            message = "The site redirects to something that is not an http(s) URL, or is too long."
            raise FetchRefused(Cause.REDIRECT, message)
        if request.meta.get(meta.IS_LINK) and ActionGuard(request.meta[meta.SOURCE]).names_action(target):
            error = acting_link(target, secrets_of(request))
            raise FetchRefused(error.cause, error.message, error.advice)
        try:
            hop = super().process_response(request, response.replace(headers={"Location": target}))
        except IgnoreRequest:
            message = f"The site redirects in a loop, or over {self.max_redirect_times} times."
            raise FetchRefused(Cause.REDIRECT, message) from None
        if isinstance(hop, Response):
            return response
        if hop.body and secrets_of(request) and not is_own_host(target, first_url(request)):
            raise FetchRefused(Cause.REDIRECT, "The site redirects a request with secrets to another host.")
        if hop.meta.pop("_scheme_proxy", False):  # the environment's proxy: `no_proxy` may name the new host
            hop.meta.pop("proxy", None)
        return hop.replace(url=target)


class MetaRefreshMiddleware(redirect.MetaRefreshMiddleware):
    """Not for sources: many a list reloads itself by a refresh, and a site crawl reads that tag itself."""

    def process_response(self, request: Request, response: Response) -> Request | Response:  # type: ignore[override]
        return response if is_ours(request) else super().process_response(request, response)
