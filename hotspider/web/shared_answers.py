"""Keeps a busy server quick, by giving those who ask the same thing the same answer."""

import re
from dataclasses import dataclass
from functools import partial
from time import monotonic

from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hotspider.caching import UNKNOWN, SharedWork
from hotspider.storage.revisions import Revisions
from hotspider.storage.snapshots import LATEST, Snapshots
from hotspider.storage.sources import SourceState, SourceStates
from hotspider.storage.store import StoreFailure
from hotspider.web.context import current_context

BUSY_FROM = 3
"""With fewer requests than this under way, each gets an answer of its own."""
MAX_AGE = 30
"""An answer also depends on the time, as in `since=6h` and "4s ago"."""
_MAX_BYTES = 48 * 2**20
_SHARED_PATH = re.compile(r"/|(?:/api/v1)?/(?:boards|events|stories|threads|keywords|compare)(?:/.*)?")
_ALWAYS_CURRENT = re.compile(r"/boards|/api/v1/(?:boards|compare)")
_LISTS = re.compile(r"(?:/api/v1)?/boards")
_TELLS_NO_STATUS = re.compile(r"/api/v1/(?:boards|events|threads|keywords)|/(?:stories|threads|keywords)")
_ONE_LIST = re.compile(r"(?:/api/v1)?/boards/(.+)")
_HEADERS_THAT_MATTER = frozenset({b"host", b"authorization", b"cookie", b"accept", b"accept-language"})
_ASKS_FOR_NEW = frozenset({(b"cache-control", b"no-cache"), (b"cache-control", b"max-age=0")})


@dataclass(frozen=True)
class _Answer:
    made_for: object
    began: float
    start: Message
    body: bytes


@dataclass(frozen=True)
class _Marks:
    """All that the shared answers are made from, whichever process writes it."""

    common: object
    ungrouped: dict[str, int]
    states: dict[str, SourceState]
    is_outpaced: bool

    def version_of(self, path: str) -> object:
        if found := _ONE_LIST.fullmatch(path):
            return self.common, self.ungrouped.get(found[1]), self.states.get(found[1])
        if self.is_outpaced and not _ALWAYS_CURRENT.match(path):
            return self.common  # the answer says that it lacks the ungrouped snapshots
        return self.common, self.ungrouped, set(self.states) if _TELLS_NO_STATUS.match(path) else self.states


class SharedAnswers:
    """Goes inside `Security`, which then still checks each request."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._answers = SharedWork[_Answer](
            _MAX_BYTES,
            size=lambda answer: len(answer.body) + 2000,
            seconds=lambda answer: MAX_AGE if answer.start["status"] == 200 else 0,
        )
        self._marks = SharedWork[_Marks | None]()
        self._under_way = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "GET" or not _SHARED_PATH.fullmatch(scope["path"]):
            return await self._app(scope, receive, send)
        is_shared = self._under_way >= BUSY_FROM and _ASKS_FOR_NEW.isdisjoint(scope["headers"])
        self._under_way += 1
        try:
            await (self._share if is_shared else self._app)(scope, receive, send)
        finally:
            self._under_way -= 1

    async def _share(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, path = object(), scope["path"]
        groups = not _LISTS.match(path)

        async def version() -> object:
            marks = await self._marks.get(groups, partial(_read_marks, Request(scope), groups=groups))
            return marks.version_of(path) if marks else UNKNOWN

        headers = tuple(header for header in scope["headers"] if header[0] in _HEADERS_THAT_MATTER)
        key, make = (path, scope["query_string"], headers), partial(self._make, request, scope, receive)
        answer = await self._answers.get(key, make, await version(), version)
        age = [(b"age", b"%d" % (monotonic() - answer.began))] if answer.made_for is not request else []
        await send({**answer.start, "headers": [*answer.start["headers"], *age]})
        await send({"type": "http.response.body", "body": answer.body})

    async def _make(self, request: object, scope: Scope, receive: Receive) -> _Answer:
        began, messages = monotonic(), list[Message]()

        async def keep(message: Message) -> None:
            messages.append(message)

        await self._app(scope, receive, keep)
        return _Answer(request, began, messages[0], b"".join(part["body"] for part in messages[1:]))


async def _read_marks(request: Request, *, groups: bool) -> _Marks | None:
    """None if the store fails. The route will say what is wrong.

    For a route that `groups` what is new, that is done first, or it would outdate its own answer.
    """
    context = await current_context(request)
    store = context.store
    try:
        if groups and await Snapshots(store).last_ungrouped():
            await context.trends.refresh_briefly()
        # First, because a snapshot renews the revision before it leaves this count.
        ungrouped = await Snapshots(store).ungrouped_by_source()
        revision = await Revisions(store).up_to(LATEST)
        is_outpaced = bool(ungrouped) and await context.trends.is_outpaced()
        return _Marks((revision, context.catalogue), ungrouped, await SourceStates(store).all(), is_outpaced)
    except StoreFailure:
        return None
