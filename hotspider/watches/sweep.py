"""Matches snapshots and pages against all watches at once: each text is searched one time."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from hotspider.keyword_patterns import Keyword, KeywordSet
from hotspider.storage.alerts import Alert
from hotspider.storage.store import Document
from hotspider.watches.finder import Finder
from hotspider.watches.matching import Matcher

_RESTLESS = ("rank", "heat")


class Hit(NamedTuple):
    finder: Finder
    alert: Alert
    record: Document
    """The row or the page."""
    document: Document


class Sweep:
    def __init__(self, finders: Iterable[Finder]) -> None:
        by_fields: dict[tuple[str, ...], list[tuple[Finder, Matcher]]] = {}
        self._ignored = set(_RESTLESS)
        for finder in finders:
            if matcher := finder.matcher:
                by_fields.setdefault(tuple(matcher.match.fields), []).append((finder, matcher))
                self._ignored -= {*matcher.match.fields, *finder.watch.changed}
                if matcher.match.max_rank or matcher.match.where:
                    self._ignored.clear()
        self._groups = list(map(_Group, by_fields.values()))
        self._last_rows: dict[str, dict[str, Document]] = {}

    def hits(self, documents: Iterable[Document], *, only_news: bool = False) -> list[Hit]:
        """With `only_news`, a row that is as it was in its list's last snapshot is passed over."""
        found: list[Hit] = []
        for document in documents:
            if "entries" not in document:
                matching = self._matching(document, document["source"])
                found += (Hit(finder, finder.of_page(document), document, document) for finder in matching)
                continue
            links = Counter(row.get("url") for row in document["entries"])
            for row in self._news(document) if only_news else document["entries"]:
                for finder in self._matching(row, document["source"]):
                    alert = finder.of_row(document, row, has_own_link=links[row.get("url")] == 1)
                    found.append(Hit(finder, alert, row, document))
        return found

    def forget_rows(self) -> None:
        self._last_rows = {}

    def _news(self, snapshot: Document) -> list[Document]:
        before, rows = self._last_rows.get(snapshot["source"], {}), snapshot["entries"]
        now = {row["key"]: row | dict.fromkeys(self._ignored) for row in rows}
        self._last_rows[snapshot["source"]] = now
        return [row for row in rows if before.get(row["key"]) != now[row["key"]]]

    def _matching(self, record: Document, source: str) -> Iterator[Finder]:
        for group in self._groups:
            yield from group.matching(record, source)


class _Group:
    """The watches that look in the same fields."""

    def __init__(self, members: Sequence[tuple[Finder, Matcher]]) -> None:
        self._members = members
        self._keywords = KeywordSet(keyword for _, matcher in members for keyword in matcher.keywords)
        self._always = {index for index, (_, matcher) in enumerate(members) if not matcher.wanted}
        self._wanting: dict[Keyword, list[int]] = {}
        for index, (_, matcher) in enumerate(members):
            for keyword in matcher.wanted:
                self._wanting.setdefault(keyword, []).append(index)

    def matching(self, record: Document, source: str) -> Iterator[Finder]:
        found = self._keywords.found_in(self._members[0][1].text_of(record))
        for index in sorted(self._always.union(*(self._wanting.get(keyword, ()) for keyword in found))):
            finder, matcher = self._members[index]
            if finder.covers(source) and matcher.matches(record, found):
                yield finder
