"""The `snapshots` collection: each good fetch of a list, whole."""

import asyncio
import logging
from collections.abc import AsyncIterator
from datetime import UTC, datetime

import bson
from pymongo import IndexModel, UpdateOne

from hotspider.items import Entry, Snapshot
from hotspider.storage.entries import Entries
from hotspider.storage.store import Document, Repository
from hotspider.storage.values import storable

logger = logging.getLogger(__name__)

EARLIEST, LATEST = datetime(1970, 1, 1, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC)
MAX_BYTES = 15_000_000
_SLIM_TITLE = 1000


class Snapshots(Repository):
    indexes = {  # noqa: RUF012
        **Entries.indexes,
        "snapshots": [
            IndexModel([("source", 1), ("taken_at", 1)]),
            IndexModel([("taken_at", 1), ("source", 1)]),
            IndexModel("stored_at", sparse=True),
            IndexModel([("ungrouped", 1), ("taken_at", 1)], partialFilterExpression={"ungrouped": True}),
        ],
    }

    async def save(self, snapshots: list[Snapshot], *, imported: bool = False) -> int:
        """Store those that are not stored yet, update their entries, and count them.

        A snapshot is written after its entries, so one that is stored needs no more work, and a
        save that was interrupted can simply be repeated. Imported ones get no `stored_at`, by which
        watches find what is news.
        """
        documents = await asyncio.to_thread(_documents, snapshots)
        stored = set(await self.db.snapshots.distinct("_id", {"_id": {"$in": list(documents)}}))
        new = [document for name, document in documents.items() if name not in stored]
        if not new:
            return 0
        await Entries(self.db).absorb(new)
        stamp = {} if imported else {"$currentDate": {"stored_at": True}}
        writes = [UpdateOne({"_id": one["_id"]}, {"$setOnInsert": one, **stamp}, upsert=True) for one in new]
        return (await self.db.snapshots.bulk_write(writes, ordered=False)).upserted_count

    async def latest(self, source: str) -> Snapshot | None:
        document = await self.db.snapshots.find_one({"source": source}, sort=[("taken_at", -1)])
        return _snapshot(document) if document else None

    async def between(
        self, since: datetime | None = None, until: datetime | None = None, sources: list[str] | None = None
    ) -> AsyncIterator[Snapshot]:
        """Oldest first. `until` is exclusive."""
        query = {"taken_at": {"$gte": since or EARLIEST, "$lt": until or LATEST}, **of_sources(sources)}
        async for document in self.db.snapshots.find(
            query, sort=[("taken_at", 1), ("source", 1)], batch_size=200
        ):
            yield _snapshot(document)


def of_sources(sources: list[str] | None) -> Document:
    """A filter. None means all sources."""
    return {} if sources is None else {"source": {"$in": sources}}


def _snapshot(document: Document) -> Snapshot:
    source, moment = document["source"], document["taken_at"]
    return Snapshot(
        source, moment, [Entry(source=source, fetched_at=moment, **row) for row in document["entries"]]
    )


def _documents(snapshots: list[Snapshot]) -> dict[str, Document]:
    documents: dict[str, Document] = {}
    for snapshot in snapshots:
        if document := _fitted(_document(snapshot)):
            documents.setdefault(document["_id"], document)
    return documents


def _document(snapshot: Snapshot) -> Document:
    source, moment = storable(snapshot.source), snapshot.taken_at.astimezone(UTC)
    return {
        "_id": f"{source}@{moment.replace(tzinfo=None).isoformat(timespec='milliseconds')}Z",
        "source": source,
        "taken_at": moment.replace(microsecond=moment.microsecond // 1000 * 1000),
        "entries": [_row(entry) for entry in snapshot.entries],
        "ungrouped": True,
    }


def _row(entry: Entry) -> Document:
    row = {"key": storable(entry.key), "rank": entry.rank, "title": storable(entry.title)}
    for name in ("url", "heat", "published", "id"):
        if (value := getattr(entry, name)) is not None:
            row[name] = storable(value)
    if isinstance(row.get("heat"), str):  # too large for a BSON integer, but it must stay a number
        row["heat"] = float(row["heat"])
    if entry.extra:
        row["extra"] = storable(entry.extra)
    return row


def _fitted(document: Document) -> Document | None:
    """`document`, slimmed if MongoDB would refuse it, or None if that is not enough."""
    if len(bson.encode(document)) <= MAX_BYTES:
        return document
    for row in document["entries"]:
        row.pop("extra", None)
        row["title"] = row["title"][:_SLIM_TITLE]
    fits = len(bson.encode(document)) <= MAX_BYTES
    outcome = "is stored without its extra fields and with short titles" if fits else "cannot be stored"
    logger.error("The snapshot %s is over %d MB, and %s.", document["_id"], MAX_BYTES // 10**6, outcome)
    return document if fits else None
