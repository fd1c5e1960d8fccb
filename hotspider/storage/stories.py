"""The `events` collection. Each document sums up a story, and an entry's `event` is its story's id."""

from collections import Counter, defaultdict
from collections.abc import AsyncGenerator, Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields
from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from pymongo import DeleteMany, IndexModel, InsertOne, UpdateMany, UpdateOne

from hotspider.storage.corrections import Corrections
from hotspider.storage.entries import NEWEST_FIRST, Entries, day_number
from hotspider.storage.revisions import Revisions
from hotspider.storage.store import Document, Repository, as_record, in_memory

_HOTTEST = [("score", -1), ("_id", 1)]
_THREADED = [("days", 1), ("thread", 1)]
_IN_A_THREAD = {"thread": {"$exists": True}}
_TITLES_SAMPLED = 5000
_DAYS_MERGED = 62  # MongoDB merges one sorted scan for each day, up to 200

_MOST_READ = 200
_SEAL = {"_id": "seal"}


@dataclass(slots=True, kw_only=True)
class StorySummary:
    id: str
    title: str
    score: float
    first_seen: datetime
    last_seen: datetime
    first_source: str
    sources: list[str]


@dataclass(slots=True, kw_only=True)
class StoredStory(StorySummary):
    size: int
    days: list[int]


class LaterStep(StrEnum):
    """What is left to do for a story that has grown. Each is a field, with the time of its newest entry."""

    THREAD = "unthreaded"
    LINK = "unlinked"


class Hot(NamedTuple):
    """A story, or the stories of a thread, with a score that no period's can exceed."""

    ceiling: float
    stories: list[str]


class Candidate(NamedTuple):
    """What grouping needs to know of an entry. It goes by the first title that the entry had."""

    first_seen: datetime
    id: str
    source: str
    folded: str
    url: str | None
    event: str | None
    title: str = ""
    """As last written."""


class Standing(NamedTuple):
    """What grouping needs to know of a story."""

    size: int
    thread: str | None


