"""Sitemaps, read as a stream and by their bytes: XML, indexes, RSS, Atom or text, gzipped or not."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import lru_cache, partial
from itertools import chain
from typing import Any

from lxml import etree
from w3lib.encoding import read_bom

from hotspider.errors import Cause, SourceError
from hotspider.parsing.urls import resolve

MAX_SITEMAP_SIZE = 100 * 1024 * 1024
"""After decompression: twice what sitemaps.org allows, because real sites overshoot."""
MAX_SITEMAP_DEPTH = 32

_CHUNK = 65536
_GZIP_LAYERS = 2
_ENTRY_DEPTH = 3  # rss > channel > item
_ENTRY_TAGS = frozenset({"url", "sitemap", "item", "entry"})
_ROOT_TAGS = frozenset({"urlset", "sitemapindex", "rss", "rdf", "feed"})
_DATE_TAGS = ("lastmod", "updated", "pubdate", "published", "date")
_FIELD_TAGS = frozenset({"loc", "link", "guid", "changefreq", "priority", *_DATE_TAGS})
_FREQUENCIES = frozenset({"always", "hourly", "daily", "weekly", "monthly", "yearly", "never"})
_XML_START = re.compile(rb"<\?xml|<(?:urlset|sitemapindex|rss|feed)\b")
_HTML_START = re.compile(rb"<(?:!doctype )?html", re.IGNORECASE)
_BARE_AMPERSAND = re.compile(rb"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#\w+);)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class SitemapEntry:
    url: str
    is_sitemap: bool = False
    lastmod: datetime | None = None
    changefreq: str | None = None
    priority: float | None = None


def read_sitemap(body: bytes, url: str) -> Iterator[SitemapEntry]:
    """The entries of the sitemap at `url`. Those before a fault are given before its SourceError."""
    chunks = _chunks(body, url)
    first = next(chunks, b"").removeprefix(codecs.BOM_UTF8).lstrip()
    # Servers print warnings before the XML.
    start = _XML_START.search(first)
    if not start and _HTML_START.search(first):
        raise SourceError(Cause.UNREADABLE, f"{url} is not a sitemap: it is an HTML page.")
    if start or first.startswith(b"<"):
        yield from _read_xml(chain([first[start.start() if start else 0 :]], chunks), url)
    else:
        yield from _read_text(chain([first], chunks), url)


def _chunks(body: bytes, url: str) -> Iterator[bytes]:
    """The decompressed bytes, in pieces that do not end inside an entity, a CDATA section or a line."""
    size, rest = 0, b""
    for chunk in _decompressed(body, url):
        size += len(chunk)
        if size > MAX_SITEMAP_SIZE:
            limit = f"{MAX_SITEMAP_SIZE >> 20} MiB"
            raise SourceError(Cause.TOO_LARGE, f"The sitemap {url} holds more than {limit}.")
        chunk = rest + chunk
        end = chunk.rfind(b"</") if b"</" in chunk else max(chunk.rfind(b"\n"), chunk.rfind(b"\r"))
        if (section := chunk.rfind(b"<![CDATA[", 0, max(end, 0))) > chunk.rfind(b"]]>", 0, max(end, 0)):
            end = section
        end = end if end > 0 else len(chunk)
        yield chunk[:end]
        rest = chunk[end:]
    yield rest


def _decompressed(body: bytes, url: str) -> Iterator[bytes]:
    stream: io.BufferedReader[Any] = io.BufferedReader(io.BytesIO(body))
    try:
        for _ in range(_GZIP_LAYERS):
            if stream.peek(2).startswith(b"\x1f\x8b"):
                stream = io.BufferedReader(gzip.GzipFile(fileobj=stream, mode="rb"))
        encoding, mark = read_bom(stream.peek(4))
        chunks = iter(partial(stream.read, _CHUNK), b"")
        if encoding and mark and encoding != "utf-8":
            stream.read(len(mark))
            texts = codecs.iterdecode(chunks, encoding, "replace")
            chunks = (re.sub(r"^<\?xml[^>]*>", "", text).encode() for text in texts)
        yield from chunks
    except (OSError, EOFError, zlib.error) as error:
        raise SourceError(Cause.UNREADABLE, f"The sitemap {url} is a damaged gzip file: {error}.") from error


def _read_text(chunks: Iterable[bytes], url: str) -> Iterator[SitemapEntry]:
    for chunk in chunks:
        for line in map(str.strip, chunk.decode(errors="replace").splitlines()):
            if line.lower().startswith(("http://", "https://", "/")) and (found := resolve(line, url)):
                yield SitemapEntry(found)


def _read_xml(chunks: Iterable[bytes], url: str) -> Iterator[SitemapEntry]:
    collector = _Collector(url)
    parser = etree.XMLParser(target=collector, recover=True, resolve_entities="internal")
    for chunk in chunks:
        # Many sitemaps leave the & of a query unescaped, and libxml2 would drop it with the name after it.
        parser.feed(
            _BARE_AMPERSAND.sub(lambda match: match[1] or b"&amp;", chunk) if b"&" in chunk else chunk
        )
        yield from collector.entries
        collector.entries.clear()
    with suppress(etree.XMLSyntaxError):
        parser.close()
    yield from collector.entries


class _Collector:
    """An lxml parser target: no tree is built."""

    def __init__(self, url: str) -> None:
        self.entries: list[SitemapEntry] = []
        self._url = url
        self._depth = self._entry_depth = 0
        self._is_index = False
        self._fields: dict[str, str] = {}
        self._text: list[str] = []
        self.data = self._text.append

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        self._text.clear()
        name = _local_name(tag)
        if self._depth == 1:
            if name not in _ROOT_TAGS:
                message = f"{self._url} is not a sitemap: it starts with <{name[:20]}>."
                raise SourceError(Cause.UNREADABLE, message)
            self._is_index = name == "sitemapindex"
        elif not self._entry_depth:
            if name in _ENTRY_TAGS and self._depth <= _ENTRY_DEPTH:
                self._entry_depth = self._depth
        elif name == "link" and "href" in attributes and attributes.get("rel", "alternate") == "alternate":
            self._fields.setdefault("href", attributes["href"])
        if self._depth > MAX_SITEMAP_DEPTH:
            message = f"The sitemap {self._url} nests elements more than {MAX_SITEMAP_DEPTH} deep."
            raise SourceError(Cause.TOO_LARGE, message)

    def end(self, tag: str) -> None:
        if self._depth == self._entry_depth:
            if self._is_index:
                self._fields["text"] = "".join(self._text).strip()
            self._finish_entry()
            self._entry_depth = 0
        elif self._entry_depth and self._depth == self._entry_depth + 1:
            name = _local_name(tag)
            if name in _FIELD_TAGS and (text := "".join(self._text).strip()):
                if name == "loc" and name in self._fields:  # an index that lists its sitemaps in one element
                    self._finish_entry()
                self._fields.setdefault(name, text)
        self._depth -= 1
        self._text.clear()

    def close(self) -> None:
        self._finish_entry()

    def _finish_entry(self) -> None:
        fields, self._fields = self._fields, {}
        location = fields.get("loc") or fields.get("link") or fields.get("href")
        # Some feeds give the address only as an id, and some indexes leave out <loc>.
        stray = fields.get("guid") or fields.get("text") or ""
        location = location or (stray if stray.startswith(("http://", "https://")) else None)
        if location and (url := resolve(location, self._url)):
            date = next(filter(None, map(fields.get, _DATE_TAGS)), "")
            changefreq = fields.get("changefreq", "").lower()
            self.entries.append(
                SitemapEntry(
                    url,
                    self._is_index,
                    _time(date[:64]),
                    changefreq if changefreq in _FREQUENCIES else None,
                    _priority(fields["priority"]) if "priority" in fields else None,
                )
            )


@lru_cache(maxsize=256)
def _local_name(tag: str) -> str:
    return tag.rpartition("}")[2].rpartition(":")[2].lower()


@lru_cache(maxsize=1024)
def _time(text: str) -> datetime | None:
    """A W3C datetime, which may stop at the year or month, or RSS's RFC 822 date."""
    padded = text.replace("/", "-") + {4: "-01-01", 7: "-01"}.get(len(text), "")
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError, OverflowError):
            time = parse(padded)
            return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    return None


def _priority(text: str) -> float | None:
    try:
        priority = float(text.replace(",", "."))
    except ValueError:
        return None
    return priority if 0 <= priority <= 1 else None
