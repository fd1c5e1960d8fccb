"""Decides which matches are news: an entry's first, a changed field, or a page's new version."""

from dataclasses import replace
from datetime import datetime

from hotspider.storage.alerts import Alert, Alerts, alert_id
from hotspider.storage.store import Document, Store
from hotspider.storage.watches import CrawlResults
from hotspider.watches.changes import changed_fields, tell_fields
from hotspider.watches.standings import stories_of
from hotspider.watches.sweep import Hit


async def news_among(store: Store, hits: list[Hit], known: dict[str, datetime]) -> list[Alert]:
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


async def _widespread(store: Store, hits: list[Hit], known: dict[str, datetime]) -> list[Hit]:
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

    async def of(self, hit: Hit, *, has_one: bool) -> Document | None:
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
