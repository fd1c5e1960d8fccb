"""The `frontier` collection: every URL of every site, queued or waiting for its next visit.

URLs have no leases of their own. Only the worker that holds a host's lease reads that host's queue, and a URL
stays queued until `finish` is called for it, so a crash loses nothing.
"""

import asyncio
import hashlib
import zlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from functools import cache, cached_property
from typing import Self

from pymongo import IndexModel, UpdateOne

from hotspider.storage.store import Document, Repository, in_memory, insert_new

_BY_QUEUE = [("source", 1), ("host", 1), ("due", 1), ("order", 1)]
_TRIED = [("is_stored", 1), ("_id", 1)]
_COMPARED = dict.fromkeys(("depth", "order", "priority", "changefreq", "lastmod", "visited_at"), 1)
_MOVE_BATCH = 5000

QUEUED = datetime(1970, 1, 1, tzinfo=UTC)
"""As a `due` time: waiting to be fetched. One index then orders both the queue and the revisits."""
NEVER = datetime(9000, 1, 1, tzinfo=UTC)
"""As a `due` time: left alone until the source's config is edited."""
LOSING_OUTCOMES = ["failed", "redirect: to a login page"]
"""Those that may keep a page from us."""


@dataclass(slots=True, kw_only=True)
class Link:
    """A URL as it was found."""

    id: str
    host: str
    url: str
    depth: int
    order: float
    """Lowest first."""
    is_sitemap: bool = False
    is_guess: bool = False
    """A sitemap that nobody named, so nothing is wrong if it is not there."""
    hops: int = 0
    """The redirects, or the sitemap indexes, that led to it."""
    priority: float | None = None
    changefreq: str | None = None
    lastmod: datetime | None = None
    acts: bool | None = None
    """A page's markup has shown that it acts, which its address does not."""

    def hints(self) -> Document:
        """What a sitemap or a page said of it."""
        hints = {"priority": self.priority, "changefreq": self.changefreq, "lastmod": self.lastmod}
        hints["acts"] = self.acts
        return {name: value for name, value in hints.items() if value is not None}


@dataclass(slots=True, kw_only=True)
class Target(Link):
    """A URL in the frontier, with what its visits have shown."""

    due: datetime = QUEUED
    outcome: str | None = None
    visited_at: datetime | None = None
    """Of the last good visit."""
    interval: float | None = None
    failures: int = 0
    is_stored: bool = False
    fingerprint: str | None = None
    extraction_id: str | None = None
    content_id: str | None = None
    etag: str | None = None
    last_modified: str | None = None
    rendered: bool = False
    claimed: bool = False
    """A sitemap has said that it changed."""
    early: bool = False
    """It was queued before its time, because other pages have changed."""
    is_unsettled: bool = False
    """A line was set aside, and is told after all if it stays."""
    findings: dict[str, str] | None = None
    """How the selectors of the site's file fared on it."""
    history: list[float] | None = None
    share: list[float] | None = None
    """Its part of the site's totals."""

    @classmethod
    def from_document(cls, document: Document) -> Self:
        return cls(id=document["_id"], **{name: value for name, value in document.items() if name in _FIELDS})

    def visit_update(self) -> Document:
        """Empty values are left out of the document, since there may be a hundred million of them."""
        values = {name: getattr(self, name) for name in _VISIT_FIELDS}
        return {
            "$set": {name: value for name, value in values.items() if value},
            "$unset": {"admitted": "", **{name: "" for name, value in values.items() if not value}},
        }


_FIELDS = frozenset(one.name for one in fields(Target))
_VISIT_FIELDS = sorted(_FIELDS - {one.name for one in fields(Link)})


