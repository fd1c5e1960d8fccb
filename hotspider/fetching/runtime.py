"""The event loop for commands and library calls that need Scrapy's engine without `scrapy crawl`.

Twisted's reactor binds to one loop for the life of the process, so that loop lives in a thread of its own.
"""

import asyncio
import threading
from collections.abc import Coroutine
from contextlib import AsyncExitStack
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, TypeVar

from hotspider.messages import Reply
from hotspider.storage.store import Store

if TYPE_CHECKING:
    from scrapy import Request

    from hotspider.fetching.fetcher import Fetcher

T = TypeVar("T")

_starting = threading.Lock()


def run(coroutine: Coroutine[Any, Any, T]) -> T:
    """Like `asyncio.run`. On Ctrl-C the coroutine is cancelled, and has time to clean up."""
    with _starting:
        loop = _loop()
    ended = threading.Event()

    async def run_to_end() -> T:
        try:
            return await coroutine
        finally:
            ended.set()

    future = asyncio.run_coroutine_threadsafe(run_to_end(), loop)
    try:
        return future.result()
    except KeyboardInterrupt:
        future.cancel()
        ended.wait(10)
        raise


@cache
def _loop() -> asyncio.AbstractEventLoop:
    from twisted.internet import asyncioreactor

    async def install_reactor() -> None:
        asyncioreactor.install(asyncio.get_running_loop())  # type: ignore[no-untyped-call]

    loop: asyncio.AbstractEventLoop
    if find_spec("uvloop"):
        import uvloop

        loop = uvloop.new_event_loop()
    else:
        loop = asyncio.SelectorEventLoop()
    threading.Thread(target=loop.run_forever, name="hotspider", daemon=True).start()
    asyncio.run_coroutine_threadsafe(install_reactor(), loop).result()
    return loop


class LazyFetcher:
    """A fetcher for a process that may never fetch. Scrapy is imported and started by the first request."""

    def __init__(self, store: Store) -> None:
        self._store, self._exits = store, AsyncExitStack()
        self._opening: asyncio.Task[Fetcher] | None = None

    async def fetch(self, request: "Request") -> Reply:
        self._opening = self._opening or asyncio.create_task(self._open())
        return await (await asyncio.shield(self._opening)).fetch(request)

    async def close(self) -> None:
        if self._opening:
            await asyncio.wait([self._opening])
        await self._exits.aclose()

    async def _open(self) -> "Fetcher":
        from hotspider.fetching.fetcher import open_fetcher

        return await self._exits.enter_async_context(open_fetcher(self._store.options, self._store))
