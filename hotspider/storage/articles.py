"""What became of the page behind each entry. An article is a page with its entry's id."""

import secrets
from collections.abc import Iterable
from dataclasses import replace
from datetime import timedelta

from hotspider.items import Page, utc_now
from hotspider.storage.entries import entry_id
from hotspider.storage.pages import DELETIONS, PageContent, Pages
from hotspider.storage.revisions import Revisions
from hotspider.storage.snapshots import EARLIEST
from hotspider.storage.store import Document, Repository
from hotspider.storage.values import storable

_BATCH = 2000
_CLAIM = timedelta(minutes=2)


def is_article(page: Document) -> bool:
    return bool(page.get("extra", {}).get("entry") == page.get("_id", ""))


def _unread() -> Document:
    """A claim lapses, since its worker may have died."""
    return {"$or": [{"article": None}, {"article.claimed_at": {"$lt": utc_now() - _CLAIM}}]}


class Articles(Repository):
    async def unread(self, ids: Iterable[str]) -> set[str]:
        return set(await self.db.entries.distinct("_id", {"_id": {"$in": list(ids)}, **_unread()}))

    async def claim(self, entry: str, *, again: bool = False) -> bool:
        """Whether it is the caller's to read. With `again`, so is one that gave no article."""
        states = [_unread(), {"article.problem": {"$exists": True}}] if again else [_unread()]
        claiming = {"$set": {"article": {"claimed_at": utc_now()}}}
        return bool((await self.db.entries.update_one({"_id": entry, "$or": states}, claiming)).matched_count)

    async def save(self, entry: str, page: Page, host: str, opening: str) -> None:
        content = PageContent.without_visit(replace(page, extra={"entry": entry}), entry, host)
        await Pages(self.store).save([content], keep_changes=0)
        await self._conclude(entry, {"opening": opening})

    async def give_up(self, entry: str, problem: str) -> None:
        await self._conclude(entry, {"problem": problem})

    async def outcomes(self, ids: Iterable[str]) -> dict[str, Document]:
        """For each entry whose page was tried: its article's `opening`, or the `problem`."""
        query = {"_id": {"$in": list(ids)}, "article.read_at": {"$exists": True}}
        return {one["_id"]: one["article"] async for one in self.db.entries.find(query, ["article"])}

    async def openings(self, source: str, keys: Iterable[str]) -> dict[str, str]:
        """By key."""
        ids = {entry_id(source, key): key for key in keys}
        found = await self.outcomes(ids)
        return {ids[entry]: one["opening"] for entry, one in found.items() if "opening" in one}

    async def texts(self, ids: Iterable[str], field: str = "text") -> dict[str, str]:
        """By the id of each entry that has an article, its `text` or its `markdown`."""
        return {
            one["_id"]: one[field] async for one in self.db.pages.find({"_id": {"$in": list(ids)}}, [field])
        }

    async def delete(self, ids: list[str]) -> None:
        if (await self.db.pages.delete_many({"_id": {"$in": ids}})).deleted_count:
            await self.db.meta.update_one(DELETIONS, {"$set": {"mark": secrets.token_hex(8)}}, upsert=True)

    async def drop_stray_openings(self, source: str) -> None:
        """Those of the articles that have been deleted. They are not read again."""
        entries = self.db.entries.find({"source": source, "article.opening": {"$exists": True}}, ["_id"])
        while ids := [one["_id"] for one in await entries.to_list(_BATCH)]:
            kept = await self.db.pages.distinct("_id", {"_id": {"$in": ids}})
            stray = {"_id": {"$in": ids, "$nin": kept}}
            if (await self.db.entries.update_many(stray, {"$unset": {"article.opening": ""}})).modified_count:
                await Revisions(self.store).note(EARLIEST)

    async def _conclude(self, entry: str, outcome: Document) -> None:
        article = {"read_at": utc_now(), **storable(outcome)}
        life = ["first_seen", "last_seen"]
        found = await self.db.entries.find_one_and_update(
            {"_id": entry}, {"$set": {"article": article}}, life
        )
        if found and outcome.get("opening"):  # it is the entry's summary
            await Revisions(self.store).note_lives([found])
