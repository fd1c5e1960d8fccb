"""Copies of robots.txt, so that runs and workers do not each ask for it."""

from datetime import datetime

from pymongo import IndexModel

from hotspider.storage.store import Repository


class RobotsFiles(Repository):
    indexes = {"robots": [IndexModel("fetched_at", expireAfterSeconds=7 * 86400)]}

    async def get(self, origin: str) -> tuple[bytes, datetime] | None:
        copy = await self.db.robots.find_one({"_id": origin})
        return (copy["body"], copy["fetched_at"]) if copy else None

    async def put(self, origin: str, body: bytes, fetched_at: datetime) -> None:
        await self.db.robots.replace_one(
            {"_id": origin}, {"body": body, "fetched_at": fetched_at}, upsert=True
        )
