"""The `entries` collection: one document for each source and key, summing up its snapshots."""

import asyncio
from collections.abc import Iterable
from datetime import datetime
from hashlib import blake2b
from typing import Any

from pymongo import IndexModel, UpdateOne
from pymongo.asynchronous.collection import AsyncCollection
from pymongo.errors import BulkWriteError

from hotspider.storage.store import Document, Repository

_DUPLICATE_KEY = 11000
_CHUNK = 2000
_OPTIONAL_FIELDS = {"url": None, "heat": None, "published": None, "id": None, "extra": {}}


def entry_id(source: str, key: str) -> str:
    """The `_id` of an entry. It is a hash, so it is safe in a URL and spreads evenly over shards."""
    return blake2b(f"{source}\0{key}".encode(errors="surrogatepass"), digest_size=10).hexdigest()


def day_number(moment: datetime) -> int:
    """Whole UTC days since 1970."""
    return int(moment.timestamp() // 86400)


async def insert_missing(collection: AsyncCollection[Document], documents: list[Any]) -> int:
    """Insert those whose `_id` is free, and count them."""
    try:
        if documents:
            await collection.insert_many(documents, ordered=False)
    except BulkWriteError as error:
        refusals = error.details["writeErrors"]
        if error.details["writeConcernErrors"] or any(one["code"] != _DUPLICATE_KEY for one in refusals):
            raise
        return len(documents) - len(refusals)
    return len(documents)


class Entries(Repository):
    # No index holds a field that changes with each snapshot, so seeing an entry again is cheap.
    indexes = {"entries": [IndexModel("first_seen"), IndexModel("event", sparse=True)]}  # noqa: RUF012

    async def absorb(self, snapshots: list[Document]) -> None:
        """Bring entries up to date with these snapshots. Neither order nor repetition changes the result."""
        summaries = await asyncio.to_thread(_summarise, snapshots)
        for start in range(0, len(summaries), _CHUNK):
            while not await self._merge(summaries[start : start + _CHUNK]):
                pass

    async def _merge(self, summaries: list[Document]) -> bool:
        """False if another worker wrote one of these entries meanwhile: then read and try again."""
        cursor = self.db.entries.find({"_id": {"$in": [summary["_id"] for summary in summaries]}})
        stored = {entry["_id"]: entry for entry in await cursor.to_list()}
        new = [summary for summary in summaries if summary["_id"] not in stored]
        updates = [
            update
            for one in summaries
            if one["_id"] in stored and (update := _update(stored[one["_id"]], one))
        ]
        inserted = await insert_missing(self.db.entries, new)
        matched = (await self.db.entries.bulk_write(updates, ordered=False)).matched_count if updates else 0
        return inserted == len(new) and matched == len(updates)


def _summarise(snapshots: Iterable[Document]) -> list[Document]:
    summaries: dict[tuple[str, str], Document] = {}
    for snapshot in sorted(snapshots, key=lambda snapshot: snapshot["taken_at"]):
        source, moment = snapshot["source"], snapshot["taken_at"]
        day = day_number(moment)
        for row in snapshot["entries"]:
            summary = summaries.get((source, row["key"]))
            if summary is None:
                summary = summaries[source, row["key"]] = {
                    "_id": entry_id(source, row["key"]),
                    "source": source,
                    "first_seen": moment,
                    "best_rank": row["rank"],
                    "days": [day],
                }
            summary.update(_OPTIONAL_FIELDS | row, last_seen=moment)
            summary["best_rank"] = min(summary["best_rank"], row["rank"])
            if summary["days"][-1] != day:
                summary["days"].append(day)
    return list(summaries.values())


def _update(stored: Document, seen: Document) -> UpdateOne | None:
    """Only what differs. `$min` and `$addToSet` commute; `$set` holds only while no later sighting is stored."""
    condition, change = {"_id": seen["_id"]}, {}
    if lower := {name: seen[name] for name in ("first_seen", "best_rank") if seen[name] < stored[name]}:
        change["$min"] = lower
    if days := [day for day in seen["days"] if day not in stored["days"]]:
        change["$addToSet"] = {"days": {"$each": days}}
    if seen["last_seen"] > stored["last_seen"]:
        condition["last_seen"] = stored["last_seen"]
        latest = ("last_seen", "rank", "title", *_OPTIONAL_FIELDS)
        change["$set"] = {name: seen[name] for name in latest if seen[name] != stored[name]}
    return UpdateOne(condition, change) if change else None
