"""Pages often change together, as when a manual gets a new edition. docs/revisit-policy.md gives the method.

While revisits find far more changes than the pages' own rates explain, the other pages are visited early.
"""

import math

BURST_SHARE = 0.05
"""The smallest share of a site's pages whose changing together is worth early visits."""
BURST_EVIDENCE, MAX_EVIDENCE = 4.0, 8.0
"""Log-odds. From the most, it takes 80 unchanged pages in a row to end a burst."""
MAX_EXTRA_SHARE = 0.25
EARLY_AT_ONCE = 25


def weigh(evidence: float, chance: float, changed: bool) -> float:
    """The evidence for a burst after a revisit that had this `chance` of finding a change without one.

    This is Page's CUSUM test. A page that changes all the time says nothing of its neighbours.
    """
    odds = 1 + BURST_SHARE * (1 - chance) / max(chance, 1e-3) if changed else 1 - BURST_SHARE
    return min(max(evidence + math.log(odds), 0.0), MAX_EVIDENCE)


def can_afford(extra_visits: float, revisits: float, pages: float) -> bool:
    return extra_visits <= MAX_EXTRA_SHARE * revisits + pages


def budget_stretch(extra_visits: float, revisits: float, pages: float) -> float:
    """How much longer the usual intervals must be, for a budget to cover the early visits as well."""
    return 1 + extra_visits / (revisits - extra_visits + 4 * pages) if extra_visits > 0 else 1.0
