"""The `alerts` collection. An alert carries its own place in the outbox, so one write makes both."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from hashlib import blake2b
from typing import Any, Literal
from urllib.parse import unquote_plus

from pymongo import IndexModel, UpdateOne

from hotspider.items import utc_now
from hotspider.storage.entries import Entries
from hotspider.storage.receipts import Receipts
from hotspider.storage.store import Document, Repository, as_record, in_memory
from hotspider.storage.values import storable
from hotspider.text.spelling import SEAM, plain

Task = Literal["waiting", "done", "failed"]
_MOST_ALIKE = 50
_IN_ORDER = [("seen_at", 1), ("source", 1), ("rank", 1)]
_SHORTEST = 12  # bytes. Two forums' posts that are both called 求助 are not the same post
_BEYOND_HOME_PAGE = re.compile(r"https?://[^/]+/[^#]")
_FEWEST_WORDS = 5  # of a title that tells of one thing wherever it stands
_WORD = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]|[^\W\u3040-\u9fff\uac00-\ud7af]+")
_REGULAR_POST = re.compile(
    r"\b(daily|weekly|monthly|(mega|open )thread|discussion|this week(end)?|who is hiring|what are you)\b"
    r"|\bthread\W*$|每[日周週月]|[日周週月早晚][报報刊]|[讨討][论論][帖贴串]|[水专專][楼樓]|集中[帖贴]|[闲閒]聊",
    re.IGNORECASE,
)
_SAYS_NOTHING = re.compile(
    r"^\W*(?:官方|官宣|快讯|突发|最新|breaking|official|just in)\s*[]:|丨】]"
    r"|正式|已经|[已了的]|\bthe\b|\bofficially\b"
    r"|[]['\"!;()|丨、。·《》【】]|(?<![a-z])#|-(?!\d)|(?<!\d)[\s,.:]|[\s,.:](?!\d)"
)


def alert_id(watch: str, subject: str) -> str:
    """The same for every worker and on every day, which is what keeps an alert from repeating."""
    return blake2b(f"{watch}\0{subject}".encode(errors="surrogatepass"), digest_size=10).hexdigest()


def likeness_marks(title: str, own_link: str | None) -> list[str]:
    """Two entries that share one of these are the same. No other row of its list has `own_link`."""
    words = _SAYS_NOTHING.sub("", plain(title).replace(SEAM, "").casefold()).encode(errors="replace")
    found = [words] if len(words) >= _SHORTEST else []
    if own_link and _BEYOND_HOME_PAGE.match(own_link):
        if _is_label(title) and title not in unquote_plus(own_link):  # a search for it is no post of its own
            found.clear()
        found.append(own_link.partition(":")[2].encode(errors="replace"))
    return [blake2b(one, digest_size=8).hexdigest() for one in found]


def _is_label(title: str) -> bool:
    """Any site may have a post of this name, such as "Weekly discussion thread"."""
    words = sum(2 / 3 if len(word) == 1 and not word.isascii() else 1 for word in _WORD.findall(title))
    return words < _FEWEST_WORDS or bool(_REGULAR_POST.search(title))


@dataclass(slots=True, kw_only=True)
class Alert:
    """One match of a watch. docs/reference/data.md describes the fields."""

    id: str
    watch: str
    kind: Literal["entry", "page", "failure", "change", "escalation", "message"]
    source: str
    title: str
    url: str | None = None
    rank: int | None = None
    entry: str | None = None
    summary: str | None = None
    excerpt: str | None = None
    fields: dict[str, Any] = field(default_factory=dict)
    changes: list[dict[str, Any]] = field(default_factory=list)
    news: str | None = None
    html: str | None = None
    seen_at: datetime = field(default_factory=utc_now)
    alike: list[str] = field(default_factory=list)
    reached: list[str] | None = None
    same_as: str | None = None
    also_on: list[str] = field(default_factory=list)
    unsent: bool = False
    sent_to: list[str] = field(default_factory=list)
    refusals: dict[str, int] = field(default_factory=dict)
    sent_up_to: dict[str, int] = field(default_factory=dict)
    task: Task | None = None
    attempts: int = 0
    retry_at: datetime | None = None
    error: str | None = None
    files: list[dict[str, str]] = field(default_factory=list)


class AlertRepository(Repository):
    indexes = {
        "alerts": [
            IndexModel("seen_at"),
            IndexModel([("watch", 1), ("seen_at", 1)]),
            IndexModel("same_as", partialFilterExpression={"same_as": {"$gt": ""}}),
            IndexModel([("unsent", 1), ("watch", 1)], partialFilterExpression={"unsent": True}),
            IndexModel([("task", 1), ("watch", 1)], partialFilterExpression={"task": "waiting"}),
        ]
    }

    async def _find(self, query: Document, sort: Any = _IN_ORDER, **options: Any) -> list[Alert]:
        return [as_record(Alert, one) async for one in self.db.alerts.find(query, sort=sort, **options)]

    async def _to_act_on(self, query: Document) -> list[Alert]:
        """Without those that were acted on during an outage, and only once a crash cannot take them back."""
        await Receipts(self.store).catch_up()
        if found := await self._find(query):
            # A read can see a write that is not yet in the journal. Any later write waits for it.
            await self.db.alerts.update_one({"_id": found[0].id}, {"$set": {"watch": found[0].watch}})
        return await self._with_summaries(found)

    async def _with_summaries(self, alerts: list[Alert]) -> list[Alert]:
        """An entry's article may have been read after its alert was made."""
        lacking = [alert for alert in alerts if alert.entry and not alert.summary]
        entries = await Entries(self.store).get(str(alert.entry) for alert in lacking) if lacking else {}
        for alert in lacking:
            if entry := entries.get(str(alert.entry)):
                alert.summary = entry.summary
        return alerts

    async def _count_by_watch(self, query: Document) -> dict[str, int]:
        counting = [{"$match": query}, {"$group": {"_id": "$watch", "count": {"$sum": 1}}}]
        return {one["_id"]: one["count"] async for one in await in_memory(self.db.alerts.aggregate, counting)}