class Frontier(Repository):
    indexes = {
        "frontier": [
            IndexModel(_BY_QUEUE),
            # A sample would else have to pass all that waits in the queue.
            IndexModel(
                _TRIED,
                partialFilterExpression={"$or": [{"is_stored": True}, {"outcome": {"$in": LOSING_OUTCOMES}}]},
            ),
            IndexModel([("admitted", 1), ("source", 1)], partialFilterExpression={"admitted": True}),
            IndexModel([("shallower", 1), ("source", 1)], partialFilterExpression={"shallower": True}),
        ]
    }

    @cached_property
    def _admitting(self) -> asyncio.Lock:
        return asyncio.Lock()

    async def add(self, source: str, links: Iterable[Link], *, trust_lastmod: bool = False) -> int:
        """Queue the new links and count them. A known one keeps the better of its depths and orders."""
        found = _merged(links)
        if not found:
            return 0
        known = await self.db.frontier.find(
            {"_id": {"$in": list(found)}}, _COMPARED, batch_size=len(found) + 1
        ).to_list()
        updates = [
            UpdateOne({"_id": old["_id"], "host": link.host}, update)
            for old in known
            if (update := _improvement(link := found.pop(old["_id"]), old, trust_lastmod))
        ]
        if updates:
            await self.db.frontier.bulk_write(updates, ordered=False)
        if not await insert_new(self.db.frontier, [_new(source, link) for link in found.values()]):
            await self.add(source, found.values())  # another worker found some of them first
        return len(found)

    async def get(self, target_id: str) -> Target | None:
        document = await self.db.frontier.find_one({"_id": target_id}, {"links": 0})
        return Target.from_document(document) if document else None

    async def queued(self, source: str, host: str, limit: int, except_ids: Collection[str]) -> list[Target]:
        query = {**_queue(source, host), "_id": {"$nin": list(except_ids)}}
        found = self.db.frontier.find(
            query, {"links": 0}, sort=[("order", 1)], limit=limit, batch_size=limit, hint=_BY_QUEUE
        )
        return [Target.from_document(document) for document in await found.to_list()]

    async def finish(self, visited: Iterable[tuple[Target, list[str] | None]]) -> None:
        """Record visits, each with its page's links where a later, shorter path may need them."""
        updates = []
        for target, links in visited:
            update = target.visit_update()
            if links is not None:
                update["$set"]["links"] = zlib.compress("\n".join(links).encode(), 1)
            # Only while it is queued: a worker that was frozen must not undo another's later visit.
            updates.append(UpdateOne({"_id": target.id, "host": target.host, "due": QUEUED}, update))
        if updates:
            await self.db.frontier.bulk_write(updates, ordered=False)

    async def busy_hosts(self, source: str) -> list[str]:
        return await self.db.frontier.distinct("host", {"source": source, "due": QUEUED})

    async def next_due(self, source: str) -> datetime | None:
        earliest = await in_memory(
            self.db.frontier.aggregate,
            [
                {"$match": {"source": source, "due": {"$lt": NEVER}}},
                {"$sort": {"source": 1, "host": 1, "due": 1}},
                {"$group": {"_id": "$host", "due": {"$first": "$due"}}},
            ],
        )
        return min([host["due"] async for host in earliest], default=None)

    async def queue_due(self, source: str, until: datetime) -> None:
        """With NEVER, that includes what was left alone."""
        await self._move({"source": source, "due": {"$gt": QUEUED, "$lte": until}}, {"due": QUEUED})

    async def queue_ahead(self, source: str, now: datetime) -> None:
        """After the clock has been set back: what waits for longer than its own interval."""
        planned_at = {"$subtract": ["$due", {"$multiply": [{"$ifNull": ["$interval", 0]}, 1000]}]}
        query = {"source": source, "due": {"$gt": now, "$lt": NEVER}, "$expr": {"$gt": [planned_at, now]}}
        await self._move(query, {"due": QUEUED})

    async def id_after(self, source: str, after_id: str, places: int) -> str | None:
        """The id that comes so many places later, if there is one."""
        found = await self.db.frontier.find_one(
            {"_id": source_ids(source, after_id)}, {"_id": 1}, sort=[("_id", 1)], skip=places - 1
        )
        return found["_id"] if found else None

    async def queue_early(
        self,
        source: str,
        visited_before: datetime,
        limit: int,
        after_id: str,
        up_to_id: str | None = None,
        except_hosts: Collection[str] = (),
    ) -> list[str]:
        """Queue healthy pages before their time, in the order of their ids, and return those."""
        query = {
            "_id": source_ids(source, after_id, up_to_id),
            "source": source,
            "host": {"$nin": list(except_hosts)},
            "outcome": {"$in": ["new", "changed", "unchanged"]},
            "visited_at": {"$lt": visited_before},
            "due": {"$gt": QUEUED, "$lt": NEVER},
        }
        found = self.db.frontier.find(query, {"_id": 1}, sort=[("_id", 1)], limit=limit, hint="_id_")
        if ids := [document["_id"] async for document in found]:
            update = {"$set": {"due": QUEUED, "early": True}}
            await self.db.frontier.update_many({**query, "_id": {"$in": ids}}, update, hint="_id_")
        return ids

    async def requeue(self, ids: list[str]) -> None:
        if ids:
            await self.db.frontier.update_many({"_id": {"$in": ids}}, {"$set": {"due": QUEUED}})

    async def postpone(
        self, source: str, host: str, origin: str, until: datetime, except_ids: Collection[str]
    ) -> None:
        # By its scheme alone, since a URL may have a login before the host.
        of_origin = {"$regex": f"^{origin.partition(':')[0]}:"}
        query = {**_queue(source, host), "url": of_origin, "_id": {"$nin": list(except_ids)}}
        await self._move(query, {"due": until})

    async def leave_new(self, source: str, host: str, outcome: str, except_ids: Collection[str]) -> int:
        """Take off the queue all that is not stored yet."""
        query = {
            **_queue(source, host),
            "is_stored": None,
            "is_sitemap": None,
            "_id": {"$nin": list(except_ids)},
        }
        return await self._move(query, {"due": NEVER, "outcome": outcome})

    async def admit(self, source: str, targets: list[Target], max_pages: int) -> tuple[list[Target], bool]:
        """Those of `targets` that may become pages, and whether the store is full.

        Each worker marks its own first and counts afterwards, so that together they cannot overshoot.
        """
        async with self._admitting:  # hosts that all marked at once would each find no room, again and again
            ids = [target.id for target in targets]
            await self.db.frontier.update_many({"_id": {"$in": ids}}, {"$set": {"admitted": True}})
            promised = await self.db.frontier.count_documents({"admitted": True, "source": source})
            stored = await self.db.pages.count_documents({"source": source}, limit=max_pages)
            # A page that was stored just before a crash already has its place.
            placed = set(await self.db.pages.distinct("_id", {"_id": {"$in": ids}}))
            room = max(0, max_pages - stored - (promised - len(ids)))
            refused = set([one for one in ids if one not in placed][room:])
            await self.withdraw(source, {"_id": {"$in": list(refused)}})
        return [target for target in targets if target.id not in refused], stored >= max_pages

    async def withdraw(self, source: str, which: Document) -> None:
        await self.db.frontier.update_many(
            {"admitted": True, "source": source, **which}, {"$unset": {"admitted": ""}}
        )

    async def shallower(self, source: str) -> list[tuple[Target, list[str]]]:
        """Visited pages to which a shorter path has since been found, with their links."""
        query = {"shallower": True, "source": source, "due": {"$ne": QUEUED}}
        return [
            (
                Target.from_document(one),
                zlib.decompress(one["links"]).decode().split() if "links" in one else [],
            )
            async for one in self.db.frontier.find(query, limit=200)
        ]

    async def settle_depths(self, targets: list[Target]) -> None:
        await self.db.pages.bulk_write(
            [UpdateOne({"_id": t.id}, {"$min": {"depth": t.depth}}) for t in targets]
        )
        unflag = {"$unset": {"shallower": ""}}
        await self.db.frontier.bulk_write(
            [UpdateOne({"_id": t.id, "depth": t.depth}, unflag) for t in targets]
        )

    async def sample(self, source: str, size: int) -> list[Target]:
        """A fair sample of the stored pages, because ids are hashes."""
        query = {"_id": source_ids(source), "source": source, "is_stored": True}
        found = self.db.frontier.find(query, {"links": 0}, limit=size, hint=_TRIED)
        return [Target.from_document(document) async for document in found]

    async def never_stored(
        self, source: str, outcomes: list[str], up_to_id: str | None, limit: int
    ) -> list[Target]:
        """The URLs that have given no page yet, and whose last visit had one of these losing outcomes."""
        query: Document = {"_id": source_ids(source, up_to_id=up_to_id), "source": source}
        query |= {"outcome": {"$in": outcomes}, "is_stored": None, "is_sitemap": None}
        found = self.db.frontier.find(query, {"links": 0}, limit=limit, hint=_TRIED)
        return [Target.from_document(document) async for document in found]

    async def _move(self, query: Document, values: Document) -> int:
        """In batches, so that no one operation outlasts the driver's timeout."""
        moved = 0
        while batch := await self.db.frontier.find(
            query, {"_id": 1}, limit=_MOVE_BATCH, hint=_BY_QUEUE
        ).to_list():
            chosen = {**query, "_id": {"$in": [document["_id"] for document in batch]}}
            update = {"$set": values, "$unset": {"admitted": ""}}
            moved += (await self.db.frontier.update_many(chosen, update, hint="_id_")).modified_count
        return moved


