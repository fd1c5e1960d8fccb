"""Chooses the proxy of each hop: the source's own, or the environment's."""

from functools import lru_cache
from urllib.request import getproxies

from scrapy import Request
from scrapy.downloadermiddlewares.httpproxy import HttpProxyMiddleware
from scrapy.utils.httpobj import urlparse_cached

from hotspider import meta
from hotspider.config.proxies import parse_proxy, proxy_variable
from hotspider.config.source import Source
from hotspider.errors import Cause
from hotspider.fetching.failures import FetchRefused


class ProxyMiddleware(HttpProxyMiddleware):
    """Scrapy's own knows neither ALL_PROXY nor networks in no_proxy. It still sees to the credentials.

    A `proxy` that one of the user's components has put in `meta` is left as it is.
    """

    def __init__(self, auth_encoding: str | None = "latin-1") -> None:
        super().__init__(auth_encoding)
        self.proxies = {
            scheme: one for scheme, one in self.proxies.items() if scheme not in ("http", "https")
        }
        self._environment = getproxies()
        self._from_environment = lru_cache(4096)(self._environments_proxy)

    def process_request(self, request: Request) -> None:  # type: ignore[override]
        keys, source = request.meta, request.meta.get(meta.SOURCE)
        if source and source.proxy is not None and "proxy" not in keys:
            self._use_sources(request, source)
        if self._environment and "proxy" not in keys:
            url = urlparse_cached(request)
            if proxy := self._from_environment(url.scheme, url.hostname, url.netloc.rpartition("@")[2]):
                keys.update(proxy=proxy, _scheme_proxy=True)  # the mark makes a redirect choose again
        super().process_request(request)

    def _use_sources(self, request: Request, source: Source) -> None:
        if not source.proxy:
            request.meta["proxy"] = None
        elif address := source.template_context().render(source.proxy).strip():
            request.meta["proxy"] = _parsed(address, f"The `proxy` of {source.name}")

    def _environments_proxy(self, scheme: str, name: str | None, host: str) -> str | None:
        variable = proxy_variable(self._environment, scheme, name, host)
        return variable and _parsed(self._environment[variable], f"{variable.upper()}_PROXY")


def _parsed(address: str, origin: str) -> str:
    try:
        return parse_proxy(address)
    except ValueError as error:
        raise FetchRefused(Cause.PROXY, f"{origin} cannot be used: {error}.") from None
