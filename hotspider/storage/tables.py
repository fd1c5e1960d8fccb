"""Runs the part of a query that MongoDB can answer.

Column names come from the tables' own schemas. A user's values only ever stand where a value belongs.
"""

from collections.abc import AsyncGenerator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

import bson

from hotspider.storage.store import Document, Repository, in_memory

Value = str | int | float | datetime
Filter = Document

_ORDERINGS = {"<": "$lt", "<=": "$lte", ">": "$gt", ">=": "$gte"}
_BATCH_SIZE = 2000
_GLANCE = 5000
"""Documents that are tried in the order of their ids, before a whole collection is scanned."""
_PLACE = "_place"


def is_null(column: str) -> Filter:
    return {column: None}


def is_one_of(column: str, values: Iterable[Value]) -> Filter:
    return {column: {"$in": list(values)}}


def compares(column: str, operator: str, value: Value) -> Filter:
    return {column: {_ORDERINGS[operator]: value}}


def contains(column: str, regex: str) -> Filter:
    return {column: {"$regex": regex}}


def contains_one_of(column: str, texts: Iterable[str]) -> Filter:
    spelt = ("".join(f"\\x{{{ord(character):x}}}" for character in text) for text in texts)
    return contains(column, "|".join(spelt))


def all_of(filters: Sequence[Filter]) -> Filter:
    return {"$and": list(filters)} if filters else {}


def any_of(filters: Sequence[Filter]) -> Filter:
    return {"$or": list(filters)}


def none_of(filters: Sequence[Filter]) -> Filter:
    return {"$nor": list(filters)}


@dataclass(frozen=True, slots=True)
class Total:
    """count, min, max, sum or avg of a column. Without a column, the count of rows."""

    function: str
    column: str | None = None
    distinct: bool = False


def date_of(column: str, zone: str) -> Document:
    return {"$dateToString": {"date": f"${column}", "format": "%Y-%m-%d", "timezone": zone}}


def hour_of(column: str, zone: str) -> Document:
    return {"$hour": {"date": f"${column}", "timezone": zone}}


@dataclass(frozen=True, slots=True)
class Nested:
    """Each item of a document's `array` is a row, and gives it these `columns`."""

    array: str
    columns: Sequence[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class TableQuery:
    """What to read, in the order in which it is worked out. Rows that tie are in the order of their ids."""

    collection: str
    nested: Nested | None = None
    computed: Mapping[str, Document] = field(default_factory=dict)
    """More columns, such as those that `date_of` gives."""
    where: Filter = field(default_factory=dict)
    groups: Mapping[str, str] = field(default_factory=dict)
    """The columns to group by. These and the totals are keyed by their names in a group's row."""
    totals: Mapping[str, Total] = field(default_factory=dict)
    having: Filter = field(default_factory=dict)
    order: Mapping[str, bool] = field(default_factory=dict)
    """By column, whether it descends."""
    offset: int = 0
    limit: int | None = None
    columns: Sequence[str] = ()

    @property
    def is_grouped(self) -> bool:
        return bool(self.groups or self.totals)


class Tables(Repository):
    async def read(self, selection: TableQuery, seconds: float) -> AsyncGenerator[tuple[list[Document], int]]:
        """The rows, in batches, each with its size in bytes. MongoDB gives up after `seconds`."""
        if (found := await self._glance(selection, seconds)) is not None:
            yield found, sum(map(len, map(bson.encode, found)))
            return
        run = partial(
            self.db[selection.collection].aggregate_raw_batches,
            _pipeline(selection),
            maxTimeMS=int(seconds * 1000),
            batchSize=_BATCH_SIZE,
        )
        cursor = await (in_memory(run) if selection.is_grouped else run(allowDiskUse=True))
        async with cursor:
            async for batch in cursor:
                assert isinstance(batch, bytes)
                yield bson.decode_all(batch, self.db.codec_options), len(batch)

    async def _glance(self, selection: TableQuery, seconds: float) -> list[Document] | None:
        """The answer, if it is a few rows that the first documents already give."""
        if not (
            _is_scan(selection) and selection.limit and selection.offset + selection.limit <= _GLANCE / 10
        ):
            return None
        first: list[Document] = [{"$sort": {"_id": 1}}, {"$limit": _GLANCE}]
        cursor = await self.db[selection.collection].aggregate(
            first + _pipeline(selection), maxTimeMS=int(seconds * 1000)
        )
        found = await cursor.to_list()
        return found if len(found) == selection.limit else None


def _is_scan(selection: TableQuery) -> bool:
    """Whether it filters documents that are then wanted in the order of their ids."""
    return bool(selection.where) and not (selection.is_grouped or selection.order or selection.nested)


def _pipeline(selection: TableQuery) -> list[Document]:
    order = {column: -1 if descends else 1 for column, descends in selection.order.items()}
    order.setdefault("_id", 1)
    stages: list[Document] = []
    if nested := selection.nested:
        if not (selection.is_grouped or selection.order):  # the documents are far fewer to sort than the rows
            stages.append({"$sort": order})
        stages.append({"$unwind": {"path": f"${nested.array}", "includeArrayIndex": _PLACE}})
        stages.append({"$set": {column: f"${nested.array}.{column}" for column in nested.columns}})
    if selection.computed:
        stages.append({"$set": selection.computed})
    stages.append({"$match": selection.where})
    if selection.is_grouped:
        stages += [*_grouping(selection.groups, selection.totals), {"$match": selection.having}]
    if selection.is_grouped or selection.order or not nested:
        # With a second key MongoDB does not walk the index of ids, which takes six times as long as a scan.
        stages.append({"$sort": order | ({_PLACE: 1} if nested or _is_scan(selection) else {})})
    if selection.offset:
        stages.append({"$skip": selection.offset})
    if selection.limit is not None:
        stages.append({"$limit": selection.limit} if selection.limit else {"$match": {"$expr": False}})
    return [*stages, {"$project": dict.fromkeys(["_id", *selection.columns], 1)}]


def _grouping(groups: Mapping[str, str], totals: Mapping[str, Total]) -> list[Document]:
    """The group's `_id` is a document of its values, which therefore sorts as they do."""
    key = {name: {"$ifNull": [f"${column}", None]} for name, column in groups.items()}
    results: Document = {name: f"$_id.{name}" for name in groups}
    results |= {
        name: {"$size": {"$setDifference": [f"${name}", [None]]}}
        for name, total in totals.items()
        if total.distinct
    }
    group = {"_id": key, **{name: _accumulator(total) for name, total in totals.items()}}
    return [{"$group": group}, {"$set": results}]


def _accumulator(total: Total) -> Document:
    value = f"${total.column}"
    if total.function != "count":
        return {f"${total.function}": value}
    if total.distinct:
        return {"$addToSet": value}
    return {"$sum": {"$cond": [{"$gt": [value, None]}, 1, 0]} if total.column else 1}
