"""Marks in `meta` by which any process can tell whether what it worked out from the history still holds."""

import secrets
from datetime import datetime, timedelta

from hotspider.storage.entries import day_number
from hotspider.storage.store import Document, Repository

_RECORD = {"_id": "revisions"}


class Revisions(Repository):
    """Each day has a mark, which is renewed when the history changes from that day on.

    A new snapshot renews it when it is grouped, so that storing one takes no further write.
    """

    async def note(self, since: datetime) -> None:
        """Call this after the change."""
        mark = {f"days.{day_number(since)}": secrets.token_hex(4)}
        await self.db.meta.update_one(_RECORD, {"$set": mark}, upsert=True)

    async def note_stories(self, query: Document) -> None:
        """Call this after a change to the stories that match."""
        if found := await self.db.events.find(query, ["first_seen"]).to_list():
            await self.note(min(story["first_seen"] for story in found))

    async def up_to(self, until: datetime) -> int:
        """A number that changes with the history before that time."""
        record, last = await self.db.meta.find_one(_RECORD) or {}, day_number(until - timedelta.resolution)
        return hash(tuple(mark for day, mark in record.get("days", {}).items() if int(day) <= last))
