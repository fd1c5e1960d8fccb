"""The `notices` collection: warnings that `status` shows, from parts that are no visit of a source."""

from collections import defaultdict
from collections.abc import Iterable

from hotspider.errors import Notice
from hotspider.storage.store import Repository
from hotspider.storage.values import storable


class Notices(Repository):
    """A source or watch has at most one notice on each topic, and is `degraded` until it is cleared."""

    async def put(self, name: str, topic: str, notice: Notice) -> None:
        document = storable({"name": name, "message": notice.message, "advice": notice.advice})
        await self.db.notices.replace_one({"_id": f"{name} {topic}"}, document, upsert=True)

    async def clear(self, name: str, topic: str) -> None:
        await self.db.notices.delete_one({"_id": f"{name} {topic}"})

    async def clear_all(self, names: Iterable[str], topic: str) -> None:
        await self.db.notices.delete_many({"_id": {"$in": [f"{name} {topic}" for name in names]}})

    async def all(self) -> dict[str, list[Notice]]:
        found = defaultdict(list)
        async for one in self.db.notices.find(sort=[("_id", 1)]):
            found[one["name"]].append(Notice(one["message"], one["advice"]))
        return dict(found)
