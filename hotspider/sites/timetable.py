"""What one visit to a site's URL amounts to, and when the next is due.

Pages often change together, as when a manual gets a new edition. While revisits find far more changes than
the pages' own rates explain, the other pages are visited early. See docs/internals/methods.md.
"""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from datetime import datetime, timedelta

from hotspider.config.source import Revisit
from hotspider.errors import SourceError
from hotspider.items import Page
from hotspider.scheduling import revisit
from hotspider.storage.frontier import NEVER, Link, Target
from hotspider.storage.page_changes import Judgement

OUTCOMES = ("new", "changed", "unchanged", "gone", "failed", "sitemap")
"""Any other outcome is the reason why a URL was skipped."""
NEW, CHANGED, UNCHANGED, GONE, FAILED, SITEMAP = OUTCOMES
REDIRECT, NOINDEX, NOT_CANONICAL = "redirect", "noindex", "not canonical"
TO_LOGIN = "to a login page"
BARREN, NO_SITEMAP = "like others that gave nothing", "no sitemap"

_TOTALS = [one.name for one in fields(revisit.SiteTotals)]
_HISTORY = [one.name for one in fields(revisit.History)]

BURST_SHARE = 0.05
"""The smallest share of a site's pages whose changing together is worth early visits."""
BURST_EVIDENCE, MAX_EVIDENCE = 4.0, 8.0
"""Log-odds. From the most, it takes 80 unchanged pages in a row to end a burst."""
MAX_EXTRA_SHARE = 0.25
EARLY_AT_ONCE = 25


@dataclass(slots=True)
class PageVisit:
    target: Target
    """As it is after the visit."""
    at: datetime
    status: int | None = None
    """What to note on the stored page when there is no `page` to store: 304, or why it is gone."""
    page: Page | None = None
    compared_text: str = ""
    judgement: Judgement | None = None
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
        self._calm_at: datetime | None = None
        """The last revisit before those that speak for a burst."""

    @property
    def trusts_lastmod(self) -> bool:
        return revisit.lastmod_is_meaningful(self._sums["claims"], self._sums["confirmed"])

    def burst_began(self, now: datetime) -> datetime | None:
        """In a burst, the pages that were last visited before this time are worth an early visit."""
        if not self._is_in_burst:
            return None
        return min(self._calm_at or now, now - timedelta(seconds=self.limits.min))

    def end_burst(self) -> None:
        self._add({"burst": -self._sums["burst"]})

    def estimate(self, target: Target, now: datetime) -> tuple[float, float]:
        """A page's freshness and age, corrected by how wrong the site's rates have proved so far."""
        rate = revisit.change_rate(history_of(target), totals_of(self._sums), self.limits)
        since, doubt = (now - (target.visited_at or now)).total_seconds(), 3 * self.limits.initial
        correction = (self._sums["stale_found"] + doubt) / (self._sums["stale_expected"] + doubt)
        stale = min(1.0, correction * (1 - revisit.freshness(rate, since)))
        return 1 - stale, min(correction * revisit.age(rate, since), max(since, 0.0))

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
        if self.limits.budget:
            totals = replace(totals, demand=totals.demand * budget_stretch(*self._spending))
        if comparable and target.visited_at:
            elapsed = (now - target.visited_at).total_seconds()
            if elapsed > 0:
                rate = revisit.change_rate(history, totals, self.limits)
                self._learn_of_site(target, now, elapsed, rate, outcome == CHANGED)
            history = revisit.observe(history, elapsed, outcome == CHANGED)
            target.history = [getattr(history, name) for name in _HISTORY]
            if target.claimed:
                self._add({"claims": 1, "confirmed": outcome == CHANGED})
        weight = revisit.importance(target.priority, target.depth)
        interval = revisit.next_interval(history, totals, self.limits, weight, target.changefreq)
        share = revisit.contribution(history, totals, self.limits, interval)
        self._replace_share(target, [getattr(share, name) for name in _TOTALS])
        target.visited_at, target.failures, target.claimed, target.early = now, 0, False, False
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

    @property
    def _spending(self) -> tuple[float, float, float]:
        return self._sums["extra_visits"], self._sums["revisits"], self._sums["pages"]

    @property
    def _is_in_burst(self) -> bool:
        return self._sums["burst"] > BURST_EVIDENCE and can_afford_early_visits(*self._spending)

    def _learn_of_site(
        self, target: Target, now: datetime, elapsed: float, rate: float, changed: bool
    ) -> None:
        chance, evidence = 1 - revisit.freshness(rate, elapsed), self._sums["burst"]
        if evidence <= 0 or not self._calm_at:
            self._calm_at = now
        extra = max(0.0, 1 - elapsed / (target.interval or elapsed)) if target.early else 0.0
        expected = elapsed * revisit.stale_share(rate, elapsed)
        # What a sitemap or a burst has called us to has only just changed.
        found = expected / chance if changed and not (target.early or target.claimed) else 0.0
        self._add({"revisits": 1, "extra_visits": extra, "stale_expected": expected, "stale_found": found})
        if not target.claimed:
            self._add({"burst": weigh(evidence, chance, changed) - evidence})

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


def weigh(evidence: float, chance: float, changed: bool) -> float:
    """The evidence for a burst after a revisit that had this `chance` of finding a change without one.

    This is Page's CUSUM test. A page that changes all the time says nothing of its neighbours.
    """
    odds = 1 + BURST_SHARE * (1 - chance) / max(chance, 1e-3) if changed else 1 - BURST_SHARE
    return min(max(evidence + math.log(odds), 0.0), MAX_EVIDENCE)


def can_afford_early_visits(extra_visits: float, revisits: float, pages: float) -> bool:
    return extra_visits <= MAX_EXTRA_SHARE * revisits + pages


def budget_stretch(extra_visits: float, revisits: float, pages: float) -> float:
    """How much longer the usual intervals must be, for a budget to cover the early visits as well."""
    return 1 + extra_visits / (revisits - extra_visits + 4 * pages) if extra_visits > 0 else 1.0
