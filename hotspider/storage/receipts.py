"""Records of what cannot be undone, such as a message that was sent. Losing one would repeat the deed."""

import asyncio
import time
import uuid
from contextlib import suppress
from pathlib import Path

import bson
from bson.errors import InvalidBSON
from pymongo.errors import ConnectionFailure

from hotspider.storage.leases import is_cancelled
from hotspider.storage.store import Document, Repository

_RETRY_EVERY = 0.2


class Receipts(Repository):
    """Each is a change to alerts that does no harm if it is made twice, or late."""

    async def record(self, query: Document, change: Document) -> None:
        """It waits on disk until MongoDB has it, so it outlives both an outage and this process."""
        path = self._folder / f"{uuid.uuid4().hex}.receipt"
        with suppress(OSError):  # MongoDB may be on a disk that is not full
            self._folder.mkdir(parents=True, exist_ok=True)
            path.write_bytes(bson.encode({"query": query, "change": change}))
        # Other machines cannot see the file, so keep trying for as long as our lease holds them back.
        deadline = time.monotonic() + self.store.options.lease
        while True:
            try:
                return await self._hand_in(path, query, change)
            except ConnectionFailure:
                if time.monotonic() > deadline or is_cancelled():
                    raise
                await asyncio.sleep(_RETRY_EVERY)

    async def catch_up(self) -> None:
        """Hand in those that any process has left on disk."""
        for path in self._folder.glob("*.receipt"):
            with suppress(FileNotFoundError, InvalidBSON):  # its own process is at work on it
                await self._hand_in(path, **bson.decode(path.read_bytes()))

    async def _hand_in(self, path: Path, query: Document, change: Document) -> None:
        await self.db.alerts.update_many(query, change)
        with suppress(OSError):
            path.unlink()

    @property
    def _folder(self) -> Path:
        return self.store.options.data_dir / "waiting" / self.store.name
