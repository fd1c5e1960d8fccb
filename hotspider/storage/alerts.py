"""The `alerts` collection. An alert carries its own place in the outbox, so one write makes both."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from datetime import datetime
from hashlib import blake2b
from typing import Any, Literal

from pymongo import IndexModel, UpdateOne

from hotspider.items import utc_now
from hotspider.storage.store import Document, Repository, as_record
from hotspider.storage.values import storable

Task = Literal["waiting", "done", "failed"]


def alert_id(watch: str, subject: str) -> str:
    """The same for every worker and on every day, which is what keeps an alert from repeating."""
    return blake2b(f"{watch}\0{subject}".encode(errors="surrogatepass"), digest_size=10).hexdigest()


@dataclass(slots=True, kw_only=True)
class Alert:
    """One match of a watch. docs/watches.md describes the fields."""

    id: str
    watch: str
    kind: Literal["entry", "page", "failure"]
    source: str
    title: str
    url: str | None = None
    rank: int | None = None
    entry: str | None = None
    excerpt: str | None = None
    seen_at: datetime = field(default_factory=utc_now)
    same_as: str | None = None
    also_on: list[str] = field(default_factory=list)
    unsent: bool = False
    sent_to: list[str] = field(default_factory=list)
    refusals: dict[str, int] = field(default_factory=dict)
    task: Task | None = None
    attempts: int = 0
    retry_at: datetime | None = None
    error: str | None = None
    files: list[dict[str, str]] = field(default_factory=list)


_IN_ORDER = [("seen_at", 1), ("source", 1), ("rank", 1)]


class Alerts(Repository):
    indexes = {
        "alerts": [
            IndexModel("seen_at"),
            IndexModel([("watch", 1), ("seen_at", 1)]),
            IndexModel([("unsent", 1), ("watch", 1)], partialFilterExpression={"unsent": True}),
            IndexModel([("task", 1), ("watch", 1)], partialFilterExpression={"task": "waiting"}),
        ]
    }

    async def add(self, alerts: list[Alert]) -> None:
        """One that is stored already stays as it is."""
        writes = []
        for alert in alerts:
            document = storable(asdict(alert))
            writes.append(UpdateOne({"_id": document.pop("id")}, {"$setOnInsert": document}, upsert=True))
            if alert.same_as:
                writes.append(UpdateOne({"_id": alert.same_as}, {"$addToSet": {"also_on": alert.source}}))
        if writes:
            await self.db.alerts.bulk_write(writes)

    async def get(self, ids: Iterable[str]) -> list[Alert]:
        return await self._find({"_id": {"$in": list(ids)}})

    async def known(self, ids: Iterable[str]) -> set[str]:
        return set(await self.db.alerts.distinct("_id", {"_id": {"$in": list(ids)}}))

    async def newest(self, watch: str | None, *, skip: int = 0, limit: int) -> list[Alert]:
        """Those that people were told of: a story's repeats on other sources are left out."""
        query = {"same_as": None} | ({"watch": watch} if watch else {})
        return await self._find(query, [("seen_at", -1)], skip=skip, limit=limit)

    async def count_unsent(self) -> int:
        return await self.db.alerts.count_documents({"unsent": True})

    async def outbox(self, watch: str, channel: str) -> list[Alert]:
        query = {"unsent": True, "watch": watch, "sent_to": {"$ne": channel}}
        return await self._find(query)

    async def mark_sent(self, alerts: list[Alert], channel: str) -> None:
        await self.db.alerts.update_many(_these(alerts), {"$addToSet": {"sent_to": channel}})

    async def mark_refused(self, alerts: list[Alert], channel: str) -> None:
        await self.db.alerts.update_many(_these(alerts), {"$inc": {f"refusals.{channel}": 1}})

    async def clear_outbox(self, watch: str, channels: list[str]) -> None:
        """Take out the alerts that have reached every channel that the watch has now."""
        query = {"unsent": True, "watch": watch, "sent_to": {"$all": channels}}
        await self.db.alerts.update_many(query, {"$set": {"unsent": False}})

    async def waiting_tasks(self, watch: str) -> list[Alert]:
        return await self._find({"task": "waiting", "watch": watch})

    async def save_task(self, alert: Alert) -> None:
        progress = {name: getattr(alert, name) for name in ("task", "attempts", "retry_at", "error", "files")}
        await self.db.alerts.update_one({"_id": alert.id}, {"$set": storable(progress)})

    async def has_file(self, watch: str, url: str) -> bool:
        return await self.db.alerts.find_one({"watch": watch, "files.url": url}, {"_id": 1}) is not None

    async def _find(self, query: Document, sort: Any = _IN_ORDER, **options: Any) -> list[Alert]:
        return [as_record(Alert, one) async for one in self.db.alerts.find(query, sort=sort, **options)]


def _these(alerts: list[Alert]) -> Document:
    return {"_id": {"$in": [alert.id for alert in alerts]}}
