"""What a request proves: one of the server's tokens, or a cookie or a feed's key that was made from one."""

import hmac
import re
import secrets
from pathlib import Path
from urllib.parse import unquote

from fastapi import Request

from hotspider.errors import HotspiderError

COOKIE = "hotspider"
_COOKIE_SECONDS = 365 * 86400


class Cookies:
    """Each sign-in gets a cookie of its own, so that signing out can end it, and any copy of it.

    A cookie is an id and a signature. It does not give the token away, since cookies also go to a host's
    other ports. The ids that have signed out are empty files, which outlast a restart and need no database.
    """

    def __init__(self, data_dir: Path) -> None:
        self._ended = data_dir / "signed-out"

    def proves(self, request: Request, token: str | None) -> bool:
        id, _, signature = request.cookies.get(COOKIE, "").partition(".")
        is_ours = token and same(signature, _made_from(token, f"cookie {id}"))
        return bool(is_ours) and not (self._ended / id).exists()

    def end(self, request: Request, *tokens: str | None) -> None:
        if any(self.proves(request, token) for token in tokens):
            try:
                self._ended.mkdir(parents=True, exist_ok=True)
                (self._ended / request.cookies[COOKIE].partition(".")[0]).touch()
            except OSError as error:
                raise HotspiderError(f"Cannot write {self._ended}: {error.strerror}.") from None


def feed_key(token: str) -> str:
    """It opens the feeds and nothing else, so a page can show it and a feed reader can keep it."""
    return _made_from(token, "feeds")[:32]


def cookie_header(request: Request, token: str | None) -> str:
    """Signs in with this token, or signs out."""
    id = secrets.token_hex(16)
    value, seconds = (f"{id}.{_made_from(token, f'cookie {id}')}", _COOKIE_SECONDS) if token else ("", 0)
    secure = "; Secure" if request.scope["scheme"] == "https" else ""
    return f"{COOKIE}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Strict{secure}"


def is_in_url(request: Request, token: str | None) -> bool:
    """A query string spells a space as `+`, but people paste a token with its own `+` as it is."""
    as_typed = re.findall(r"(?:^|&)token=([^&]*)", request.scope["query_string"].decode("latin-1"))
    return any(same(given, token) for given in (request.query_params.get("token"), *map(unquote, as_typed)))


def is_in_header(request: Request, token: str | None) -> bool:
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    return scheme.lower() == "bearer" and same(credentials.strip(), token)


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
