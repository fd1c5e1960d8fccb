"""A fetcher for a process that may never fetch. Scrapy is imported and started by the first request."""

import asyncio
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING

from hotspider.content import Content
from hotspider.storage.store import Store

if TYPE_CHECKING:
    from scrapy import Request

    from hotspider.fetching.fetcher import Fetcher


class LazyFetcher:
    def __init__(self, store: Store) -> None:
        self._store, self._exits = store, AsyncExitStack()
        self._opening: asyncio.Task[Fetcher] | None = None

    async def fetch(self, request: "Request") -> Content:
        self._opening = self._opening or asyncio.create_task(self._open())
        return await (await asyncio.shield(self._opening)).fetch(request)

    async def close(self) -> None:
        if self._opening:
            await asyncio.wait([self._opening])
        await self._exits.aclose()

    async def _open(self) -> "Fetcher":
        from hotspider.fetching.fetcher import open_fetcher

        return await self._exits.enter_async_context(open_fetcher(self._store.options, self._store))
