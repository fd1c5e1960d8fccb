"""The `details` collection: what each row's follow-up gave, for lists that do not ask again each time."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from pymongo import IndexModel, ReplaceOne

from hotspider.storage.store import Repository, as_record
from hotspider.storage.values import storable


@dataclass(frozen=True, kw_only=True)
class RowDetails:
    id: str
    source: str = ""
    fingerprint: str
    """Of the row and the config that they were read for."""
    values: dict[str, Any]
    fetched_at: datetime
    forget_at: datetime


class Details(Repository):
    indexes = {"details": [IndexModel("forget_at", expireAfterSeconds=0)]}

    async def get(self, ids: Iterable[str]) -> dict[str, RowDetails]:
        found = self.db.details.find({"_id": {"$in": list(ids)}})
        return {one["_id"]: as_record(RowDetails, one) async for one in found}

    async def put(self, details: list[RowDetails]) -> None:
        documents = (storable(asdict(one)) for one in details)
        writes = [ReplaceOne({"_id": one.pop("id")}, one, upsert=True) for one in documents]
        await self.db.details.bulk_write(writes, ordered=False)
