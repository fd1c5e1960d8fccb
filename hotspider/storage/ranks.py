"""Reads ranks out of the `snapshots` collection: a list at one time, and entries over time."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from hotspider.items import Snapshot
from hotspider.storage.snapshots import BY_SOURCE, Snapshots, as_snapshot
from hotspider.storage.store import Document, Repository, in_memory

_TIMES_AT_ONCE = 1000


@dataclass(slots=True, kw_only=True)
class Wording:
    """An entry while it had one title. `url`, `rank` and `heat` are as last seen."""

    title: str
    first_seen: datetime
    last_seen: datetime
    best_rank: int
    url: str | None
    rank: int
    heat: int | float | None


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
        fields = {name: f"$$this.{name}" for name in ("key", "rank", "heat")}
        brief = {"$map": {"input": _rows_with(keys), "in": fields}}
        cursor = self.db.snapshots.find(
            {"source": source, "taken_at": {"$in": times}},
            {"_id": False, "taken_at": True, "rows": brief},
            hint=BY_SOURCE,
        )
        return sorted((snapshot["taken_at"], snapshot["rows"]) for snapshot in await cursor.to_list())

    async def times_before(self, source: str, moments: Collection[datetime]) -> dict[datetime, datetime]:
        """For each moment, when the source's last snapshot before it was taken, if there is one."""
        waiting, found = sorted(moments), {}
        while waiting:
            cursor = self.db.snapshots.find(
                {"source": source, "taken_at": {"$lt": waiting[-1]}},
                {"_id": False, "taken_at": True},
                sort=[("taken_at", -1)],
                hint=BY_SOURCE,
                limit=min(_TIMES_AT_ONCE, 20 * len(waiting)),
            )
            if not (snapshots := await cursor.to_list()):
                break
            for snapshot in snapshots:
                while waiting and snapshot["taken_at"] < waiting[-1]:
                    found[waiting.pop()] = snapshot["taken_at"]
        return found

    async def wordings(
        self, source: str, keys: list[str], first: datetime, last: datetime, until: datetime
    ) -> dict[str, list[Wording]]:
        """By key, its titles from `first` to `last` and before `until`. The last seen comes last."""
        summary = {
            "_id": {"key": "$row.key", "title": "$row.title"},
            "first_seen": {"$min": "$taken_at"},
            "last_seen": {"$max": "$taken_at"},
            "best_rank": {"$min": "$row.rank"},
            **{name: {"$last": f"$row.{name}"} for name in ("url", "rank", "heat")},
        }
        steps: list[Document] = [
            {"$match": {"source": source, "taken_at": {"$gte": first, "$lte": last, "$lt": until}}},
            {"$sort": {"taken_at": 1}},
            {"$project": {"taken_at": True, "row": _rows_with(keys)}},
            {"$unwind": "$row"},
            {"$group": summary},
            {"$sort": {"last_seen": 1}},
        ]
        found = defaultdict(list)
        for one in await (
            await in_memory(self.db.snapshots.aggregate, steps, hint=dict(BY_SOURCE))
        ).to_list():
            names = one.pop("_id")
            found[names["key"]].append(Wording(title=names["title"], **one))
        return found

    async def _last(self, source: str, time: Document, fields: Document | None) -> Document | None:
        query = {"source": source, "taken_at": time}
        return await self.db.snapshots.find_one(query, fields, sort=[("taken_at", -1)], hint=BY_SOURCE)


def _rows_with(keys: list[str]) -> Document:
    is_wanted = {"$gte": [{"$indexOfArray": [{"$literal": keys}, "$$this.key"]}, 0]}  # hashed, unlike $in
    return {"$filter": {"input": "$entries", "cond": is_wanted}}
