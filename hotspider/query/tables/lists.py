"""A configured list as a table. It is fetched afresh, and its `params` are the keys."""

import secrets
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from hotspider import meta
from hotspider.config.lists import ListSource
from hotspider.config.templates import TemplateContext, mask, names_in
from hotspider.errors import SourceError
from hotspider.items import Entry
from hotspider.messages import Reply
from hotspider.parsing.urls import origin_of, resolve
from hotspider.query.batches import Batch
from hotspider.query.errors import QueryError
from hotspider.query.plan import Kind
from hotspider.query.secrets import secrets_in_keys
from hotspider.query.session import WebAccess
from hotspider.query.syntax import Keys
from hotspider.query.tables.remote import RemoteTable
from hotspider.query.values import Row

if TYPE_CHECKING:
    from scrapy import Request

_TYPED_FIELDS = {"heat": Kind.NUMBER, "published": Kind.TIME}
_OWN_FIELDS = ("title", "url", "id", *_TYPED_FIELDS)


@dataclass(frozen=True, kw_only=True)
class ListTable(RemoteTable):
    source: ListSource

    def address(self, keys: Keys) -> str:
        params = self._params(keys)
        self._check_hosts(params)
        context = self.source.template_context(params=params)
        try:
            url: str = context.mask(self._fill(context, self.source.url))
        except SourceError:  # the fetch will say why
            return self.name
        return mask(url, secrets_in_keys(params))

    async def fetch(self, keys: Keys, reads: frozenset[str], session: WebAccess) -> Batch:
        params = self._params(keys)
        key = (self.name, self.source.extraction_id, *sorted(params.items()))
        entries = await session.share(self.address(keys), key, partial(self._read, params, session))
        rows = [Row(self.source.row_name, self._fields(entry, reads)) for entry in entries]
        given = {name: value.text for name, value in keys.items()}
        return Batch(partial(list, rows), keys=given)

    def _params(self, keys: Keys) -> dict[str, str]:
        """Those that differ from the config's."""
        return {name: value.text for name, value in keys.items() if value.text != self.source.params[name]}

    async def _read(self, params: dict[str, str], session: WebAccess) -> tuple[list[Entry], int]:
        from hotspider.lists.reading import read_list

        # Few or no rows are a fault in a board, but an ordinary answer to a search.
        source = self.source.model_copy(update={"min_rows": 0}) if params else self.source
        fetcher = _ListFetcher(session, secrets_in_keys(params))
        try:
            reading = await read_list(source, fetcher, params=params, public_only=session.public_only)
        except SourceError as error:
            raise SourceError(error.cause, mask(error.message, fetcher.secrets), error.advice) from None
        except ExceptionGroup as errors:  # a limit, met by the follow-ups
            raise errors.exceptions[0] from None
        return reading.entries, len(repr(reading.entries))

    def _fields(self, entry: Entry, reads: frozenset[str]) -> dict[str, Any]:
        """The config's fields side by side. `key` and `extra`, as in `entries`, are there when named."""
        fields: dict[str, Any] = {"rank": entry.rank}
        for name in self.source.field_names:
            fields[name] = getattr(entry, name) if name in _OWN_FIELDS else entry.extra.get(name)
        return {name: getattr(entry, name) for name in ("key", "extra") if name in reads} | fields

    def _check_hosts(self, params: dict[str, str]) -> None:
        """The config's secrets go to its hosts, so no value may move a request to another."""
        source = self.source
        unset = {name: secrets.token_hex() for name, value in source.params.items() if value is None}
        for template in (source.url, *source.warm_up, *([source.follow.url] if source.follow else [])):
            if not params or names_in(template).isdisjoint({*params, "params"}):
                continue
            try:
                asked, usual = (
                    self._fill(source.template_context(params=each), template) for each in (params, unset)
                )
            except SourceError as error:
                raise QueryError(mask(str(error), secrets_in_keys(params))) from None
            if _origin(asked) != _origin(usual):
                raise QueryError(f"A query cannot change the host of {self.name}. Add a board to its file.")

    def _fill(self, context: TemplateContext, template: str) -> str:
        """With stand-ins for what is known only while the list is being read."""
        fields = {name: "0" for name in self.source.field_names if name not in self.source.params}
        page = {"page": self.source.paging.start} if self.source.paging else {}
        return context.render_url(template, fields | page)


def _origin(url: str) -> str:
    return origin_of(resolve(url, "http://relative.invalid") or "none://")


@dataclass
class _ListFetcher:
    """Holds a list's further requests, for pages and rows, to the query's limits."""

    session: WebAccess
    secrets: tuple[str, ...]
    is_first: bool = True

    async def fetch(self, request: "Request") -> Reply:
        self.session.spend_fetches(0 if self.is_first else 1)
        self.is_first = False
        request.meta[meta.SECRETS] += self.secrets
        return await self.session.fetch(request)


def list_table(source: ListSource) -> ListTable:
    required = [name for name, value in source.params.items() if value is None]
    where = " where " + " and ".join(f"{name}='...'" for name in required) if required else ""
    fields = {name: _TYPED_FIELDS.get(name, Kind.ANY) for name in source.field_names}
    return ListTable(
        name=source.name,
        description=source.title or source.name,
        example=f"select * from {source.name}{where} limit 10",
        keys={name: name in required for name in source.params},
        schema={"rank": Kind.NUMBER, **fields, "key": Kind.TEXT, "extra": Kind.ANY},
        source=source,
    )
