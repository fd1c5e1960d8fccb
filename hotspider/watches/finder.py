"""Turns stored snapshots, pages and failures into a watch's alerts, one for each story."""

from collections.abc import Iterable, Iterator, Mapping
from hashlib import blake2b

from hotspider.config.catalogue import Catalogue
from hotspider.config.watches import Match, Watch
from hotspider.storage.alerts import Alert, alert_id
from hotspider.storage.entries import entry_id
from hotspider.storage.sources import SourceState
from hotspider.storage.store import Document
from hotspider.watches.matching import Matcher

StoryMembers = Mapping[str, str]
"""The source of each entry of a story, by the entry's id."""


class Finder:
    def __init__(self, watch: Watch, catalogue: Catalogue) -> None:
        self.watch = watch
        self.match = watch.match or (None if watch.failures else Match())
        sources = [*catalogue.lists.values(), *catalogue.sites.values()]
        self._tagged = {source.name for source in sources if set(source.tags) & set(watch.tags)}

    @property
    def rule(self) -> str:
        """Changes when the watch is edited to look for something else."""
        text = self.watch.model_dump_json(include={"sources", "tags", "match"}, exclude_defaults=True)
        return blake2b(text.encode(), digest_size=8).hexdigest()

    @property
    def min_sources(self) -> int:
        return self.match.min_sources if self.match else 1

    def covers(self, source: str) -> bool:
        named = self.watch.sources
        is_named = any(source == name or source.startswith(f"{name}.") for name in named)
        return is_named or source in self._tagged or not (named or self.watch.tags)

    def in_documents(self, documents: Iterable[Document]) -> list[Alert]:
        """The first match of each entry or page in these snapshots and pages."""
        if not self.match:
            return []
        matcher, found = Matcher(self.match), dict[str, Alert]()
        for document in documents:
            if self.covers(document["source"]):
                read = self._in_snapshot if "entries" in document else self._in_page
                for alert in read(document, matcher):
                    found.setdefault(alert.id, alert)
        return list(found.values())

    def in_states(self, states: Mapping[str, SourceState]) -> list[Alert]:
        """One alert for each outage, which its last success identifies."""
        return [
            Alert(
                id=alert_id(self.watch.name, f"failure {name} {state.last_success}"),
                watch=self.watch.name,
                kind="failure",
                source=name,
                title=f"{name} is failing ({state.failures} in a row)",
                excerpt=f"{state.message} {state.advice or ''}".strip(),
            )
            for name, state in states.items()
            if self.watch.failures and state.failures >= self.watch.failures and self.covers(name)
        ]

    def settle(
        self, found: list[Alert], stories: Mapping[str, StoryMembers], earlier: list[Alert]
    ) -> list[Alert]:
        """Drop those on too few sources, and mark those whose story another source has told.

        An alert stands for at most one entry of each source. Two posts of one forum are therefore two
        alerts, however alike they are.
        """
        told = {alert.entry: alert for alert in earlier if not alert.same_as}
        kept = []
        for alert in found:
            story = stories.get(alert.entry or "", {})
            if alert.kind != "failure" and len({alert.source, *story.values()}) < self.min_sources:
                continue
            same = (told[entry] for entry in story if entry in told)
            if first := next((one for one in same if alert.source not in (one.source, *one.also_on)), None):
                alert.same_as = first.id
                first.also_on.append(alert.source)
            else:
                told[alert.entry] = alert
            kept.append(alert)
        return kept

    def _in_snapshot(self, snapshot: Document, matcher: Matcher) -> Iterator[Alert]:
        for row in filter(matcher.matches, snapshot["entries"]):
            entry = entry_id(snapshot["source"], row["key"])
            yield Alert(
                id=alert_id(self.watch.name, entry),
                watch=self.watch.name,
                kind="entry",
                source=snapshot["source"],
                title=row["title"],
                url=row.get("url"),
                rank=row["rank"],
                entry=entry,
                seen_at=snapshot["taken_at"],
            )

    def _in_page(self, page: Document, matcher: Matcher) -> Iterator[Alert]:
        if matcher.matches(page):
            yield Alert(
                id=alert_id(self.watch.name, f"page {page['source']} {page['url']} {page['changed_at']}"),
                watch=self.watch.name,
                kind="page",
                source=page["source"],
                title=page.get("title") or page["url"],
                url=page["url"],
                excerpt=matcher.excerpt(page.get("text", "")),
                seen_at=page["changed_at"],
            )
