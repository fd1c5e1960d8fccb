"""What one watch covers, the alert that it makes of a match or an outage, and which alerts are the same."""

from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from functools import cache
from hashlib import blake2b
from itertools import takewhile
from operator import eq
from typing import Any

from hotspider.config.catalogue import Catalogue
from hotspider.config.watches import Match, Watch
from hotspider.health.watches import is_named_by, silencing, sources_of
from hotspider.storage.alerts import Alert, alert_id, likeness_marks
from hotspider.storage.entries import entry_id
from hotspider.storage.pages import brief
from hotspider.storage.sources import SourceState
from hotspider.storage.store import Document
from hotspider.text.summaries import as_summary
from hotspider.watches.matching import Matcher, Record, field_of
from hotspider.watches.page_news import likeness_of, passages_of, sentences

_FAILURES = 3

_MOST_SENTENCES = 3  # removed, and as many added
_OPENING = 500  # characters of a page, for the language model to go by
_LEAD = 60  # characters that are kept before the first difference

WINDOW = timedelta(hours=48)
LEAST_CURRENT = timedelta(hours=1)  # a list of a user's own spider has no interval to go by


class Finder:
    def __init__(self, watch: Watch, catalogue: Catalogue) -> None:
        self.watch = watch
        wants_news = watch.is_one_page or watch.follows_fields or watch.escalate or not watch.failures
        match = watch.match or (Match() if wants_news else None)
        self.matcher = Matcher(match) if match else None
        self.reads_summaries = bool(
            match and "summary" in [*match.fields, *(one.field for one in match.where)]
        )
        self.min_sources = match.min_sources if match else 1
        self._catalogue, self._listed = catalogue, set(sources_of(watch, catalogue) if watch.tags else ())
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
            summary=as_summary(field_of(row, "summary"), row["title"]),
            fields=_fields_of(row),
            seen_at=snapshot["taken_at"],
            alike=likeness_marks(row["title"], row.get("url") if has_own_link else None),
        )

    def of_page(self, page: Document) -> Alert:
        assert self.matcher
        opening = self.watch.about and page.get("text", "")[:_OPENING]
        changes = [one for one in page.get("news", {}).get("fields", ()) if one["field"] != "title"]
        return Alert(
            id=alert_id(self.watch.name, f"page {page['source']} {page['url']} {page['changed_at']}"),
            watch=self.watch.name,
            kind="page",
            source=page["source"],
            title=page.get("title") or page["url"],
            url=page["url"],
            excerpt=self.matcher.excerpt(page.get("text", "")) or opening or None,
            news="\n".join(filter(None, [tell_fields(changes), tell_passages(page, self.matcher.has_wanted)]))
            or None,
            changes=changes,
            alike=[] if self.watch.is_one_page else likeness_of(page, self.matcher),
            fields=_fields_of(page),
            seen_at=page["changed_at"],
        )

    def of_outages(self, states: Mapping[str, SourceState]) -> list[Alert]:
        """One alert for each outage, which its last success identifies, and for each degraded stretch."""
        least = self.watch.failures
        if least is None:
            return self._of_silence(silencing(self.watch, self._catalogue, states, _FAILURES))
        watched = [state for name, state in states.items() if least and self.covers(name)]
        return [
            self._of_failure(state) if state.failures >= least else self._of_degradation(state)
            for state in watched
            if max(state.failures, state.degraded_visits) >= least
        ]

    def _of_silence(self, failing: list[SourceState]) -> list[Alert]:
        """When all sources fail, as without a network, one alert stands for those that are not named."""
        alerts = [self._of_failure(state) for state in failing if is_named_by(self.watch, state.name)]
        if others := [state.name for state in failing if not is_named_by(self.watch, state.name)]:
            alerts.append(self._of_failure(next(state for state in failing if state.name == min(others))))
            if failing[1:]:
                alerts[-1].news = self.watch.say("All {n} sources of this watch are failing.", n=len(failing))
        return alerts

    def _of_failure(self, state: SourceState) -> Alert:
        if not state.failures:
            return self._of_degradation(state)
        mark, what = f"failure {state.name} {state.last_success}", f"failing ({state.failures} in a row)"
        return self._of_trouble(
            state, mark, what, f"{state.message} {state.advice or ''}".strip(), state.cause
        )

    def _of_degradation(self, state: SourceState) -> Alert:
        mark = f"degraded {state.name} {state.degraded_since}"
        return self._of_trouble(state, mark, "degraded", " ".join(map(str, state.warnings)), "warning")

    def _of_trouble(self, state: SourceState, mark: str, what: str, excerpt: str, cause: str | None) -> Alert:
        return Alert(
            id=alert_id(self.watch.name, mark),
            watch=self.watch.name,
            kind="failure",
            source=state.name,
            title=f"{self._catalogue.title_of(state.name)} is {what}",
            excerpt=excerpt,
            fields={"cause": cause},
        )

    def _covers(self, source: str) -> bool:
        watch = self.watch
        return is_named_by(watch, source) or source in self._listed or not (watch.sources or watch.tags)


