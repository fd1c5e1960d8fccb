"""The web application, with its routes behind the security layer, and listening for it."""

import asyncio
import errno
import json
import re
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exception_handlers import http_exception_handler, request_validation_exception_handler
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.types import Message, Receive, Scope, Send

from hotspider import __version__
from hotspider.config.options import Options
from hotspider.editing.editor import Editor
from hotspider.editing.refusals import EditRefused
from hotspider.errors import HotspiderError, UsageError
from hotspider.query.engine import Engine
from hotspider.storage.store import StoreFailure
from hotspider.trends.scope import UnknownChoice
from hotspider.web import api, dashboard, yql
from hotspider.web.context import current_context
from hotspider.web.dashboard.view import View, phrase_of
from hotspider.web.mcp import MCP_PATH, McpEndpoint
from hotspider.web.security import Security, is_loopback, refusal
from hotspider.web.shared_answers import SharedAnswers
from hotspider.web.tokens import Cookies

SHORTEST_TOKEN = 12

_GRACE_SECONDS = 2
_MAX_HEAD_BYTES = 128 * 1024  # room for the longest statement in Chinese, percent-encoded
_PUBLIC_SCHEMA_NAMES = {
    "BriefStory": "Event",
    "RankedList": "Board",
    "RankedEntry": "BoardEntry",
    "TitleSpan": "Wording",
}


def listen(host: str, port: int, options: Options) -> socket.socket:
    check_exposure(host, options.token)
    check_edit_token(options)
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise HotspiderError(f"Port {port} on {host} is in use. Choose another with --port.") from None
        reason = str(error.strerror).partition(" (while")[0]
        raise HotspiderError(f"Cannot listen on {host}, port {port}: {reason}.") from None


def check_exposure(host: str, token: str | None) -> None:
    if not is_loopback(host) and len(token or "") < SHORTEST_TOKEN:
        raise UsageError(
            f"Other machines can reach {host or 'every address'}, so it needs a token. "
            f"Set HOTSPIDER_TOKEN to a secret of at least {SHORTEST_TOKEN} characters, "
            "such as the output of `openssl rand -hex 16`."
        )


def check_edit_token(options: Options) -> None:
    if options.edit_token and (
        len(options.edit_token) < SHORTEST_TOKEN or options.edit_token == options.token
    ):
        raise UsageError(
            f"HOTSPIDER_EDIT_TOKEN must have at least {SHORTEST_TOKEN} characters, "
            "and differ from HOTSPIDER_TOKEN, which only reads."
        )


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = "localhost" if host in ("0.0.0.0", "::") else host
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


async def serve_forever(app: FastAPI, listener: socket.socket) -> None:
    """When cancelled, gives the requests in hand a moment to finish."""
    config = uvicorn.Config(
        partial(_answer_even_if_stopped, app),
        interface="asgi3",
        access_log=False,  # URLs hold tokens and API keys
        log_config=None,
        server_header=False,
        ws="none",
        h11_max_incomplete_event_size=_MAX_HEAD_BYTES,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    server = uvicorn.Server(config)
    serving = asyncio.create_task(server.serve([listener]))
    try:
        await asyncio.shield(serving)
    finally:
        server.should_exit = True
        await serving


async def _answer_even_if_stopped(app: FastAPI, scope: Scope, receive: Receive, send: Send) -> None:
    """uvicorn would log a traceback for each request that it cancels."""
    has_begun = False

    async def note_and_send(message: Message) -> None:
        nonlocal has_begun
        has_begun = True
        await send(message)

    try:
        await app(scope, receive, note_and_send)
    except asyncio.CancelledError:
        if scope["type"] != "http":
            raise
        if not has_begun:
            await refusal(Request(scope), 503, "The server is stopping.")(scope, receive, send)


class _Application(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """FastAPI names each schema after its class. Ours go by the API's words, as clients expect."""
        text = json.dumps(super().openapi())
        text = re.sub("|".join(_PUBLIC_SCHEMA_NAMES), lambda name: _PUBLIC_SCHEMA_NAMES[name[0]], text)
        return dict(json.loads(text))


def create_app(
    engine: Engine,
    *,
    allow_private: bool = False,
    edit: bool = False,
    crawl: bool = False,
    prepare: bool = False,
) -> FastAPI:
    """Serve it on the loop of `runtime.run`, as the engine needs.

    `edit` allows changes to the config folder, and `crawl` says that this process keeps the sources fresh.
    With `prepare`, past days are worked out in the background.
    """
    # FastAPI's own documentation pages load from a CDN, and its telemetry would record query strings.
    app = _Application(
        title="hotspider",
        version=__version__,
        lifespan=_lifespan,
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.engine, app.state.allow_private = engine, allow_private
    app.state.editor = Editor(engine.store, allow_private=allow_private) if edit else None
    app.state.is_crawling, app.state.prepares_days = crawl, prepare
    for module in (yql, api, dashboard):
        app.include_router(module.router)
    app.add_route(MCP_PATH, McpEndpoint(app.state), ["POST"], include_in_schema=False)  # type: ignore[arg-type]

    for kind in (HotspiderError, StoreFailure, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    app.add_middleware(SharedAnswers)
    options = engine.store.options
    app.add_middleware(Security, Cookies(options.data_dir), options.token, options.edit_token)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    yield
    if app.state.editor:
        await app.state.editor.close()


async def _explain(request: Request, error: Exception) -> Response:
    """What went wrong in a page of the dashboard is shown as a page, with the way back."""
    view: View | None = getattr(request.state, "view", None)
    if not view and isinstance(error, HTTPException) and _is_wrong_address(request, error):
        view, error = View(request, await current_context(request)), HTTPException(404, "")
    if isinstance(error, UnknownChoice):
        error = HTTPException(404, error.args[0])
    if isinstance(error, HTTPException):
        if not view:
            return await http_exception_handler(request, error)
        status, message = error.status_code, error.detail
    elif isinstance(error, RequestValidationError):
        if not view:
            return await request_validation_exception_handler(request, error)
        status, message = 400, " ".join(f"{one['loc'][-1]}: {one['msg']}." for one in error.errors())
    elif isinstance(error, EditRefused):
        status, message = error.status, str(error)
    elif isinstance(error, StoreFailure):
        status, message = 503, request.app.state.engine.store.explain(error)
    else:
        status, message = 400 if isinstance(error, UsageError) else 500, str(error)
    if not view:
        return refusal(request, status, message)
    if phrase_of(error):
        return view.render("error", status, code=status, message=view.explain(error))
    is_translated = bool(message) and view.lang == "en"
    return view.render("error", status, code=status, message=message, is_translated=is_translated)


def _is_wrong_address(request: Request, error: HTTPException) -> bool:
    """One that a person has typed or followed. Programs, and all under the API, are answered in JSON."""
    is_browser = "text/html" in request.headers.get("accept", "")
    return error.status_code == 404 and is_browser and not request.url.path.startswith("/api/")
