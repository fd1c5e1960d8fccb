"""The `pages` collection: the latest content of each page, and its last few changes.

`good_pages` has the version that a page had before it lost much of its text.
"""

import asyncio
import hashlib
import logging
from collections.abc import AsyncIterator, Callable, Collection
from dataclasses import asdict, dataclass, fields
from datetime import datetime
from typing import Any, Self

import bson
from pymongo import IndexModel, UpdateOne
from pymongo.errors import BulkWriteError

from hotspider.items import Page, utc_now
from hotspider.storage.clock import SLACK
from hotspider.storage.entries import of_sources
from hotspider.storage.frontier import Target
from hotspider.storage.page_changes import Judgement, Noise, PageVersion, Passage, diff
from hotspider.storage.search import may_have, sift
from hotspider.storage.store import Document, Repository, as_record, only_duplicates
from hotspider.storage.values import MAX_TEXT, has_cut_text, storable
from hotspider.text.keywords import search_words

logger = logging.getLogger(__name__)

DELETIONS = {"_id": "deleted_pages"}
"""Finds the record of `meta` whose `mark` is renewed when pages are deleted."""

_MAX_EXTRA_BYTES = 5_000_000
MAX_TITLE = 2000
_SEARCH_MILLISECONDS = 10_000
_EXPORTED_AT_ONCE = 100
_IN_RESULTS = {"compared_text": 0, "markdown": 0}
_PASSAGE = 200
MAX_SERIES = 1000
_LONGEST_FIELD = 1000
_MOST_PASSAGES = 200
_LONGEST_NEWS = 200_000
_VERSION = ["title", "text", "extra", "fetched_at"]
_WITHOUT_WORKINGS = dict.fromkeys(["compared_text", "noise", "news", "series"], 0)
_PAGE_FIELDS = [one.name for one in fields(Page)]


