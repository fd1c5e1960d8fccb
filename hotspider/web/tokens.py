"""What a request proves: one of the server's tokens, or a cookie or a feed's key that was made from one."""

import hmac
import re
from urllib.parse import unquote

from fastapi import Request

COOKIE = "hotspider"
_COOKIE_SECONDS = 365 * 86400


def cookie_for(token: str) -> str:
    """Cookies also go to a host's other ports, so this one does not give the token away."""
    return _made_from(token, "cookie")


def feed_key(token: str) -> str:
    """It opens the feeds and nothing else, so a page can show it and a feed reader can keep it."""
    return _made_from(token, "feeds")[:32]


def cookie_header(request: Request, token: str | None) -> str:
    """Signs in with this token, or signs out."""
    value, seconds = (cookie_for(token), _COOKIE_SECONDS) if token else ("", 0)
    secure = "; Secure" if request.scope["scheme"] == "https" else ""
    return f"{COOKIE}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Strict{secure}"


def is_in_url(request: Request, token: str | None) -> bool:
    """A query string spells a space as `+`, but people paste a token with its own `+` as it is."""
    as_typed = re.findall(r"(?:^|&)token=([^&]*)", request.scope["query_string"].decode("latin-1"))
    return any(same(given, token) for given in (request.query_params.get("token"), *map(unquote, as_typed)))


def is_in_header(request: Request, token: str | None) -> bool:
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    return scheme.lower() == "bearer" and same(credentials.strip(), token)


def is_in_cookie(request: Request, token: str | None) -> bool:
    return bool(token and same(request.cookies.get(COOKIE), cookie_for(token)))


def is_cross_site(request: Request) -> bool:
    """Another port of this host counts as another site."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    senders = filter(None, map(request.headers.get, ("origin", "referer")))
    own = request.headers.get("host", "").lower()
    return any(sender.lower().partition("://")[2].partition("/")[0] != own for sender in senders)


def same(given: str | None, secret: str | None) -> bool:
    return bool(given and secret and hmac.compare_digest(_bytes(given), _bytes(secret)))


def _made_from(token: str, purpose: str) -> str:
    return hmac.new(_bytes(token), purpose.encode(), "sha256").hexdigest()


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace")
