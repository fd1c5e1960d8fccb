"""Joins items into groups, the likeliest pair first: entries into stories, and stories into threads."""

import heapq
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

_MAX_WAITS = 5

Indices = NDArray[np.intp]
Values = NDArray[np.float64]
Facts = dict[str, NDArray[Any] | float]
"""By name, what is known of each of some pairs."""

_MOST_ROWS_OF_A_TERM = 300  # a term of more rows than this says too little to be worth following


class Likeness(Protocol):
    @property
    def chinese(self) -> Values:
        """For each item, the share of it that is in Chinese."""

    def neighbours(self, item: int) -> tuple[Indices, Values]:
        """The items most like this one, and how much."""


class Groups:
    """A `size_power` of 1 is average linkage. A little less lets the many parts of a big group meet."""

    def __init__(
        self, likeness: Likeness, of_item: Indices, sizes: Sequence[float], size_power: float
    ) -> None:
        """`sizes` may count members that are not among the items."""
        self.of_item = of_item
        self._members: list[list[int]] = [[] for _ in sizes]
        for item, group in enumerate(of_item):
            self._members[group].append(item)
        self._sizes = np.maximum(sizes, np.bincount(of_item))
        self._chinese = np.bincount(of_item, likeness.chinese) / np.bincount(of_item)
        self._likeness, self._size_power = likeness, size_power
        self._links: dict[int, tuple[Indices, Values]] = {}
        self._apart: dict[int, list[int]] = {}

    def keep_apart(self, pairs: Iterable[tuple[int, int]]) -> None:
        """No group will hold both of such a pair. Give each both ways round."""
        for one, other in pairs:
            self._apart.setdefault(one, []).append(self._members[other][0])

    def grow(self, changed: Iterable[int], threshold: float) -> None:
        """Join each of these groups to its nearest, again and again. Of two, the lower number stays."""
        queue = sorted((-self._nearest(group)[0], group) for group in changed)
        waits: Counter[int] = Counter()
        while queue and -queue[0][0] >= threshold:
            promised, group = heapq.heappop(queue)
            if not self._members[group]:
                continue
            linkage, other = self._nearest(group)
            # If its partner has changed since, it queues again. Not each time: a thousand copies all would.
            waits[group] += 1
            if linkage >= (-promised if waits[group] <= _MAX_WAITS else threshold):
                group = self._join(group, other)
                linkage, _ = self._nearest(group)
            heapq.heappush(queue, (-linkage, group))

    def _nearest(self, group: int) -> tuple[float, int]:
        """The strongest linkage to another group, and that group."""
        items, likeness = self._links_of(group)
        is_across, items = np.divmod(items, len(self.of_item))
        if is_across.any():  # that must never pull two groups of one language together
            is_opposite = abs(self._chinese[self.of_item[items]] - self._chinese[group]) == 1
            likeness = likeness * (is_opposite | (is_across == 0))
        others, totals = summed(self.of_item[items], likeness)
        # A group's titles in one language are no reason to keep out a title in the other.
        ours, theirs = self._chinese[group], self._chinese[others]
        comparable = ours * theirs + (1 - ours) * (1 - theirs)
        pairs = (
            self._sizes[others] * self._sizes[group] * np.where(comparable, np.maximum(comparable, 0.25), 1)
        )
        linkage = (others != group) * totals / pairs**self._size_power
        if group in self._apart:
            linkage[np.isin(others, self.of_item[self._apart[group]])] = 0
        return (float(linkage.max()), int(others[linkage.argmax()])) if len(others) else (0.0, group)

    def _join(self, one: int, other: int) -> int:
        kept, gone = both = sorted((one, other))
        self._links[kept] = _added([self._links_of(kept), self._links_of(gone)])
        self.of_item[self._members[gone]] = kept
        self._chinese[kept] = self._chinese[both] @ self._sizes[both] / self._sizes[both].sum()
        self._sizes[kept] += self._sizes[gone]
        self._members[kept] += self._members[gone]
        self._members[gone] = []
        del self._links[gone]
        if gone in self._apart:
            self._apart.setdefault(kept, []).extend(self._apart.pop(gone))
        return kept

    def _links_of(self, group: int) -> tuple[Indices, Values]:
        """Items that are like the group's members, and the sum of each one's likeness to them."""
        if group not in self._links:
            links = [self._neighbours(item) for item in self._members[group]]
            self._links[group] = links[0] if len(links) == 1 else _added(links)
        return self._links[group]

    def _neighbours(self, item: int) -> tuple[Indices, Values]:
        """Those in the other language are numbered on from the last item, so that they are summed apart."""
        others, likeness = self._likeness.neighbours(item)
        is_across = abs(self._likeness.chinese[others] - self._likeness.chinese[item]) == 1
        return others + is_across * len(self.of_item), likeness


def _added(parts: list[tuple[Indices, Values]]) -> tuple[Indices, Values]:
    return summed(np.concatenate([keys for keys, _ in parts]), np.concatenate([one for _, one in parts]))


class Postings:
    """An inverted index in NumPy arrays, so that a row is compared only with those that share a term."""

    def __init__(self, rows: Indices, terms: Indices, weights: Values) -> None:
        """A sparse matrix, as its cells in the order of their rows."""
        self._rows, self._terms, self._weights = rows, terms, weights
        self._by_term = np.argsort(terms, kind="stable")
        self._counts = np.bincount(terms)
        self._starts = np.cumsum(self._counts) - self._counts

    def shared(self, row: int) -> tuple[Indices, Indices, Values]:
        """For each time that a row has a term of this one: our cell, that row, and the weights' product."""
        own = np.arange(*np.searchsorted(self._rows, [row, row + 1]))
        own = own[self._counts[self._terms[own]] <= _MOST_ROWS_OF_A_TERM]
        counts = self._counts[self._terms[own]]
        offsets = self._starts[self._terms[own]] - np.cumsum(counts) + counts
        ours = np.repeat(own, counts)
        theirs = self._by_term[np.repeat(offsets, counts) + np.arange(len(ours))]
        return ours, self._rows[theirs], self._weights[ours] * self._weights[theirs]


def log_odds(facts: Facts, weights: Mapping[str, float]) -> Values:
    return np.asarray(sum(weight * facts[name] for name, weight in weights.items()), float)


def weighed(facts: Facts, weights: Mapping[str, float]) -> Values:
    """A likeness. It is the chance of a match while that is small, and goes on rising when that is near 1."""
    return np.logaddexp(0, log_odds(facts, weights))


def summed(keys: Indices, values: Values) -> tuple[Indices, Values]:
    """Each key once, with the sum of its values."""
    unique, places = numbered(keys)
    return unique, np.bincount(places, values).astype(float, copy=False)


def numbered(keys: Indices) -> tuple[Indices, Indices]:
    """Each key once, and where each is among those. For a few keys, `np.unique` takes thrice as long."""
    ordered = np.sort(keys)
    unique = np.concatenate((ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]))
    return unique, unique.searchsorted(keys)