def _fields_of(record: Document) -> dict[str, Any]:
    """Alerts are kept for ever, so a long value is cut."""
    fields = {name: record[name] for name in ("heat", "published", "id") if name in record} | record.get(
        "extra", {}
    )
    return {name: brief(one) for name, one in fields.items()}


def changed_fields(names: Iterable[str], old: Record, new: Record) -> list[dict[str, Any]]:
    pairs = ({"field": name, "old": field_of(old, name), "new": field_of(new, name)} for name in names)
    return [pair for pair in pairs if pair["old"] != pair["new"]]


def tell_fields(changes: list[dict[str, Any]]) -> str:
    from hotspider.parsing.fields import as_text  # with the parsers, which a comparison does not need

    def shown(value: Any) -> str:
        return "(none)" if value is None else " ".join(as_text(value).split())

    def told(change: dict[str, Any]) -> str:
        old, new = _from_difference(shown(change["old"]), shown(change["new"]))
        return f"{change['field']}: {old[: 2 * _LEAD]}{'…' * (len(old) > 2 * _LEAD)} → {new}"

    return "\n".join(map(told, changes))


def tell_passages(page: Document, is_wanted: Callable[[str], bool]) -> str:
    """The sentences that a page lost and gained. If it gained some that are wanted, only those are shown."""
    passages = [one for one in passages_of(page) if not one["is_pushed_off"]]
    old = dict.fromkeys(one for passage in passages for one in sentences(passage["old"]))
    new = dict.fromkeys(one for passage in passages for one in sentences(passage["new"]))
    removed, added = [one for one in old if one not in new], [one for one in new if one not in old]
    lost, gained = removed[:_MOST_SENTENCES], (list(filter(is_wanted, added)) or added)[:_MOST_SENTENCES]
    more = len(removed) + len(added) - len(lost) - len(gained)
    for index, pair in enumerate(zip(lost, gained, strict=False)):
        lost[index], gained[index] = _from_difference(*pair)
    lines = [*(f"- {one}" for one in lost), *(f"+ {one}" for one in gained)]
    return "\n".join([*lines, f"and {more} more changed"] if more else lines)


def _from_difference(old: str, new: str) -> tuple[str, str]:
    """A message cuts a long line, so a long beginning that the two share is left out."""
    start = sum(takewhile(bool, map(eq, old, new))) - _LEAD
    return (f"…{old[start:]}", f"…{new[start:]}") if start > _LEAD // 2 else (old, new)


def fold(found: Iterable[Alert], earlier: Iterable[Alert]) -> None:
    """Set `same_as` and `also_on`. An alert stands for at most one entry of each source.

    Only two that are surely the same are folded. Being in one story is not enough: "Spurs vs Lakers replay"
    and "Spurs vs Suns replay" may be.
    """
    told: dict[tuple[str, str], list[Alert]] = {}

    def remember(alert: Alert) -> None:
        for mark in alert.alike:
            told.setdefault((alert.watch, mark), []).append(alert)

    for alert in earlier:
        remember(alert)
    for alert in (alert for alert in found if alert.kind == "entry"):
        same = (
            one
            for mark in alert.alike
            for one in reversed(told.get((alert.watch, mark), ()))
            if alert.source not in (one.source, *one.also_on)
            and abs(alert.seen_at - one.seen_at) <= WINDOW
            and not alert.changes
        )
        if first := next(same, None):
            alert.same_as = first.id
            first.also_on.append(alert.source)
        else:
            remember(alert)


def stays_current(source: str, catalogue: Catalogue) -> timedelta:
    """A list is no longer current once it has missed two visits at its longest interval."""
    config = catalogue.lists.get(source)
    return max(LEAST_CURRENT, timedelta(seconds=2 * config.revisit.max if config else 0))


def fold_stories(found: Iterable[Alert], told: dict[str, Alert], story_of: Mapping[str, str]) -> None:
    """For a watch with `min_sources`, which asks about stories. `told` is by story, and gains the new."""
    for alert in sorted(found, key=lambda alert: (alert.seen_at, alert.rank or 0)):
        if alert.kind != "entry" or not (story := story_of.get(alert.entry or "")):
            continue
        first = told.setdefault(story, alert)
        if first is not alert:
            alert.same_as = first.id
            first.also_on += {alert.source} - {first.source, *first.also_on}
