"""Brings what an earlier release stored up to this one's format: a database, a backup or a waiting snapshot.

To change the format, append a `Migration` to `MIGRATIONS`. Code that reads then needs no branch for old data.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import timedelta
from statistics import fmean, median

from bson.raw_bson import DEFAULT_RAW_BSON_OPTIONS
from pymongo import ReplaceOne, UpdateOne
from pymongo.errors import OperationFailure

from hotspider.storage.alerts import likeness_marks
from hotspider.storage.compression import COLLECTION_OPTIONS, create_collection
from hotspider.storage.entries import entry_id, with_titles
from hotspider.storage.leases import Leases
from hotspider.storage.store import (
    FORMAT,
    UNAUTHORIZED,
    Database,
    Document,
    Store,
    StoreError,
    in_memory,
    insert_new,
)
from hotspider.storage.stories import LaterStep

logger = logging.getLogger(__name__)

_BATCH = 1000
_TELL_EVERY = 5
_STORIES_UPGRADED = {"_id": "stories"}
"""In format 1, this record of `meta` told that the stories had what formats 2 and 3 add."""


@dataclass(frozen=True)
class Migration:
    """The step from one format to the next."""

    about: str
    parts: Callable[[Database], Awaitable[list[str]]]
    """Names the pieces of the work, such as sources. Each is recorded when it is done."""
    apply: Callable[[Database, str], Awaitable[None]]
    """Does one piece. It may be interrupted anywhere, and is then repeated."""
    waiting_snapshot: Callable[[Document], Document] = lambda snapshot: snapshot
    """The same change, for a snapshot in the spool."""


async def migrate(store: Store) -> None:
    """One process does the work, and the others wait for it."""

    async def is_due() -> bool:
        return bool(await store.database.meta.find_one({**FORMAT, "version": {"$lt": latest_format()}}))

    if not await is_due():
        return
    try:
        async with Leases(store).wait_for("migration", is_wanted=is_due) as held:
            while held and await is_due():
                await _take_next_step(store.database)
    except OperationFailure as error:
        if error.code != UNAUTHORIZED:
            raise
        raise StoreError(
            f"The database {store} is of an earlier release, and this user may not upgrade it. "
            "Run `hotspider status` once as a user with the role readWrite."
        ) from None


def migrate_waiting(snapshot: Document) -> Document:
    """A snapshot of the spool, in today's format. Raises ValueError for one of a later release."""
    if (version := snapshot.get("format", 1)) > latest_format():
        raise ValueError("a later release wrote it")
    for number in range(version + 1, latest_format() + 1):
        snapshot = MIGRATIONS[number].waiting_snapshot(snapshot)
    return snapshot


def latest_format() -> int:
    return max(MIGRATIONS)


async def _take_next_step(db: Database) -> None:
    record = await db.meta.find_one(FORMAT) or {}
    number, done = record["version"] + 1, set(record.get("parts_done", ()))
    migration, unless_overtaken = MIGRATIONS[number], {**FORMAT, "version": record["version"]}
    left = [part for part in await migration.parts(db) if part not in done]
    clock, tell_at = asyncio.get_running_loop().time, 0.0
    for index, part in enumerate(left):
        if clock() >= tell_at:
            message = "Upgrading the database to format %d of %d (%s): %d to go."
            logger.warning(message, number, latest_format(), migration.about, len(left) - index)
            tell_at = clock() + _TELL_EVERY
        await migration.apply(db, part)
        await db.meta.update_one(unless_overtaken, {"$addToSet": {"parts_done": part}})
    await db.meta.update_one(unless_overtaken, {"$set": {"version": number}, "$unset": {"parts_done": ""}})


# Format 2: an entry is found by every title that it has had, and not only by its last.


async def _lists_with_last_titles_only(db: Database) -> list[str]:
    return [] if await db.meta.find_one(_STORIES_UPGRADED) else await db.snapshots.distinct("source")


async def _add_earlier_titles(db: Database, source: str) -> None:
    steps: list[Document] = [
        {"$match": {"source": source, "ungrouped": {"$ne": True}}},
        {"$unwind": "$entries"},
        {"$group": {"_id": "$entries.key", "titles": {"$addToSet": "$entries.title"}}},
        {"$match": {"titles.1": {"$exists": True}}},
    ]
    reworded = await in_memory(db.snapshots.aggregate, steps)
    while batch := await reworded.to_list(_BATCH):
        titles = {entry_id(source, one["_id"]): sorted(one["titles"]) for one in batch}
        grouped = db.entries.find({"_id": {"$in": list(titles)}, "event": {"$ne": None}}, ["folded"])
        writes = [
            UpdateOne(one, {"$set": {"folded": with_titles(one.get("folded"), titles[one["_id"]])}})
            async for one in grouped
        ]
        if writes:
            await db.entries.bulk_write(writes)


# Format 3: stories have threads, and are joined across languages. Those of the last week are given both.


async def _all_stories(db: Database) -> list[str]:
    return ["events"]


