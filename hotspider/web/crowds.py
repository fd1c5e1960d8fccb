"""Keeps the server quick in a crowd, by giving those who ask the same thing the same answer."""

import asyncio
import re
from dataclasses import dataclass
from time import monotonic

from cachetools import TTLCache
from starlette.types import ASGIApp, Message, Receive, Scope, Send

CROWD = 3
"""With fewer answers than this in the making, every request gets a new one."""
MAX_AGE = 30
_MAX_BYTES = 48 * 2**20
_SHARED_PATH = re.compile(r"/|(?:/api/v1)?/(?:boards|events|stories|threads|keywords|compare)(?:/.*)?")
_HEADERS_THAT_MATTER = frozenset({b"host", b"authorization", b"cookie", b"accept", b"accept-language"})
_ASKS_FOR_NEW = frozenset({(b"cache-control", b"no-cache"), (b"cache-control", b"max-age=0")})


@dataclass(frozen=True)
class _Answer:
    began: float
    start: Message
    body: bytes


class SharedAnswers:
    """Goes inside `Security`, which then still checks each request."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._recent: TTLCache[object, _Answer] = TTLCache(
            _MAX_BYTES, MAX_AGE, getsizeof=lambda answer: len(answer.body) + 2000
        )
        self._making: dict[object, asyncio.Event] = {}
        self._count = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "GET" or not _SHARED_PATH.fullmatch(scope["path"]):
            return await self._app(scope, receive, send)
        headers = tuple(header for header in scope["headers"] if header[0] in _HEADERS_THAT_MATTER)
        key, answer = (scope["path"], scope["query_string"], headers), None
        if self._count >= CROWD and _ASKS_FOR_NEW.isdisjoint(scope["headers"]):
            if key not in self._recent and key in self._making:
                await self._making[key].wait()
            answer = self._recent.get(key)
        if answer:
            age = (b"age", b"%d" % (monotonic() - answer.began))
            await send({**answer.start, "headers": [*answer.start["headers"], age]})
            return await send({"type": "http.response.body", "body": answer.body})
        self._count += 1
        made = self._making[key] = asyncio.Event()
        try:
            await self._make(key, scope, receive, send)
        finally:
            self._count -= 1
            made.set()
            if self._making.get(key) is made:
                del self._making[key]

    async def _make(self, key: object, scope: Scope, receive: Receive, send: Send) -> None:
        began = monotonic()
        start: Message = {}

        async def keep_and_send(message: Message) -> None:
            if message["type"] == "http.response.start":
                start.update(message, headers=list(message["headers"]))  # `Security` adds to the original
                self._recent.pop(key, None)
            elif message.get("more_body"):
                start.update(status=0)
            elif start["status"] == 200 and len(message["body"]) < _MAX_BYTES // 16:
                self._recent[key] = _Answer(began, start, message["body"])
            await send(message)

        await self._app(scope, receive, keep_and_send)
