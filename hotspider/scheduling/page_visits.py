"""What one visit to a site's URL amounts to, and when the next is due."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from datetime import datetime, timedelta

from hotspider.config.source import Revisit
from hotspider.errors import SourceError
from hotspider.items import Page
from hotspider.scheduling import revisit
from hotspider.storage.frontier_records import NEVER, Link, Target

OUTCOMES = ("new", "changed", "unchanged", "gone", "failed", "sitemap")
"""Any other outcome is the reason why a URL was skipped."""
NEW, CHANGED, UNCHANGED, GONE, FAILED, SITEMAP = OUTCOMES

_TOTALS = [one.name for one in fields(revisit.SiteTotals)]
_HISTORY = [one.name for one in fields(revisit.History)]


@dataclass(slots=True)
class PageVisit:
    target: Target
    """As it is after the visit."""
    at: datetime
    status: int | None = None
    """What to note on the stored page when there is no `page` to store: 304, or why it is gone."""
    page: Page | None = None
    compared_text: str = ""
    links: list[Link] = field(default_factory=list)
    all_links: list[str] | None = None
    requeue: list[str] = field(default_factory=list)
    """The ids of URLs that are to be fetched again."""
    error: SourceError | None = None


class Timetable:
    """Applies the revisit policy to a site's URLs, and keeps the sums from which the policy learns."""

    def __init__(self, limits: Revisit, *, runs_forever: bool) -> None:
        self.limits = limits
        self.runs_forever = runs_forever
        self._sums: defaultdict[str, float] = defaultdict(float)
        self._unsaved: defaultdict[str, float] = defaultdict(float)

    @property
    def trusts_lastmod(self) -> bool:
        return revisit.lastmod_is_meaningful(self._sums["claims"], self._sums["confirmed"])

    def load(self, sums: dict[str, float]) -> None:
        self._sums = defaultdict(float, sums)
        for name, amount in self._unsaved.items():
            self._sums[name] += amount

    def take_unsaved(self) -> dict[str, float]:
        unsaved, self._unsaved = self._unsaved, defaultdict(float)
        return dict(unsaved)

    def seen(self, target: Target, outcome: str, now: datetime, *, comparable: bool) -> None:
        """After a good visit. It teaches nothing unless its content was `comparable` with the last."""
        history, totals = history_of(target), totals_of(self._sums)
        if comparable and target.visited_at:
            history = revisit.observe(history, (now - target.visited_at).total_seconds(), outcome == CHANGED)
            target.history = [getattr(history, name) for name in _HISTORY]
            if target.claimed:
                self._add({"claims": 1, "confirmed": outcome == CHANGED})
        weight = revisit.importance(target.priority, target.depth)
        interval = revisit.next_interval(history, totals, self.limits, weight, target.changefreq)
        share = revisit.contribution(history, totals, self.limits, interval)
        self._replace_share(target, [getattr(share, name) for name in _TOTALS])
        target.visited_at, target.failures, target.claimed = now, 0, False
        _schedule(target, outcome, now, interval)

    def sitemap_read(self, target: Target, now: datetime) -> None:
        target.visited_at, target.failures, target.claimed = now, 0, False
        _schedule(target, SITEMAP, now, max(self.limits.min, min(self.limits.initial, revisit.DAY)))

    def failed(self, target: Target, now: datetime) -> None:
        target.failures += 1
        target.outcome = FAILED
        target.due = self.retry_time(
            now, revisit.error_interval(target.failures, self.limits), target.failures
        )

    def retry_time(self, now: datetime, wait: float, failures: int = 1) -> datetime:
        """What fails once is due in the next run: a run queues what is due only at its start."""
        return now if failures == 1 and not self.runs_forever else now + timedelta(seconds=wait)

    def absent(self, target: Target, outcome: str, now: datetime) -> None:
        """Not a page just now, such as a 404 or a redirect: look again, ever more rarely."""
        interval = (
            2 * target.interval if target.interval and outcome == target.outcome else self.limits.initial
        )
        target.etag = target.last_modified = None
        target.failures = 0
        self._replace_share(target, None)
        _schedule(target, outcome, now, min(interval, self.limits.max))

    def unwanted(self, target: Target, outcome: str) -> None:
        self._replace_share(target, None)
        target.outcome, target.due = outcome, NEVER

    def _replace_share(self, target: Target, share: list[float] | None) -> None:
        nothing = [0.0] * len(_TOTALS)
        pairs = zip(_TOTALS, share or nothing, target.share or nothing, strict=False)
        self._add({name: new - old for name, new, old in pairs if new != old})
        target.share = share

    def _add(self, amounts: dict[str, float]) -> None:
        for name, amount in amounts.items():
            self._sums[name] += amount
            self._unsaved[name] += amount


def history_of(target: Target) -> revisit.History:
    return revisit.History(*target.history or ())


def totals_of(sums: Mapping[str, float]) -> revisit.SiteTotals:
    return revisit.SiteTotals(*(max(sums.get(name, 0.0), 0.0) for name in _TOTALS))


def _schedule(target: Target, outcome: str, now: datetime, interval: float) -> None:
    target.outcome, target.interval, target.due = outcome, interval, now + timedelta(seconds=interval)
