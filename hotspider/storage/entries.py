"""The `entries` collection: one document for each source and key, summing up its snapshots."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncGenerator, Iterable, Iterator
from dataclasses import dataclass, fields
from datetime import datetime
from hashlib import blake2b
from typing import Any, Self

import bson
from pymongo import IndexModel, UpdateMany

from hotspider.storage.search import may_have
from hotspider.storage.store import Document, Repository, insert_new
from hotspider.text.keywords import KeywordPattern
from hotspider.text.spelling import fold
from hotspider.text.summaries import as_summary

_BY_AGE = [("first_seen", -1), ("folded", -1)]
NEWEST_FIRST: Document = {"sort": _BY_AGE, "hint": _BY_AGE}

MAX_SEARCHED = 1000
"""Characters of a title that are kept for search."""
MAX_WORDINGS = 100
"""Of more, such as those of a title with a counter in it, the first and the latest are kept."""

_CHUNK = 2000
_PER_UPDATE, _UPDATE_BYTES = 64, 8_000_000
OPTIONAL_FIELDS: Document = {"url": None, "heat": None, "published": None, "id": None, "extra": {}}


def entry_id(source: str, key: str) -> str:
    """The `_id` of an entry. It is a hash, so it is safe in a URL and spreads evenly over shards."""
    return blake2b(f"{source}\0{key}".encode(errors="surrogatepass"), digest_size=10).hexdigest()


def day_number(moment: datetime) -> int:
    """Whole UTC days since 1970."""
    return int(moment.timestamp() // 86400)


def with_titles(folded: str | None, titles: Iterable[str]) -> str:
    """An entry's `folded`, which has a line for each title that it has had, so that all can be searched."""
    known = [] if folded is None else folded.split("\n")
    first, *later = dict.fromkeys([*known, *(fold(one[:MAX_SEARCHED]).replace("\n", " ") for one in titles)])
    return "\n".join([first, *later[1 - MAX_WORDINGS :]])


def of_sources(sources: list[str] | None) -> Document:
    """A filter. None means all sources."""
    return {} if sources is None else {"source": {"$in": sources}}


@dataclass(slots=True, kw_only=True)
class EntrySummary:
    """`title`, `url`, `rank` and `heat` are as last seen."""

    id: str
    source: str
    title: str
    url: str | None
    rank: int
    heat: int | float | None
    best_rank: int
    first_seen: datetime
    last_seen: datetime
    event: str | None
    summary: str | None = None
    """A few sentences: the list's own, or else the opening of its article."""

    @classmethod
    def of(cls, entry: "EntrySummary", **more: Any) -> Self:
        return cls(**{name: getattr(entry, name) for name in EntrySummary.__slots__}, **more)


@dataclass(slots=True, kw_only=True)
class StoredEntry(EntrySummary):
    key: str
    days: list[int]
    event: str | None = None
    folded: str | None = None
    """Each title that it has had, a line each."""

    @property
    def was_reworded(self) -> bool:
        return "\n" in (self.folded or "")


_STORED_FIELDS = [one.name for one in fields(StoredEntry) if one.name != "id"]
_STORED_FIELDS += ["extra.summary", "article.opening"]


def _stored(document: Document) -> StoredEntry:
    own, opening = document.pop("extra", {}).get("summary"), document.pop("article", {}).get("opening")
    return StoredEntry(
        id=document.pop("_id"), summary=as_summary(own, document["title"]) or opening, **document
    )


