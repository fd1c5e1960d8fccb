"""One fetch for all who ask for the same thing at about the same time."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from cachetools import TLRUCache

from hotspider.errors import SourceError

T = TypeVar("T")

KEEP_SECONDS = 60
KEEP_FAILURE_SECONDS = 10
KEEP_BYTES = 64 * 2**20
_OVERHEAD_BYTES = 2048


@dataclass(slots=True)
class _Flight:
    task: asyncio.Task[Any]
    waiters: int = 0


@dataclass(frozen=True, slots=True)
class _Kept:
    outcome: Any
    size: int

    def expiry(self, now: float) -> float:
        return now + (KEEP_FAILURE_SECONDS if isinstance(self.outcome, SourceError) else KEEP_SECONDS)


class SharedFetches:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._flights: dict[Hashable, _Flight] = {}
        self._kept = TLRUCache[Hashable, _Kept](
            KEEP_BYTES, lambda _, kept, now: kept.expiry(now), clock, lambda kept: kept.size + _OVERHEAD_BYTES
        )

    async def get(self, key: Hashable, fetch: Callable[[], Awaitable[tuple[T, int]]]) -> tuple[T, int]:
        """What `fetch` gives, with its size, or its `SourceError`. It is cancelled once nobody waits."""
        kept = self._kept.get(key) or await self._join(key, fetch)
        if isinstance(error := kept.outcome, SourceError):
            raise SourceError(error.cause, error.message, error.advice)
        return kept.outcome, kept.size

    async def _join(self, key: Hashable, fetch: Callable[[], Awaitable[tuple[Any, int]]]) -> _Kept:
        if key not in self._flights:
            self._flights[key] = _Flight(asyncio.create_task(self._fetch(key, fetch)))
        flight = self._flights[key]
        flight.waiters += 1
        try:
            kept: _Kept = await asyncio.shield(flight.task)
            return kept
        finally:
            flight.waiters -= 1
            if not flight.waiters:
                del self._flights[key]
                flight.task.cancel()

    async def _fetch(self, key: Hashable, fetch: Callable[[], Awaitable[tuple[Any, int]]]) -> _Kept:
        try:
            kept = _Kept(*await fetch())
        except SourceError as error:
            failure = SourceError(error.cause, error.message, error.advice)  # without the reply or frames
            kept = _Kept(failure, 0)
        with suppress(ValueError):  # it is larger than the whole cache
            self._kept[key] = kept
        return kept
