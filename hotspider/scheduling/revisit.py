"""When to come back: a pure policy, with times in seconds. docs/internals/methods.md explains it.

A page is taken to change at random, at a rate of its own. That rate is estimated from the page's visits and
from the rest of its site, and visits are spread in proportion to the square root of importance times rate.
"""

import math
from dataclasses import astuple, dataclass, replace
from typing import Self

from hotspider.config.source import Revisit

DAY = 86400.0
CHANGEFREQ_SECONDS = {
    "always": 0.0,
    "hourly": 3600.0,
    "daily": DAY,
    "weekly": 7 * DAY,
    "monthly": 30 * DAY,
    "yearly": 365 * DAY,
    "never": math.inf,
}

CHANGES_PER_VISIT = 0.5
"""A page that changes this often in `initial` keeps that interval."""
PAGE_MEMORY = 0.98
"""The share of a page's evidence that outlasts each visit."""
RECENCY = 0.3
"""How strongly a recent change raises a page's rate, and a long quiet lowers it."""
SPREAD_OF_UNKNOWN_SITE = 3.0
"""The squared coefficient of variation of pages' rates, until the site shows its own."""
MIN_SPREAD, MAX_SPREAD = 0.1, 4.0

NEW_SHARE_PER_VISIT = 0.1
"""A list of which this share is new after `initial` keeps that interval."""
LIST_MEMORY = 0.7


@dataclass(frozen=True, slots=True)
class History:
    """What the revisits of one page or list have shown. All but `visits` fade with each visit."""

    visits: float = 0.0
    changes: float = 0.0
    changed_time: float = 0.0
    """The length of the intervals that ended in a change."""
    unchanged_time: float = 0.0
    quiet_time: float | None = None
    """Since a page's last change. It does not fade."""


@dataclass(frozen=True, slots=True)
class SiteTotals:
    """The sum, field by field, of the latest `contribution` of each page of a site."""

    pages: float = 0.0
    demand: float = 0.0
    """Visits a second to the revisited pages, if the scale of the intervals were 1."""
    revisited: float = 0.0
    changes: float = 0.0
    exposure: float = 0.0
    exposure_squared: float = 0.0
    changes_by_rate: float = 0.0

    def __add__(self, other: Self) -> Self:
        return type(self)(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))


def observe(history: History, elapsed: float, changed: bool) -> History:
    """Add a visit that came `elapsed` after the last good one."""
    if elapsed <= 0:
        return history
    quiet_time = elapsed / 2 if changed else (history.quiet_time or 0.0) + elapsed
    return replace(_record(history, elapsed, float(changed), PAGE_MEMORY), quiet_time=quiet_time)


def observe_list(history: History, elapsed: float, new_entries: int, size: int) -> History:
    """Add a visit to a list. Each of its places counts as a small page that did or did not change."""
    return _record(history, elapsed, min(1.0, new_entries / max(size, 1)), LIST_MEMORY)


def importance(priority: float | None, depth: int) -> float:
    """1 for a start URL. A sitemap's priority moves it between a quarter and double; depth lowers it."""
    return (1.0 if priority is None else max(0.25, 2 * priority)) / (1 + min(depth, 8) / 4)


def change_rate(history: History, totals: SiteTotals, limits: Revisit) -> float:
    """Changes a second. For a list, with empty totals, it is the rate at which one entry is replaced."""
    mean, spread = _site_prior(totals, limits)
    rate = _rate(history, prior_rate=mean, prior_changes=1 / spread)
    if history.quiet_time is None:
        return rate
    return rate * math.pow(2 / (1 + rate * history.quiet_time), RECENCY)


def next_interval(
    history: History, totals: SiteTotals, limits: Revisit, importance: float, changefreq: str | None = None
) -> float:
    """How long to wait after a good visit. A budget too small for `max` wins over it."""
    even_share = totals.pages * DAY / limits.budget if limits.budget else 0.0
    if history.visits:
        scale = _scale(totals, limits)
        interval = scale / math.sqrt(importance * change_rate(history, totals, limits))
        # A tight budget is not spent on chasing pages that would be stale again at once.
        interval = max(interval, (scale**2 - CHANGES_PER_VISIT * limits.initial) / importance)
    else:
        interval = max(CHANGEFREQ_SECONDS.get(changefreq or "", limits.initial), even_share)
    return min(max(interval, limits.min), max(limits.max, even_share))