class Alerts(AlertRepository):
    async def add(self, alerts: list[Alert]) -> None:
        """One that is stored already stays as it is."""
        writes = []
        for alert in alerts:
            document = storable({name: getattr(alert, name) for name in Alert.__slots__})
            writes.append(UpdateOne({"_id": document.pop("id")}, {"$setOnInsert": document}, upsert=True))
            if alert.same_as and alert.kind != "page":
                elsewhere = {"_id": alert.same_as, "source": {"$ne": alert.source}}
                writes.append(UpdateOne(elsewhere, {"$addToSet": {"also_on": alert.source}}))
        if writes:
            await self.db.alerts.bulk_write(writes)

    async def get(self, ids: Iterable[str]) -> list[Alert]:
        return await self._find({"_id": {"$in": list(ids)}})

    async def known(self, ids: Iterable[str]) -> dict[str, datetime]:
        """The `seen_at` of those that are stored."""
        cursor = self.db.alerts.find({"_id": {"$in": list(ids)}}, ["seen_at"])
        return {one["_id"]: one["seen_at"] for one in await cursor.to_list()}

    async def newest(
        self, watch: str | None, *, skip: int = 0, limit: int, without: Collection[object] = ()
    ) -> list[Alert]:
        """Those that people were told of. What was folded into them is left out."""
        query = {"same_as": None, "_id": {"$nin": list(without)}} | ({"watch": watch} if watch else {})
        found = await self._find(query, [("seen_at", -1)], skip=skip, limit=limit, projection={"html": False})
        return await self._with_summaries(found)

    async def of_kinds(
        self, watch: str, kinds: list[str], since: datetime, limit: int
    ) -> tuple[list[Alert], int]:
        """The newest since then, and how many there are in all."""
        query = {"watch": watch, "seen_at": {"$gte": since}, "kind": {"$in": kinds}, "same_as": None}
        return await self._find(query, [("seen_at", -1)], limit=limit), await self.db.alerts.count_documents(
            query
        )

    async def folded_into(self, alerts: Iterable[Alert]) -> dict[str, list[Alert]]:
        """By the id of each of these, its repeats on other sources."""
        found: dict[str, list[Alert]] = {alert.id: [] for alert in alerts if alert.also_on}
        for repeat in await self._find({"same_as": {"$in": list(found), "$gt": ""}}) if found else ():
            found[str(repeat.same_as)].append(repeat)
        return found

    async def told(
        self, watches: Iterable[str], since: datetime, alike: list[str] | None = None
    ) -> list[Alert]:
        """Entries' alerts that were not folded. With `alike`, only those that have one of these marks."""
        query = {
            "watch": {"$in": list(watches)},
            "seen_at": {"$gte": since},
            "kind": "entry",
            "same_as": None,
        }
        return await self._find(query | ({} if alike is None else {"alike": {"$in": alike}}))

    async def of_pages_like(self, alert: Alert, since: datetime) -> list[Alert]:
        """Its watch's latest alerts that share a mark with it."""
        query = {
            "watch": alert.watch,
            "seen_at": {"$gte": since},
            "kind": "page",
            "alike": {"$in": alert.alike},
        }
        return await self._find(query, [("seen_at", -1)], limit=_MOST_ALIKE)

    async def latest_like(self, alert: Alert) -> Alert | None:
        """That its watch has on the same page, or on a change of the same entry."""
        same = {"kind": "change", "entry": alert.entry} if alert.entry else {"kind": "page", "url": alert.url}
        found = await self._find({"watch": alert.watch, **same}, [("seen_at", -1)], limit=1)
        return found[0] if found else None

    async def note_reached(self, reached: Mapping[str, list[str]]) -> None:
        writes = [UpdateOne({"_id": one}, {"$set": {"reached": marks}}) for one, marks in reached.items()]
        if writes:
            await self.db.alerts.bulk_write(writes)

    async def count_tasks(self) -> dict[str, int]:
        """By watch, the downloads and commands that wait."""
        return await self._count_by_watch({"task": "waiting"})

    async def waiting_tasks(self, watch: str) -> list[Alert]:
        return await self._to_act_on({"task": "waiting", "watch": watch})

    async def reopen_tasks(self, ids: list[str], *, download: bool) -> None:
        """For a watch that has gained `download`, or else `run`."""
        lacking: Document = {"files": []} if download else {"task": None, "same_as": None}
        fresh = {"task": "waiting", "attempts": 0, "retry_at": None}
        await self.db.alerts.update_many(
            {"_id": {"$in": ids}, "kind": {"$ne": "failure"}, **lacking}, {"$set": fresh}
        )

    async def drop_tasks(self, watch: str) -> int:
        dropped = await self.db.alerts.update_many(
            {"task": "waiting", "watch": watch}, {"$set": {"task": None}}
        )
        return dropped.modified_count

    async def save_task(self, alert: Alert) -> None:
        progress = {name: getattr(alert, name) for name in ("task", "attempts", "retry_at", "error", "files")}
        unless_overtaken = {"_id": alert.id, "task": "waiting", "attempts": {"$lte": alert.attempts}}
        await Receipts(self.store).record(unless_overtaken, {"$set": storable(progress)})

    async def has_file(self, watch: str, url: str) -> bool:
        return await self.db.alerts.find_one({"watch": watch, "files.url": url}, {"_id": 1}) is not None


