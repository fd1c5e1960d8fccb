"""Reads a whole period out of the `snapshots` collection: when lists were fetched, and what was on them."""

from collections.abc import AsyncGenerator
from datetime import datetime

from hotspider.storage.entries import of_sources
from hotspider.storage.snapshots import BY_SOURCE, Snapshots
from hotspider.storage.store import Document, Repository

_BATCH = 200


class Positions(Repository):
    indexes = Snapshots.indexes

    async def first_time(self) -> datetime | None:
        found = await self.db.snapshots.find_one({}, ["taken_at"], sort=[("taken_at", 1)])
        return found["taken_at"] if found else None

    async def fetch_times(
        self, since: datetime, until: datetime, sources: list[str] | None
    ) -> dict[str, list[datetime]]:
        """By source, in order. Only the index is read."""
        names = await Snapshots(self.store).sources() if sources is None else sources
        query = {"source": {"$in": names}, "taken_at": {"$gte": since, "$lt": until}}
        fields = {"_id": False, "source": True, "taken_at": True}
        times: dict[str, list[datetime]] = {}
        async for one in self.db.snapshots.find(
            query, fields, sort=BY_SOURCE, hint=BY_SOURCE, batch_size=5000
        ):
            times.setdefault(one["source"], []).append(one["taken_at"])
        return times

    async def snapshots(
        self, since: datetime, until: datetime, sources: list[str] | None
    ) -> AsyncGenerator[list[Document]]:
        """Whole, in batches, oldest first. MongoDB would take twice as long as we do to sift their rows."""
        query = {"taken_at": {"$gte": since, "$lt": until}, **of_sources(sources)}
        async with self.db.snapshots.find(query, sort=[("taken_at", 1)], batch_size=_BATCH) as cursor:
            while batch := await cursor.to_list(_BATCH):
                yield batch
