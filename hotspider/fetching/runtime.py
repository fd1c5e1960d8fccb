"""The event loop for commands and library calls that need Scrapy's engine without `scrapy crawl`.

Twisted's reactor binds to one loop for the life of the process, so that loop lives in a thread of its own.
"""

import asyncio
import threading
from collections.abc import Coroutine
from functools import cache
from importlib.util import find_spec
from typing import Any, TypeVar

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
