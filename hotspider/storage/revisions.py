"""What was worked out from the history, and the marks in `meta` by which to tell whether it still holds."""

import secrets
from contextlib import suppress
from datetime import datetime, timedelta
from hashlib import blake2b

from pymongo.errors import OperationFailure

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
        await self.db.day_keywords.delete_many(
            {"until": {"$gt": since}}
        )  # they may quote what is now deleted

    async def note_stories(self, query: Document) -> None:
        """Call this after a change to the stories that match."""
        if found := await self.db.events.find(query, ["first_seen"]).to_list():
            await self.note(min(story["first_seen"] for story in found))

    async def up_to(self, until: datetime) -> str:
        """A text that changes with the history before that time."""
        record, last = await self.db.meta.find_one(_RECORD) or {}, day_number(until - timedelta.resolution)
        marks = sorted(mark for day, mark in record.get("days", {}).items() if int(day) <= last)
        return blake2b("".join(marks).encode(), digest_size=10).hexdigest()


class DayKeywords(Repository):
    """The keywords of past days, each with the revision of the history and of the code that gave them."""

    async def get(self, since: datetime, until: datetime, revision: str) -> list[Document] | None:
        found = await self.db.day_keywords.find_one({"_id": since, "until": until, "revision": revision})
        return found["keywords"] if found else None

    async def put(self, since: datetime, until: datetime, revision: str, keywords: list[Document]) -> None:
        document = {"until": until, "revision": revision, "keywords": keywords}
        with suppress(OperationFailure):  # the user may only read, and the answer is good all the same
            await self.db.day_keywords.replace_one({"_id": since}, document, upsert=True)
