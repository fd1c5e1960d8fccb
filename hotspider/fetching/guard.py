"""The address guard: keeps fetches that strangers ask for away from this machine and its networks."""

import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any

from hotspider.errors import Cause, SourceError

_NAT64 = ip_network("64:ff9b::/96")
_FAKE_IPS = ip_network("198.18.0.0/15")
_refusals: ContextVar[list[SourceError] | None] = ContextVar("refusals", default=None)


def is_public(text: str) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        carried = IPv4Address(address.packed[12:]) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or carried or address
    is_site_local = isinstance(address, IPv6Address) and address.is_site_local
    return address.is_global and not (address.is_multicast or address.is_reserved or is_site_local)


def public_socket(address_info: tuple[Any, ...]) -> socket.socket:
    """aiohttp calls this with the very address that it will connect to, so DNS cannot change its answer."""
    family, kind, protocol, _, (address, *_) = address_info
    if ip_address(address) in _FAKE_IPS:
        raise SourceError(
            Cause.ADDRESS,
            f"The URL leads to an address in {_FAKE_IPS}, as every name does under the fake-IP DNS of "
            "a proxy program such as Clash or Surge. The address guard cannot tell what is behind it.",
            "Turn fake-IP off (in Clash, `enhanced-mode: redir-host`), or use serve --allow-private.",
        )
    if not is_public(address):
        raise _refusal()
    return socket.socket(family, kind, protocol)


@contextmanager
def public_connections() -> Iterator[None]:
    """The guard for a library that makes its own sockets, in this thread. Raises SourceError.

    Python reports each connection to audit hooks, with the address that it is really made to.
    """
    _listen_for_connections()
    token = _refusals.set(refusals := list[SourceError]())
    try:
        yield
    finally:
        _refusals.reset(token)
        if refusals:  # the library may have swallowed it
            raise refusals[0] from None


@cache
def _listen_for_connections() -> None:
    """Only once it is needed, since a hook stays for the life of the process."""

    def check(event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("socket.connect", "socket.sendto") and (refusals := _refusals.get()) is not None:
            with suppress(ValueError):  # a name, or a Unix socket's path
                if isinstance(arguments[1], tuple) and is_public(arguments[1][0]):
                    return
            refusals.append(_refusal())
            raise refusals[-1]

    sys.addaudithook(check)


def _refusal() -> SourceError:
    return SourceError(
        Cause.ADDRESS,
        "The URL leads to a loopback, private or link-local address.",
        "To permit that, start the server with --allow-private, and remove any `public_only` from the file.",
    )