class Stories(Repository):
    indexes = {
        **Entries.indexes,
        "events": [
            IndexModel([("days", 1), *_HOTTEST]),
            IndexModel(_HOTTEST),
            IndexModel(_THREADED, partialFilterExpression=_IN_A_THREAD),
            *(IndexModel(name, sparse=True) for name in ("stale", "thread", "related", *map(str, LaterStep))),
        ],
        "counterparts": [IndexModel("stories")],
    }

    async def get(self, story_id: str) -> StoredStory | None:
        """A story is named after an entry, so the id of a merged one leads on through that entry.

        A corrected one may lack its namesake, and leads on through the entries that it had.
        """
        if not (document := await self.db.events.find_one({"_id": story_id})):
            entries = await Corrections(self.store).entries_once_in(story_id) or [story_id]
            if heirs := Counter((await Entries(self.store).story_ids(entries)).values()):
                document = await self.db.events.find_one({"_id": heirs.most_common(1)[0][0]})
        return as_record(StoredStory, document) if document else None

    async def hottest(
        self,
        since: datetime,
        until: datetime,
        *,
        sources: list[str] | None,
        min_sources: int,
        batch: int,
        by_thread: bool,
    ) -> AsyncGenerator[list[Hot]]:
        """Stories that overlap the period, in batches, by their lifetime scores."""
        query: Document = {"last_seen": {"$gte": since}, "first_seen": {"$lt": until}}
        if sources is not None:
            query["sources"] = {"$in": sources}
        if min_sources > 1:
            query[f"sources.{min_sources - 1}"] = {"$exists": True}
        index, threads = _HOTTEST, []
        if len(days := range(day_number(since), day_number(until) + 1)) <= _DAYS_MERGED:
            query["days"], index = {"$in": list(days)}, [("days", 1), *_HOTTEST]
        if by_thread:
            totals = {"_id": "$thread", "score": {"$sum": "$score"}, "stories": {"$push": "$_id"}}
            steps: list[Document] = [{"$match": query | _IN_A_THREAD}, {"$group": totals}]
            threads = await (await in_memory(self.db.events.aggregate, steps, hint=dict(_THREADED))).to_list()
            query["thread"] = {"$exists": False}
        waiting: list[Document] = threads
        async with self.db.events.find(query, ["score"], sort=_HOTTEST, hint=index, batch_size=batch) as lone:
            while waiting := waiting + await lone.to_list(batch):
                waiting.sort(key=lambda one: (-one["score"], one["_id"]))
                yield [Hot(one["score"], one.get("stories", [one["_id"]])) for one in waiting[:batch]]
                del waiting[:batch]

    async def candidates(self, since: datetime, until: datetime, limit: int) -> list[Candidate]:
        """The latest of the grouped entries that first appeared in this period."""
        query = {"first_seen": {"$gte": since, "$lt": until}, "event": {"$exists": True}}
        fields = ["first_seen", "source", "folded", "url", "event", "title"]
        found = await self.db.entries.find(query, fields, limit=limit, **NEWEST_FIRST).to_list()
        return [
            Candidate(
                one["first_seen"],
                one["_id"],
                one["source"],
                one["folded"].partition("\n")[0],
                one["url"],
                one["event"],
                one["title"],
            )
            for one in found
        ]

    async def standings(self, ids: Iterable[str]) -> dict[str, Standing]:
        found = await self.db.events.find({"_id": {"$in": list(ids)}}, ["size", "thread"]).to_list()
        return {story["_id"]: Standing(story["size"], story.get("thread")) for story in found}

    async def seal(self, mark: str) -> None:
        """The mark stays until anyone groups or makes a story stale, which all other changes do first."""
        await self.db.meta.replace_one(_SEAL, {"mark": mark}, upsert=True)

    async def break_seal(self) -> str:
        """Its mark, or nothing if it was broken already."""
        return str((await self.db.meta.find_one_and_delete(_SEAL) or {}).get("mark", ""))

    async def lives(self, ids: Iterable[str]) -> dict[str, tuple[datetime, datetime]]:
        """When each was first and last seen."""
        cursor = self.db.events.find({"_id": {"$in": list(ids)}}, ["first_seen", "last_seen"])
        return {story["_id"]: (story["first_seen"], story["last_seen"]) for story in await cursor.to_list()}

    async def assign(self, entries: Collection[Candidate], merges: Mapping[str, str]) -> None:
        """Give these entries their `event` and `folded`, and move the entries of merged stories."""
        await self.mark_stale([*merges, *merges.values()])
        writes: list[UpdateOne | UpdateMany] = [
            *(UpdateMany({"event": old}, {"$set": {"event": new}}) for old, new in merges.items()),
            *(UpdateOne({"_id": e.id}, {"$set": {"event": e.event, "folded": e.folded}}) for e in entries),
        ]
        if writes:
            await self.db.entries.bulk_write(writes)

    async def split(self, story_id: str, new_id: str, entry_ids: list[str]) -> None:
        """Move these entries to a new story. Both are left stale, and will take their later steps anew."""
        if story := await self.db.events.find_one(
            {"_id": story_id}, dict.fromkeys(("thread", "related"), False)
        ):
            await self.break_seal()
            anew = {"stale": True, "size": 0}
            await self.db.events.insert_one(story | anew | {"_id": new_id})
            await self.db.events.update_one({"_id": story_id}, {"$set": anew})
            await self.db.entries.update_many({"_id": {"$in": entry_ids}}, {"$set": {"event": new_id}})

    async def mark_stale(self, ids: list[str]) -> None:
        """Call this before taking entries out of stories, so that even after a crash they are rewritten."""
        if ids:
            await self.break_seal()
            await self.db.events.update_many({"_id": {"$in": ids}}, {"$set": {"stale": True}})

    async def stale(self) -> list[str]:
        return [story["_id"] async for story in self.db.events.find({"stale": True}, ["_id"])]

    async def replace(
        self, ids: Collection[str], stories: Iterable[StoredStory], newest: Mapping[str, datetime]
    ) -> None:
        """Store `stories`, and delete those of `ids` that are not among them.

        `newest` tells when the last entry of each appeared. One that has grown gets its later steps.
        """
        stored = {
            story["_id"]: story for story in await self.db.events.find({"_id": {"$in": list(ids)}}).to_list()
        }
        writes: list[InsertOne[Document] | UpdateOne | DeleteMany] = []
        reshaped = []  # one that has only stayed on its lists leaves the past as it was
        for document in map(_document, stories):
            before = stored.pop(document["_id"], {})
            if document["size"] > before.get("size", 0):
                document |= dict.fromkeys(LaterStep, newest[document["_id"]])
            if "stale" in before or document["size"] != before.get("size"):
                reshaped.append(document)
            news = {name: value for name, value in document.items() if before.get(name) != value}
            if not before:
                writes.append(InsertOne(document))
            elif news or "stale" in before:
                writes.append(UpdateOne({"_id": document["_id"]}, {"$set": news, "$unset": {"stale": ""}}))
        if writes := writes + [DeleteMany({"_id": {"$in": list(stored)}})] * bool(stored):
            await self.db.events.bulk_write(writes, ordered=False)
        if stored:
            await self.db.counterparts.delete_many({"stories": {"$in": list(stored)}})
        await Revisions(self.store).note_lives([*reshaped, *stored.values()])
        await self.end_lone_threads({story["thread"] for story in stored.values() if "thread" in story})

    async def end_lone_threads(self, threads: Collection[str]) -> None:
        """A story that is the last one left in one of these threads stands alone."""
        if lone := [thread for thread, size in (await self.thread_sizes(threads)).items() if size == 1]:
            stories = {"_id": {"$in": await self.db.events.distinct("_id", {"thread": {"$in": lone}})}}
            await self.db.events.update_many(stories, {"$unset": {"thread": ""}})
            await Revisions(self.store).note_stories(stories)

    async def thread_sizes(self, threads: Collection[str]) -> dict[str, int]:
        """How many stories each has."""
        if not threads:
            return {}
        steps: list[Document] = [{"$match": {"thread": {"$in": list(threads)}}}, {"$sortByCount": "$thread"}]
        return {one["_id"]: one["count"] async for one in await in_memory(self.db.events.aggregate, steps)}

    async def waiting(self, step: LaterStep, span: timedelta, limit: int) -> dict[str, datetime]:
        """The latest stories that wait for the step, from within `span` of each other, with their times."""
        name = step.value
        if not (last := await self.db.events.find_one({name: {"$exists": True}}, [name], sort=[(name, -1)])):
            return {}
        query = {name: {"$gte": last[name] - span}}
        found = await self.db.events.find(query, [name], sort=[(name, -1)], limit=limit).to_list()
        return {story["_id"]: story[name] for story in found}

    async def shares(self, *patterns: str) -> list[float]:
        """For each regex, the share of the latest entries whose titles match it."""
        tests = ({"$toInt": {"$regexMatch": {"input": "$folded", "regex": one}}} for one in patterns)
        steps: list[Document] = [
            {"$sort": dict(NEWEST_FIRST["sort"])},
            {"$limit": _TITLES_SAMPLED},
            {"$group": {"_id": None, **{str(number): {"$avg": one} for number, one in enumerate(tests)}}},
        ]
        found = await (await in_memory(self.db.entries.aggregate, steps)).to_list()
        return [found[0][str(number)] if found else 0 for number in range(len(patterns))]

    async def count_waiting(self, step: LaterStep, since: datetime, until: datetime) -> int:
        return await self.db.events.count_documents({step.value: {"$gte": since, "$lte": until}})

    async def those_waiting(self, step: LaterStep, ids: Iterable[str]) -> set[str]:
        return set(
            await self.db.events.distinct("_id", {"_id": {"$in": list(ids)}, step.value: {"$ne": None}})
        )

    async def mark_done(self, step: LaterStep, stories: Mapping[str, datetime]) -> None:
        """Give what `waiting` gave. A story that has grown since then goes on waiting."""
        query = {"_id": {"$in": list(stories)}, step.value: {"$lte": max(stories.values())}}
        await self.db.events.update_many(query, {"$unset": {step.value: ""}})
        if step is LaterStep.LINK:  # readers are told which stories wait for it
            await Revisions(self.store).note_stories({"_id": query["_id"]})


