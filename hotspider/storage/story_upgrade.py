"""Brings the stories of the first release up to date. It kept an entry's last title only, and no threads."""

from collections.abc import AsyncIterator
from datetime import timedelta

from hotspider.storage.store import Document, Repository, in_memory
from hotspider.storage.stories import LaterStep, Stories

_RECORD = {"_id": "stories"}
_TIED_BACK = timedelta(days=7)


class StoryUpgrade(Repository):
    indexes = Stories.indexes

    async def is_due(self) -> bool:
        return not await self.db.meta.find_one(_RECORD)

    async def reworded(self, source: str) -> AsyncIterator[tuple[str, list[str]]]:
        """The key and the titles of each entry that has had several."""
        steps: list[Document] = [
            {"$match": {"source": source, "ungrouped": {"$ne": True}}},
            {"$unwind": "$entries"},
            {"$group": {"_id": "$entries.key", "titles": {"$addToSet": "$entries.title"}}},
            {"$match": {"titles.1": {"$exists": True}}},
        ]
        async for entry in await in_memory(self.db.snapshots.aggregate, steps):
            yield entry["_id"], sorted(entry["titles"])

    async def finish(self) -> None:
        """Ask for threads and links for the last week's stories, and record that all is done."""
        if last := await self.db.events.find_one({}, ["last_seen"], sort=[("last_seen", -1)]):
            recent = {"last_seen": {"$gte": last["last_seen"] - _TIED_BACK}}
            await self.db.events.update_many(recent, [{"$set": dict.fromkeys(LaterStep, "$first_seen")}])
        await self.db.meta.update_one(_RECORD, {"$set": {"version": 2}}, upsert=True)
