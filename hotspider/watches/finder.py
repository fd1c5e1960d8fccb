"""What one watch covers, and the alert that it makes of a match or an outage."""

from collections.abc import Mapping
from functools import cache
from hashlib import blake2b
from typing import Any

from hotspider.config.catalogue import Catalogue
from hotspider.config.watches import Match, Watch
from hotspider.storage.alerts import Alert, alert_id
from hotspider.storage.entries import entry_id
from hotspider.storage.sources import SourceState
from hotspider.storage.store import Document
from hotspider.watches.changes import tell_diff
from hotspider.watches.folding import marks
from hotspider.watches.matching import Matcher

_LONGEST_FIELD = 1000


class Finder:
    def __init__(self, watch: Watch, catalogue: Catalogue) -> None:
        self.watch = watch
        match = watch.match or (None if watch.failures and not (watch.changed or watch.escalate) else Match())
        self.matcher = Matcher(match) if match else None
        self.min_sources = match.min_sources if match else 1
        sources = [*catalogue.lists.values(), *catalogue.sites.values()] if watch.tags else []
        self._tagged = {source.name for source in sources if set(source.tags) & set(watch.tags)}
        self.covers = cache(self._covers)

    @property
    def rule(self) -> str:
        """Changes when the watch is edited to look for something else."""
        text = self.watch.model_dump_json(include={"sources", "tags", "match"}, exclude_defaults=True)
        return blake2b(text.encode(), digest_size=8).hexdigest()

    @property
    def does(self) -> list[str]:
        """What it does about a match: the ids of its channels, `download` and `run`."""
        return [*self.watch.channel_ids, *(name for name in ("download", "run") if getattr(self.watch, name))]

    def of_row(self, snapshot: Document, row: Document, *, has_own_link: bool) -> Alert:
        entry = entry_id(snapshot["source"], row["key"])
        return Alert(
            id=alert_id(self.watch.name, entry),
            watch=self.watch.name,
            kind="entry",
            source=snapshot["source"],
            title=row["title"],
            url=row.get("url"),
            rank=row["rank"],
            entry=entry,
            fields=_fields_of(row),
            seen_at=snapshot["taken_at"],
            alike=marks(row["title"], row.get("url") if has_own_link else None),
        )

    def of_page(self, page: Document) -> Alert:
        assert self.matcher
        diffs = [change["diff"] for change in page.get("changes", ()) if change["at"] == page["changed_at"]]
        return Alert(
            id=alert_id(self.watch.name, f"page {page['source']} {page['url']} {page['changed_at']}"),
            watch=self.watch.name,
            kind="page",
            source=page["source"],
            title=page.get("title") or page["url"],
            url=page["url"],
            excerpt=self.matcher.excerpt(page.get("text", "")),
            news=tell_diff(diffs[0], self.matcher.has_wanted) or None if diffs else None,
            fields=_fields_of(page),
            seen_at=page["changed_at"],
        )

    def of_outages(self, states: Mapping[str, SourceState]) -> list[Alert]:
        """One alert for each outage, which its last success identifies, and for each degraded stretch."""
        alerts = []
        for name, state in states.items():
            if not (self.watch.failures and self.covers(name)):
                continue
            if state.failures >= self.watch.failures:
                mark, title = f"failure {name} {state.last_success}", f"failing ({state.failures} in a row)"
                excerpt = f"{state.message} {state.advice or ''}".strip()
            elif state.degraded_visits >= self.watch.failures:
                mark, title = f"degraded {name} {state.degraded_since}", "degraded"
                excerpt = " ".join(map(str, state.warnings))
            else:
                continue
            alerts.append(
                Alert(
                    id=alert_id(self.watch.name, mark),
                    watch=self.watch.name,
                    kind="failure",
                    source=name,
                    title=f"{name} is {title}",
                    excerpt=excerpt,
                )
            )
        return alerts

    def _covers(self, source: str) -> bool:
        named = self.watch.sources
        is_named = any(source == name or source.startswith(f"{name}.") for name in named)
        return is_named or source in self._tagged or not (named or self.watch.tags)


def _fields_of(record: Document) -> dict[str, Any]:
    """Alerts are kept for ever, so a long value is cut."""
    fields = {name: record[name] for name in ("heat", "published", "id") if name in record} | record.get(
        "extra", {}
    )
    return {
        name: one if len(str(one)) <= _LONGEST_FIELD else str(one)[:_LONGEST_FIELD]
        for name, one in fields.items()
    }