def _document(story: StoredStory) -> Document:
    return {"_id" if one.name == "id" else one.name: getattr(story, one.name) for one in fields(story)}


class Pair(NamedTuple):
    """A story with Chinese titles and one with English ones."""

    chinese: str
    english: str
    chance: float
    """That they tell the same happening."""


class Counterparts(Repository):
    """The pairs of stories that come near each other across the languages, and were not joined."""

    indexes = Stories.indexes

    async def replace(self, grown: Collection[str], compared: Collection[str], pairs: Iterable[Pair]) -> None:
        """These are now all the pairs of a `grown` story with one that it was `compared` with."""
        before = await self.db.counterparts.find({"stories": {"$in": list(grown)}}).to_list()
        judged = [one for one in before if all(story in compared for story in one["stories"])]
        new = {f"{one.chinese} {one.english}": one for one in pairs}
        writes: list[UpdateOne | DeleteMany] = [
            DeleteMany({"_id": {"$in": [one["_id"] for one in judged if one["_id"] not in new]}}),
            *(
                UpdateOne({"_id": key}, {"$set": {"stories": one[:2], "chance": one.chance}}, upsert=True)
                for key, one in new.items()
            ),
        ]
        await self.db.counterparts.bulk_write(writes, ordered=False)
        touched = {story for one in judged for story in one["stories"]}.union(
            *(one[:2] for one in new.values())
        )
        await Revisions(self.store).note_stories({"_id": {"$in": list(touched)}})

    async def of(self, ids: Collection[str]) -> dict[str, list[Pair]]:
        """By story, likeliest first."""
        found = await self.db.counterparts.find({"stories": {"$in": list(ids)}}).to_list()
        pairs = defaultdict(list)
        for one in sorted(found, key=lambda one: (-one["chance"], one["_id"])):
            for story in one["stories"]:
                pairs[story].append(Pair(one["stories"][0], one["stories"][1], one["chance"]))
        return {story: pairs[story] for story in ids}


