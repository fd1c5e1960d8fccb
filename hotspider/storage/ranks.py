"""Reads ranks out of the `snapshots` collection: a list at one time, and entries over time."""

from collections.abc import Collection
from datetime import datetime

from hotspider.items import Snapshot
from hotspider.storage.snapshots import BY_SOURCE, Snapshots, as_snapshot
from hotspider.storage.store import Document, Repository


class Ranks(Repository):
    indexes = Snapshots.indexes

    async def at(self, source: str, moment: datetime, rows: int | None = None) -> Snapshot | None:
        """The first rows of the last snapshot up to that moment, inclusive."""
        fields = {"entries": {"$slice": rows}} if rows else None
        found = await self._last(source, {"$lte": moment}, fields)
        return as_snapshot(found) if found else None

    async def ranks_before(self, source: str, moment: datetime) -> tuple[datetime, dict[str, int]] | None:
        """The time of the last snapshot before that moment, and the rank of each key in it."""
        found = await self._last(
            source, {"$lt": moment}, {"taken_at": 1, "entries.key": 1, "entries.rank": 1}
        )
        return (found["taken_at"], {row["key"]: row["rank"] for row in found["entries"]}) if found else None

    async def times(self, source: str, first: datetime, last: datetime) -> list[datetime]:
        """When the source's snapshots were taken, both ends included."""
        query = {"source": source, "taken_at": {"$gte": first, "$lte": last}}
        cursor = self.db.snapshots.find(
            query, {"_id": False, "taken_at": True}, sort=BY_SOURCE, hint=BY_SOURCE
        )
        return [snapshot["taken_at"] for snapshot in await cursor.to_list()]

    async def rows(
        self, source: str, keys: list[str], times: list[datetime]
    ) -> list[tuple[datetime, list[Document]]]:
        """For each time, oldest first, the `key`, `rank` and `heat` of those of `keys` on the list."""
        wanted = {"$filter": {"input": "$entries", "cond": {"$in": ["$$this.key", {"$literal": keys}]}}}
        brief = {
            "$map": {"input": wanted, "in": {name: f"$$this.{name}" for name in ("key", "rank", "heat")}}
        }
        cursor = self.db.snapshots.find(
            {"source": source, "taken_at": {"$in": times}},
            {"_id": False, "taken_at": True, "rows": brief},
            hint=BY_SOURCE,
        )
        return sorted((snapshot["taken_at"], snapshot["rows"]) for snapshot in await cursor.to_list())

    async def keys_seen(
        self, source: str, keys: Collection[str], since: datetime, until: datetime
    ) -> set[str]:
        """Those of `keys` that were on the list in the period."""
        missing = set(keys)
        period = {"source": source, "taken_at": {"$gte": since, "$lt": until}}
        while missing and (
            found := await self.db.snapshots.find_one(
                {**period, "entries.key": {"$in": list(missing)}}, ["entries.key"], hint=BY_SOURCE
            )
        ):
            missing -= {row["key"] for row in found["entries"]}
        return set(keys) - missing

    async def _last(self, source: str, time: Document, fields: Document | None) -> Document | None:
        query = {"source": source, "taken_at": time}
        return await self.db.snapshots.find_one(query, fields, sort=[("taken_at", -1)], hint=BY_SOURCE)
