"""From a list's responses to its ranked entries, with an account of what was left out and why."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from typing import Any

from hotspider.config.fields import BUILT_IN_TYPES, Condition, Fields, reading_order
from hotspider.config.lists import MAX_ENTRIES, ListSource
from hotspider.config.selectors import Language
from hotspider.config.source import Source
from hotspider.config.templates import MASK, TemplateContext, names_in
from hotspider.errors import Cause, Notice, SourceError
from hotspider.items import Entry, utc_now
from hotspider.messages import Reply
from hotspider.parsing.actions import element_acts
from hotspider.parsing.decoding import sniff
from hotspider.parsing.documents import Document, Rows, parse_document
from hotspider.parsing.fields import FieldReader, UnreadableValue, as_text, key_of
from hotspider.parsing.markup import Element, is_element, text_of
from hotspider.parsing.numbers import parse_number
from hotspider.parsing.urls import resolve
from hotspider.parsing.views import rows_of_views

MAX_MATCHES = 500_000

_REPEATED = "the same key as a better row (if they are different things, set `key`)"

_SHELL_TEXT_LENGTH = 200
_ARRAY_SEARCH_DEPTH = 8


@dataclass(slots=True)
class Extraction:
    entries: list[Entry] = field(default_factory=list)
    matched: int = 0
    """How many rows the responses had."""
    left_out: Counter[str] = field(default_factory=Counter)
    """How many rows went, by the reason."""
    missing: Counter[str] = field(default_factory=Counter)
    """How many entries lack each field."""
    filtered: int = 0
    """How many rows `keep` and `drop` left out."""
    untitled: int = 0
    """How many rows were left out for want of a title."""
    hints: list[str] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)
    """Values that the site has and the entries lack. A crawl says these too."""

    @property
    def explanation(self) -> list[str]:
        """Sentences that say how the rows became the entries."""
        count = len(self.entries)
        return [
            f"{self.matched} {'row' if self.matched == 1 else 'rows'} matched, and {count} kept.",
            *(f"{number} left out: {reason}." for reason, number in self.left_out.items() if number),
            *(f"`{name}` is missing from {number} of {count}." for name, number in self.missing.items()),
            *self.hints,
            *map(str, self.warnings),
        ]


@dataclass(slots=True)
class DocumentRow:
    node: Any
    values: dict[str, Any]
    reader: FieldReader


class Extractor:
    """Gathers one visit's pages and follow-ups. Its methods raise SourceError."""

    def __init__(self, source: ListSource, now: datetime, context: TemplateContext | None = None) -> None:
        self.rows: list[DocumentRow] = []
        self.base_url, self.link_encoding = "", "utf-8"
        self.next_page: str | int | None = None
        """What `paging.next` found in the last page."""
        self.is_tailing_off = False
        """The last page had fewer rows than each before it, as the end of a list has."""
        self.acting_links: set[str | None] = set()
        """With credentials, the links that the pages' markup shows to act."""
        self._fewest = 0
        self._source, self._now, self._context = source, now, context or source.template_context(now)
        self._result = Extraction()
        self._keys: set[str] = set()
        self._first_with_key: dict[str, Mapping[str, Any]] = {}
        self._shared_keys: set[str] = set()
        self._unread: dict[str, UnreadableValue] = {}
        self._in_utf8: dict[str, str] = {}
        self._followed = set(source.follow.fields if source.follow else ())
        tests = [("keep", test) for test in source.keep] + [("drop", test) for test in source.drop]
        required = ["title", *source.required]
        self._tests = {
            late: [test for test in tests if self._is_late(test[1]) == late] for late in (False, True)
        }
        self._required = {
            late: [name for name in required if (name in self._followed) == late] for late in (False, True)
        }

    @property
    def is_full(self) -> bool:
        return not self._source.sort and len(self.rows) == self._source.limit

    def add_page(self, reply: Reply) -> bool:
        """Read a page's rows. False if it has none, or only repeats earlier ones."""
        source, result = self._source, self._result
        found = rows_of_views(source, reply)
        if len(found.nodes) > MAX_MATCHES:
            message = f"`rows` matches more than {MAX_MATCHES:,} times."
            raise SourceError(Cause.TOO_LARGE, message, "Make it narrower.")
        self.base_url, self.link_encoding = found.document.base_url, found.document.link_encoding
        if found.document.language == "html" and found.document.root is not None and source.has_credentials:
            self.acting_links.update(
                resolve(link.get("href"), self.base_url, self.link_encoding)
                for link in found.document.root.iterfind(".//a[@href]")
                if element_acts(link.attrib, "".join(link.itertext()))
            )
        reader = self._reader(found.language, found.document)
        order, known, repeats = reading_order(source.fields), len(self._keys), 0
        self.is_tailing_off = len(found.nodes) < self._fewest
        self._fewest = min(len(found.nodes), self._fewest or MAX_MATCHES)
        result.matched += len(found.nodes)
        result.left_out["`skip`"] += min(source.skip, len(found.nodes))
        for index in range(source.skip, len(found.nodes)):
            if self.is_full:
                result.left_out["`limit`"] += len(found.nodes) - index
                break
            node, ready = found.nodes[index], found.ready[index] if found.ready else {}
            values = {name: typed for name in ready if (typed := reader.typed(ready[name], name)) is not None}
            row = DocumentRow(node, reader.read(source.fields, node, values, order), reader)
            if self._is_wanted(row, late=False):
                repeats += not self._add(row)
        if not self.rows:
            result.hints = hints_for(source, found)
        if source.paging and found.document.root is not None:
            page_reader = self._reader(found.document.language, found.document)
            following = page_reader.first(source.paging.next, found.document.root, {})
            kept = following if type(following) is int else as_text(following)  # a JSON body needs the number
            self.next_page = None if following in (None, False) else kept
        return len(self._keys) > known or (not repeats and len(found.nodes) > source.skip)

    def add_details(self, row: DocumentRow, reply: Reply) -> None:
        """Read the response to a row's follow-up request."""
        if follow := self._source.follow:
            document = parse_document(
                reply, follow.format, self._source.encoding, follow.embedded, follow.fields.values()
            )
            self._reader(document.language, document).read(follow.fields, document.root, row.values)

    def add_known_details(self, row: DocumentRow, known: Iterable[Entry]) -> None:
        """In place of a follow-up that failed, take what an earlier visit read."""
        name, _ = key_of(row.values.get, self._source.key)
        for entry in known:
            values = {**entry.extra, **{one: getattr(entry, one) for one in BUILT_IN_TYPES}}
            if name in row.values and values.get(name) == row.values[name]:
                row.values.update((one, values[one]) for one in self._followed if values.get(one) is not None)
                return

    def finish(self) -> Extraction:
        source, result = self._source, self._result
        rows = [row.values for row in self.rows if self._is_wanted(row, late=True)]
        for values in rows if self._followed else ():
            self._note_shared_key(values)
        best: dict[str, dict[str, Any]] = {}
        for values in _sorted(rows, source.sort) if source.sort else rows:
            best.setdefault(self._key(values), values)
        result.left_out[_REPEATED] += len(rows) - len(best)
        kept = list(best.items())[: source.limit]
        result.left_out["`limit`"] += len(best) - len(kept)
        result.entries = [self._entry(rank, key, values) for rank, (key, values) in enumerate(kept, 1)]
        wanted = [*source.fields, *(source.follow.fields if source.follow else ())]
        result.missing.update(name for name in wanted for _, values in kept if name not in values)
        for name, unread in self._unread.items():
            if name not in result.missing and not result.left_out[f"no `{name}`"]:
                continue
            if unread.may_be_ambiguous:
                result.warnings.append(unread.notice)
            else:
                result.hints.append(str(unread))
        return result

    def _reader(self, language: Language, document: Document) -> FieldReader:
        source = self._source
        return FieldReader(
            language,
            document.base_url,
            self._context,
            self._now,
            source.zone,
            source.ignore_params,
            self._unread,
            document.link_encoding,
            self._in_utf8,
        )

    def _is_late(self, test: Condition) -> bool:
        return not self._followed.isdisjoint({test.field, *names_in(test.template or "")})

    def _is_wanted(self, row: DocumentRow, *, late: bool) -> bool:
        """Late checks are those that need a follow-up's fields."""
        for kind, test in self._tests[late]:
            if row.reader.passes(test, row.node, row.values) == (kind == "drop"):
                self._result.left_out[f"`{kind}` ({test})"] += 1
                self._result.filtered += 1
                return False
        for name in self._required[late]:
            if name not in row.values:
                self._result.left_out[f"no `{name}`"] += 1
                self._result.untitled += name == "title"
                return False
        return True

    def _add(self, row: DocumentRow) -> bool:
        """False for a repeat. Until follow-ups are read, only a row with the same values counts as one."""
        if not self._followed:
            self._note_shared_key(row.values)
        key = repr(row.values) if self._followed else self._key(row.values)
        is_new = key not in self._keys
        self._keys.add(key)
        if is_new or self._source.sort:  # sorting may give the repeat the better rank
            self.rows.append(row)
        else:
            self._result.left_out[_REPEATED] += 1
        if len(self._keys) > MAX_ENTRIES and not self._source.limit:
            raise SourceError(
                Cause.TOO_LARGE, f"The list has more than {MAX_ENTRIES:,} rows.", "Set `limit`."
            )
        return is_new

    def _key(self, values: Mapping[str, Any]) -> str:
        return key_of(values.get, self._source.key, self._shared_keys)[1]

    def _note_shared_key(self, values: Mapping[str, Any]) -> None:
        """A default key that different things share, such as one guid for a whole feed, is passed over."""
        while not self._source.key:
            first = self._first_with_key.setdefault(key := self._key(values), values)
            if first is values or key in self._shared_keys or _are_alike(first, values, key):
                return
            self._shared_keys.add(key)
            self._keys.discard(key)
            self._keys.add(self._key(first))
            self._first_with_key.setdefault(self._key(first), first)

    def _entry(self, rank: int, key: str, values: dict[str, Any]) -> Entry:
        extra = dict(self._context.mask(values))
        built_in = {name: extra.pop(name, None) for name in BUILT_IN_TYPES}
        if built_in["heat"] == MASK:
            built_in["heat"] = None
        key = self._context.mask(self._in_utf8.get(key, key))  # it stays if the site changes its encoding
        return Entry(
            source=self._source.name, rank=rank, key=key, fetched_at=self._now, extra=extra, **built_in
        )


