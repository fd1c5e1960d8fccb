"""What was worked out from the history, and the marks in `meta` by which to tell whether it still holds."""

import secrets
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from hashlib import blake2b

from pymongo import ReturnDocument
from pymongo.errors import OperationFailure

from hotspider.storage.entries import day_number
from hotspider.storage.store import Document, Repository

_RECORD = {"_id": "revisions"}
PAST = timedelta(days=7)
"""So far back does an answer about a period look."""
_LONGEST_DAY = timedelta(hours=26)


class Revisions(Repository):
    """Each day has a mark, which is renewed when the history changes from that day on.

    A new snapshot renews it when it is grouped, so that storing one takes no further write.
    """

    async def note(self, since: datetime, last: datetime | None = None) -> None:
        """Call this after the change. Give `last` if it has touched nothing later."""
        # Deleted, and first: they may quote what is now deleted, and a cache must not take them up again.
        starts = {"$gt": since - _LONGEST_DAY} | ({"$lte": last + PAST} if last else {})
        await self.db.days.delete_many({"_id": starts, "until": {"$gt": since}})
        mark = {f"days.{day_number(since)}": secrets.token_hex(4)}
        await self.db.meta.update_one(_RECORD, {"$set": mark}, upsert=True)

    async def note_lives(self, changed: list[Document]) -> None:
        """Call this after a change to these stories or entries."""
        if changed:
            await self.note(
                min(one["first_seen"] for one in changed), max(one["last_seen"] for one in changed)
            )

    async def note_stories(self, query: Document) -> None:
        """Call this after a change to the stories that match."""
        await self.note_lives(await self.db.events.find(query, ["first_seen", "last_seen"]).to_list())

    async def up_to(self, until: datetime) -> str:
        """A text that changes with the history before that time."""
        record, last = await self.db.meta.find_one(_RECORD) or {}, day_number(until - timedelta.resolution)
        marks = sorted(mark for day, mark in record.get("days", {}).items() if int(day) <= last)
        return blake2b("".join(marks).encode(), digest_size=10).hexdigest()


class Days(Repository):
    """The `days` collection: the answers about each past day, as one release gave them."""

    async def get(self, since: datetime, until: datetime, release: str, name: str) -> bytes | None:
        day = await self.db.days.find_one({"_id": since, "until": until, "release": release}, [name])
        if not (answer := day and day.get(name)):
            return None
        seen_again = {"_id": {"$in": answer["stories"]}, "last_seen": {"$gt": answer["as_of"]}}
        return None if await self.db.events.find_one(seen_again, ["_id"]) else bytes(answer["packed"])

    async def reserve(self, since: datetime, until: datetime, release: str) -> Document | None:
        """Call this before the work. A change meanwhile deletes the place, so nothing outdated is stored."""
        day = {"until": until, "release": release}
        with suppress(OperationFailure):  # the user may only read, and the answer is good all the same
            await self.db.days.delete_one({"_id": since, "$nor": [day]})
            return await self.db.days.find_one_and_update(
                {"_id": since},
                {"$setOnInsert": day | {"token": secrets.token_hex(8)}},
                ["token"],
                upsert=True,
                return_document=ReturnDocument.AFTER,
            )
        return None

    async def put(
        self, place: Document, name: str, packed: bytes, stories: Iterable[str], as_of: datetime
    ) -> None:
        """It holds until one of the `stories` is in a snapshot later than `as_of`."""
        answer = {"packed": packed, "stories": list(stories), "as_of": as_of}
        await self.db.days.update_one(place, {"$set": {name: answer}})

    async def those_with(self, names: list[str], release: str) -> set[tuple[datetime, datetime]]:
        """The start and the end of each day that has all these answers."""
        cursor = self.db.days.find(
            {"release": release} | {name: {"$exists": True} for name in names}, ["until"]
        )
        return {(day["_id"], day["until"]) for day in await cursor.to_list()}
