"""Reads ranks out of the `snapshots` collection: a list at one time, entries over time, and whole periods."""

from collections import defaultdict
from collections.abc import AsyncGenerator, Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import NamedTuple

from hotspider.items import Snapshot
from hotspider.storage.entries import MAX_WORDINGS, NEWEST_FIRST, day_number, of_sources
from hotspider.storage.search import may_have
from hotspider.storage.snapshots import BY_SOURCE, Snapshots, as_snapshot, with_ids
from hotspider.storage.store import Document, Repository, in_memory
from hotspider.storage.stories import Stories
from hotspider.text.keywords import KeywordPattern

_SLIM_BATCH = 100_000
_MOST_UNIONS = 100

_WHOLE_SNAPSHOT_BATCH = 200
_LIFE = ["source", "key", "first_seen", "last_seen"]
_MOST_SIEVED = 100
"""With more keywords, MongoDB takes longer to search a period's titles than we take to read its snapshots."""
_MAY_BE_CUT = rf"\A(?s:.){{{2 * MAX_WORDINGS - 1}}}"
"""A `folded` this long may lack some of its entry's titles, or the end of one."""


class Span(NamedTuple):
    """The snapshots of a source from `first` to `last`, both included."""

    source: str
    first: datetime
    last: datetime


@dataclass(slots=True, kw_only=True)
class TitleSpan:
    """An entry while it had one title. `url`, `rank` and `heat` are as last seen."""

    title: str
    first_seen: datetime
    last_seen: datetime
    best_rank: int
    url: str | None
    rank: int
    heat: int | float | None


class Ranks(Repository):
    indexes = Snapshots.indexes

    async def at(self, sources: Iterable[str], moment: datetime, rows: int | None = None) -> list[Snapshot]:
        """The first rows of each source's last snapshot up to that moment, inclusive, if it has one."""
        steps = [{"$set": {"entries": {"$slice": ["$entries", rows]}}}] if rows else []
        return list(map(as_snapshot, await self._last({name: {"$lte": moment} for name in sources}, steps)))

    async def ranks_before(
        self, moments: Mapping[str, datetime]
    ) -> dict[str, tuple[datetime, dict[str, int]]]:
        """By source, the time of its last snapshot before its moment, and the rank of each key in that."""
        fields = {"source": True, "taken_at": True, "keys": "$entries.key", "ranks": "$entries.rank"}
        found = await self._last(
            {name: {"$lt": one} for name, one in moments.items()}, [{"$project": fields}]
        )
        return {
            one["source"]: (one["taken_at"], dict(zip(one["keys"], one["ranks"], strict=True)))
            for one in found
        }

    async def rows(
        self, times: Mapping[str, Collection[datetime]], keys: list[str]
    ) -> dict[tuple[str, datetime], list[Document]]:
        """By source and time, the `key`, `rank` and `heat` of those of `keys` on the list."""
        fields = {name: f"$$this.{name}" for name in ("key", "rank", "heat")}
        brief = {"$map": {"input": _rows_with(keys), "in": fields}}
        cursor = self.db.snapshots.find(
            {"$or": [{"source": source, "taken_at": {"$in": list(own)}} for source, own in times.items()]},
            {"_id": False, "source": True, "taken_at": True, "rows": brief},
            hint=BY_SOURCE,
            batch_size=_SLIM_BATCH,
        )
        return {(one["source"], one["taken_at"]): one["rows"] for one in await cursor.to_list()}

    async def times_within(self, spans: Iterable[Span]) -> dict[str, list[datetime]]:
        """By source, in order, when its snapshots in any of these spans were taken."""
        found = defaultdict(list)
        if conditions := _within(spans):
            fields = {"_id": False, "source": True, "taken_at": True}
            cursor = self.db.snapshots.find(
                {"$or": conditions}, fields, hint=BY_SOURCE, batch_size=_SLIM_BATCH
            )
            for snapshot in await cursor.to_list():
                found[snapshot["source"]].append(snapshot["taken_at"])
        return {source: sorted(times) for source, times in found.items()}

    async def wordings(
        self, spans: Iterable[Span], keys: list[str]
    ) -> dict[tuple[str, str], list[TitleSpan]]:
        """By source and key, the titles that it had in the spans. The last seen comes last."""
        row = {name: f"$row.{name}" for name in ("url", "rank", "heat")}
        summary = {
            "_id": {"source": "$source", "key": "$row.key", "title": "$row.title"},
            "first_seen": {"$min": "$taken_at"},
            "best_rank": {"$min": "$row.rank"},
            "last": {"$max": {"last_seen": "$taken_at", **row}},  # documents compare by their first field
        }
        steps: list[Document] = [
            {"$match": {"$or": _within(spans)}},
            {"$project": {"source": True, "taken_at": True, "row": _rows_with(keys)}},
            {"$unwind": "$row"},
            {"$group": summary},
            {"$sort": {"last.last_seen": 1}},
        ]
        cursor = await in_memory(
            self.db.snapshots.aggregate, steps, hint=dict(BY_SOURCE), batchSize=_SLIM_BATCH
        )
        found = defaultdict(list)
        for one in await cursor.to_list():
            names, last = one.pop("_id"), dict.fromkeys(row) | one.pop("last")
            found[names["source"], names["key"]].append(TitleSpan(title=names["title"], **one, **last))
        return found

    async def _last(self, times: Mapping[str, Document], steps: list[Document]) -> list[Document]:
        """In the order of the sources, which share a round trip."""
        newest: list[Document] = [{"$sort": {"source": -1, "taken_at": -1}}, {"$limit": 1}]
        reads = [[{"$match": {"source": name, "taken_at": time}}, *newest] for name, time in times.items()]
        found: dict[str, Document] = {}
        for start in range(0, len(reads), _MOST_UNIONS):
            first, *others = reads[start : start + _MOST_UNIONS]
            unions = ({"$unionWith": {"coll": "snapshots", "pipeline": one}} for one in others)
            cursor = await self.db.snapshots.aggregate([*first, *unions, *steps], hint=dict(BY_SOURCE))
            found |= {one["source"]: one for one in await cursor.to_list()}
        return [found[name] for name in times if name in found]