def _are_alike(first: Mapping[str, Any], second: Mapping[str, Any], key: str) -> bool:
    """Of two rows with one key. A title may be cut short in one, or reworded if both id and link agree."""
    shorter, longer = sorted((str(first["title"]), str(second["title"])), key=len)
    if shorter == longer or (
        len(shorter) >= 8 and longer.startswith(shorter.rstrip("….")) and not longer[-1].isdigit()
    ):
        return True
    return "url" in first and first["url"] == second.get("url") != key


def _sorted(rows: list[dict[str, Any]], sort: str) -> Iterable[dict[str, Any]]:
    """By number if every value holds one, else as text. Rows without the field come last."""
    name = sort.removeprefix("-")
    having = [row for row in rows if name in row]
    is_numeric = all(parse_number(row[name]) is not None for row in having)
    convert: Any = parse_number if is_numeric else as_text
    having.sort(key=lambda row: convert(row[name]), reverse=sort.startswith("-"))
    return having + [row for row in rows if name not in row]


def extract(source: ListSource, reply: Reply, now: datetime) -> Extraction:
    """The entries of one response, without paging, follow-ups or `min_rows`."""
    extractor = Extractor(source, now)
    extractor.add_page(reply)
    return extractor.finish()


def extract_fields(fields: Fields, reply: Reply, source: Source) -> tuple[dict[str, Any], dict[str, str]]:
    """The values of a site's `fields` in one HTML page, and a warning for each that may be ambiguous."""
    now = utc_now()
    context, page = source.template_context(now), parse_document(reply, "html", source.encoding)
    reader = FieldReader("html", page.base_url, context, now, source.zone, link_encoding=page.link_encoding)
    values = reader.read(fields, page.root, {})
    doubtful = (one for one in reader.unread.values() if one.may_be_ambiguous and one.name not in values)
    return dict(context.mask(values)), {one.name: str(one) for one in doubtful}


