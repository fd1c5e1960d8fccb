"""Connections through a proxy, and telling the proxy's faults from the site's."""

import ssl
from base64 import b64decode
from dataclasses import dataclass
from typing import Any

import aiohttp
from scrapy import Request
from yarl import URL

from hotspider.config.proxies import parse_proxy, without_credentials
from hotspider.errors import Cause, SourceError
from hotspider.fetching.failures import FetchRefused, NotConnected
from hotspider.parsing.urls import host_of

_ADVICE = "Check that it is running, and its address in `proxy` or in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY."
_SITE_UNREACHABLE = (1, 3, 4, 5, 6, 500, 502, 503, 504)  # replies of RFC 1928, section 6, and to CONNECT


def proxy_of(request: Request, encoding: str) -> str | None:
    """With its credentials, which Scrapy keeps in a header. Its own method fails on a `/` in a password."""
    if not (proxy := request.meta.get("proxy")):
        return None
    url = URL(parse_proxy(proxy))
    if header := request.headers.get("Proxy-Authorization"):
        user, _, password = b64decode(header.removeprefix(b"Basic ")).decode(encoding).partition(":")
        url = url.with_user(user).with_password(password)
    return str(url)


def is_socks(proxy: str | None) -> bool:
    return bool(proxy and proxy.startswith("socks"))


def named_host(request: Request) -> str:
    """For a message about a fault that could be either's."""
    host, proxy = host_of(request.url), request.meta.get("proxy")
    return f"{host} (through the proxy {without_credentials(proxy)})" if proxy else host


def tunnel_connector(proxy: str, public_only: bool, **options: Any) -> aiohttp.TCPConnector:
    from aiohttp_socks import ProxyConnector

    from hotspider.fetching.tunnel import GuardedTunnel

    if public_only:
        return GuardedTunnel(proxy, **options)
    url = URL(proxy)
    assert url.host and url.port
    return ProxyConnector(url.host, url.port, username=url.user, password=url.password, rdns=True, **options)


@dataclass(frozen=True)
class ProxyFaults:
    """A middleware of aiohttp's, which raises what the proxy did wrong as a SourceError."""

    proxy: str
    is_tunnel: bool

    async def __call__(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        explain = self._of_tunnel if self.is_tunnel else self._of_http
        try:
            response = await send(request)
        except Exception as error:
            raise explain(error, request.url.host_port_subcomponent or "") or error from None
        if response.status == 407:
            response.close()
            raise self._wants_login()
        return response

    @property
    def _name(self) -> str:
        return f"The proxy {without_credentials(self.proxy)}"

    def _of_http(self, error: Exception, host: str) -> SourceError | None:
        if isinstance(error, aiohttp.ClientHttpProxyError):
            if error.status == 407:
                return self._wants_login()
            if error.status in (500, 502, 503, 504):
                return NotConnected(Cause.NETWORK, f"{self._name} could not reach {host} ({error.status}).")
            return FetchRefused(
                Cause.PROXY, f"{self._name} refuses to connect to {host} (HTTP {error.status})."
            )
        if isinstance(error, aiohttp.ClientConnectorError):
            address = URL(self.proxy)
            if (error.host, error.port) == (address.raw_host, address.port):
                return self._is_away()
        return None

    def _of_tunnel(self, error: Exception, host: str) -> SourceError | None:
        from aiohttp_socks import ProxyConnectionError, ProxyError, ProxyTimeoutError

        if isinstance(error, ProxyConnectionError | ProxyTimeoutError):
            return self._is_away()
        if isinstance(error, ProxyError):
            if error.error_code in _SITE_UNREACHABLE:
                return NotConnected(Cause.NETWORK, f"{self._name} could not reach {host}: {error}.")
            if "authentication" in str(error).lower():
                return self._wants_login()
            advice = "" if error.error_code or not is_socks(self.proxy) else "Check that it speaks SOCKS5."
            return FetchRefused(Cause.PROXY, f"{self._name} refuses to connect to {host}: {error}.", advice)
        if isinstance(error, ssl.SSLCertVerificationError):
            message = f"The TLS certificate of {host} is not valid: {error.verify_message}."
            return NotConnected(Cause.NETWORK, message)
        return None

    def _is_away(self) -> SourceError:
        return NotConnected(Cause.PROXY, f"{self._name} cannot be reached.", _ADVICE)

    def _wants_login(self) -> SourceError:
        advice = "Give the right ones in its address, as in http://user:password@host:port."
        return FetchRefused(Cause.PROXY, f"{self._name} wants a user name and a password.", advice)
