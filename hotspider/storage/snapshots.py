"""The `snapshots` collection: each good fetch of a list, whole."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import bson
from pymongo import IndexModel, UpdateOne

from hotspider.errors import Cause, Notice, SourceError
from hotspider.items import Entry, Snapshot
from hotspider.storage.clock import is_ahead
from hotspider.storage.entries import Entries, entry_id, of_sources
from hotspider.storage.revisions import Revisions
from hotspider.storage.store import Document, Repository, in_memory, insert_new
from hotspider.storage.values import MAX_TEXT, has_cut_text, storable

logger = logging.getLogger(__name__)

EARLIEST, LATEST = datetime(1970, 1, 1, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC)
MAX_BYTES = 15_000_000
_SLIM_TITLE = 1000
BY_SOURCE = [("source", 1), ("taken_at", 1)]
_IN_ORDER = [("taken_at", 1), ("source", 1)]
_UNGROUPED = [("ungrouped", 1), *_IN_ORDER]


@dataclass(slots=True)
class Backlog:
    """Snapshots that wait to be grouped into stories."""

    first: datetime
    last: datetime
    snapshot_ids: list[str]
    titles: dict[str, dict[str, None]]
    """By the id of each entry in them, its titles in order."""


class Snapshots(Repository):
    indexes = {
        **Entries.indexes,
        "snapshots": [
            IndexModel(BY_SOURCE),
            IndexModel(_IN_ORDER),
            IndexModel("stored_at", sparse=True),
            IndexModel(_UNGROUPED, partialFilterExpression={"ungrouped": True}),
        ],
    }

    async def save(self, snapshots: list[Snapshot], *, imported: bool = False) -> int:
        """Store those that are not stored yet, update their entries, and count them.

        A snapshot is written after its entries, so one that is stored needs no more work, and a
        save that was interrupted can simply be repeated. Imported ones get no `stored_at`, by which
        watches find what is news.
        """
        documents = await asyncio.to_thread(as_documents, snapshots)
        stored = {
            one["_id"] async for one in self.db.snapshots.find(with_ids(documents), ["_id"], hint=BY_SOURCE)
        }
        new = [document for name, document in documents.items() if name not in stored]
        if not new:
            return 0
        await Entries(self.store).absorb(new)
        if imported and await insert_new(self.db.snapshots, new):  # which costs MongoDB half as much
            return len(new)
        stamp = {} if imported else {"$currentDate": {"stored_at": True}}
        writes = [UpdateOne({"_id": one["_id"]}, {"$setOnInsert": one, **stamp}, upsert=True) for one in new]
        return (await self.db.snapshots.bulk_write(writes, ordered=False)).upserted_count

    async def complete(self, snapshots: list[Snapshot]) -> int:
        """Add their other rows to imported snapshots that are only parts of these, and count those.

        The caller holds the lease of the stories.
        """
        completed = set()
        for document in (one for snapshot in snapshots for one in as_documents([snapshot]).values()):
            imported = {"_id": document["_id"], "stored_at": {"$exists": False}}
            stored = await self.db.snapshots.find_one(imported, ["entries"])
            if stored and (added := _other_rows(stored["entries"], document["entries"])):
                await Entries(self.store).absorb([document | {"entries": added}])
                rows = sorted([*stored["entries"], *added], key=lambda row: row["rank"])
                if whole := _fitted(document | {"entries": rows}):
                    await self.db.snapshots.update_one(imported, {"$set": whole})
                    completed.add(document["_id"])
        return len(completed)

    async def partly_stored(self, snapshots: list[Snapshot]) -> list[Snapshot]:
        """Those of them that `complete` would add to."""
        ids = [_id_of(snapshot) for snapshot in snapshots]
        imported = {**with_ids(ids), "stored_at": {"$exists": False}}
        cursor = self.db.snapshots.find(imported, ["entries.key", "entries.rank"], hint=BY_SOURCE)
        stored = {one["_id"]: one["entries"] async for one in cursor}
        return [
            snapshot
            for name, snapshot in zip(ids, snapshots, strict=True)
            if name in stored and _other_rows(stored[name], list(map(_row, snapshot.entries)))
        ]

    async def latest(self, source: str) -> Snapshot | None:
        document = await self.db.snapshots.find_one(
            {"source": source}, sort=[("taken_at", -1)], hint=BY_SOURCE
        )
        if document and is_ahead(document["taken_at"]):  # the list may have been read again since
            state = await self.db.sources.find_one({"_id": source}, ["last_success"]) or {}
            query = {"source": source, "taken_at": state.get("last_success")}
            document = await self.db.snapshots.find_one(query, hint=BY_SOURCE) or document
        return as_snapshot(document) if document else None

    async def between(
        self, since: datetime | None = None, until: datetime | None = None, sources: list[str] | None = None
    ) -> AsyncIterator[Snapshot]:
        """Oldest first. `until` is exclusive."""
        query = {"taken_at": {"$gte": since or EARLIEST, "$lt": until or LATEST}, **of_sources(sources)}
        async for document in self.db.snapshots.find(query, sort=_IN_ORDER, batch_size=200):
            yield as_snapshot(document)

    async def sources(self) -> list[str]:
        return sorted(await self.db.snapshots.distinct("source"))

    async def last_time(self) -> datetime | None:
        return await self._time({}, -1)

    async def last_ungrouped(self) -> datetime | None:
        return await self._time({"ungrouped": True}, -1)

    async def first_ungrouped(self, up_to: datetime) -> datetime | None:
        return await self._time({"ungrouped": True, "taken_at": {"$lte": up_to}}, 1)

    async def count_between(self, since: datetime, until: datetime) -> int:
        return await self.db.snapshots.count_documents(
            {"taken_at": {"$gte": since, "$lt": until}}, hint=_IN_ORDER
        )

    async def any_since(self, moment: datetime, sources: list[str]) -> bool:
        query = {"taken_at": {"$gt": moment}, **of_sources(sources)}
        return bool(await self.db.snapshots.find_one(query, ["_id"], hint=BY_SOURCE))

    async def count_ungrouped(self) -> int:
        return await self.db.snapshots.count_documents({"ungrouped": True})

    async def ungrouped_by_source(self) -> dict[str, int]:
        pipeline = [{"$match": {"ungrouped": True}}, {"$group": {"_id": "$source", "count": {"$sum": 1}}}]
        cursor = await in_memory(self.db.snapshots.aggregate, pipeline, hint=dict(_UNGROUPED))
        return {one["_id"]: one["count"] for one in await cursor.to_list()}

    async def backlog(self, up_to: datetime, span: timedelta, rows: int) -> Backlog | None:
        """The oldest ungrouped snapshots: those within `span`, until they have about so many `rows`."""
        if not (first := await self.first_ungrouped(up_to)):
            return None
        last, ids, titles = first, [], defaultdict[tuple[str, str], dict[str, None]](dict)
        query = {"ungrouped": True, "taken_at": {"$lte": min(up_to, first + span)}}
        fields = ["source", "taken_at", "entries.key", "entries.title"]
        async with self.db.snapshots.find(
            query, fields, sort=_IN_ORDER, hint=_UNGROUPED, batch_size=200
        ) as cursor:
            async for snapshot in cursor:
                last, source = snapshot["taken_at"], snapshot["source"]
                ids.append(snapshot["_id"])
                for row in snapshot["entries"]:
                    titles[source, row["key"]][row["title"]] = None
                if len(titles) >= rows:
                    break
        return Backlog(first, last, ids, {entry_id(*entry): own for entry, own in titles.items()})

    async def mark_grouped(self, backlog: Backlog) -> None:
        await Revisions(self.store).note(backlog.first)
        times = {"$gte": backlog.first, "$lte": backlog.last}
        grouped = {"ungrouped": True, "taken_at": times, "_id": {"$in": backlog.snapshot_ids}}
        await self.db.snapshots.update_many(grouped, {"$unset": {"ungrouped": ""}}, hint=_UNGROUPED)

    async def delete_before(self, moment: datetime) -> None:
        if (await self.db.snapshots.delete_many({"taken_at": {"$lt": moment}})).deleted_count:
            await Revisions(self.store).note(EARLIEST, moment)

    async def _time(self, query: Document, direction: int) -> datetime | None:
        hint = _UNGROUPED if query else _IN_ORDER
        found = await self.db.snapshots.find_one(
            query, ["taken_at"], sort=[("taken_at", direction)], hint=hint
        )
        return found["taken_at"] if found else None


def with_ids(ids: Collection[str]) -> Document:
    """A filter for the index `BY_SOURCE`. `$in` on `_id` alone would scan a clustered collection."""
    parts = [name.rpartition("@") for name in ids]
    return {
        "source": {"$in": list({source for source, _, _ in parts})},
        "taken_at": {"$in": list({datetime.fromisoformat(time) for _, _, time in parts})},
        "_id": {"$in": list(ids)},
    }


def as_snapshot(document: Document) -> Snapshot:
    source, moment = document["source"], document["taken_at"]
    return Snapshot(
        source, moment, [Entry(source=source, fetched_at=moment, **row) for row in document["entries"]]
    )


def as_documents(snapshots: list[Snapshot]) -> dict[str, Document]:
    documents: dict[str, Document] = {}
    for snapshot in snapshots:
        if document := _fitted(_document(snapshot)):
            documents.setdefault(document["_id"], document)
    return documents


def shortfall(snapshot: Snapshot) -> list[Notice]:
    """What storing it will lose. Raises SourceError if it cannot be stored at all."""
    document, advice = _document(snapshot), "Take fewer rows, or fewer or shorter `fields`."
    if (size := len(bson.encode(document))) > MAX_BYTES:
        too_large = f"The list is over {MAX_BYTES // 10**6} MB"
        if not _slim(document):
            raise SourceError(Cause.TOO_LARGE, f"{too_large}, and cannot be stored.", advice)
        return [Notice(f"{too_large}, so its largest rows are stored without `extra`.", advice)]
    if size >= MAX_TEXT and has_cut_text(document):
        return [Notice(f"A text is over {MAX_TEXT:,} characters, and is cut.", advice)]
    return []


def _other_rows(stored: list[Document], given: list[Document]) -> list[Document]:
    """The given rows that are not stored. None are, if the two disagree and so are not parts of one list."""
    ranks = {row["key"]: row["rank"] for row in stored}
    other = [row for row in given if row["key"] not in ranks]
    given_keys = {row["key"] for row in given}
    taken = {rank for key, rank in ranks.items() if key not in given_keys}
    has_moved = any(ranks.get(row["key"], row["rank"]) != row["rank"] for row in given)
    return [] if has_moved or any(row["rank"] in taken for row in other) else other


def _id_of(snapshot: Snapshot) -> str:
    moment = snapshot.taken_at.astimezone(UTC).replace(tzinfo=None)
    return f"{storable(snapshot.source)}@{moment.isoformat(timespec='milliseconds')}Z"


def _document(snapshot: Snapshot) -> Document:
    source, moment = storable(snapshot.source), snapshot.taken_at.astimezone(UTC)
    return {
        "_id": _id_of(snapshot),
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
    fits = _slim(document)
    outcome = "its largest rows are stored without `extra`" if fits else "cannot be stored"
    logger.error("The snapshot %s is over %d MB, and %s.", document["_id"], MAX_BYTES // 10**6, outcome)
    return document if fits else None


def _slim(document: Document) -> bool:
    """Takes from the largest rows until it fits, and tells whether it does."""
    excess = len(bson.encode(document)) - MAX_BYTES
    sized = [(len(bson.encode(row)), row) for row in document["entries"]]
    for size, row in sorted(sized, key=lambda pair: -pair[0]):
        if excess <= 0:
            break
        row.pop("extra", None)
        row["title"] = row["title"][:_SLIM_TITLE]
        excess -= size - len(bson.encode(row))
    return excess <= 0
