"""The address guard behind a proxy, which is asked for an address that was checked and never for a name."""

import asyncio
import socket
from ssl import SSLContext
from typing import Any

from aiohttp_socks import ProxyConnector
from python_socks.async_.asyncio import Proxy
from yarl import URL

from hotspider.config.proxies import without_credentials
from hotspider.errors import Cause
from hotspider.fetching.failures import FetchRefused, NotConnected
from hotspider.fetching.guard import public_socket


class GuardedTunnel(ProxyConnector):
    def __init__(self, proxy: str, **options: Any) -> None:
        if (url := URL(proxy)).scheme == "https":
            message = f"The address guard cannot use {without_credentials(proxy)}, a proxy behind TLS."
            raise FetchRefused(
                Cause.PROXY, message, "Use an http or socks5 proxy, or put the site in NO_PROXY."
            )
        assert url.host and url.port
        super().__init__(url.host, url.port, **options)
        self._tunnel = Proxy.from_url(proxy)

    async def _connect_via_proxy(
        self, host: str, port: int, ssl: SSLContext | None = None, timeout: float | None = None
    ) -> Any:
        try:
            found = await asyncio.to_thread(socket.getaddrinfo, host, port, 0, socket.SOCK_STREAM)
        except socket.gaierror:
            message = f"The address guard must look up {host} on this machine, which does not know the name."
            raise NotConnected(Cause.NETWORK, message) from None
        chosen = min(found, key=lambda one: one[0] != socket.AF_INET)  # many proxies have no IPv6
        public_socket(chosen).close()
        connection = await self._tunnel.connect(str(chosen[4][0]), port, timeout)
        return await asyncio.get_running_loop().create_connection(
            self._factory, sock=connection, ssl=ssl, server_hostname=host if ssl else None
        )
