"""One fetch for all who ask for the same thing at about the same time, until a crawl has seen more."""

import time
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any, TypeVar

from hotspider.caching import SharedWork
from hotspider.config.catalogue import Catalogue
from hotspider.config.values import parse_origin
from hotspider.errors import SourceError
from hotspider.items import utc_now
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.sources import SourceStates
from hotspider.storage.store import Store, StoreFailure

T = TypeVar("T")

KEEP_SECONDS = 60
KEEP_FAILURE_SECONDS = 10
KEEP_BYTES = 64 * 2**20
_OVERHEAD_BYTES = 2048


@dataclass(frozen=True, slots=True)
class _Fetched:
    outcome: Any
    size: int
    began: datetime


class SharedFetches(SharedWork[_Fetched]):
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        super().__init__(
            KEEP_BYTES,
            lambda kept: min(KEEP_BYTES, kept.size + _OVERHEAD_BYTES),
            lambda kept: KEEP_FAILURE_SECONDS if isinstance(kept.outcome, SourceError) else KEEP_SECONDS,
            clock,
        )

    async def fetch(
        self,
        key: Hashable,
        fetch: Callable[[], Awaitable[tuple[T, int]]],
        is_outdated: Callable[[datetime], Awaitable[bool]],
    ) -> tuple[T, int]:
        """What `fetch` gives, with its size, or its `SourceError`.

        `is_outdated` is asked about a result that is not new, with the time at which it was fetched.
        """
        asked, work = utc_now(), partial(_fetch, fetch)
        fetched = await self.get(key, work, version=None)
        if fetched.began < asked and await is_outdated(fetched.began):
            self.forget(key)
            fetched = await self.get(key, work, version=None)
        if isinstance(error := fetched.outcome, SourceError):
            raise SourceError(error.cause, error.message, error.advice)
        return fetched.outcome, fetched.size


async def was_crawled_since(
    store: Store, catalogue: Callable[[], Awaitable[Catalogue]], url: str, moment: datetime
) -> bool:
    """Whether a list on the URL's host has a later snapshot, or a site there has changed since."""
    sources, origin = await catalogue(), parse_origin(url)
    # A template that gives no origin by itself may stand for any.
    lists = [name for name, one in sources.lists.items() if parse_origin(one.url) in (origin, None)]
    sites = [name for name, one in sources.sites.items() if origin in map(parse_origin, one.start_urls)]
    try:
        changes = [(await SourceStates(store).get(name)).last_change for name in sites]
        if any(change and change > moment for change in changes):
            return True
        return bool(lists) and await Snapshots(store).any_since(moment, lists)
    except StoreFailure:  # fetching works without the database
        return False


async def _fetch(fetch: Callable[[], Awaitable[tuple[Any, int]]]) -> _Fetched:
    began = utc_now()
    try:
        return _Fetched(*await fetch(), began)
    except SourceError as error:
        failure = SourceError(error.cause, error.message, error.advice)  # without the reply or frames
        return _Fetched(failure, 0, began)