@dataclass(slots=True)
class PageContent:
    """A page as it was just read."""

    target: Target
    page: Page
    compared_text: str
    judgement: Judgement | None = None
    """Without one, any difference is a change."""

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
            IndexModel("doubted", sparse=True),
            IndexModel("cut", sparse=True),
            IndexModel("rewritten_at", sparse=True),
        ]
    }

    async def save(self, contents: list[PageContent], keep_changes: int) -> list[Page]:
        """Returns the pages that are new or changed. Saving the same content twice records nothing twice."""
        if not contents:
            return []
        ids = {"_id": {"$in": [content.target.id for content in contents]}}
        found = self.db.pages.find(
            ids, ["fingerprint", "content_id", "gone", "changed_at"], batch_size=len(contents) + 1
        )
        stored = {document["_id"]: document for document in await found.to_list()}
        writes, news = [], []
        for content in contents:
            target, page, old = content.target, content.page, stored.get(content.target.id)
            update: Document = {"$set": _values(content), "$min": {"depth": page.depth}}
            update["$unset"] = {"doubted": "", **({} if "cut" in update["$set"] else {"cut": ""})}
            # A write goes through only if nothing has come in between, such as another worker's later visit.
            unless_overtaken = {
                "_id": target.id,
                "host": target.host,
                "fingerprint": old["fingerprint"] if old else None,
                "fetched_at": _not_later("$gt", page.fetched_at),
            }
            # After an edit of the extraction, a different fingerprint is not the page's doing.
            differs = (
                old and old["content_id"] == target.content_id and old["fingerprint"] != target.fingerprint
            )
            if judgement := content.judgement:
                differs = old and judgement.is_change and not await self._is_recorded(content, judgement, old)
                update["$set"]["noise"] = asdict(judgement.noise or Noise()) | {"at": page.fetched_at}
            if differs or not old:
                news.append(page)
                update["$set"]["changed_at"] = page.fetched_at
                update["$currentDate"] = {"stored_at": True}
                update["$setOnInsert"] = {"first_seen": page.fetched_at}
            else:  # its text may differ all the same, which the search index must learn
                update["$currentDate"] = {"rewritten_at": True}
            if old and old["fingerprint"] != target.fingerprint:
                await self._keep_if_lost(content)
            if differs:
                update["$set"]["news"], told = await self._news(content)
                update |= _change(page.fetched_at, told, keep_changes)
            elif old and old.get("gone"):
                back = await asyncio.to_thread(
                    diff, "", whole_text(storable(page.title), storable(page.text))
                )
                update |= _change(page.fetched_at, back, keep_changes)
            if (differs or not old or old["content_id"] != target.content_id) and (numbers := _numbers(page)):
                point = {"at": page.fetched_at, "values": numbers}
                update.setdefault("$push", {})["series"] = {"$each": [point], "$slice": -MAX_SERIES}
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
            was_there = {
                "_id": target.id,
                "host": target.host,
                "gone": False,
                "fetched_at": _not_later("$gte", at),
            }
            if status != 304 and (old := await self.db.pages.find_one(was_there, ["title", "text"])):
                lost = await asyncio.to_thread(diff, whole_text(old["title"], old["text"]), "")
                update = _change(at, lost, keep_changes, gone=True)
                await self.db.pages.update_one(was_there, {**update, "$set": {"gone": True}})
        writes = [
            UpdateOne(
                {"_id": target.id, "host": target.host, "fetched_at": _not_later("$gt", at)},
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

    async def rewrite(self, ids: list[str], edit: Callable[[str, str], tuple[str, str]]) -> None:
        """Edit the text and Markdown of these pages. That is no change of theirs."""
        names = ["title", "text", "markdown", "compared_text", "fetched_at"]
        async for old in self.db.pages.find({"_id": {"$in": ids}, "markdown": {"$exists": True}}, names):
            text, markdown = edit(old["text"], old["markdown"])
            if markdown != old["markdown"]:
                values = {"text": text, "markdown": markdown, "compared_text": _compared_text(old)}
                await self.db.pages.update_one(
                    {"_id": old["_id"], "fetched_at": old["fetched_at"]},
                    {"$set": values, "$currentDate": {"rewritten_at": True}},
                )

    async def count(self, source: str) -> int:
        return await self.db.pages.count_documents({"source": source})

    async def current(self, source: str, except_ids: Collection[str]) -> AsyncIterator[Page]:
        """Every page that is not gone."""
        async for one in self.db.pages.find({"source": source, "gone": False}, _PAGE_FIELDS, batch_size=50):
            if one.pop("_id") not in except_ids:
                yield Page(**one)

    async def current_page(self, page_id: str) -> Page | None:
        found = await self.db.pages.find_one({"_id": page_id, "gone": False}, _PAGE_FIELDS)
        return as_record(Page, found) if found else None

    async def get(self, page_id: str) -> Document | None:
        """With its `changes`, oldest first, each with `at` and `diff`."""
        return await self.db.pages.find_one({"_id": page_id}, {"compared_text": 0})

    async def last_good(self, page_id: str) -> Document | None:
        """Its `title`, `text`, `extra` and `fetched_at` from before it lost much of its text."""
        return await self.db.good_pages.find_one({"_id": page_id}, _VERSION)

    async def doubt(self, page_id: str, source: str, answer: str) -> tuple[bool, bool]:
        """Note an answer that is not stored. Tells if the page had one before, and if another has this."""
        old = await self.db.pages.find_one_and_update(
            {"_id": page_id}, {"$set": {"doubted": answer}}, ["doubted"]
        )
        other = await self.db.pages.find_one(
            {"doubted": answer, "source": source, "_id": {"$ne": page_id}}, ["_id"]
        )
        return "doubted" in (old or {}), other is not None

    async def one_cut(self, source: str) -> Document | None:
        """The `url` of a page that is not stored whole, and the names of what is `cut`."""
        query = {"cut": {"$exists": True}, "source": source, "gone": False}
        return await self.db.pages.find_one(query, ["url", "cut"], hint=[("cut", 1)])

    async def search(
        self,
        text: str = "",
        sources: list[str] | None = None,
        *,
        changed: bool = False,
        offset: int = 0,
        limit: int = 50,
        without: Collection[object] = (),
        only: Callable[[Document], bool] = bool,
    ) -> list[Document]:
        """Pages that hold every word of `text`, or have it as their URL, most recently changed first."""
        query = of_sources(sources)
        if without:
            query["_id"] = {"$nin": list(without)}
        if changed:
            query["changes.at"] = {"$exists": True}
        names, keywords = ("title", "url", "text"), search_words(text)
        if keywords:
            query["$and"] = [may_have(keyword, *names) for keyword in keywords]
        newest = [("changes.at" if changed else "stored_at" if sources else "changed_at", -1)]
        found = self.db.pages.find(query, _IN_RESULTS, sort=newest, max_time_ms=_SEARCH_MILLISECONDS)

        def text_of(page: Document) -> str:
            return "\n".join(page.get(name) or "" for name in names)

        return await sift(found, keywords, text_of, offset=offset, limit=limit, only=only)

    async def in_order(self, ids: list[str]) -> list[Document]:
        """As a search gives them. Any that have been deleted are left out."""
        found = await self.db.pages.find(
            {"_id": {"$in": ids}}, _IN_RESULTS, batch_size=len(ids) + 1
        ).to_list()
        return sorted(found, key=lambda page: ids.index(page["_id"]))

    async def changed_between(
        self, since: datetime, until: datetime, sources: list[str] | None
    ) -> AsyncIterator[Document]:
        """Those that have not gone. By id, so that a page which changes meanwhile still comes once."""
        query = {"gone": False, "changed_at": {"$gte": since, "$lt": until}, **of_sources(sources)}
        ids = sorted([page["_id"] async for page in self.db.pages.find(query, ["_id"])])
        for start in range(0, len(ids), _EXPORTED_AT_ONCE):
            batch = {"_id": {"$in": ids[start : start + _EXPORTED_AT_ONCE]}}
            async for page in self.db.pages.find(batch, {"compared_text": 0, "changes": 0}):
                yield page

    async def _keep_if_lost(self, content: PageContent) -> None:
        """A diff holds only a part. What is kept does not give way to a far shorter version."""
        page_id, text = content.target.id, content.page.text
        old = await self.db.pages.find_one({"_id": page_id}, ["source", "url", "markdown", *_VERSION])
        if not old:
            return
        if old.pop("markdown", None) is None:  # earlier releases stored the menus too, which are not lost
            text = max(text, content.compared_text, key=len)
        lines = set(text.splitlines())
        lost = sum(len(line) for line in old["text"].splitlines() if line not in lines)
        if lost > len(old["text"]) / 2 or len(old["text"]) - len(text) > _PASSAGE:
            kept = await self.last_good(page_id)
            if not kept or len(kept["text"]) < 2 * len(old["text"]):
                await self.db.good_pages.replace_one({"_id": page_id}, old, upsert=True)

    async def version(self, page_id: str) -> PageVersion:
        """What the next visit is compared with."""
        names = ["title", "text", "compared_text", "fetched_at", "noise"]
        old = await self.db.pages.find_one({"_id": page_id}, names) or {}
        return PageVersion(
            _compared_text(old), old.get("fetched_at") or utc_now(), Noise(**old.get("noise", {}))
        )

    async def _is_recorded(self, content: PageContent, judgement: Judgement, old: Document) -> bool:
        """By an earlier try of this write, or by a worker that compared the page with the same version."""
        if old["changed_at"] == content.page.fetched_at:
            return True
        if not judgement.since or old["changed_at"] <= judgement.since:
            return False
        news, _ = await self._news(content)
        same = {"_id": old["_id"], "news.passages": news["passages"]}
        return not news["fields"] and bool(await self.db.pages.count_documents(same))

    async def _news(self, content: PageContent) -> tuple[Document, str]:
        """What watches need to know of a change, and its diff."""
        page, judgement = content.page, content.judgement
        if not judgement:
            texts = (await self.version(content.target.id)).text, storable(content.compared_text)
            judgement = await asyncio.to_thread(Judgement.of_any_difference, *texts)
        old = await self.db.pages.find_one({"_id": content.target.id}, ["title", "extra", "fetched_at"]) or {}
        was = {"title": old.get("title"), **old.get("extra", {})}
        now = storable({"title": page.title[:MAX_TITLE], **page.extra})
        changed = [
            {"field": name, "old": brief(was.get(name)), "new": brief(now.get(name))}
            for name in was | now
            if was.get(name) != now.get(name)
        ]
        passages = judgement.passages
        if (
            len(passages) > _MOST_PASSAGES
            or sum(len(one["old"] + one["new"]) for one in passages) > _LONGEST_NEWS
        ):
            lost, gained = (
                "\n".join(one["old"] for one in passages),
                "\n".join(one["new"] for one in passages),
            )
            passages = [
                Passage(old=lost[:_LONGEST_NEWS], new=gained[:_LONGEST_NEWS], marks=[], is_pushed_off=False)
            ]
        return {"since": old.get("fetched_at"), "passages": passages, "fields": changed}, judgement.diff


def _compared_text(stored: Document) -> str:
    text: str | None = stored.get("compared_text")
    return whole_text(stored.get("title", ""), stored.get("text", "")) if text is None else text


def _not_later(comparison: str, moment: datetime) -> Document:
    """A time that is yet to come is from before the clock was set back, and so is not later."""
    return {"$not": {comparison: moment, "$lte": utc_now() + SLACK}}


def _change(at: datetime, told: str, keep: int, **more: bool) -> Document:
    """The update that adds it to the page's latest changes."""
    return {"$push": {"changes": {"$each": [{"at": at, "diff": told, **more}], "$slice": -keep}}}


def _numbers(page: Page) -> Document:
    return dict(storable({name: one for name, one in page.extra.items() if type(one) in (int, float)}))


def brief(value: Any) -> Any:
    """A field's value, cut if it is long."""
    return value if len(str(value)) <= _LONGEST_FIELD else str(value)[:_LONGEST_FIELD]


def whole_text(title: str, text: str) -> str:
    return "\n".join(filter(None, (title, text)))


def _values(content: PageContent) -> Document:
    target, page = content.target, content.page
    extra = storable(page.extra)
    size = len(bson.encode(extra)) if extra else 0
    losses = {
        "title": len(page.title) > MAX_TITLE,
        "text": len(page.text) > MAX_TEXT,
        "markdown": len(page.markdown) > MAX_TEXT,
        "extra": size > _MAX_EXTRA_BYTES or has_cut_text(extra),
    }
    cut = [name for name, is_cut in losses.items() if is_cut]
    if size > _MAX_EXTRA_BYTES:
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
        "markdown": storable(page.markdown),
        "published": page.published,
        "author": storable(page.author and page.author[:MAX_TITLE]),
        "extra": extra,
        "status": page.status,
        "gone": False,
        "fetched_at": page.fetched_at,
        "etag": target.etag,
        "last_modified": target.last_modified,
        "fingerprint": target.fingerprint,
        "content_id": target.content_id,
        "compared_text": None if is_whole_page else storable(content.compared_text),
        **({"cut": cut} if cut else {}),
    }