def contribution(history: History, totals: SiteTotals, limits: Revisit, interval: float) -> SiteTotals:
    """A page's part of its site's totals, given the `totals` from which `interval` was computed."""
    demand = _scale(totals, limits) / interval
    # A change came, on average, halfway through the interval that showed it.
    exposure = history.unchanged_time + history.changed_time / 2
    if not exposure:
        return SiteTotals(pages=1)
    return SiteTotals(1, demand, 1, history.changes, exposure, exposure**2, history.changes**2 / exposure)


def next_list_interval(history: History, limits: Revisit) -> float:
    """How long to wait after a good visit to a list."""
    usual_rate = NEW_SHARE_PER_VISIT / limits.initial
    # The first guess fades like any visit, so that a list that stands still reaches `max`.
    prior_changes = NEW_SHARE_PER_VISIT * max(LIST_MEMORY**history.visits, 1e-9)
    interval = limits.initial * math.sqrt(usual_rate / _rate(history, usual_rate, prior_changes))
    return max(min(interval, limits.max), limits.min, DAY / limits.budget if limits.budget else 0.0)


def error_interval(failures: int, limits: Revisit) -> float:
    """How long to wait after this many failures in a row: `min`, then twice as long each time."""
    return min(limits.min * 2.0 ** min(max(failures - 1, 0), 64), limits.max)


def lastmod_is_meaningful(claims: float, confirmed: float) -> bool:
    """Whether to believe a site's sitemap, after `claims` newer lastmods led to `confirmed` real changes."""
    return claims < 10 or confirmed >= 0.2 * claims


def freshness(rate: float, since_visit: float) -> float:
    """The chance that the stored copy still equals the live page."""
    return math.exp(-rate * max(since_visit, 0.0))


def stale_share(rate: float, interval: float) -> float:
    """The expected share of the time between two visits for which the stored copy is out of date."""
    return age(rate, interval) / interval


def age(rate: float, since_visit: float) -> float:
    """The expected time for which the stored copy has been out of date."""
    if rate <= 0 or since_visit <= 0:
        return 0.0
    return max(0.0, since_visit + math.expm1(-rate * since_visit) / rate)


def _record(history: History, elapsed: float, changed_share: float, memory: float) -> History:
    if elapsed <= 0:  # workers' clocks differ
        return history
    return History(
        history.visits + 1,
        history.changes * memory + changed_share,
        history.changed_time * memory + elapsed * changed_share,
        history.unchanged_time * memory + elapsed * (1 - changed_share),
    )


def _rate(history: History, prior_rate: float, prior_changes: float) -> float:
    """The likeliest rate, given that a visit shows whether a page changed but not how often."""
    changes = history.changes + prior_changes
    unchanged_time = history.unchanged_time + prior_changes / prior_rate
    ratio = history.changed_time / unchanged_time
    return changes / unchanged_time * (math.log1p(ratio) / ratio if ratio else 1.0)


def _site_prior(totals: SiteTotals, limits: Revisit) -> tuple[float, float]:
    """The mean of the pages' rates and their squared coefficient of variation, by the method of moments."""
    mean = (totals.changes + CHANGES_PER_VISIT) / (totals.exposure + limits.initial)
    if totals.revisited < 2 or totals.exposure <= 0:
        return mean, SPREAD_OF_UNKNOWN_SITE
    beyond_chance = totals.changes_by_rate / mean - totals.changes**2 / (totals.exposure * mean)
    beyond_chance -= totals.revisited - 1
    evidence = mean * (totals.exposure - totals.exposure_squared / totals.exposure)
    # Chance alone moves the numerator by about this much, so less evidence than that says little.
    doubt = math.sqrt(2 * totals.revisited)
    spread = (beyond_chance + doubt * SPREAD_OF_UNKNOWN_SITE) / (evidence + doubt)
    return mean, min(max(spread, MIN_SPREAD), MAX_SPREAD)


def _scale(totals: SiteTotals, limits: Revisit) -> float:
    """What turns 1 / sqrt(importance * rate) into an interval: set by `initial`, and raised by a budget."""
    unhurried = math.sqrt(CHANGES_PER_VISIT * limits.initial)
    if not limits.budget:
        return unhurried
    # The pages that have not been revisited yet are taken to be like those that have.
    return max(unhurried, totals.demand * totals.pages / max(totals.revisited, 1) * DAY / limits.budget)
