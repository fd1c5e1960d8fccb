"""Runs the part of a query that MongoDB can answer.

Column names come from the tables' own schemas. A user's values only ever stand where a value belongs.
"""

from collections.abc import AsyncGenerator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

import bson

from hotspider.storage.store import Document, Repository

Value = str | int | float | datetime
Filter = Document

_ORDERINGS = {"<": "$lt", "<=": "$lte", ">": "$gt", ">=": "$gte"}
_BATCH_SIZE = 2000


def is_null(column: str) -> Filter:
    return {column: None}


def is_one_of(column: str, values: Iterable[Value]) -> Filter:
    return {column: {"$in": list(values)}}


def compares(column: str, operator: str, value: Value) -> Filter:
    return {column: {_ORDERINGS[operator]: value}}


def contains(column: str, regex: str) -> Filter:
    return {column: {"$regex": regex}}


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


@dataclass(frozen=True, slots=True, kw_only=True)
class TableQuery:
    """What to read, in the order in which it is worked out. Rows that tie are in the order of their ids."""

    collection: str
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


class Tables(Repository):
    async def read(self, selection: TableQuery, seconds: float) -> AsyncGenerator[tuple[list[Document], int]]:
        """The rows, in batches, each with its size in bytes. MongoDB gives up after `seconds`."""
        cursor = await self.db[selection.collection].aggregate_raw_batches(
            _pipeline(selection), maxTimeMS=int(seconds * 1000), batchSize=_BATCH_SIZE, allowDiskUse=True
        )
        async with cursor:
            async for batch in cursor:
                assert isinstance(batch, bytes)
                yield bson.decode_all(batch, self.db.codec_options), len(batch)


def _pipeline(selection: TableQuery) -> list[Document]:
    stages: list[Document] = [{"$match": selection.where}]
    if selection.groups or selection.totals:
        stages += [*_grouping(selection.groups, selection.totals), {"$match": selection.having}]
    order = {column: -1 if descends else 1 for column, descends in selection.order.items()}
    stages.append({"$sort": order | {"_id": order.get("_id", 1)}})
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
