"""The `events` collection. Each document sums up a story, and an entry's `event` is its story's id."""

from collections.abc import AsyncGenerator, Collection, Iterable, Mapping
from dataclasses import dataclass, fields
from datetime import datetime
from typing import NamedTuple

from pymongo import DeleteMany, IndexModel, ReplaceOne, UpdateMany, UpdateOne

from hotspider.storage.entries import NEWEST_FIRST, Entries, day_number
from hotspider.storage.store import Document, Repository, as_record

_HOTTEST = [("score", -1), ("_id", 1)]
_DAYS_MERGED = 62  # MongoDB merges one sorted scan for each day, up to 200


@dataclass(slots=True, kw_only=True)
class StorySummary:
    id: str
    title: str
    score: float
    first_seen: datetime
    last_seen: datetime
    first_source: str
    sources: list[str]


@dataclass(slots=True, kw_only=True)
class StoredStory(StorySummary):
    size: int
    days: list[int]


class Hot(NamedTuple):
    """A story, or the stories of a thread, with a score that no period's can exceed."""

    ceiling: float
    stories: list[str]


class Candidate(NamedTuple):
    """What grouping needs to know of an entry."""

    first_seen: datetime
    id: str
    source: str
    folded: str
    url: str | None
    event: str | None


class Stories(Repository):
    indexes = {
        **Entries.indexes,
        "events": [
            IndexModel([("days", 1), *_HOTTEST]),
            IndexModel(_HOTTEST),
            IndexModel("stale", sparse=True),
        ],
    }

    async def get(self, story_id: str) -> StoredStory | None:
        """A story is named after an entry, so the id of a merged one leads on through that entry."""
        document = await self.db.events.find_one({"_id": story_id})
        if not document and (merged := await Entries(self.store).story_ids([story_id])):
            document = await self.db.events.find_one({"_id": merged[story_id]})
        return as_record(StoredStory, document) if document else None

    async def hottest(
        self,
        since: datetime,
        until: datetime,
        *,
        sources: list[str] | None,
        min_sources: int,
        batch: int,
        by_thread: bool,
    ) -> AsyncGenerator[list[Hot]]:
        """Stories that overlap the period, in batches, by their lifetime scores."""
        query: Document = {"last_seen": {"$gte": since}, "first_seen": {"$lt": until}}
        if sources is not None:
            query["sources"] = {"$in": sources}
        if min_sources > 1:
            query[f"sources.{min_sources - 1}"] = {"$exists": True}
        index = _HOTTEST
        if len(days := range(day_number(since), day_number(until) + 1)) <= _DAYS_MERGED:
            query["days"], index = {"$in": list(days)}, [("days", 1), *_HOTTEST]
        steps: list[Document] = [{"$match": query}, {"$sort": dict(_HOTTEST)}, {"$project": {"score": True}}]
        if by_thread:
            totals = {"score": {"$sum": "$score"}, "stories": {"$push": "$_id"}}
            steps[1:] = [{"$group": {"_id": {"$ifNull": ["$thread", "$_id"]}, **totals}}, steps[1]]
        async with await self.db.events.aggregate(steps, hint=dict(index), batchSize=batch) as cursor:
            while found := await cursor.to_list(batch):
                yield [Hot(one["score"], one.get("stories", [one["_id"]])) for one in found]

    async def threads_of(self, ids: Iterable[str]) -> dict[str, str]:
        """By the id of each of these stories that is in a thread, the id of that."""
        cursor = self.db.events.find({"_id": {"$in": list(ids)}, "thread": {"$ne": None}}, ["thread"])
        return {story["_id"]: story["thread"] for story in await cursor.to_list()}

    async def candidates(self, since: datetime, until: datetime, limit: int) -> list[Candidate]:
        """The latest of the grouped entries that first appeared in this period."""
        query = {"first_seen": {"$gte": since, "$lt": until}, "event": {"$exists": True}}
        fields = ["first_seen", "source", "folded", "url", "event"]
        found = await self.db.entries.find(query, fields, limit=limit, **NEWEST_FIRST).to_list()
        return [
            Candidate(one["first_seen"], one["_id"], one["source"], one["folded"], one["url"], one["event"])
            for one in found
        ]

    async def sizes(self, ids: Iterable[str]) -> dict[str, int]:
        cursor = self.db.events.find({"_id": {"$in": list(ids)}}, ["size"])
        return {story["_id"]: story["size"] for story in await cursor.to_list()}

    async def assign(self, entries: Collection[Candidate], merges: Mapping[str, str]) -> None:
        """Give these entries their `event` and `folded`, and move the entries of merged stories."""
        await self.mark_stale([*merges, *merges.values()])
        writes: list[UpdateOne | UpdateMany] = [
            *(UpdateMany({"event": old}, {"$set": {"event": new}}) for old, new in merges.items()),
            *(UpdateOne({"_id": e.id}, {"$set": {"event": e.event, "folded": e.folded}}) for e in entries),
        ]
        if writes:
            await self.db.entries.bulk_write(writes)

    async def mark_stale(self, ids: list[str]) -> None:
        """Call this before taking entries out of stories, so that even after a crash they are rewritten."""
        if ids:
            await self.db.events.update_many({"_id": {"$in": ids}}, {"$set": {"stale": True}})

    async def stale(self) -> list[str]:
        return [story["_id"] async for story in self.db.events.find({"stale": True}, ["_id"])]

    async def replace(self, ids: Collection[str], stories: Iterable[StoredStory]) -> None:
        """Store `stories`, and delete those of `ids` that are not among them."""
        stored = {
            story["_id"]: story for story in await self.db.events.find({"_id": {"$in": list(ids)}}).to_list()
        }
        writes: list[ReplaceOne[Document] | DeleteMany] = []
        for document in map(_document, stories):
            if stored.pop(document["_id"], None) != document:
                writes.append(ReplaceOne({"_id": document["_id"]}, document, upsert=True))
        await self.db.events.bulk_write([*writes, DeleteMany({"_id": {"$in": list(stored)}})], ordered=False)


def _document(story: StoredStory) -> Document:
    return {"_id" if one.name == "id" else one.name: getattr(story, one.name) for one in fields(story)}
