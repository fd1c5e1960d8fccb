"""What ties stories together in the `events` collection: each one's `thread`, and its `related` ones."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from pymongo import UpdateMany, UpdateOne

from hotspider.storage.entries import Entries
from hotspider.storage.revisions import Revisions
from hotspider.storage.store import Repository
from hotspider.storage.stories import Stories

_MOST_READ = 200


@dataclass(slots=True)
class Threading:
    """Where some stories that have grown now belong."""

    threads: dict[str, str] = field(default_factory=dict)
    """By story. A grown one that is not here stands alone."""
    merges: dict[str, str] = field(default_factory=dict)
    """For each thread that is merged away, the one that it joins."""
    related: dict[str, list[str]] = field(default_factory=dict)
    """By grown story."""


class Threads(Repository):
    indexes = Stories.indexes

    async def of(self, ids: Iterable[str]) -> dict[str, str]:
        """By the id of each of these stories that is in a thread, the id of that."""
        cursor = self.db.events.find({"_id": {"$in": list(ids)}, "thread": {"$ne": None}}, ["thread"])
        return {story["_id"]: story["thread"] for story in await cursor.to_list()}

    async def stories(self, thread: str) -> list[str]:
        """Latest first."""
        cursor = self.db.events.find({"thread": thread}, ["_id"], sort=[("first_seen", -1)])
        return [story["_id"] for story in await cursor.to_list()]

    async def related(self, story_id: str) -> set[str]:
        """Those that this story names, under the ids that they have now, and those that name it."""
        story = await self.db.events.find_one({"_id": story_id}, ["related"]) or {}
        named = await Entries(self.store).story_ids(story.get("related", []))
        naming = await self.db.events.find({"related": story_id}, ["_id"], limit=_MOST_READ).to_list()
        return {*named.values(), *(one["_id"] for one in naming)} - {story_id}

    async def apply(self, threading: Threading, former: Collection[str]) -> None:
        """`former` are the threads that the grown stories were in."""
        writes: list[UpdateOne | UpdateMany] = [
            UpdateMany({"thread": old}, {"$set": {"thread": new}}) for old, new in threading.merges.items()
        ]
        placed = list(threading.threads.keys() | threading.related.keys())
        for story in placed:
            values = {"thread": threading.threads.get(story, "$$REMOVE")}
            related = (
                {"related": threading.related[story] or "$$REMOVE"} if story in threading.related else {}
            )
            writes.append(UpdateOne({"_id": story}, [{"$set": values | related}]))
        if writes:
            await self.db.events.bulk_write(writes)
            merged = {"thread": {"$in": list(threading.merges.values())}}
            await Revisions(self.store).note_stories({"$or": [{"_id": {"$in": placed}}, merged]})
        await Stories(self.store).end_lone_threads(former)
