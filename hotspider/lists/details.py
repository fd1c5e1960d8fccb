"""`follow.refresh`: a row's details are fetched when it is new or has changed, and after that seldom."""

import hashlib
from collections.abc import Awaitable, Callable
from datetime import timedelta
from typing import Any

from hotspider.config.lists import ListSource
from hotspider.config.templates import TemplateContext
from hotspider.errors import SourceError
from hotspider.items import utc_now
from hotspider.lists.requests import details_url
from hotspider.parsing.rows import DocumentRow
from hotspider.storage.clock import is_ahead
from hotspider.storage.details import Details, RowDetails
from hotspider.storage.entries import entry_id
from hotspider.storage.outage import OptionalStore

_MOVE_BY_THEMSELVES = {"heat", "published", "url"}
_SAVE_EVERY = 25  # so that a long first visit that is cut short need not start again
_KEPT_LONGER = timedelta(days=7)


class KnownDetails:
    """For one visit. While MongoDB is away nothing is known, and every row's details are fetched."""

    def __init__(self, source: ListSource, store: OptionalStore) -> None:
        assert source.follow and source.follow.refresh
        self._source, self._follow, self._store = source, source.follow, store
        self._refresh = timedelta(seconds=source.follow.refresh)
        own = source.follow.model_copy(
            update={"refresh": None}
        )  # a new interval leaves what is known as it is
        self._extraction_id = source.model_copy(update={"follow": own}).extraction_id
        self._stored: dict[str, RowDetails] = {}
        self._unsaved: list[RowDetails] = []

    async def load(self, rows: list[DocumentRow], context: TemplateContext) -> None:
        self._context = context
        ids = [self._id(row) for row in rows]
        self._stored = await self._store.attempt(Details, lambda stored: stored.get(ids)) or {}

    async def fill(self, row: DocumentRow, fetch: Callable[[], Awaitable[None]]) -> None:
        """Give the row its details. If `fetch` is needed and fails, the row gets the old ones."""
        name, fingerprint, own = self._id(row), self._fingerprint(row), dict(row.values)
        known = self._stored.get(name)
        is_fresh = known and not is_ahead(known.fetched_at) and utc_now() < known.fetched_at + self._refresh
        if known and is_fresh and known.fingerprint == fingerprint:
            row.values.update(known.values)
            return
        try:
            await fetch()
        except SourceError:
            if known:
                row.values.update(
                    (key, value) for key, value in known.values.items() if key in self._follow.fields
                )
            raise
        # A page that gave nothing may have been a wall, and is asked for again.
        if values := {key: value for key, value in row.values.items() if value != own.get(key)}:
            await self._remember(name, fingerprint, self._context.mask(values))

    async def save(self) -> None:
        unsaved, self._unsaved = self._unsaved, []
        if unsaved:
            await self._store.attempt(Details, lambda stored: stored.put(unsaved))

    async def _remember(self, name: str, fingerprint: str, values: dict[str, Any]) -> None:
        now = utc_now()
        forget_at = now + self._refresh + _KEPT_LONGER
        self._unsaved.append(
            RowDetails(
                id=name,
                source=self._source.name,
                fingerprint=fingerprint,
                values=values,
                fetched_at=now,
                forget_at=forget_at,
            )
        )
        if len(self._unsaved) >= _SAVE_EVERY:
            await self.save()

    def _id(self, row: DocumentRow) -> str:
        key = row.values.get(self._source.key or "id")
        try:
            return entry_id(self._source.name, str(key or details_url(self._follow, row, self._context)))
        except SourceError:  # it has no URL, as fetching its details will say
            return ""

    def _fingerprint(self, row: DocumentRow) -> str:
        changed = self._follow.changed
        names = sorted(row.values.keys() - _MOVE_BY_THEMSELVES) if changed is None else changed
        values = [(name, row.values.get(name)) for name in names]
        return hashlib.sha256(ascii([self._extraction_id, values]).encode()).hexdigest()[:16]
