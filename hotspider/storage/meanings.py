"""The `meanings` collection, which keeps the model's vector of each title, and what is known of the model."""

from collections.abc import Collection, Mapping
from datetime import timedelta

from pymongo import IndexModel

from hotspider.items import utc_now
from hotspider.storage.entries import entry_id
from hotspider.storage.store import Document, Repository, insert_new

_KEPT_SECONDS = 30 * 86400  # a title is compared with those of two days
_TROUBLE = {"_id": "model"}


class Meanings(Repository):
    indexes = {"meanings": [IndexModel("at", expireAfterSeconds=_KEPT_SECONDS)]}

    async def get(self, model: str, titles: Collection[str]) -> dict[str, bytes]:
        by_id = {entry_id(model, title): title for title in titles}
        cursor = self.db.meanings.find({"_id": {"$in": list(by_id)}}, ["vector"])
        return {by_id[one["_id"]]: one["vector"] for one in await cursor.to_list()}

    async def add(self, model: str, vectors: Mapping[str, bytes]) -> None:
        now = utc_now()
        await insert_new(
            self.db.meanings,
            [
                {"_id": entry_id(model, title), "vector": vector, "at": now}
                for title, vector in vectors.items()
            ],
        )

    async def trouble(self, setting: str, within: timedelta) -> str | None:
        """Why the model could not be used with this setting, if that was tried so recently."""
        query: Document = {**_TROUBLE, "setting": setting, "at": {"$gt": utc_now() - within}}
        return str(found["message"]) if (found := await self.db.meta.find_one(query)) else None

    async def note_trouble(self, setting: str, message: str) -> None:
        before = await self.db.meta.find_one({**_TROUBLE, "setting": setting}) or {}
        record = {"setting": setting, "message": message, "at": utc_now(), "told": before.get("told", False)}
        await self.db.meta.replace_one(_TROUBLE, record, upsert=True)

    async def untold_trouble(self, setting: str) -> str | None:
        """Gives each trouble to one caller."""
        query = {**_TROUBLE, "setting": setting, "told": False}
        found = await self.db.meta.find_one_and_update(query, {"$set": {"told": True}})
        return str(found["message"]) if found else None

    async def end_trouble(self) -> None:
        await self.db.meta.delete_one(_TROUBLE)
