"""Fetching for previews: under the address guard, and once for all the attempts at one page."""

from collections.abc import Hashable
from typing import TYPE_CHECKING

from cachetools import TTLCache

from hotspider import meta
from hotspider.content import Content
from hotspider.fetching.lazy import LazyFetcher
from hotspider.storage.store import Store

if TYPE_CHECKING:
    from scrapy import Request

_KEPT_SECONDS = 60
KEPT_BYTES = 64 * 2**20


def size_of(reply: Content) -> int:
    """As a cache counts it. No reply is too large to keep: it then pushes out all the others."""
    return min(KEPT_BYTES, 1000 + sum(len(one.body) for one in (reply, *reply.ajax)))


class PreviewFetcher:
    def __init__(self, store: Store, *, allow_private: bool) -> None:
        self._fetcher, self._allow_private = LazyFetcher(store), allow_private
        self._kept: TTLCache[Hashable, Content] = TTLCache(KEPT_BYTES, _KEPT_SECONDS, getsizeof=size_of)

    async def fetch(self, request: "Request") -> Content:
        keys = request.meta
        if not self._allow_private:
            keys[meta.PUBLIC_ONLY] = True
        manner = repr([keys.get(name) for name in (meta.HEADERS, meta.RENDER, meta.PUBLIC_ONLY)])
        key = (request.method, request.url, request.body, manner)
        if not (reply := self._kept.get(key)):
            reply = await self._fetcher.fetch(request)
            # The next edit may mend a refusal, say with a `warm_up`.
            if reply.status == 200:
                self._kept[key] = reply
        return reply

    def forget(self) -> None:
        """For when a page may have changed since it was fetched."""
        self._kept.clear()

    async def close(self) -> None:
        await self._fetcher.close()
