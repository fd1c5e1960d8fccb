"""Fetching for previews: under the address guard, and once for all the attempts at one page."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING

from hotspider import meta
from hotspider.config.catalogue import Catalogue
from hotspider.content import Content
from hotspider.errors import SourceError
from hotspider.fetching.lazy import LazyFetcher
from hotspider.fetching.sharing import SharedFetches, was_crawled_since
from hotspider.storage.store import Store

if TYPE_CHECKING:
    from scrapy import Request

KEPT_BYTES = 64 * 2**20


def size_of(reply: Content) -> int:
    """As a cache counts it. No reply is too large to keep: it then pushes out all the others."""
    return min(KEPT_BYTES, 1000 + sum(len(one.body) for one in (reply, *reply.ajax)))


class PreviewFetcher:
    def __init__(
        self, store: Store, catalogue: Callable[[], Awaitable[Catalogue]], *, allow_private: bool
    ) -> None:
        self._fetcher, self._allow_private = LazyFetcher(store), allow_private
        self._shared, self._was_crawled_since = SharedFetches(), partial(was_crawled_since, store, catalogue)

    async def fetch(self, request: "Request") -> Content:
        keys = request.meta
        if not self._allow_private:
            keys[meta.PUBLIC_ONLY] = True
        manner = repr([keys.get(name) for name in (meta.HEADERS, meta.RENDER, meta.PUBLIC_ONLY)])
        key = (request.method, request.url, request.body, manner)

        async def download() -> tuple[Content, int]:
            reply = await self._fetcher.fetch(request)
            return reply, size_of(reply)

        # A failure or a refusal is not kept: the next edit may mend it, say with a `warm_up`.
        try:
            reply, _ = await self._shared.fetch(key, download, partial(self._was_crawled_since, request.url))
        except SourceError:
            self._shared.forget(key)
            raise
        if reply.status != 200:
            self._shared.forget(key)
        return reply

    def forget(self) -> None:
        """For when a page may have changed since it was fetched."""
        self._shared.clear()

    async def close(self) -> None:
        await self._fetcher.close()
