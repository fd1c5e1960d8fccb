"""Who may ask, checked before any route, and the headers that keep crawled text from running in a browser."""

import re
from contextlib import suppress
from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse, RedirectResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hotspider.web import tokens
from hotspider.web.envelope import Style, error_response
from hotspider.web.yql import YQL_PATH

SIGN_IN_PATH = "/sign-in"

_HOST = re.compile(r"(?:\[([^]]+)\]|([^:]+))(?::\d+)?")
_DEFAULT_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; "
        "connect-src 'self'; frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}
_FORWARDING_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


@lru_cache(maxsize=64)
def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host.lower() == "localhost"


class Security:
    """With a token, every request needs it or the cookie that it earns. Without, only this machine is served.

    Only the token itself lets another site in: a browser sends cookies whoever asks it to. Whether the
    visitor may also edit is left in `request.state.may_edit`.
    """

    def __init__(
        self, app: ASGIApp, cookies: tokens.Cookies, token: str | None, edit_token: str | None
    ) -> None:
        self._app, self._cookies, self._token, self._edit_token = app, cookies, token, edit_token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request = Request(scope)
        is_in_url = tokens.is_in_url(request, self._token)
        has_token = is_in_url or tokens.is_in_header(request, self._token) or self._opens_feed(request)
        reads, edits = (self._cookies.proves(request, one) for one in (self._token, self._edit_token))
        is_editor = edits or tokens.is_in_header(request, self._edit_token)
        request.state.is_signed_in = reads or edits
        request.state.may_edit = is_editor or not (self._token or self._edit_token)
        request.state.may_read = has_token or is_editor or not self._token or reads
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
                if is_in_url and not (is_editor or reads):
                    sent.append("Set-Cookie", tokens.cookie_header(request, self._token))
            await send(message)

        app: ASGIApp = self._app
        if is_in_url:
            others = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
            scope = {**scope, "query_string": others.encode()}
            if request.headers.get("sec-fetch-site") == "none":  # typed or pasted: clear the address bar
                app = RedirectResponse(Request(scope).url, 303)
        elif not request.state.may_read and _wants_page(request):
            request.state.wanted = request.url.remove_query_params("token")
            scope = {**scope, "path": SIGN_IN_PATH, "query_string": b""}
        elif not has_token:
            app = self._refusal(request) or app
        await app(scope, receive, send_with_headers)

    def _opens_feed(self, request: Request) -> bool:
        key = self._token and tokens.feed_key(self._token)
        return request.scope["path"].startswith("/feeds/") and tokens.is_in_url(request, key)

    def _refusal(self, request: Request) -> Response | None:
        if not (request.state.may_read or _is_open(request)):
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
        # A reverse proxy may write localhost as the Host, whoever its visitor is.
        if not self._token and any(name in request.headers for name in _FORWARDING_HEADERS):
            return refusal(request, 403, "This request came through a proxy, which needs HOTSPIDER_TOKEN.")
        if tokens.is_cross_site(request):
            advice = "If you followed a link, press Enter in the address bar."
            return refusal(request, 403, f"A request from another site needs the server's token. {advice}")
        return None


def _is_open(request: Request) -> bool:
    """What someone needs in order to sign in."""
    path: str = request.scope["path"]
    return path == SIGN_IN_PATH or path.startswith("/static/")


def _wants_page(request: Request) -> bool:
    return (
        request.method == "GET" and "text/html" in request.headers.get("accept", "") and not _is_open(request)
    )


def refusal(request: Request, status: int, message: str) -> Response:
    """Says no in the form that the client can read."""
    if request.scope["path"] == YQL_PATH:
        is_json = request.query_params.get("format", "").lower() == "json"
        return error_response(message, Style(is_json=is_json), status)
    if "text/html" in request.headers.get("accept", ""):
        return PlainTextResponse(message + "\n", status)
    return JSONResponse({"detail": message}, status)
