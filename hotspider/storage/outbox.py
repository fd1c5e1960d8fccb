"""The alerts that a channel has yet to take. `sent_to` has a mark for each channel that has taken one."""

from collections.abc import Iterable

from hotspider.storage.alerts import Alert, AlertRepository
from hotspider.storage.receipts import Receipts
from hotspider.storage.store import Document


class Outbox(AlertRepository):
    async def counts(self) -> dict[str, int]:
        """By watch."""
        return await self._count_by_watch({"unsent": True})

    async def count(self, watch: str, channel: str) -> int:
        return await self.db.alerts.count_documents(_lacking([watch], [channel]))

    async def watches_for(self, channel: str, watches: Iterable[str]) -> list[str]:
        """Those of them that have something for this channel."""
        return await self.db.alerts.distinct("watch", _lacking(watches, [channel]))

    async def waiting(self, watches: Iterable[str], marks: list[str]) -> list[Alert]:
        """Those that have none of these marks, oldest first."""
        return await self._to_act_on(_lacking(watches, marks))

    async def mark_sent(self, alerts: list[Alert], mark: str) -> None:
        await Receipts(self.store).record(_these(alerts), {"$addToSet": {"sent_to": mark}})

    async def mark_part_sent(self, alert: Alert, mark: str, characters: int) -> None:
        await Receipts(self.store).record(_these([alert]), {"$max": {f"sent_up_to.{mark}": characters}})

    async def mark_refused(self, alerts: list[Alert], mark: str) -> None:
        await self.db.alerts.update_many(_these(alerts), {"$inc": {f"refusals.{mark}": 1}})

    async def join_marks(self, recipients: list[str], channel: str) -> None:
        """A channel has the alerts that all its recipients have."""
        query = {"unsent": True, "sent_to": {"$all": recipients}}
        await self.db.alerts.update_many(query, {"$addToSet": {"sent_to": channel}})

    async def clear(self, watch: str, channels: list[str]) -> None:
        """Take out the alerts that have reached every channel that the watch has now."""
        query = {"unsent": True, "watch": watch, "sent_to": {"$all": channels}}
        await self.db.alerts.update_many(query, {"$set": {"unsent": False}})

    async def reopen(self, ids: list[str], *, had_by: list[str] | None) -> None:
        """Put back those that were never sent. With `had_by`, also the others, but not for those channels."""
        closed = {"_id": {"$in": ids}, "unsent": False, "same_as": None}
        await self.db.alerts.update_many({**closed, "sent_to": []}, {"$set": {"unsent": True}})
        if had_by is not None:
            change = {"$set": {"unsent": True}, "$addToSet": {"sent_to": {"$each": had_by}}}
            await self.db.alerts.update_many(closed, change)

    async def drop(self, watch: str) -> int:
        dropped = await self.db.alerts.update_many(
            {"unsent": True, "watch": watch}, {"$set": {"unsent": False}}
        )
        return dropped.modified_count


def _lacking(watches: Iterable[str], marks: list[str]) -> Document:
    return {"unsent": True, "watch": {"$in": list(watches)}, "sent_to": {"$nin": marks}}


def _these(alerts: list[Alert]) -> Document:
    return {"_id": {"$in": [alert.id for alert in alerts]}}