class Entries(Repository):
    # No index holds a field that changes with each snapshot, so seeing an entry again is cheap.
    indexes = {"entries": [IndexModel(_BY_AGE), IndexModel("event", sparse=True)]}

    async def absorb(self, snapshots: list[Document]) -> None:
        """Bring entries up to date with these snapshots. Neither order nor repetition changes the result."""
        summaries = await asyncio.to_thread(_summarise, snapshots)
        for start in range(0, len(summaries), _CHUNK):
            await self._merge(summaries[start : start + _CHUNK])

    async def story_ids(self, ids: Iterable[str]) -> dict[str, str]:
        """By the id of each entry that has been grouped, the id of its story."""
        cursor = self.db.entries.find({"_id": {"$in": list(ids)}, "event": {"$ne": None}}, ["event"])
        return {entry["_id"]: entry["event"] async for entry in cursor}

    async def get(self, ids: Iterable[str]) -> dict[str, StoredEntry]:
        return {entry.id: entry for entry in await self._find({"_id": {"$in": list(ids)}})}

    async def of_stories(self, ids: Iterable[str]) -> dict[str, list[StoredEntry]]:
        members: dict[str, list[StoredEntry]] = {}
        for entry in await self._find({"event": {"$in": list(ids)}}):
            members.setdefault(str(entry.event), []).append(entry)
        return members

    async def sieved(
        self,
        keywords: list[KeywordPattern],
        since: datetime,
        until: datetime,
        sources: list[str] | None,
        batch: int,
    ) -> AsyncGenerator[list[StoredEntry]]:
        """Newest first, those whose life overlaps the period and whose titles may have every keyword."""
        conditions = [may_have(keyword, "folded") for keyword in keywords]
        conditions.append({"first_seen": {"$lt": until}, "last_seen": {"$gte": since}, **of_sources(sources)})
        query = {"$and": conditions}
        async with self.db.entries.find(query, _STORED_FIELDS, batch_size=batch, **NEWEST_FIRST) as cursor:
            while found := await cursor.to_list(batch):
                yield list(map(_stored, found))

    async def titles(
        self, since: datetime, until: datetime, sources: list[str] | None, limit: int
    ) -> list[str]:
        """Those of the entries that first appeared in the period, newest first."""
        query = {"first_seen": {"$gte": since, "$lt": until}, **of_sources(sources)}
        cursor = self.db.entries.find(query, {"_id": False, "title": True}, limit=limit, **NEWEST_FIRST)
        return [entry["title"] for entry in await cursor.to_list()]

    async def last_seen_before(self, moment: datetime, limit: int) -> list[StoredEntry]:
        return await self._find({"first_seen": {"$lt": moment}, "last_seen": {"$lt": moment}}, limit=limit)

    async def delete(self, ids: list[str], last_seen_before: datetime) -> None:
        await self.db.entries.delete_many({"_id": {"$in": ids}, "last_seen": {"$lt": last_seen_before}})

    async def _find(self, query: Document, **options: Any) -> list[StoredEntry]:
        cursor = self.db.entries.find(query, _STORED_FIELDS, **options)
        return list(map(_stored, await cursor.to_list()))

    async def _merge(self, summaries: list[Document]) -> None:
        stored = set(
            await self.db.entries.distinct("_id", {"_id": {"$in": [one["_id"] for one in summaries]}})
        )
        new = [summary for summary in summaries if summary["_id"] not in stored]
        # If another worker inserted one of them first, update them all: that is harmless.
        if await insert_new(self.db.entries, new):
            summaries = [summary for summary in summaries if summary["_id"] in stored]
        if updates := list(_updates(summaries)):
            await self.db.entries.bulk_write(updates, ordered=False)


def _summarise(snapshots: Iterable[Document]) -> list[Document]:
    sightings = defaultdict(list)
    for snapshot in sorted(snapshots, key=lambda snapshot: snapshot["taken_at"]):
        source, moment = snapshot["source"], snapshot["taken_at"]
        day = day_number(moment)
        for row in snapshot["entries"]:
            sightings[source, row["key"]].append((moment, day, row["rank"], row))
    summaries = []
    for (source, key), own in sightings.items():
        times, days, ranks, rows = zip(*own, strict=True)
        life = {
            "first_seen": times[0],
            "last_seen": times[-1],
            "best_rank": min(ranks),
            "days": sorted({*days}),
        }
        summaries.append(
            {"_id": entry_id(source, key), "source": source, **OPTIONAL_FIELDS, **rows[-1], **life}
        )
    return summaries


def _updates(summaries: list[Document]) -> Iterator[UpdateMany]:
    half = len(summaries) // 2
    if len(summaries) > _PER_UPDATE or (half and len(bson.encode({"": summaries})) > _UPDATE_BYTES):
        yield from _updates(summaries[:half])
        yield from _updates(summaries[half:])
    elif summaries:
        yield _update(summaries)


def _update(summaries: list[Document]) -> UpdateMany:
    """One statement for many entries, which costs MongoDB half of what one for each does."""
    ids = [summary["_id"] for summary in summaries]
    seen = {"$arrayElemAt": [{"$literal": summaries}, {"$indexOfArray": [ids, "$_id"]}]}
    later = {"$cond": [{"$gt": ["$$seen.last_seen", "$last_seen"]}, "$$seen", None]}
    totals = {
        "first_seen": {"$min": ["$first_seen", "$$seen.first_seen"]},
        "best_rank": {"$min": ["$best_rank", "$$seen.best_rank"]},
        "days": {"$setUnion": ["$days", "$$seen.days"]},
    }
    merged = {"$let": {"vars": {"seen": seen}, "in": {"$mergeObjects": ["$$ROOT", later, totals]}}}
    return UpdateMany({"_id": {"$in": ids}}, [{"$replaceWith": merged}])
