"""Who may ask, checked before any route, and the headers that keep crawled text from running in a browser."""

import hmac
import re
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hotspider.web.refusals import refusal

COOKIE = "hotspider"

_COOKIE_SECONDS = 365 * 86400
_HOST = re.compile(r"(?:\[([^]]+)\]|([^:]+))(?::\d+)?")
_DEFAULT_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host.lower() == "localhost"


class Security:
    """With a token, every request needs it or the cookie that it earns. Without, only this machine is served.

    Only the token itself lets another site in: a browser sends cookies whoever asks it to.
    """

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token
        # Cookies also go to a host's other ports, so this one does not give the token away.
        self._cookie = hmac.new(_bytes(token), b"cookie", "sha256").hexdigest() if token else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request = Request(scope)
        is_in_url = _same(request.query_params.get("token"), self._token)
        scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
        has_token = is_in_url or (scheme.lower() == "bearer" and _same(credentials.strip(), self._token))
        headers = dict(_DEFAULT_HEADERS)
        if has_token:
            headers["Access-Control-Allow-Origin"] = "*"
        else:  # stops JSONP also where the browser does not say who asks
            headers["Cross-Origin-Resource-Policy"] = "same-origin"

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                sent = MutableHeaders(scope=message)
                for name, value in headers.items():
                    sent.setdefault(name, value)
                if is_in_url:
                    sent.append("Set-Cookie", self._cookie_header(request))
            await send(message)

        app: ASGIApp = self._app
        if not has_token:
            app = self._refusal(request) or app
        elif is_in_url:
            others = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
            scope = {**scope, "query_string": others.encode()}
            if request.headers.get("sec-fetch-site") == "none":  # typed or pasted: clear the address bar
                app = RedirectResponse(Request(scope).url, 303)
        await app(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> Response | None:
        if self._token and not _same(request.cookies.get(COOKIE), self._cookie):
            advice = "Add ?token=... to the address, or send the header `Authorization: Bearer ...`."
            response = refusal(request, 401, f"This server needs its token. {advice}")
            response.headers["WWW-Authenticate"] = "Bearer"
            return response
        host = _HOST.fullmatch(request.headers.get("host", ""))
        # Another site can point its own name at this machine (DNS rebinding), but it gets no cookie that way.
        if not self._token and not (host and is_loopback(host[1] or host[2])):
            return refusal(
                request, 403, "The Host header is not localhost. Other names need HOTSPIDER_TOKEN."
            )
        if _is_cross_site(request):
            advice = "If you followed a link, press Enter in the address bar."
            return refusal(request, 403, f"A request from another site needs the server's token. {advice}")
        return None

    def _cookie_header(self, request: Request) -> str:
        secure = "; Secure" if request.scope["scheme"] == "https" else ""
        return (
            f"{COOKIE}={self._cookie}; Path=/; Max-Age={_COOKIE_SECONDS}; HttpOnly; SameSite=Strict{secure}"
        )


def _is_cross_site(request: Request) -> bool:
    """Another port of this host counts as another site."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    senders = filter(None, map(request.headers.get, ("origin", "referer")))
    own = request.headers.get("host", "").lower()
    return any(sender.lower().partition("://")[2].partition("/")[0] != own for sender in senders)


def _same(given: str | None, secret: str | None) -> bool:
    return bool(given and secret and hmac.compare_digest(_bytes(given), _bytes(secret)))


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace")
