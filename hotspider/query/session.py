"""One statement's access to the web, within its limits."""

import time
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from hotspider import meta
from hotspider.config.catalogue import Catalogue
from hotspider.fetching.sharing import SharedFetches, was_crawled_since
from hotspider.messages import Reply
from hotspider.query.answers import Fetch
from hotspider.query.errors import LimitError
from hotspider.query.limits import Limits
from hotspider.storage.store import Store

if TYPE_CHECKING:
    from scrapy import Request

T = TypeVar("T")


@dataclass(kw_only=True)
class WebAccess:
    store: Store
    download: Callable[["Request"], Awaitable[Reply]]
    shared: SharedFetches
    catalogue: Callable[[], Awaitable[Catalogue]]
    limits: Limits
    public_only: bool
    now: datetime
    fetches: list[Fetch] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    _began: float = field(default_factory=time.monotonic)
    _requests: int = 0
    _bytes: int = 0

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._began

    def spend_fetches(self, count: int) -> None:
        self._requests += count
        if self._requests > self.limits.fetches:
            raise LimitError(f"The query needs more fetches than the limit of {self.limits.fetches}.")

    def spend_bytes(self, count: int) -> None:
        self._bytes += count
        if self._bytes > self.limits.megabytes * 2**20:
            raise LimitError(
                f"The query reads more than the limit of {self.limits.megabytes} MB. "
                "Name the fields that you need, or add a filter or a LIMIT."
            )

    def begin_fetch(self, url: str) -> Fetch:
        self.fetches.append(Fetch(url, self.elapsed))
        return self.fetches[-1]

    async def share(self, url: str, key: Hashable, fetch: Callable[[], Awaitable[tuple[T, int]]]) -> T:
        """Raises `SourceError`. What was fetched without the address guard never serves a guarded query."""
        is_outdated = partial(was_crawled_since, self.store, self.catalogue, url)
        result, size = await self.shared.fetch((self.public_only, key), fetch, is_outdated)
        self.spend_bytes(size)
        return result

    async def fetch(self, request: "Request") -> Reply:
        if self.public_only:
            request.meta[meta.PUBLIC_ONLY] = True
        return await self.download(request)
