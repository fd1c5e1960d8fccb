"""Matches snapshots and pages against all watches at once, and decides which of the matches are news."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import filterfalse
from typing import NamedTuple

from hotspider.config.watches import Watch
from hotspider.storage.alerts import Alert, Alerts, alert_id
from hotspider.storage.articles import Articles, is_article
from hotspider.storage.store import Document, Store
from hotspider.storage.watches import CrawlResults
from hotspider.text.keywords import KeywordPattern, KeywordSet
from hotspider.text.summaries import as_summary
from hotspider.watches.alerts import WINDOW, Finder, changed_fields, tell_fields
from hotspider.watches.matching import Matcher, field_of
from hotspider.watches.messages import stories_of
from hotspider.watches.page_news import (
    awaited_fields,
    highest_price,
    is_awaited,
    passages_of,
    told_by,
    with_added_text,
)

_RESTLESS = ("rank", "heat")

_LONGEST_FALL = timedelta(days=30)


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
        """With `only_news`, a row that is as it was in its list's last snapshot is passed over, and so is
        a page that has not gained what a watch looks for."""
        found: list[WatchMatch] = []
        for document in filterfalse(is_article, documents):  # an article is told of as its entry
            if "entries" not in document:
                page = with_added_text(document)
                for finder in self._matching(page, page["source"]):
                    assert finder.matcher
                    if is_awaited(finder.watch, finder.matcher, page, as_it_stands=not only_news):
                        found.append(WatchMatch(finder, finder.of_page(page), page, document))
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


async def add_openings(store: Store, documents: list[Document], finders: Iterable[Finder]) -> None:
    """For the watches that look there, a row with no summary of its own gets its article's opening."""
    readers = [finder for finder in finders if finder.reads_summaries]
    for snapshot in documents:
        if "entries" in snapshot and any(finder.covers(snapshot["source"]) for finder in readers):
            rows = {row["key"]: row for row in snapshot["entries"]}
            for key, opening in (await Articles(store).openings(snapshot["source"], rows)).items():
                if not as_summary(field_of(rows[key], "summary"), rows[key]["title"]):
                    rows[key]["extra"] = {**rows[key].get("extra", {}), "summary": opening}


async def news_among(store: Store, hits: list[WatchMatch], known: dict[str, datetime]) -> list[Alert]:
    """`known` has the `seen_at` of each alert that there is already, and gains those that are returned."""
    hits = await _widespread(store, hits, known)
    past, news = (
        _Past(store),
        await _of_pages(store, [hit for hit in hits if hit.alert.kind == "page"], known),
    )
    for hit in (hit for hit in hits if hit.alert.kind == "entry"):
        alert, watch, first_seen = hit.alert, hit.finder.watch, known.get(hit.alert.id)
        is_later = first_seen is not None and first_seen < alert.seen_at
        if first_seen and not is_later:
            continue
        if watch.follows_fields and (old := await past.of(hit, has_one=is_later)):
            names = dict.fromkeys([*watch.changed, "price", "availability"])
            changes = changed_fields(names, old, hit.record)
            is_asked = watch.price_falls and any(one["field"] == "price" for one in changes)
            highest = await past.highest_price(hit, news) if is_asked else None
            alert.changes = awaited_fields(watch, changes, highest)
            lines = [tell_fields(alert.changes), *_falls(watch, alert, highest)]
            alert.news = "\n".join(lines) or alert.news
        if not is_later and (watch.changed or not watch.follows_fields):
            known[alert.id] = alert.seen_at
            news.append(alert)
        elif alert.changes:
            change = alert_id(alert.watch, f"change {alert.entry} {alert.seen_at}")
            news.append(replace(alert, id=change, kind="change"))
    return news


async def _of_pages(store: Store, hits: list[WatchMatch], known: dict[str, datetime]) -> list[Alert]:
    """One that repeats what another page of its site has told is folded into that."""
    stored, news = Alerts(store), list[Alert]()
    for finder, alert, page, _ in hits:
        if alert.id in known or not await _follows_fields(stored, finder.watch, alert, page):
            continue
        if finder.matcher and not finder.watch.is_one_page:
            since = page.get("news", {}).get("since") or alert.seen_at - WINDOW
            earlier = [*await stored.of_pages_like(alert, since), *news]
            same = (one for one in earlier if (one.watch, one.source) == (alert.watch, alert.source))
            if first := told_by(page, finder.matcher, (one for one in same if one.seen_at >= since)):
                alert.same_as = first.same_as or first.id
        known[alert.id] = alert.seen_at
        news.append(alert)
    return news


async def _follows_fields(stored: Alerts, watch: Watch, alert: Alert, page: Document) -> bool:
    """Put the fields that a watch waits for in its alert. False if it waits for some, and none changed."""
    if not (watch.follows_fields and "news" in page):
        return True
    last = await stored.latest_like(alert) if watch.price_falls else None
    highest = highest_price(page, last.seen_at if last else None)
    alert.changes = awaited_fields(watch, page["news"]["fields"], highest)
    follows_text = "text" in watch.changed and bool(passages_of(page))
    lines = [tell_fields(alert.changes), alert.news if follows_text else "", *_falls(watch, alert, highest)]
    alert.news = "\n".join(filter(None, lines))
    return bool(alert.changes) or follows_text


def _falls(watch: Watch, alert: Alert, highest: float | None) -> Iterator[str]:
    for fall in (one for one in alert.changes if one["field"] == "price" and "price" not in watch.changed):
        if top := max(fall["old"], highest or 0):
            yield f"{1 - fall['new'] / top:.0%} below {top:,}"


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
    """What a row was before."""

    def __init__(self, store: Store) -> None:
        self._results, self._alerts = CrawlResults(store), Alerts(store)
        self._snapshot: Document | None = None
        self._rows_before: dict[str, Document] = {}

    async def of(self, hit: WatchMatch, *, has_one: bool) -> Document | None:
        """A row that was off its list for a while is only looked for if it is known to have a past."""
        alert = hit.alert
        if hit.document is not self._snapshot:
            before = await self._results.snapshot_before(alert.source, alert.seen_at)
            self._snapshot = hit.document
            self._rows_before = {row["key"]: row for row in before["entries"]} if before else {}
        row = self._rows_before.get(hit.record["key"])
        if has_one and not row:
            return await self._results.row_before(alert.source, hit.record["key"], alert.seen_at)
        return row

    async def highest_price(self, hit: WatchMatch, unstored: list[Alert]) -> float | None:
        """Since the entry's last alert, so that a fall in small steps counts."""
        alert = hit.alert
        told = [one for one in unstored if (one.watch, one.entry) == (alert.watch, alert.entry)]
        told += filter(None, [await self._alerts.latest_like(alert)])
        since = max([alert.seen_at - _LONGEST_FALL, *(one.seen_at for one in told)])
        rows = await self._results.rows_between(alert.source, hit.record["key"], since, alert.seen_at)
        prices = (field_of(row, "price") for row in rows)
        return max((price for price in prices if type(price) in (int, float)), default=None)