def source_ids(source: str, after_id: str = "", up_to_id: str | None = None) -> Document:
    return {"$gt": max(after_id, id_prefix(source)), "$lte": up_to_id or id_prefix(source) + "g"}


def _queue(source: str, host: str) -> Document:
    return {"source": source, "host": host, "due": QUEUED}


def _merged(links: Iterable[Link]) -> dict[str, Link]:
    merged: dict[str, Link] = {}
    for link in links:
        if (first := merged.setdefault(link.id, link)) is not link:
            first.depth, first.order = min(first.depth, link.depth), min(first.order, link.order)
    return merged


def _new(source: str, link: Link) -> Document:
    document = {
        "_id": link.id,
        **_queue(source, link.host),
        "url": link.url,
        "depth": link.depth,
        "order": link.order,
    }
    if link.is_sitemap:
        document["is_sitemap"] = True
    if link.is_guess:
        document["is_guess"] = True
    if link.hops:
        document["hops"] = link.hops
    return document | link.hints()


def _improvement(link: Link, old: Document, trust_lastmod: bool) -> Document | None:
    changes = {name: value for name, value in link.hints().items() if value != old.get(name)}
    order_may_rise = "priority" in changes  # only a sitemap can make a URL less urgent than it was
    if link.depth < old["depth"]:
        changes["shallower"] = True
    if link.lastmod and "visited_at" in old and link.lastmod > (old.get("lastmod") or old["visited_at"]):
        changes |= {"claimed": True, "due": QUEUED} if trust_lastmod else {"claimed": True}
    if not changes and link.order >= old["order"]:
        return None
    if order_may_rise:
        return {"$set": {**changes, "order": link.order}, "$min": {"depth": link.depth}}
    return {"$set": changes, "$min": {"depth": link.depth, "order": link.order}}


@cache
def id_prefix(source: str) -> str:
    return hashlib.sha256(source.encode()).hexdigest()[:8]


def url_id(source: str, key: str) -> str:
    """The `_id` in `frontier` and `pages`. A source's ids lie together, in random order."""
    return id_prefix(source) + hashlib.sha256(f"{source} {key}".encode()).hexdigest()[:20]
