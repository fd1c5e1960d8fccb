"""Group commit: whatever arrives while one batch is being written forms the next."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Generic, TypeVar

logger = logging.getLogger(__name__)

T = TypeVar("T")


class Batches(Generic[T]):
    """Writes in order of arrival, in a task of its own, so that a cancelled caller loses nothing."""

    def __init__(self, write: Callable[[list[T]], Awaitable[None]], *, size: int, linger: float) -> None:
        self._write, self._size, self._linger = write, size, linger
        self._waiting: list[tuple[T, asyncio.Event]] = []
        self._hurry = asyncio.Event()
        self._writer: asyncio.Task[None] | None = None

    def add(self, item: T, *, hurry: bool = False) -> asyncio.Event:
        """Returns an event that is set once the item's batch has been written."""
        written = asyncio.Event()
        self._waiting.append((item, written))
        if hurry or len(self._waiting) >= self._size:
            self._hurry.set()
        if not self._writer or self._writer.done():
            self._writer = asyncio.create_task(self._write_all())
        return written

    async def drain(self) -> None:
        self._linger = 0
        self._hurry.set()
        if self._writer:
            await self._writer

    async def _write_all(self) -> None:
        while self._waiting:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._hurry.wait(), self._linger)
            batch, self._waiting = self._waiting[: self._size], self._waiting[self._size :]
            if not self._waiting:
                self._hurry.clear()
            try:
                await self._write([item for item, _ in batch])
            except Exception:
                logger.exception("A batch of %d results could not be written", len(batch))
            for _, written in batch:
                written.set()
