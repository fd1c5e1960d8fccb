"""The `recipients` collection: how fast each has been sent to, and how it answered. All crawls share it."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import pymongo

from hotspider.storage.clock import following_clock, is_ahead_of_server
from hotspider.storage.store import Repository, StoreFailure, as_record


@dataclass(slots=True, kw_only=True)
class RecipientState:
    id: str
    turns: list[datetime] = field(default_factory=list)
    """When its latest messages were sent, oldest first."""
    rest_until: datetime | None = None
    """It has said that we are too fast."""
    failures: int = 0
    failed_at: datetime | None = None
    retry_at: datetime | None = None
    only_some_texts: bool = False
    """It works, but refuses certain alerts, so new ones need not wait for `retry_at`."""
    error: str | None = None


class Recipients(Repository):
    async def get(self, recipient: str) -> RecipientState:
        turn = {"$cond": [is_ahead_of_server("$$this"), "$$NOW", "$$this"]}
        turns = {"$map": {"input": {"$ifNull": ["$turns", []]}, "in": turn}}
        update = [following_clock("rest_until", "retry_at"), {"$set": {"turns": turns}}]
        document = await self.db.recipients.find_one_and_update(
            {"_id": recipient}, update, upsert=True, return_document=True
        )
        return as_record(RecipientState, document or {"_id": recipient})

    async def take_turn(self, state: RecipientState, now: datetime, keep: int) -> bool:
        """False if another worker has taken one since `state` was read."""
        turn = {"$push": {"turns": {"$each": [now], "$sort": 1, "$slice": -keep}}}
        return bool(
            (await self.db.recipients.update_one({"_id": state.id, "turns": state.turns}, turn)).matched_count
        )

    async def end_turn(self, recipient: str, began: datetime) -> None:
        """The service counts from when the message arrived, which is at the latest now."""
        # An outage must not keep the sender from recording that the message was sent.
        with suppress(StoreFailure), pymongo.timeout(self.store.options.lease / 4):
            await self.db.recipients.update_one(
                {"_id": recipient, "turns": began}, {"$currentDate": {"turns.$": True}}
            )

    async def note(self, recipient: str, **facts: Any) -> None:
        await self.db.recipients.update_one(
            {"_id": recipient}, {"$set": facts, "$currentDate": {"now": True}}
        )