class Outbox(AlertRepository):
    """The alerts that a channel has yet to take. `sent_to` has a mark for each channel that has taken one."""

    async def without_summary(self) -> set[str]:
        """The entries of the alerts that wait and have none."""
        return set(await self.db.alerts.distinct("entry", {"unsent": True, "summary": None}))

    async def counts(self) -> dict[str, int]:
        """By watch."""
        return await self._count_by_watch({"unsent": True})

    async def count(self, watch: str, channel: str) -> int:
        return await self.db.alerts.count_documents(_lacking([watch], [channel]))

    async def watches_for(self, channel: str, watches: Iterable[str]) -> list[str]:
        """Those of them that have something for this channel."""
        return await self.db.alerts.distinct("watch", _lacking(watches, [channel]))

    async def waiting(self, watches: Iterable[str], marks: list[str]) -> list[Alert]:
        """Those that have none of these marks, oldest first."""
        return await self._to_act_on(_lacking(watches, marks))

    async def mark_sent(self, alerts: list[Alert], mark: str) -> None:
        await Receipts(self.store).record(_these(alerts), {"$addToSet": {"sent_to": mark}})

    async def mark_part_sent(self, alert: Alert, mark: str, characters: int) -> None:
        await Receipts(self.store).record(_these([alert]), {"$max": {f"sent_up_to.{mark}": characters}})

    async def mark_refused(self, alerts: list[Alert], mark: str) -> None:
        await self.db.alerts.update_many(_these(alerts), {"$inc": {f"refusals.{mark}": 1}})

    async def join_marks(self, recipients: list[str], channel: str) -> None:
        """A channel has the alerts that all its recipients have."""
        query = {"unsent": True, "sent_to": {"$all": recipients}}
        await self.db.alerts.update_many(query, {"$addToSet": {"sent_to": channel}})

    async def clear(self, watch: str, channels: list[str]) -> None:
        """Take out the alerts that have reached every channel that the watch has now."""
        query = {"unsent": True, "watch": watch, "sent_to": {"$all": channels}}
        await self.db.alerts.update_many(query, {"$set": {"unsent": False}})

    async def reopen(self, ids: list[str], *, had_by: list[str] | None) -> None:
        """Put back those that were never sent. With `had_by`, also the others, but not for those channels."""
        closed = {"_id": {"$in": ids}, "unsent": False, "same_as": None}
        await self.db.alerts.update_many({**closed, "sent_to": []}, {"$set": {"unsent": True}})
        if had_by is not None:
            change = {"$set": {"unsent": True}, "$addToSet": {"sent_to": {"$each": had_by}}}
            await self.db.alerts.update_many(closed, change)

    async def drop(self, watch: str) -> int:
        dropped = await self.db.alerts.update_many(
            {"unsent": True, "watch": watch}, {"$set": {"unsent": False}}
        )
        return dropped.modified_count


def _lacking(watches: Iterable[str], marks: list[str]) -> Document:
    return {"unsent": True, "watch": {"$in": list(watches)}, "sent_to": {"$nin": marks}}


def _these(alerts: list[Alert]) -> Document:
    return {"_id": {"$in": [alert.id for alert in alerts]}}
