"""Matches snapshots and pages against all watches at once, and decides which of the matches are news."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from hotspider.storage.alerts import Alert, Alerts, alert_id
from hotspider.storage.store import Document, Store
from hotspider.storage.watches import CrawlResults
from hotspider.text.keywords import KeywordPattern, KeywordSet
from hotspider.watches.alerts import Finder, changed_fields, tell_fields
from hotspider.watches.matching import Matcher
from hotspider.watches.messages import stories_of

_RESTLESS = ("rank", "heat")


class WatchMatch(NamedTuple):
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

    def hits(self, documents: Iterable[Document], *, only_news: bool = False) -> list[WatchMatch]:
        """With `only_news`, a row that is as it was in its list's last snapshot is passed over."""
        found: list[WatchMatch] = []
        for document in documents:
            if "entries" not in document:
                found += (
                    WatchMatch(finder, finder.of_page(document), document, document)
                    for finder in self._matching(document, document["source"])
                    if document.get("changes") or not finder.watch.is_one_page
                )
                continue
            links = Counter(row.get("url") for row in document["entries"])
            for row in self._news(document) if only_news else document["entries"]:
                for finder in self._matching(row, document["source"]):
                    alert = finder.of_row(document, row, has_own_link=links[row.get("url")] == 1)
                    found.append(WatchMatch(finder, alert, row, document))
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
        self._wanting: dict[KeywordPattern, list[int]] = {}
        for index, (_, matcher) in enumerate(members):
            for keyword in matcher.wanted:
                self._wanting.setdefault(keyword, []).append(index)

    def matching(self, record: Document, source: str) -> Iterator[Finder]:
        found = self._keywords.found_in(self._members[0][1].text_of(record))
        for index in sorted(self._always.union(*(self._wanting.get(keyword, ()) for keyword in found))):
            finder, matcher = self._members[index]
            if finder.covers(source) and matcher.matches(record, found):
                yield finder


async def news_among(store: Store, hits: list[WatchMatch], known: dict[str, datetime]) -> list[Alert]:
    """`known` has the `seen_at` of each alert that there is already, and gains those that are returned."""
    past, news = _Past(store), []
    for hit in await _widespread(store, hits, known):
        alert, first_seen = hit.alert, known.get(hit.alert.id)
        is_later = first_seen is not None and alert.kind == "entry" and first_seen < alert.seen_at
        if first_seen and not is_later:
            continue
        if (names := hit.finder.watch.changed) and (old := await past.of(hit, has_one=is_later)):
            alert.changes = changed_fields(names, old, hit.record)
            alert.news = tell_fields(alert.changes) or alert.news
        if not is_later:
            known[alert.id] = alert.seen_at
            news.append(alert)
        elif alert.changes:
            change = alert_id(alert.watch, f"change {alert.entry} {alert.seen_at}")
            news.append(replace(alert, id=change, kind="change"))
    return news


async def _widespread(store: Store, hits: list[WatchMatch], known: dict[str, datetime]) -> list[WatchMatch]:
    """Those that meet `min_sources`. It is the only condition that has to wait for stories to be grouped."""
    unsure = [hit.alert for hit in hits if hit.finder.min_sources > 1 and hit.alert.id not in known]
    stories = await stories_of(store, unsure)
    return [
        hit
        for hit in hits
        if hit.alert.id in known
        or len({hit.alert.source, *(entry.source for entry in stories.get(hit.alert.entry or "", ()))})
        >= hit.finder.min_sources
    ]


class _Past:
    """What a row or a page was before."""

    def __init__(self, store: Store) -> None:
        self._results, self._alerts = CrawlResults(store), Alerts(store)
        self._snapshot: Document | None = None
        self._rows_before: dict[str, Document] = {}

    async def of(self, hit: WatchMatch, *, has_one: bool) -> Document | None:
        """A row that was off its list for a while is only looked for if it is known to have a past."""
        alert = hit.alert
        if alert.kind == "page":
            earlier = await self._alerts.latest_of_page(alert.watch, str(alert.url))
            return (
                {**hit.record, "title": earlier.title, "extra": earlier.fields}
                if earlier and earlier.fields
                else None
            )
        if hit.document is not self._snapshot:
            before = await self._results.snapshot_before(alert.source, alert.seen_at)
            self._snapshot = hit.document
            self._rows_before = {row["key"]: row for row in before["entries"]} if before else {}
        row = self._rows_before.get(hit.record["key"])
        if has_one and not row:
            return await self._results.row_before(alert.source, hit.record["key"], alert.seen_at)
        return row
