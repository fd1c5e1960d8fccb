"""Any document on the web as a table."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from http.client import responses

from pydantic import ValidationError

from hotspider.config.source import Render
from hotspider.config.templates import mask
from hotspider.errors import Cause, SourceError
from hotspider.messages import Reply
from hotspider.parsing.urls import MAX_URL_LENGTH, web_url
from hotspider.query import readers
from hotspider.query.batches import Batch
from hotspider.query.errors import QueryError
from hotspider.query.plan import Kind, Schema
from hotspider.query.secrets import secrets_in_url
from hotspider.query.session import WebAccess
from hotspider.query.syntax import Keys
from hotspider.query.tables.remote import RemoteTable
from hotspider.query.values import Row

_SELECTORS = ("xpath", "css", "itemPath")
_WITHOUT_SCHEME = re.compile(r"[\w-]+(\.[\w-]+)+(:\d+)?([/?]|$)")


@dataclass(frozen=True, kw_only=True)
class DocumentTable(RemoteTable):
    read: Callable[[Reply, Keys], Iterable[Row]]

    def address(self, keys: Keys) -> str:
        url, _ = _url_and_render(keys)
        return mask(url, secrets_in_url(url))

    async def fetch(self, keys: Keys, reads: frozenset[str], session: WebAccess) -> Batch:
        from hotspider.fetching.requests import request_for  # a query of stored data needs no Scrapy

        url, render = _url_and_render(keys)
        secrets = secrets_in_url(url)

        async def download() -> tuple[Reply, int]:
            reply = await session.fetch(request_for(url, render=render, secrets=secrets))
            if not 200 <= reply.status < 300:
                status = f"{reply.status} {responses.get(reply.status, '')}".strip()
                raise SourceError(Cause.HTTP, f"The site answered {status}.")
            return replace(reply, ajax=()), len(reply.body)

        reply = await session.share(url, (url, render), download)
        base = url if secrets else reply.url  # that one is masked
        return Batch(partial(self.read, reply, keys), base, {"url": keys["url"].text})


def _url_and_render(keys: Keys) -> tuple[str, Render | None]:
    """Checks the keys too, so that a mistake in them costs the site nothing."""
    given = keys["url"]
    text = f"http://{given.text}" if _WITHOUT_SCHEME.match(given.text) else given.text  # as YQL did
    if not (url := web_url(text)):
        raise QueryError(f"Expected an http or https URL of at most {MAX_URL_LENGTH:,} characters.", given.at)
    if len(selectors := [name for name in _SELECTORS if name in keys]) > 1:
        raise QueryError(f"Give only one of {' and '.join(selectors)}.", keys[selectors[-1]].at)
    if charset := keys.get("charset"):
        try:
            "".encode(charset.text)
        except (LookupError, ValueError):
            raise QueryError(f"There is no charset '{charset.text}'.", charset.at) from None
    return url, _render(keys)


def _render(keys: Keys) -> Render | None:
    if wait_for := keys.get("wait_for"):
        try:
            return Render(wait_for=wait_for.text)
        except ValidationError:
            raise QueryError("wait_for is not a valid CSS or XPath selector.", wait_for.at) from None
    return Render() if readers.is_set(keys, "render") else None


def _table(
    name: str,
    description: str,
    read: Callable[[Reply, Keys], Iterable[Row]],
    example: str,
    optional_keys: str = "",
    schema: Schema | None = None,
) -> DocumentTable:
    keys = {"url": True} | dict.fromkeys(optional_keys.split(), False)
    example = f"select * from {name} where url='https://example.org/{example}"
    return DocumentTable(
        name=name, description=description, example=example, keys=keys, schema=schema, read=read
    )


DOCUMENT_TABLES = [
    _table(
        "html",
        "The elements of a page that an XPath or a CSS selector matches.",
        readers.html_rows,
        "' and css='h2 a'",
        "xpath css flatten render wait_for charset compat",
    ),
    _table(
        "json",
        "A JSON document, or the items at a dotted path.",
        readers.json_rows,
        "a.json' and itemPath='data.items'",
        "itemPath charset",
    ),
    _table(
        "xml",
        "An XML document, or the elements at a dotted path or an XPath.",
        readers.xml_rows,
        "a.xml' and itemPath='shop.book'",
        "itemPath xpath charset",
    ),
    *(
        _table(name, "The items of an RSS, Atom or JSON feed.", readers.feed_rows, "feed.xml'", "charset")
        for name in ("rss", "atom", "feed")
    ),
    _table(
        "csv",
        "The rows of a CSV file.",
        readers.csv_rows,
        "a.csv' and header=true",
        "header columns delimiter charset",
    ),
    _table(
        "pdf",
        "The text of each page of a PDF.",
        readers.pdf_rows,
        "a.pdf'",
        schema={"page": Kind.NUMBER, "text": Kind.TEXT},
    ),
    _table(
        "sitemap",
        "The URLs in a sitemap, or the sitemaps in an index.",
        readers.sitemap_rows,
        "sitemap.xml'",
        schema={"loc": Kind.TEXT, "lastmod": Kind.TIME, "changefreq": Kind.TEXT, "priority": Kind.NUMBER},
    ),
]
