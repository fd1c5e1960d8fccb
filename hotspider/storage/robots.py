"""Copies of robots.txt, so that runs and workers do not each ask for it."""

from datetime import datetime

from pymongo import IndexModel, ReplaceOne

from hotspider.storage.store import Document, Repository
from hotspider.storage.together import by_ids, together


class RobotsFiles(Repository):
    indexes = {"robots": [IndexModel("fetched_at", expireAfterSeconds=7 * 86400)]}

    @together
    async def get(self, origins: list[str]) -> list[tuple[bytes, datetime] | None]:
        copies = await by_ids(self.db.robots, origins)
        return [(copy["body"], copy["fetched_at"]) if copy else None for copy in copies]

    async def put(self, origin: str, body: bytes, fetched_at: datetime) -> None:
        await self._put(ReplaceOne({"_id": origin}, {"body": body, "fetched_at": fetched_at}, upsert=True))

    @together
    async def _put(self, writes: list[ReplaceOne[Document]]) -> list[None]:
        await self.db.robots.bulk_write(writes)
        return [None] * len(writes)
