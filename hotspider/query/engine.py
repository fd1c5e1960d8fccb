"""Runs statements. The database, the config folder and Scrapy are each opened only when one needs them."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import datetime
from typing import Any

from hotspider.config.catalogue import Catalogue, load_catalogue
from hotspider.config.files import RESERVED_NAMES
from hotspider.config.options import Options
from hotspider.fetching.runtime import LazyFetcher
from hotspider.fetching.sharing import SharedFetches
from hotspider.items import utc_now
from hotspider.parsing.urls import resolve
from hotspider.query.answers import QueryResult
from hotspider.query.errors import LimitError, QueryError, suggestion
from hotspider.query.limits import Limits
from hotspider.query.literals import literal
from hotspider.query.parser import parse
from hotspider.query.session import WebAccess
from hotspider.query.syntax import Describe, Predicate, Select, Statement, predicates, substitute
from hotspider.query.tables.base import Table
from hotspider.query.tables.documents import DOCUMENT_TABLES, DocumentTable
from hotspider.query.tables.lists import list_table
from hotspider.query.tables.stored import STORED_TABLES
from hotspider.query.values import Row, as_text, leaves, lookup
from hotspider.storage.store import Store, open_store

BUILT_IN_TABLES: dict[str, Table] = {table.name: table for table in (*DOCUMENT_TABLES, *STORED_TABLES)}

_CATALOGUE_SECONDS = 1


class Engine:
    """Get one from `open_engine`. It serves any number of statements at once."""

    def __init__(self, store: Store, shared: SharedFetches) -> None:
        self.store = store
        self._shared = shared
        self.fetcher = LazyFetcher(store)
        self._catalogue: Catalogue | None = None
        self._catalogue_expires = 0.0
        self._loading = asyncio.Lock()

    async def run(
        self, text: str, variables: Mapping[str, Any], limits: Limits, *, public_only: bool = False
    ) -> QueryResult:
        """Raises `QueryError` or `StoreFailure`. A fetch that fails is only noted in the answer."""
        session = WebAccess(
            store=self.store,
            download=self.fetcher.fetch,
            shared=self._shared,
            catalogue=self.catalogue,
            limits=limits,
            public_only=public_only,
            now=utc_now().astimezone(self.store.options.zone),
        )
        statement = await asyncio.to_thread(parse, text, variables, session.now)
        try:
            async with asyncio.timeout(limits.seconds):
                rows = await self._rows(statement, session)
        except TimeoutError:
            raise LimitError(f"The query took longer than the limit of {limits.seconds:g} s.") from None
        named = [column.output for column in statement.columns] if isinstance(statement, Select) else []
        columns = named or [(name,) for row in rows for name in row.fields]
        return QueryResult(
            rows, list(dict.fromkeys(columns)), session.fetches, session.elapsed, session.notes
        )

    async def catalogue(self) -> Catalogue:
        """The config folder, as it was at most a second ago."""
        async with self._loading:
            if self._catalogue is None or time.monotonic() > self._catalogue_expires:
                folder = self.store.options.config_dir
                self._catalogue = await asyncio.to_thread(load_catalogue, folder, self._catalogue)
                self._catalogue_expires = time.monotonic() + _CATALOGUE_SECONDS
            return self._catalogue

    async def _rows(self, statement: Statement, session: WebAccess) -> list[Row]:
        if isinstance(statement, Select):
            return await self._select(statement, session)
        if isinstance(statement, Describe):
            return [Row("table", (await self._table(statement.table, statement.at)).describe())]
        names = dict.fromkeys([*BUILT_IN_TABLES, *sorted((await self.catalogue()).lists)])
        return [Row("table", {"content": name}) for name in names]

    async def _table(self, name: str, at: int | None) -> Table:
        if name in BUILT_IN_TABLES and name in RESERVED_NAMES:
            return BUILT_IN_TABLES[name]
        catalogue = await self.catalogue()
        if name in catalogue.lists:
            return list_table(catalogue.lists[name])
        if name in BUILT_IN_TABLES:  # a list may have had the name first
            return BUILT_IN_TABLES[name]
        if name in catalogue.sites:
            hint = f" It is a site: select * from pages where source='{name}'"
        elif catalogue.problems_of(name):
            hint = f" Its file has a mistake, which `hotspider check {name}` shows."
        else:
            hint = suggestion(name, [*BUILT_IN_TABLES, *catalogue.lists])
        raise QueryError(f"No definition found for Table {name}{'.' if hint else ''}{hint}", at)

    async def _select(self, select: Select, session: WebAccess) -> list[Row]:
        table = await self._table(select.table, select.at)
        answered = {}
        for predicate in (*predicates(select.where), *predicates(select.having)):
            if (inner := predicate.select) and predicate not in answered:
                rows = await self._select(inner, session)
                are_links = isinstance(table, DocumentTable) and predicate.field.path == ("url",)
                answered[predicate] = await asyncio.to_thread(
                    _with_values, predicate, rows, are_links, session.now
                )
        where, having = substitute(select.where, answered), substitute(select.having, answered)
        return await table.select(replace(select, where=where, having=having), session)

    async def close(self) -> None:
        await self.fetcher.close()


def _with_values(predicate: Predicate, rows: list[Row], are_links: bool, now: datetime) -> Predicate:
    """Links are read as on the page that they came from, and those that are not to the web are dropped."""
    assert predicate.select
    path = predicate.select.columns[0].output
    found = [(row.url, value) for row in rows for value in leaves(lookup(row.fields, path))]
    if are_links:
        links = (resolve(as_text(value), base or as_text(value)) for base, value in found)
        found = [("", link) for link in links if link]
    return replace(predicate, values=tuple(dict.fromkeys(literal(value, now) for _, value in found)))


@asynccontextmanager
async def open_engine(options: Options, shared: SharedFetches | None = None) -> AsyncIterator[Engine]:
    """Use it within `runtime.run`."""
    async with open_store(options) as store:
        engine = Engine(store, shared or SharedFetches())
        try:
            yield engine
        finally:
            await engine.close()
