"""The `corrections` collection: what an editor or a language model has said of which titles go together."""

from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Literal

from pymongo import IndexModel

from hotspider.storage.store import Repository, as_record

Author = Literal["editor", "model"]


@dataclass(slots=True, kw_only=True)
class Correction:
    """It names entries, and not stories, so that it holds through whatever their stories become."""

    id: str
    is_same: bool
    """Whether `ours` and `theirs` tell the same story."""
    ours: list[str]
    theirs: list[str]
    story: str
    """The id that the story of `ours` had."""
    other: str
    """And that of `theirs`."""
    by: Author
    at: datetime

    def divides(self, some: Collection[str], others: Collection[str]) -> bool:
        """Whether it speaks of some of these entries on one side, and some of the others on the other."""
        ours, theirs = set(self.ours), set(self.theirs)
        return any(
            not ours.isdisjoint(one) and not theirs.isdisjoint(other)
            for one, other in ((some, others), (others, some))
        )


class Corrections(Repository):
    indexes = {"corrections": [IndexModel(name) for name in ("ours", "theirs", "story", "other")]}

    async def add(self, correction: Correction, narrowed: Iterable[Correction]) -> None:
        """`narrowed` is what is left of those that it contradicts. One with an empty side lapses."""
        document = asdict(correction)
        await self.db.corrections.insert_one({"_id": document.pop("id"), **document})
        for one in narrowed:
            left = {"ours": one.ours, "theirs": one.theirs}
            change = left if all(left.values()) else {"replaced_by": correction.id}
            await self.db.corrections.update_one({"_id": one.id}, {"$set": change})

    async def forget(self, entries: list[str]) -> None:
        """These entries are being deleted. A correction goes with the last entry of either side."""
        for side in ("ours", "theirs"):
            await self.db.corrections.update_many({side: {"$in": entries}}, {"$pullAll": {side: entries}})
            await self.db.corrections.delete_many({side: []})

    async def of_entries(self, ids: Iterable[str]) -> list[Correction]:
        """Those in force that name any of these entries, oldest first."""
        if not await self.db.corrections.find_one({}, ["_id"]):
            return []
        named = {"$in": list(ids)}
        query = {"$or": [{"ours": named}, {"theirs": named}], "replaced_by": None}
        found = await self.db.corrections.find(query).to_list()
        return sorted((as_record(Correction, one) for one in found), key=lambda one: one.at)

    async def entries_once_in(self, story_id: str) -> list[str]:
        """Those that the story with this id had when it was last corrected."""
        query = {"$or": [{"story": story_id}, {"other": story_id}]}
        last = await self.db.corrections.find_one(query, sort=[("at", -1)])
        return list(last["ours" if last["story"] == story_id else "theirs"]) if last else []
