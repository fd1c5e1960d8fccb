"""The `pages` collection: the latest content of each page, and its last few changes."""

import asyncio
import hashlib
import logging
from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Self

import bson
from pymongo import IndexModel, UpdateOne
from pymongo.errors import BulkWriteError

from hotspider.items import Page
from hotspider.keyword_patterns import search_words
from hotspider.storage.frontier_records import Target
from hotspider.storage.page_changes import diff
from hotspider.storage.sifting import may_have, sift
from hotspider.storage.store import Document, Repository, only_duplicates
from hotspider.storage.values import storable

logger = logging.getLogger(__name__)

_MAX_EXTRA_BYTES = 5_000_000
MAX_TITLE = 2000
_SEARCH_MILLISECONDS = 10_000
_PAGE_FIELDS = [one.name for one in fields(Page)]


@dataclass(slots=True)
class PageContent:
    """A page as it was just read."""

    target: Target
    page: Page
    compared_text: str

    @classmethod
    def without_visit(cls, page: Page, page_id: str, host: str) -> Self:
        """For a page that the frontier knows nothing of."""
        text = whole_text(page.title, page.text)
        fingerprint = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]
        target = Target(
            id=page_id, host=host, url=page.url, depth=page.depth, order=0, fingerprint=fingerprint
        )
        return cls(target, page, text)


class Pages(Repository):
    indexes = {
        "pages": [
            IndexModel([("source", 1), ("stored_at", 1)]),
            IndexModel("changed_at"),
            IndexModel("changes.at", sparse=True),
        ]
    }

    async def save(self, contents: list[PageContent], keep_changes: int) -> list[Page]:
        """Returns the pages that are new or changed. Saving the same content twice records nothing twice."""
        if not contents:
            return []
        ids = {"_id": {"$in": [content.target.id for content in contents]}}
        found = self.db.pages.find(ids, ["fingerprint", "content_id", "gone"], batch_size=len(contents) + 1)
        stored = {document["_id"]: document for document in await found.to_list()}
        writes, news = [], []
        for content in contents:
            target, page, old = content.target, content.page, stored.get(content.target.id)
            update: Document = {"$set": _values(content), "$min": {"depth": page.depth}}
            # A write goes through only if nothing has come in between, such as another worker's later visit.
            unless_overtaken = {
                "_id": target.id,
                "host": target.host,
                "fingerprint": old["fingerprint"] if old else None,
                "fetched_at": {"$not": {"$gt": page.fetched_at}},
            }
            # After an edit of the extraction, a different fingerprint is not the page's doing.
            differs = (
                old and old["content_id"] == target.content_id and old["fingerprint"] != target.fingerprint
            )
            if differs or not old:
                news.append(page)
                update["$set"]["changed_at"] = page.fetched_at
                update["$currentDate"] = {"stored_at": True}
                update["$setOnInsert"] = {"first_seen": page.fetched_at}
            if differs or (old and old.get("gone")):
                before = await self._compared_text(target.id) if differs else ""
                update |= await _change(
                    page.fetched_at, before, storable(content.compared_text), keep_changes
                )
            writes.append(UpdateOne(unless_overtaken, update, upsert=not old))
        try:
            await self.db.pages.bulk_write(writes, ordered=False)
        except BulkWriteError as error:
            if not only_duplicates(error):
                raise
        return news

    async def mark(self, checked: list[tuple[Target, datetime, int]], keep_changes: int) -> None:
        """Record visits that gave no content, by their status. Any but 304 means that the page is gone."""
        for target, at, status in checked:
            was_there = {"_id": target.id, "host": target.host, "gone": False, "fetched_at": {"$lt": at}}
            if status != 304 and await self.db.pages.find_one(was_there, ["_id"]):
                update = await _change(at, await self._compared_text(target.id), "", keep_changes, gone=True)
                await self.db.pages.update_one(was_there, {**update, "$set": {"gone": True}})
        writes = [
            UpdateOne(
                {"_id": target.id, "host": target.host, "fetched_at": {"$lte": at}},
                {
                    "$set": {
                        "fetched_at": at,
                        "gone": status != 304,
                        "status": 200 if status == 304 else status,
                    }
                },
            )
            for target, at, status in checked
        ]
        if writes:
            await self.db.pages.bulk_write(writes, ordered=False)

    async def count(self, source: str) -> int:
        return await self.db.pages.count_documents({"source": source})

    async def current(self, source: str, except_ids: Collection[str]) -> AsyncIterator[Page]:
        """Every page that is not gone."""
        async for one in self.db.pages.find({"source": source, "gone": False}, _PAGE_FIELDS, batch_size=50):
            if one.pop("_id") not in except_ids:
                yield Page(**one)

    async def get(self, page_id: str) -> Document | None:
        """With its `changes`, oldest first, each with `at` and `diff`."""
        return await self.db.pages.find_one({"_id": page_id}, {"compared_text": 0})

    async def search(
        self,
        text: str = "",
        source: str | None = None,
        *,
        changed: bool = False,
        offset: int = 0,
        limit: int = 50,
    ) -> list[Document]:
        """Pages that hold every word of `text`, or have it as their URL, most recently changed first."""
        query: Document = {"source": source} if source else {}
        if changed:
            query["changes.at"] = {"$exists": True}
        names, keywords = ("title", "url", "text"), search_words(text)
        if keywords:
            query["$and"] = [may_have(keyword, *names) for keyword in keywords]
        newest = [("changes.at" if changed else "stored_at" if source else "changed_at", -1)]
        found = self.db.pages.find(query, {"compared_text": 0}, sort=newest, max_time_ms=_SEARCH_MILLISECONDS)
        if not keywords:
            return await found.skip(offset).limit(limit).to_list()

        def text_of(page: Document) -> str:
            return "\n".join(page.get(name) or "" for name in names)

        return await sift(found, keywords, text_of, offset=offset, limit=limit)

    async def _compared_text(self, page_id: str) -> str:
        old = await self.db.pages.find_one({"_id": page_id}, ["title", "text", "compared_text"]) or {}
        text: str | None = old.get("compared_text")
        return whole_text(old.get("title", ""), old.get("text", "")) if text is None else text


async def _change(at: datetime, before: str, after: str, keep: int, **more: bool) -> Document:
    """The update that adds it to the page's latest changes."""
    change = {"at": at, "diff": await asyncio.to_thread(diff, before, after), **more}
    return {"$push": {"changes": {"$each": [change], "$slice": -keep}}}


def whole_text(title: str, text: str) -> str:
    return "\n".join(filter(None, (title, text)))


def _values(content: PageContent) -> Document:
    target, page = content.target, content.page
    extra = storable(page.extra)
    if extra and len(bson.encode(extra)) > _MAX_EXTRA_BYTES:
        logger.error(
            "The fields of %s are over %d MB, so it is stored without them.",
            page.url,
            _MAX_EXTRA_BYTES // 10**6,
        )
        extra = {}
    is_whole_page = content.compared_text == whole_text(page.title, page.text)
    return {
        "source": page.source,
        "url": page.url,
        "title": storable(page.title[:MAX_TITLE]),
        "text": storable(page.text),
        "extra": extra,
        "status": page.status,
        "gone": False,
        "fetched_at": page.fetched_at,
        "etag": target.etag,
        "last_modified": target.last_modified,
        "fingerprint": target.fingerprint,
        "content_id": target.content_id,
        "compared_text": None if is_whole_page else storable(content.compared_text),
    }
