"""Counts and deletes what is stored of one source, across the collections."""

import re
import secrets
from dataclasses import dataclass, field
from itertools import islice

from hotspider.config.values import matches_any
from hotspider.storage.corrections import Corrections
from hotspider.storage.entries import Entries
from hotspider.storage.frontier import source_ids
from hotspider.storage.pages import DELETIONS
from hotspider.storage.revisions import Revisions
from hotspider.storage.snapshots import EARLIEST
from hotspider.storage.store import Document, Repository
from hotspider.storage.stories import Stories

_BATCH = 2000  # so that no one operation outlasts the driver's timeout
_OF_A_STORED_PAGE = ("is_stored", "fingerprint", "content_id", "etag", "last_modified", "findings")


@dataclass(frozen=True)
class Holdings:
    pages: int = 0
    snapshots: int = 0
    entries: int = 0
    alerts: int = 0
    urls: int = 0
    """Those that a site is known to have, whether they gave a page or not."""
    examples: list[str] = field(default_factory=list)
    """The URLs of a few of the pages, if only some are chosen."""

    @property
    def counts(self) -> dict[str, int]:
        """Without those that are 0."""
        return {name: value for name, value in vars(self).items() if value and isinstance(value, int)}


class SourceData(Repository):
    """With `url`, only the pages whose URL it matches, and their alerts. Each deletion can be repeated."""

    indexes = {**Entries.indexes, **Corrections.indexes}

    async def names(self) -> set[str]:
        """Of the sources that have anything stored."""
        found = [await self.db[name].distinct("source") for name in ("pages", "snapshots", "frontier")]
        return set(await self.db.sources.distinct("_id")).union(*found)

    async def count(self, source: str, url: re.Pattern[str] | None = None) -> Holdings:
        if url:
            pages, alerts = await self._matching(source, url)
            return Holdings(len(pages), alerts=len(alerts), examples=sorted(pages.values())[:5])
        names = ("pages", "snapshots", "entries", "alerts", "frontier")
        pages_, snapshots, entries, alerts_, urls = [
            await self.db[name].count_documents({"source": source}) for name in names
        ]
        return Holdings(pages_, snapshots, entries, alerts_, urls)

    async def delete_pages(self, source: str, url: re.Pattern[str]) -> None:
        """Their URLs stay known, as ones that have never given a page."""
        pages, alerts = await self._matching(source, url)
        ids = iter([*pages, *alerts])
        while batch := list(islice(ids, _BATCH)):
            chosen = {"_id": {"$in": batch}, "source": source}
            await self.db.frontier.update_many(chosen, {"$unset": dict.fromkeys(_OF_A_STORED_PAGE, "")})
            for name in ("alerts", "good_pages", "pages"):
                await self.db[name].delete_many(chosen)
        await self._note_deletion()

    async def delete_history(self, source: str) -> None:
        """The caller holds the lease of the stories, and sums up the stale ones afterwards."""
        snapshots = self.db.snapshots.find({"source": source}, ["taken_at"])
        while batch := await snapshots.to_list(_BATCH):
            await self.db.snapshots.delete_many(
                {"source": source, "taken_at": {"$in": [one["taken_at"] for one in batch]}}
            )
        entries = self.db.entries.find({"source": source}, ["event"])
        while batch := await entries.to_list(_BATCH):
            await Stories(self.store).mark_stale([one["event"] for one in batch if one.get("event")])
            ids = [one["_id"] for one in batch]
            await Corrections(self.store).forget(ids)
            for name in ("details", "entries"):  # earlier releases noted no source in `details`
                await self.db[name].delete_many({"_id": {"$in": ids}})
        await Revisions(self.store).note(EARLIEST)

    async def delete_the_rest(self, source: str) -> None:
        """The source's state goes last, so that it keeps its name until all else has gone."""
        await self._delete("frontier", {"source": source, "_id": source_ids(source)})
        for name in ("alerts", "good_pages", "pages"):
            await self._delete(name, {"source": source})
        await self._note_deletion()
        await self._delete("details", {"source": source})
        await self._delete("answers", {"sources": source})
        await self._delete("unjudged", {"source": source})
        await self.db.notices.delete_many({"name": source})
        for name in ("sites", "sources"):
            await self.db[name].delete_one({"_id": source})

    async def delete_watch(self, name: str) -> None:
        await self._delete("alerts", {"watch": name})
        await self._delete("unjudged", {"watch": name})
        await self.db.watches.delete_one({"_id": name})

    async def _matching(self, source: str, url: re.Pattern[str]) -> list[dict[str, str]]:
        """The URLs of the pages, and those of their alerts, by id."""
        cursors = (
            self.db.pages.find({"source": source}, ["url"]),
            self.db.alerts.find({"source": source, "kind": {"$ne": "entry"}}, ["url"]),
        )
        return [
            {
                one["_id"]: one["url"]
                async for one in found
                if one.get("url") and matches_any([url], one["url"])
            }
            for found in cursors
        ]

    async def _delete(self, collection: str, query: Document) -> None:
        found = self.db[collection].find(query, ["_id"])
        while batch := await found.to_list(_BATCH):
            await self.db[collection].delete_many({"_id": {"$in": [one["_id"] for one in batch]}})

    async def _note_deletion(self) -> None:
        await self.db.meta.update_one(DELETIONS, {"$set": {"mark": secrets.token_hex(8)}}, upsert=True)
