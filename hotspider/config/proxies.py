"""The address of a proxy, as a source's `proxy` or the environment gives it."""

from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import BeforeValidator

from hotspider.config.templates import is_template, names_in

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
