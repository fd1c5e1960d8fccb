"""The `watches` collection, which says how far each watch has got, and the reads that watches make."""

from collections.abc import AsyncIterator, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from pymongo import UpdateOne

from hotspider.storage.entries import Entries, StoredEntry
from hotspider.storage.snapshots import BY_SOURCE, with_ids
from hotspider.storage.store import Document, Repository

Watched = Literal["snapshots", "pages"]

_FIELDS: dict[str, Document] = {
    "snapshots": dict.fromkeys(["source", "taken_at", "entries", "stored_at"], True),
    "pages": {
        **dict.fromkeys(["source", "url", "title", "text", "extra", "changed_at", "stored_at"], True),
        **dict.fromkeys(["news", "series"], True),
    },
}


@dataclass(slots=True)
class WatchState:
    """docs/reference/data.md describes the fields."""

    started_at: datetime
    read_to: datetime
    rule: str | None = None
    does: list[str] = field(default_factory=list)
    channels: dict[str, dict[str, Any]] = field(default_factory=dict)


class WatchStates(Repository):
    async def clock(self) -> datetime:
        """MongoDB's time, which `stored_at` is in. Workers' own clocks may disagree."""
        hello = await self.db.command("hello", codec_options=self.db.codec_options)
        now: datetime = hello["localTime"]
        return now

    async def begin(self, names: Iterable[str]) -> None:
        """Give each watch that has no state one that starts now."""
        now = await self.clock()
        start = {"$setOnInsert": {"started_at": now, "read_to": now}}
        if writes := [UpdateOne({"_id": name}, start, upsert=True) for name in names]:
            await self.db.watches.bulk_write(writes)

    async def forget(self, names: list[str]) -> None:
        await self.db.watches.delete_many({"_id": {"$in": names}})

    async def all(self) -> dict[str, WatchState]:
        return {document.pop("_id"): WatchState(**document) async for document in self.db.watches.find()}

    async def advance(self, names: Iterable[str], read_to: datetime) -> None:
        await self.db.watches.update_many({"_id": {"$in": list(names)}}, {"$max": {"read_to": read_to}})

    async def rewind(self, names: list[str], read_to: datetime) -> None:
        await self.db.watches.update_many(
            {"_id": {"$in": names}}, {"$min": {"read_to": read_to, "started_at": read_to}}
        )

    async def set_rules(self, rules: Mapping[str, tuple[str, list[str]]]) -> None:
        """Each watch's `rule` and `does`."""
        writes = [
            UpdateOne({"_id": name}, {"$set": {"rule": one[0], "does": one[1]}})
            for name, one in rules.items()
        ]
        if writes:
            await self.db.watches.bulk_write(writes)

    async def note_channel(self, name: str, channel: str, **facts: Any) -> None:
        change = {f"channels.{channel}.{key}": value for key, value in facts.items()}
        await self.db.watches.update_one({"_id": name}, {"$set": change})


class CrawlResults(Repository):
    """What crawls have stored. Imported snapshots have no `stored_at`, so they never arrive."""

    async def since(
        self, collection: Watched, moment: datetime, sources: list[str] | None = None
    ) -> AsyncIterator[Document]:
        """Only the `_id`, `source` and `stored_at` of each, oldest first."""
        query: Document = {"stored_at": {"$gte": moment}}
        if sources is not None:
            query["source"] = {"$in": sources}
        async for document in self.db[collection].find(
            query, ["source", "stored_at"], sort=[("stored_at", 1)]
        ):
            yield document

    async def load(self, collection: Watched, ids: list[Any]) -> list[Document]:
        query, hint = (
            (with_ids(ids), BY_SOURCE) if collection == "snapshots" else ({"_id": {"$in": ids}}, None)
        )
        cursor = self.db[collection].find(query, _FIELDS[collection], hint=hint)
        return sorted(await cursor.to_list(), key=lambda document: document["stored_at"])

    async def current_snapshot(self, source: str, not_before: datetime) -> Document | None:
        query = {"source": source, "taken_at": {"$gte": not_before}, "stored_at": {"$exists": True}}
        return await self.db.snapshots.find_one(query, _FIELDS["snapshots"], sort=[("taken_at", -1)])

    async def row_before(self, source: str, key: str, moment: datetime) -> Document | None:
        """An entry as it last was before that moment. For a new one, this reads all its source's past."""
        query = {"source": source, "taken_at": {"$lt": moment}, "entries.key": key}
        found = await self.db.snapshots.find_one(query, ["entries.$"], sort=[("taken_at", -1)])
        return found["entries"][0] if found else None

    async def rows_between(self, source: str, key: str, since: datetime, until: datetime) -> list[Document]:
        query = {"source": source, "taken_at": {"$gte": since, "$lt": until}, "entries.key": key}
        return [one["entries"][0] async for one in self.db.snapshots.find(query, ["entries.$"])]

    async def snapshot_before(self, source: str, moment: datetime) -> Document | None:
        query = {"source": source, "taken_at": {"$lt": moment}}
        return await self.db.snapshots.find_one(query, _FIELDS["snapshots"], sort=[("taken_at", -1)])

    async def history(
        self, collection: Watched, sources: list[str], since: datetime, until: datetime
    ) -> AsyncIterator[Document]:
        """Everything of a period, imported or not, oldest first."""
        moment = "taken_at" if collection == "snapshots" else "changed_at"
        query = {"source": {"$in": sources}, moment: {"$gte": since, "$lt": until}}
        order = [(moment, 1)] if collection == "snapshots" else None  # sorting pages would hold their text
        async for document in self.db[collection].find(query, _FIELDS[collection], sort=order, batch_size=50):
            yield document

    async def sources(self, collection: Watched) -> list[str]:
        return await self.db[collection].distinct("source")

    async def stories(self, entry_ids: list[str]) -> dict[str, list[StoredEntry]]:
        """For each of these entries that has a story, all the entries of that story."""
        entries = Entries(self.store)
        stories = await entries.story_ids(entry_ids)
        members = await entries.of_stories(set(stories.values()))
        return {entry: members[story] for entry, story in stories.items() if story in members}
