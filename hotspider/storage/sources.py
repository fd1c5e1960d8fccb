"""The `sources` collection: how each source is doing, and what its next visit needs to know."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from typing import Self

from pymongo import UpdateOne

from hotspider.errors import Notice, SourceError
from hotspider.storage.store import Document, Repository, as_record
from hotspider.storage.together import by_ids, together
from hotspider.storage.values import storable


@dataclass(frozen=True, kw_only=True)
class Usual:
    """What a list gives when it is well, learnt anew after each edit of its file."""

    rows: list[int] = field(default_factory=list)
    """How many the latest trusted visits had."""
    shares: dict[str, float] = field(default_factory=dict)
    """For each field that was ever seen, the least share of the rows that have it."""
    title_length: float = 0
    scarce_since: datetime | None = None
    """Since when some field has been below its share."""
    doubts: int = 0
    """How many answers in a row were unlike the list."""
    doubted: str = ""
    """A digest of the titles in the last of those."""
    loose_params: list[str] = field(default_factory=list)
    """The parameters of its links that change by themselves."""


@dataclass(frozen=True, kw_only=True)
class SourceState:
    name: str
    last_attempt: datetime | None = None
    last_success: datetime | None = None
    last_change: datetime | None = None
    failures: int = 0
    """In a row."""
    cause: str | None = None
    message: str | None = None
    advice: str | None = None
    warnings: list[Notice] = field(default_factory=list)
    """What the last good visit lacked."""
    degraded_visits: int = 0
    """How many good visits in a row had warnings."""
    degraded_since: datetime | None = None
    extraction_id: str | None = None
    """Of the config under which it was last visited."""

    # Lists only. A site keeps these for each page, in the frontier.
    rows: int | None = None
    interval: float | None = None
    next_visit: datetime | None = None
    rests_until: datetime | None = None
    """Its host has asked us to stay away until then."""
    history: dict[str, float] = field(default_factory=dict)
    etag: str | None = None
    last_modified: str | None = None
    components_id: str | None = None
    """Of the user's pipelines that the latest snapshot went through."""
    needs_browser: bool = False
    usual: Usual = field(default_factory=Usual)
    not_modified: int = 0
    """How many visits in a row were answered with 304."""
    validators_lie: bool = False
    """The list has changed while its validators did not."""

    def succeeded(self, now: datetime, *, changed: bool, warnings: Sequence[Notice] = ()) -> Self:
        return replace(
            self.warned(now, warnings),
            last_attempt=now,
            last_success=now,
            last_change=now if changed else self.last_change,
            failures=0,
            cause=None,
            message=None,
            advice=None,
        )

    def warned(self, now: datetime, warnings: Sequence[Notice]) -> Self:
        return replace(
            self,
            warnings=list(warnings),
            degraded_visits=self.degraded_visits + 1 if warnings else 0,
            degraded_since=(self.degraded_since or now) if warnings else None,
        )

    def failed(self, now: datetime, error: SourceError) -> Self:
        return replace(
            self,
            last_attempt=now,
            failures=self.failures + 1,
            cause=error.cause.value,
            message=error.message,
            advice=error.advice,
        )


class SourceStates(Repository):
    @together
    async def get(self, names: list[str]) -> list[SourceState]:
        return [
            _as_state(one or {"name": name})
            for name, one in zip(names, await by_ids(self.db.sources, names), strict=True)
        ]

    async def all(self) -> dict[str, SourceState]:
        return {one["_id"]: _as_state(one) async for one in self.db.sources.find()}

    async def save(self, states: Iterable[SourceState]) -> None:
        writes = [
            UpdateOne({"_id": one.name}, {"$set": storable(asdict(one))}, upsert=True) for one in states
        ]
        if writes:
            await self.db.sources.bulk_write(writes)


def _as_state(document: Document) -> SourceState:
    warnings = [Notice(**one) for one in document.get("warnings", ())]
    usual = as_record(Usual, document.get("usual") or {})
    return as_record(SourceState, {**document, "warnings": warnings, "usual": usual})


class Notices(Repository):
    """A source or watch has at most one notice on each topic, and is `degraded` until it is cleared."""

    async def put(self, name: str, topic: str, notice: Notice) -> None:
        document = storable({"name": name, "message": notice.message, "advice": notice.advice})
        await self.db.notices.replace_one({"_id": f"{name} {topic}"}, document, upsert=True)

    async def clear(self, name: str, topic: str) -> None:
        await self.db.notices.delete_one({"_id": f"{name} {topic}"})

    async def clear_all(self, names: Iterable[str], topic: str) -> None:
        await self.db.notices.delete_many({"_id": {"$in": [f"{name} {topic}" for name in names]}})

    async def all(self) -> dict[str, list[Notice]]:
        found = defaultdict(list)
        async for one in self.db.notices.find(sort=[("_id", 1)]):
            found[one["name"]].append(Notice(one["message"], one["advice"]))
        return dict(found)
