"""The address guard: keeps fetches that strangers ask for away from this machine and its networks."""

import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any

from hotspider.errors import Cause, SourceError

_NAT64 = ip_network("64:ff9b::/96")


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
    if not is_public(address):
        raise SourceError(
            Cause.ADDRESS,
            "The URL leads to a loopback, private or link-local address.",
            "Start the server with --allow-private to permit that.",
        )
    return socket.socket(family, kind, protocol)