def _within(spans: Iterable[Span]) -> list[Document]:
    """The branches of an `$or`. Spans that overlap are joined, since MongoDB plans each branch apart."""
    joined: list[Span] = []
    for span in sorted(spans):
        if joined and joined[-1].source == span.source and span.first <= joined[-1].last:
            joined[-1] = joined[-1]._replace(last=max(joined[-1].last, span.last))
        else:
            joined.append(span)
    return [{"source": one.source, "taken_at": {"$gte": one.first, "$lte": one.last}} for one in joined]


def _rows_with(keys: list[str]) -> Document:
    is_wanted = {"$gte": [{"$indexOfArray": [{"$literal": keys}, "$$this.key"]}, 0]}  # hashed, unlike $in
    return {"$filter": {"input": "$entries", "cond": is_wanted}}


class Positions(Repository):
    """Reads a whole period: when lists were fetched, and what was on them."""

    indexes = {**Snapshots.indexes, **Stories.indexes}

    async def first_time(self) -> datetime | None:
        found = await self.db.snapshots.find_one({}, ["taken_at"], sort=[("taken_at", 1)])
        return found["taken_at"] if found else None

    async def fetch_times(
        self, since: datetime, until: datetime, sources: list[str] | None
    ) -> dict[str, list[datetime]]:
        """By source, in order. Only the index is read."""
        names = await Snapshots(self.store).sources() if sources is None else sources
        query = {"source": {"$in": names}, "taken_at": {"$gte": since, "$lt": until}}
        fields = {"_id": False, "source": True, "taken_at": True}
        cursor = self.db.snapshots.find(query, fields, sort=BY_SOURCE, hint=BY_SOURCE, batch_size=_SLIM_BATCH)
        times = defaultdict(list)
        for one in await cursor.to_list():
            times[one["source"]].append(one["taken_at"])
        return times

    async def snapshots(
        self,
        since: datetime,
        until: datetime,
        sources: list[str] | None,
        keywords: Collection[KeywordPattern],
    ) -> AsyncGenerator[list[Document]]:
        """In batches, in no order. If there are `keywords`, rows whose titles have none may be left out."""
        query = {"taken_at": {"$gte": since, "$lt": until}, **of_sources(sources)}
        names = await Snapshots(self.store).sources() if sources is None else sources
        reads: list[tuple[Document, Document | None]] = [(query | of_sources(names), None)]
        if 0 < len(keywords) <= _MOST_SIEVED:
            # Entries have the titles of grouped snapshots only. The others are noted first, and read whole.
            waiting = await self.db.snapshots.distinct("_id", query | {"ungrouped": True})
            reads = [(with_ids(waiting), None)]
            by_source = defaultdict(list)
            for entry in await self.entries_with(keywords, since, until, sources):
                by_source[entry["source"]].append(entry)
            for own in by_source.values():
                spans = (Span(one["source"], one["first_seen"], one["last_seen"]) for one in own)
                rows = _rows_with([one["key"] for one in own])
                reads.append(
                    (
                        {"$or": _within(spans), "taken_at": query["taken_at"], "_id": {"$nin": waiting}},
                        {"source": True, "taken_at": True, "entries": rows},
                    )
                )
        for chosen, fields in reads:
            async with self.db.snapshots.find(
                chosen, fields, hint=BY_SOURCE, batch_size=_WHOLE_SNAPSHOT_BATCH
            ) as cursor:
                while batch := await cursor.to_list(_WHOLE_SNAPSHOT_BATCH):
                    yield batch

    async def entries_with(
        self, keywords: Iterable[KeywordPattern], since: datetime, until: datetime, sources: list[str] | None
    ) -> list[Document]:
        """The grouped entries of the period that may ever have had one of the keywords in their title."""
        query: Document = {"first_seen": {"$lt": until}, "last_seen": {"$gte": since}, **of_sources(sources)}
        query["$or"] = [{"folded": {"$regex": _MAY_BE_CUT}}, *(may_have(one, "folded") for one in keywords)]
        find = partial(self.db.entries.find, projection=_LIFE, batch_size=_SLIM_BATCH)
        if since - (await self.first_time() or since) <= 2 * (until - since):
            return await find(query, **NEWEST_FIRST).to_list()
        # To spare a search of all earlier titles, those that lasted into the period are found by their story.
        stories = await self._stories_from_before(since, until)
        older = {"first_seen": {"$lt": since}, "event": {"$in": stories}}
        return [
            *await find(query | {"first_seen": {"$gte": since, "$lt": until}}, **NEWEST_FIRST).to_list(),
            *await find(query | older, hint=[("event", 1)]).to_list(),
        ]

    async def _stories_from_before(self, since: datetime, until: datetime) -> list[str]:
        """A stale story may not show the lives of all its entries yet."""
        days = {"$gte": day_number(since), "$lte": day_number(until)}
        lasting = {"days": {"$elemMatch": days}, "first_seen": {"$lt": since}}
        return await self.db.events.distinct("_id", {"$or": [{"stale": True}, lasting]})
