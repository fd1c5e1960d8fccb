"""Listens, and runs the application until cancelled."""

import asyncio
import errno
import socket
from functools import partial

import uvicorn
from fastapi import FastAPI, Request
from starlette.types import Message, Receive, Scope, Send

from hotspider.config.options import Options
from hotspider.errors import HotspiderError, UsageError
from hotspider.web.refusals import refusal
from hotspider.web.security import is_loopback

SHORTEST_TOKEN = 12

_GRACE_SECONDS = 2
_MAX_HEAD_BYTES = 128 * 1024  # room for the longest statement in Chinese, percent-encoded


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
