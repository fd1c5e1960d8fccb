"""The address of a proxy, as a source's `proxy` or the environment gives it."""

from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_address, ip_network
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass, proxy_bypass_environment  # type: ignore[attr-defined]

from pydantic import BeforeValidator

from hotspider.config.templates import is_template, names_in
from hotspider.errors import Cause, SourceError

# Names are always looked up by a SOCKS proxy: where one is needed, the local DNS is often not to be trusted.
_SCHEMES = {"http": "http", "https": "https", "socks5": "socks5", "socks5h": "socks5", "socks": "socks5"}
_PORTS = {"http": 80, "https": 443, "socks5": 1080}
_EXPECTED = (
    "expected an address such as http://127.0.0.1:7890 or socks5://user:password@host:1080, "
    "with the password percent-encoded"
)


def parse_proxy(text: str) -> str:
    """The address with its scheme and port. The ValueError does not quote it, as it may hold a password."""
    try:
        parts = urlsplit(text.strip() if "://" in text else f"http://{text.strip()}")
        scheme = _SCHEMES[parts.scheme]
        port = "" if parts.port else f":{_PORTS[scheme]}"
    except (KeyError, ValueError):
        raise ValueError(_EXPECTED) from None
    if not parts.hostname or parts.path.strip("/") or parts.query or parts.fragment or " " in parts.netloc:
        raise ValueError(_EXPECTED)
    return f"{scheme}://{parts.netloc.removesuffix(':')}{port}"


def proxy_variable(environment: Mapping[str, str], scheme: str, name: str | None, host: str) -> str | None:
    """Which key of `getproxies()` has the proxy for this host, if it has one."""
    variable = scheme if scheme in environment else "all"
    if scheme not in ("http", "https") or variable not in environment or not name:
        return None
    exceptions = environment.get("no")
    # Without no_proxy, the settings of macOS and Windows have exceptions of their own.
    return None if (is_excepted(name, host, exceptions) if exceptions else proxy_bypass(name)) else variable


def is_excepted(name: str, host: str, no_proxy: str) -> bool:
    """Whether no_proxy has the name, a domain above it, the `host` with its port, or a network around it."""
    entries = no_proxy.replace(";", ",").replace(",", " ").split()
    for entry in entries:
        with suppress(ValueError):
            if ip_address(name) in ip_network(entry.strip("[]"), strict=False):
                return True
    domains = ",".join(entry.removeprefix("*") for entry in entries)
    return "*" in entries or bool(proxy_bypass_environment(host, {"no": domains}))


def proxy_for_library(url: str) -> str | None:
    """The environment's proxy as a crawl would choose it, since each HTTP library has rules of its own."""
    environment, parts = getproxies(), urlsplit(url)
    variable = proxy_variable(environment, parts.scheme, parts.hostname, parts.netloc.rpartition("@")[2])
    try:
        return variable and parse_proxy(environment[variable]).replace("socks5://", "socks5h://", 1)
    except ValueError as error:
        raise SourceError(Cause.PROXY, f"{variable}_proxy".upper() + f" cannot be used: {error}.") from None


def without_credentials(proxy: str) -> str:
    scheme, _, rest = proxy.rpartition("://")
    return f"{scheme or 'http'}://{rest.rpartition('@')[2]}"


def _check(value: Any) -> Any:
    if value is None:
        return None
    if str(value).lower() in ("false", "no", "off", "none", "direct"):
        return False
    if not isinstance(value, str) or value.lower() in ("true", "yes", "on") or value.isdigit():
        raise ValueError(_EXPECTED)
    (names_in if is_template(value) else parse_proxy)(value)
    return value


Proxy = Annotated[str | Literal[False] | None, BeforeValidator(_check)]
