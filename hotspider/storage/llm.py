"""The language model's `answers`, the alerts that wait for it in `unjudged`, and its state in `llm`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import date, datetime
from hashlib import blake2b
from typing import Any

from pymongo import IndexModel, ReplaceOne

from hotspider.config.options import Options
from hotspider.items import utc_now
from hotspider.storage.alerts import Alert
from hotspider.storage.entries import StoredEntry
from hotspider.storage.store import Document, Repository, as_record, insert_new
from hotspider.storage.values import storable
from hotspider.text.words import as_headline

TRANSLATION, ACCOUNT = "translation", "account"
"""The jobs whose answers are shown with a story."""

_MOST_WAITING = 5000  # that are read at once


def setting_of(options: Options) -> str:
    """When this changes, what failed is tried again at once. It is too short to confirm a guess at a key."""
    text = f"{options.llm_url} {options.llm_model} {options.llm_key}"
    return blake2b(text.encode(), digest_size=3).hexdigest()


def today(options: Options) -> date:
    return utc_now().astimezone(options.zone).date()


@dataclass(slots=True)
class Translation:
    original: str
    language: str
    text: str


@dataclass(slots=True)
class Citation:
    source: str
    title: str
    url: str | None


@dataclass(slots=True)
class StoryAccount:
    """A few sentences on a story, written by a language model."""

    texts: dict[str, str]
    """By language, `zh` and `en`."""
    written_from: list[Citation]
    extent: int
    """Grows by one each time that the titles and summaries that it was written from double."""


@dataclass(slots=True, kw_only=True)
class Question:
    id: str
    """It is asked once for each id, even if its `data` has changed since."""
    data: Document
    """All that the model sees of it."""
    sources: list[str] = field(default_factory=list)
    """Whose text is in it."""
    story: str | None = None
    """The story that its answer is shown with."""
    notes: Document = field(default_factory=dict)
    """Kept beside the answer."""


class Answers(Repository):
    indexes = {
        "answers": [*(IndexModel(name, sparse=True) for name in ("story", "original")), IndexModel("at")]
    }

    async def get(self, ids: Iterable[str], setting: str) -> dict[str, Document | None]:
        """None for a question to which the model of this `setting` has given no usable answer."""
        query = {"_id": {"$in": list(ids)}, "$or": [{"value": {"$ne": None}}, {"setting": setting}]}
        return {one["_id"]: one["value"] async for one in self.db.answers.find(query, ["value"])}

    async def add(self, job: str, setting: str, answered: Iterable[tuple[Question, Document | None]]) -> None:
        writes = []
        for question, value in answered:
            record = {"job": job, "setting": setting, "value": value, "sources": question.sources}
            record |= {"story": question.story, **question.notes} if question.story and value else {}
            writes.append(ReplaceOne({"_id": question.id}, storable(record | {"at": utc_now()}), upsert=True))
        await self.db.answers.bulk_write(writes)

    async def on_stories(
        self, stories: Mapping[str, Sequence[StoredEntry]]
    ) -> tuple[dict[str, list[Translation]], dict[str, StoryAccount]]:
        """Give all their entries. An account lapses when an entry that it was written from leaves."""
        translations: dict[str, list[Translation]] = {story: [] for story in stories}
        accounts = {}
        found = await self.db.answers.find({"story": {"$in": list(stories)}}).to_list()
        for one in sorted(found, key=lambda one: one["at"]):
            story, value = one["story"], one["value"]
            entries = {entry.id: entry for entry in stories[story]}
            if one["job"] == TRANSLATION:
                translations[story].append(Translation(one["original"], one["language"], value["text"]))
            elif entries.keys() >= set(one["entries"]):
                used = (entries[name] for name in one["entries"])
                cited = [Citation(entry.source, entry.title, entry.url) for entry in used]
                accounts[story] = StoryAccount(value, cited, one["extent"])
        return translations, accounts

    async def translations(self, titles: Iterable[str], language: str) -> dict[str, str]:
        """By title, for those that have been a hot story's headline."""
        headlines = {title: storable(as_headline(title)) for title in titles}
        found = self.db.answers.find({"original": {"$in": list(headlines.values())}, "language": language})
        texts = {one["original"]: one["value"]["text"] async for one in found}
        return {title: texts[headline] for title, headline in headlines.items() if headline in texts}

    async def delete_before(self, moment: datetime) -> None:
        await self.db.answers.delete_many({"at": {"$lt": moment}})


class Unjudged(Repository):
    """Alerts that meet a watch's other conditions, and wait to be judged by its `about`."""

    async def add(self, alerts: Iterable[Alert]) -> None:
        now = utc_now()
        documents = [{"_id": alert.id, **storable(asdict(alert)), "at": now} for alert in alerts]
        await insert_new(self.db.unjudged, documents)

    async def waiting(self, watch: str) -> list[tuple[Alert, datetime]]:
        """Each with the time since when, oldest first."""
        order = [("at", 1), ("seen_at", 1), ("rank", 1)]
        found = self.db.unjudged.find({"watch": watch}, sort=order, limit=_MOST_WAITING)
        return [(as_record(Alert, one), one["at"]) async for one in found]

    async def remove(self, ids: Iterable[str]) -> None:
        await self.db.unjudged.delete_many({"_id": {"$in": list(ids)}})

    async def drop(self, watches: Iterable[str]) -> None:
        await self.db.unjudged.delete_many({"watch": {"$in": list(watches)}})

    async def count(self) -> int:
        return await self.db.unjudged.count_documents({})


@dataclass(slots=True)
class Usage:
    requests: int = 0
    tokens: int = 0
    unusable: int = 0
    """Questions to which the answer was cut off or made no sense."""


@dataclass(slots=True)
class ModelState:
    trouble: str | None = None
    """Why the last request failed."""
    rests_until: datetime | None = None
    is_unfit: bool = False


class ModelRecords(Repository):
    async def usage(self, day: date) -> Usage:
        return as_record(Usage, await self.db.llm.find_one({"_id": str(day)}) or {})

    async def reserve(self, day: date, tokens: int, budget: float) -> bool:
        """Count a request, unless it would overrun the budget. Workers that ask at once cannot both fit."""
        await self.count(day, tokens=0)
        fits = {"_id": str(day), "tokens": {"$lte": budget - tokens}}
        spent = await self.db.llm.update_one(fits, {"$inc": {"tokens": tokens, "requests": 1}})
        return bool(spent.matched_count)

    async def count(self, day: date, **more: int) -> None:
        await self.db.llm.update_one({"_id": str(day)}, {"$inc": more}, upsert=True)

    async def state(self, setting: str) -> ModelState:
        return as_record(ModelState, await self.db.llm.find_one({"_id": setting}) or {})

    async def note(self, setting: str, **state: Any) -> None:
        await self.db.llm.update_one({"_id": setting}, {"$set": storable(state)}, upsert=True)