async def _ask_for_threads(db: Database, _: str) -> None:
    last = await db.events.find_one({}, ["last_seen"], sort=[("last_seen", -1)])
    if last and not await db.meta.find_one(_STORIES_UPGRADED):
        recent = {"last_seen": {"$gte": last["last_seen"] - timedelta(days=7)}}
        await db.events.update_many(recent, [{"$set": dict.fromkeys(LaterStep, "$first_seen")}])
    await db.meta.delete_one(_STORIES_UPGRADED)


# Format 4: an entry's alert has the marks by which its repeats on other lists are known.

_UNMARKED = {"kind": "entry", "alike": None}


async def _watches_with_unmarked_alerts(db: Database) -> list[str]:
    return await db.alerts.distinct("watch", _UNMARKED)


async def _mark_alerts(db: Database, watch: str) -> None:
    alerts = db.alerts.find({"watch": watch, **_UNMARKED}, ["title"])
    while batch := await alerts.to_list(_BATCH):
        await db.alerts.bulk_write(
            [UpdateOne(one, {"$set": {"alike": likeness_marks(one["title"], None)}}) for one in batch]
        )


# Format 5: a watch records what it does about a match, so that it can tell what an edit has added.


async def _watches_without_actions(db: Database) -> list[str]:
    return await db.watches.distinct("_id", {"does": None})


async def _record_actions(db: Database, watch: str) -> None:
    """Whether it downloaded or ran a command is not known. Saying that it did keeps either from repeating."""
    state = await db.watches.find_one({"_id": watch}) or {}
    does = [*state.get("channels", ()), "download", "run"]
    await db.watches.update_one({"_id": watch}, {"$set": {"does": does}})


# Format 6: a list's state has what it usually gives, by which the next answer is judged.


async def _lists_without_usual(db: Database) -> list[str]:
    return await db.sources.distinct("_id", {"usual": None, "rows": {"$gt": 0}})


async def _learn_usual(db: Database, source: str) -> None:
    if not (latest := await db.snapshots.find_one({"source": source}, sort=[("taken_at", -1)])):
        return
    if rows := [row.get("extra", {}) | row for row in latest["entries"]]:
        names = {name for row in rows for name in row} - {"key", "rank", "title", "extra"}
        shares = {name: fmean(row.get(name) is not None for row in rows) for name in names}
        usual = {
            "rows": [len(rows)],
            "shares": {name: share for name, share in shares.items() if share},
            "title_length": median(len(row["title"].encode()) for row in rows),
        }
        await db.sources.update_one({"_id": source}, {"$set": {"usual": usual}})


# Format 7: stories have counterparts. Until they are looked for, none is said to be in one language only.


async def _ask_for_counterparts(db: Database, _: str) -> None:
    await db.events.update_many({LaterStep.LINK: None}, [{"$set": {LaterStep.LINK: "$first_seen"}}])


# Format 8: the history is compressed. MongoDB decides that when it makes a collection, so each is copied.


async def _history_collections(db: Database) -> list[str]:
    """A copy of a sharded collection would not be sharded."""
    is_sharded = (await db.command("hello")).get("msg") == "isdbgrid"
    return [] if is_sharded else ["snapshots", "entries", "events"]


async def _compress(db: Database, name: str) -> None:
    """The original is set aside, and is dropped only when its last document is in the copy."""
    original = db.get_collection(f"{name}_uncompressed", DEFAULT_RAW_BSON_OPTIONS)
    options = {one["name"]: one["options"] async for one in await db.list_collections()}
    if original.name not in options:
        if options.get(name) != {}:  # there is none, it is done, or its owner has chosen options for it
            return
        await db[name].rename(original.name)
    await create_collection(db, name, COLLECTION_OPTIONS[name])
    if indexes := [one async for one in await original.list_indexes() if one["name"] != "_id_"]:
        await db.command("createIndexes", name, indexes=indexes)
    left, clock, tell_at = await original.estimated_document_count(), asyncio.get_running_loop().time, 0.0
    async with original.find(batch_size=_BATCH) as cursor:
        while batch := await cursor.to_list(_BATCH):
            if clock() >= tell_at:
                logger.warning("Compressing `%s`: %s documents to go.", name, f"{max(left, len(batch)):,}")
                tell_at = clock() + _TELL_EVERY
            if not await insert_new(db[name], batch):
                await db[name].bulk_write([ReplaceOne({"_id": one["_id"]}, one) for one in batch])
            left -= len(batch)
    await original.drop()


MIGRATIONS = {
    2: Migration("earlier titles", _lists_with_last_titles_only, _add_earlier_titles),
    3: Migration("threads of stories", _all_stories, _ask_for_threads),
    4: Migration("repeated alerts", _watches_with_unmarked_alerts, _mark_alerts),
    5: Migration("what watches do", _watches_without_actions, _record_actions),
    6: Migration("what lists usually give", _lists_without_usual, _learn_usual),
    7: Migration("counterparts of stories", _all_stories, _ask_for_counterparts),
    8: Migration("compressed history", _history_collections, _compress),
}
"""By the format that each leads to. One that has been released is never changed."""
