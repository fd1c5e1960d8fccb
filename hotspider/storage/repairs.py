"""What `reparse` writes: a site's pages, or a list's snapshots with their entries worked out again."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pymongo import DeleteOne, UpdateOne

from hotspider.items import Snapshot
from hotspider.storage.entries import OPTIONAL_FIELDS, entry_id
from hotspider.storage.revisions import Revisions
from hotspider.storage.snapshots import BY_SOURCE, Snapshots, as_documents, as_snapshot
from hotspider.storage.store import Document, Repository, in_memory

_SNAPSHOTS_AT_ONCE, _KEYS_AT_ONCE = 200, 10_000
_DAY = {"$toInt": {"$floor": {"$divide": [{"$toLong": "$taken_at"}, 86_400_000]}}}


@dataclass(frozen=True)
class Unsettled:
    """Mended snapshots whose entries are not yet up to date."""

    source: str
    snapshot_ids: list[str]
    keys: list[str]
    first: datetime
    last: datetime
    story_ids: list[str]


class Repairs(Repository):
    """A snapshot keeps its old and new keys in `mended` until they are settled, so a crash loses nothing."""

    indexes = Snapshots.indexes

    async def at_or_before(self, source: str, moment: datetime) -> Snapshot | None:
        query = {"source": source, "taken_at": {"$lte": moment}}
        found = await self.db.snapshots.find_one(query, sort=[("taken_at", -1)], hint=BY_SOURCE)
        return as_snapshot(found) if found else None

    async def put(self, snapshot: Snapshot, old_keys: list[str]) -> bool:
        """Without `stored_at`, by which watches find what is news. False if it is too large."""
        for name, document in as_documents([snapshot]).items():
            keys = [*old_keys, *(row["key"] for row in document["entries"])]
            update = {"$set": document, "$unset": {"stored_at": ""}, "$addToSet": {"mended": {"$each": keys}}}
            await self.db.snapshots.update_one({"_id": name}, update, upsert=True)
            await Revisions(self.store).note(snapshot.taken_at)
            return True
        return False

    async def page_times(self, source: str) -> dict[str, tuple[datetime, datetime]]:
        """By the id of each of a site's pages, when it last changed and when it was last checked."""
        pages = self.db.pages.find({"source": source}, ["changed_at", "fetched_at"])
        return {page["_id"]: (page["changed_at"], page["fetched_at"]) async for page in pages}

    async def mend_page(self, stored: Document, values: Document) -> None:
        """Unless a crawl has changed it meanwhile."""
        unless_changed = {"_id": stored["_id"], "changed_at": stored["changed_at"]}
        await self.db.pages.update_one(
            unless_changed, {"$set": values, "$currentDate": {"rewritten_at": True}}
        )

    async def unsettled(self, source: str) -> Unsettled | None:
        query, keys, found = {"source": source, "mended": {"$exists": True}}, set[str](), []
        async with self.db.snapshots.find(
            query, ["taken_at", "mended"], sort=BY_SOURCE, hint=BY_SOURCE, limit=_SNAPSHOTS_AT_ONCE
        ) as cursor:
            async for snapshot in cursor:
                found.append(snapshot)
                keys.update(snapshot.pop("mended"))
                if len(keys) >= _KEYS_AT_ONCE:
                    break
        if not found:
            return None
        ids = {"_id": {"$in": [entry_id(source, key) for key in keys]}}
        entries = await self.db.entries.find(ids, ["first_seen", "last_seen", "event"]).to_list()
        return Unsettled(
            source,
            [snapshot["_id"] for snapshot in found],
            list(keys),
            min([found[0]["taken_at"], *(entry["first_seen"] for entry in entries)]),
            max([found[-1]["taken_at"], *(entry["last_seen"] for entry in entries)]),
            [entry["event"] for entry in entries if entry.get("event")],
        )

    async def settle(self, work: Unsettled) -> None:
        """Sum these entries up afresh from the snapshots, and delete those that are in none."""
        oldest = await self.db.snapshots.find_one({"source": work.source}, ["taken_at"], sort=BY_SOURCE)
        assert oldest
        summed = await in_memory(self.db.snapshots.aggregate, _summing_up(work))
        summaries = {one["_id"]: one async for one in summed}
        writes: list[Any] = []
        for key in work.keys:
            entry = {"_id": entry_id(work.source, key)}
            if summary := summaries.get(key):
                writes.append(
                    UpdateOne(entry, _rewriting(work.source, summary, oldest["taken_at"]), upsert=True)
                )
            else:
                writes.append(DeleteOne(entry))
        await self.db.entries.bulk_write(writes, ordered=False)
        # Marked again, in case a crawl grouped them before their entries were ready.
        done = {"$unset": {"mended": ""}, "$set": {"ungrouped": True}}
        times = {"$gte": work.first, "$lte": work.last}
        settled = {"source": work.source, "taken_at": times, "_id": {"$in": work.snapshot_ids}}
        await self.db.snapshots.update_many(settled, done, hint=BY_SOURCE)
        await Revisions(self.store).note(work.first)


def _summing_up(work: Unsettled) -> list[Document]:
    totals = {
        "row": {"$last": "$entries"},
        "first_seen": {"$min": "$taken_at"},
        "last_seen": {"$max": "$taken_at"},
        "best_rank": {"$min": "$entries.rank"},
        "days": {"$addToSet": _DAY},
    }
    return [
        {"$match": {"source": work.source, "taken_at": {"$gte": work.first, "$lte": work.last}}},
        {"$sort": dict(BY_SOURCE)},
        {"$unwind": "$entries"},
        {"$match": {"entries.key": {"$in": work.keys}}},
        {"$group": {"_id": "$entries.key", **totals}},
    ]


def _rewriting(source: str, summary: Document, oldest: datetime) -> list[Document]:
    """An entry that is older than the oldest snapshot keeps what only retention's deleted ones could say."""
    fresh = {name: summary[name] for name in ("first_seen", "last_seen", "best_rank")}
    fresh |= {"source": source, "days": sorted(summary["days"]), **OPTIONAL_FIELDS, **summary["row"]}
    from_before = {
        "first_seen": "$first_seen",
        "best_rank": {"$min": ["$best_rank", summary["best_rank"]]},
        "days": {"$setUnion": ["$days", summary["days"]]},
    }
    is_older = {"$lt": [{"$ifNull": ["$first_seen", oldest]}, oldest]}
    parts = ["$$ROOT", {"$literal": fresh}, {"$cond": [is_older, from_before, None]}]
    return [{"$replaceWith": {"$mergeObjects": parts}}]