def hints_for(source: ListSource, rows: Rows) -> list[str]:
    """Why a response gave no entries: what is there instead of what the config expects."""
    if rows.nodes:
        return [f"The first row is {_describe(rows.nodes[0])}."]
    if source.format == "pdf":
        return ["If the PDF is a scan, it has no text to read."]
    hints = [f"`rows` ({' or '.join(map(str, source.rows))}) matched nothing."] if source.rows else []
    if rows.document.language == "html":
        hints += _page_hints(source, rows.document.root)
    elif rows.document.language == "json" and rows.document.root is not None:
        arrays = ", ".join(islice(_arrays(rows.document.root, "", _ARRAY_SEARCH_DEPTH), 5))
        hints.append(
            f"The JSON has arrays at {arrays}." if arrays else f"The JSON is {_describe(rows.document.root)}."
        )
    return hints


def _page_hints(source: ListSource, root: Element) -> Iterator[str]:
    text = text_of(root)
    if sniff(text) == "json":
        yield "The response looks like JSON: set `format: json`."
    elif next(root.iter("rss", "feed"), None) is not None:
        yield "The response looks like a feed: set `format: feed`."
    else:
        if title := " ".join((root.findtext(".//title") or "").split()):
            yield f"The page's title is “{title[:80]}”."
        if len(text) < _SHELL_TEXT_LENGTH and root.find(".//script") is not None and not source.render:
            yield "The page is little but scripts: try `render: auto`."


def _arrays(value: Any, path: str, depth: int) -> Iterator[str]:
    if isinstance(value, list) and value and isinstance(value[0], dict):
        yield f"`{path or '@'}` ({len(value)})"
        yield from _arrays(value[0], f"{path}[0]", depth - 1)
    elif isinstance(value, dict) and depth > 0:
        for key, item in value.items():
            yield from _arrays(item, f"{path}.{key[:40]}".lstrip("."), depth - 1)


def _describe(value: Any) -> str:
    if is_element(value):
        tags = dict.fromkeys(
            ".".join([child.tag, *child.get("class", "").split()[:1]])
            for child in islice(value.iterdescendants("*"), 50)
        )
        return f"a <{value.tag}> that holds {', '.join(list(tags)[:12]) or 'only text (select it with `.`)'}"
    if isinstance(value, dict) and len(repr(value)) > 150:
        return f"a record with the keys {', '.join(str(key)[:40] for key in islice(value, 25))}"
    return repr(value)[:150]
