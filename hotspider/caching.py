"""Work that is done once for all who ask for it, and whose result is never given once it is outdated."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, TypeVar

from cachetools import TLRUCache

T = TypeVar("T")

UNKNOWN = object()
"""The version of data that may change at any moment."""


@dataclass(slots=True)
class _Flight(Generic[T]):
    version: object
    task: asyncio.Task[T]
    waiters: int = 0


class SharedWork(Generic[T]):
    """Results are kept while their sizes fit in `capacity`, each for as many `seconds` as it is given."""

    def __init__(
        self,
        capacity: int = 0,
        size: Callable[[T], int] = lambda _: 1,
        seconds: Callable[[T], float] = lambda _: math.inf,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._flights: dict[Hashable, _Flight[T]] = {}
        self._kept = TLRUCache[Hashable, tuple[object, T]](
            capacity, lambda _, kept, now: now + seconds(kept[1]), clock, lambda kept: size(kept[1])
        )

    async def get(
        self,
        key: Hashable,
        make: Callable[[], Awaitable[T]],
        version: object = UNKNOWN,
        latest_version: Callable[[], Awaitable[object]] | None = None,
    ) -> T:
        """A result that was made from this `version` of the data, or by work that began after this call.

        One piece of work runs for a key at a time. It is cancelled once nobody waits for it. Work that had
        to wait its turn is kept under the `latest_version`, or it would often be outdated from its start.
        """
        version = object() if version is UNKNOWN else version
        if (kept := self._kept.get(key)) and kept[0] == version:
            return kept[1]
        if (flight := self._running(key)) and flight.version != version:
            await asyncio.wait([flight.task])
            if latest_version and (latest := await latest_version()) is not UNKNOWN:
                version = latest
        if not (flight := self._running(key)):
            flight = self._flights[key] = _Flight(
                version, asyncio.create_task(self._make(key, make, version))
            )
        flight.waiters += 1
        try:
            return await asyncio.shield(flight.task)
        finally:
            flight.waiters -= 1
            if not flight.waiters:
                flight.task.cancel()
                if self._flights.get(key) is flight:
                    del self._flights[key]

    def forget(self, key: Hashable) -> None:
        self._kept.pop(key, None)

    def clear(self) -> None:
        self._kept.clear()

    def _running(self, key: Hashable) -> _Flight[T] | None:
        flight = self._flights.get(key)
        return flight if flight and not flight.task.done() else None

    async def _make(self, key: Hashable, make: Callable[[], Awaitable[T]], version: object) -> T:
        self.forget(key)
        result = await make()
        with suppress(ValueError):  # it is larger than the whole cache
            self._kept[key] = version, result
        return result
