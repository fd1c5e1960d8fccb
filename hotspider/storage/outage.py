"""Lets lists be crawled while MongoDB is away, since a hot list cannot be fetched again later."""

import asyncio
import logging
import math
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from hotspider.storage.store import NewerFormatError, R, Store, StoreError, StoreFailure

logger = logging.getLogger(__name__)

T = TypeVar("T")

DEADLINE = 30
_RETRY_AFTER = 10


class OptionalStore:
    """Uses the store while it answers. After a failure it stops trying for a while."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._retry_at = 0.0
        self.problem: str | None = None

    def give_up(self, problem: str) -> None:
        """Do not try it again."""
        self.problem, self._retry_at = problem, math.inf

    async def attempt(self, kind: type[R], action: Callable[[R], Awaitable[T]]) -> T | None:
        """The action's result, or None with `problem` set."""
        if time.monotonic() < self._retry_at:
            return None
        try:
            await self._store.open(kind)  # outside the deadline: it may have to install MongoDB
            result = await _within_deadline(action(kind(self._store)))
        except NewerFormatError:
            raise
        except StoreFailure as error:
            if not self.problem:
                logger.warning("%s", self._store.explain(error))
            self.problem = self._store.explain(error)
            self._retry_at = time.monotonic() + _RETRY_AFTER
            return None
        if time.monotonic() >= self._retry_at:
            self.problem = None
        return result


async def _within_deadline(action: Awaitable[T]) -> T:
    """A server that has frozen keeps its connections open, so the driver would wait for minutes."""
    try:
        async with asyncio.timeout(DEADLINE):
            return await action
    except TimeoutError:
        raise StoreError(f"MongoDB did not answer within {DEADLINE} s.") from None