@dataclass(slots=True)
class Threading:
    """Where some stories that have grown now belong."""

    threads: dict[str, str] = field(default_factory=dict)
    """By story. A grown one that is not here stands alone."""
    merges: dict[str, str] = field(default_factory=dict)
    """For each thread that is merged away, the one that it joins."""
    related: dict[str, list[str]] = field(default_factory=dict)
    """By grown story."""


class Threads(Repository):
    """What ties stories together: each one's `thread`, and its `related` ones."""

    indexes = Stories.indexes

    async def of(self, ids: Iterable[str]) -> dict[str, str]:
        """By the id of each of these stories that is in a thread, the id of that."""
        cursor = self.db.events.find({"_id": {"$in": list(ids)}, "thread": {"$ne": None}}, ["thread"])
        return {story["_id"]: story["thread"] for story in await cursor.to_list()}

    async def stories(self, thread: str) -> list[str]:
        """Latest first."""
        cursor = self.db.events.find({"thread": thread}, ["_id"], sort=[("first_seen", -1)])
        return [story["_id"] for story in await cursor.to_list()]

    async def related(self, story_id: str) -> set[str]:
        """Those that this story names, under the ids that they have now, and those that name it."""
        story = await self.db.events.find_one({"_id": story_id}, ["related"]) or {}
        named = await Entries(self.store).story_ids(story.get("related", []))
        naming = await self.db.events.find({"related": story_id}, ["_id"], limit=_MOST_READ).to_list()
        return {*named.values(), *(one["_id"] for one in naming)} - {story_id}

    async def apply(self, threading: Threading, former: Collection[str]) -> None:
        """`former` are the threads that the grown stories were in."""
        writes: list[UpdateOne | UpdateMany] = [
            UpdateMany({"thread": old}, {"$set": {"thread": new}}) for old, new in threading.merges.items()
        ]
        placed = list(threading.threads.keys() | threading.related.keys())
        alone = []
        for story in placed:
            values: Document = {"thread": threading.threads.get(story)}
            if story in threading.related:
                values["related"] = threading.related[story]
            if given := {name: value for name, value in values.items() if value}:
                absent = dict.fromkeys(values.keys() - given.keys(), "")
                writes.append(UpdateOne({"_id": story}, {"$set": given, "$unset": absent}))
            else:
                alone.append(story)
        if alone:
            writes.append(UpdateMany({"_id": {"$in": alone}}, {"$unset": {"thread": "", "related": ""}}))
        if writes:
            await self.db.events.bulk_write(writes)
            merged = {"thread": {"$in": list(threading.merges.values())}}
            await Revisions(self.store).note_stories({"$or": [{"_id": {"$in": placed}}, merged]})
        await Stories(self.store).end_lone_threads(former)
