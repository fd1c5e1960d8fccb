"""Joins items into groups, the likeliest pair first: entries into stories, and stories into threads."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

_MAX_WAITS = 5

Indices = NDArray[np.intp]
Values = NDArray[np.float64]
Facts = dict[str, NDArray[Any] | float]
"""By name, what is known of each of some pairs."""

_MOST_ROWS_OF_A_TERM = 300  # a term of more rows than this says too little to be worth following
NEIGHBOURS, _LEAST_LIKENESS = 100, 0.002
_ITEMS_AT_ONCE, _PAIRS_AT_ONCE = 200, 100_000  # enough to be worth NumPy's while, and to stay in the cache


class Links(NamedTuple):
    """Pairs of items, and how alike each is."""

    askers: Indices
    """Of each pair, the place of one item among those that were asked about."""
    others: Indices
    likeness: Values

    def nearest(self) -> "Links":
        """Each asker's few nearest, in the order of the askers, and then the nearest first."""
        order = np.flatnonzero(self.likeness >= _LEAST_LIKENESS)
        order = order[np.lexsort((-self.likeness[order], self.askers[order]))]
        askers = self.askers[order]
        order = order[np.arange(len(order)) - _starts(np.bincount(askers))[askers] < NEIGHBOURS]
        return Links(self.askers[order], self.others[order], self.likeness[order])


class Likeness(Protocol):
    @property
    def chinese(self) -> Values:
        """For each item, the share of it that is in Chinese."""

    def links(self, items: Indices) -> Links:
        """The items that are like each of these, in any order."""


class Groups:
    """A `size_power` of 1 is average linkage. A little less lets the many parts of a big group meet."""

    def __init__(
        self, likeness: Likeness, of_item: Indices, sizes: Sequence[float], size_power: float
    ) -> None:
        """`sizes` may count members that are not among the items."""
        self.of_item: list[int] = of_item.tolist()
        self._members: list[list[int]] = [[] for _ in sizes]
        for item, group in enumerate(self.of_item):
            self._members[group].append(item)
        self._sizes: list[float] = np.maximum(sizes, np.bincount(of_item)).tolist()
        self._chinese: list[float] = (np.bincount(of_item, likeness.chinese) / np.bincount(of_item)).tolist()
        self._likeness, self._size_power = likeness, size_power
        self._links: dict[int, dict[int, float]] = {}
        self._neighbours: dict[int, tuple[Indices, Values]] = {}
        self._apart: dict[int, list[int]] = {}

    def keep_apart(self, pairs: Iterable[tuple[int, int]]) -> None:
        """No group will hold both of such a pair. Give each both ways round."""
        for one, other in pairs:
            self._apart.setdefault(one, []).append(self._members[other][0])

    def grow(self, changed: Iterable[int], threshold: float) -> None:
        """Join each of these groups to its nearest, again and again. Of two, the lower number stays."""
        changed = list(changed)
        self._find_neighbours(changed)
        near = [(*self._nearest(group), group) for group in changed]
        self._find_neighbours(other for linkage, other, _ in near if linkage >= threshold)
        queue = sorted((-linkage, group) for linkage, _, group in near)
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

    def neighbours(self, item: int) -> Iterator[tuple[int, float]]:
        """The nearest first. Ask only about the members of groups that were given to `grow`."""
        others, likeness = self._neighbours[item]
        return zip((others % len(self.of_item)).tolist(), likeness.tolist(), strict=True)

    def _nearest(self, group: int) -> tuple[float, int]:
        """The strongest linkage to another group, and that group."""
        of_item, chinese, sizes, count = self.of_item, self._chinese, self._sizes, len(self.of_item)
        ours, totals = chinese[group], defaultdict[int, float](float)
        for item, likeness in self._links_of(group).items():
            if item < count:
                totals[of_item[item]] += likeness
            elif abs(chinese[other := of_item[item - count]] - ours) == 1:
                totals[other] += likeness  # that must never pull two groups of one language together
        for other in (group, *(of_item[item] for item in self._apart.get(group, ()))):
            totals.pop(other, None)
        best, nearest = 0.0, group
        for other, total in totals.items():
            # A group's titles in one language are no reason to keep out a title in the other.
            comparable = ours * chinese[other] + (1 - ours) * (1 - chinese[other]) or 1
            pairs = sizes[other] * sizes[group] * (comparable if comparable > 0.25 else 0.25)
            if (linkage := total / pairs**self._size_power) > best or (linkage == best and other < nearest):
                best, nearest = linkage, other
        return best, nearest

    def _join(self, one: int, other: int) -> int:
        kept, gone = both = sorted((one, other))
        fewer, more = sorted(map(self._links_of, both), key=len)
        self._links[kept] = _added(more, fewer.items())
        for item in self._members[gone]:
            self.of_item[item] = kept
        size = self._sizes[kept] + self._sizes[gone]
        self._chinese[kept] = sum(self._chinese[group] * self._sizes[group] for group in both) / size
        self._sizes[kept] = size
        self._members[kept] += self._members[gone]
        self._members[gone] = []
        del self._links[gone]
        if gone in self._apart:
            self._apart.setdefault(kept, []).extend(self._apart.pop(gone))
        return kept

    def _links_of(self, group: int) -> dict[int, float]:
        """Items that are like the group's members, and the sum of each one's likeness to them."""
        if group not in self._links:
            self._find_neighbours([group])
            self._links[group] = {}
            for others, likeness in map(self._neighbours.__getitem__, self._members[group]):
                _added(self._links[group], zip(others.tolist(), likeness.tolist(), strict=True))
        return self._links[group]

    def _find_neighbours(self, groups: Iterable[int]) -> None:
        """Those in the other language are numbered on from the last item, so that they are summed apart."""
        wanted = sorted(
            {item for group in groups for item in self._members[group] if item not in self._neighbours}
        )
        for start in range(0, len(wanted), _ITEMS_AT_ONCE):
            items = np.array(wanted[start : start + _ITEMS_AT_ONCE])
            askers, others, likeness = self._likeness.links(items).nearest()
            is_across = abs(self._likeness.chinese[others] - self._likeness.chinese[items[askers]]) == 1
            others += is_across * len(self.of_item)
            bounds = pairwise(askers.searchsorted(np.arange(len(items) + 1)).tolist())
            for item, (first, end) in zip(items.tolist(), bounds, strict=True):
                self._neighbours[item] = others[first:end], likeness[first:end]


def _added(totals: dict[int, float], more: Iterable[tuple[int, float]]) -> dict[int, float]:
    for key, value in more:
        totals[key] = totals.get(key, 0) + value
    return totals


class SharedTerms(NamedTuple):
    """Pairs of rows, and each term that the two of a pair have."""

    askers: Indices
    others: Indices
    pairs: Indices
    """For each shared term, the number of its pair."""
    cells: Indices
    """The asker's cell for the term."""
    products: Values
    """Of the two weights."""

    def total(self, values: NDArray[Any]) -> Values:
        """For each pair, the sum of its terms' values."""
        return np.bincount(self.pairs, values, len(self.others)).astype(float, copy=False)


class Postings:
    """An inverted index in NumPy arrays, so that a row is compared only with those that share a term."""

    def __init__(self, rows: Indices, terms: Indices, weights: Values) -> None:
        """A sparse matrix, as its cells in the order of their rows."""
        self._rows, self._terms, self._weights = rows, terms, weights
        by_term, counts = np.argsort(terms), np.bincount(terms)
        self._rows_by_term, self._weights_by_term = rows[by_term], weights[by_term]
        self._starts, self._counts = _starts(counts), counts * (counts <= _MOST_ROWS_OF_A_TERM)
        self._height = int(rows.max(initial=0)) + 1

    def shared(self, rows: Indices, least: float, counting: NDArray[np.bool_] | None = None) -> SharedTerms:
        """With the rows whose dot product with one of these is at least that, by the cells that count."""
        step = _PAIRS_AT_ONCE // self._height + 1
        parts = [self._shared(rows[at : at + step], at, least, counting) for at in range(0, len(rows), step)]
        keys, cells, products = map(np.concatenate, zip(*parts, strict=True))
        pairs, places = numbered(keys)
        return SharedTerms(*np.divmod(pairs, self._height), places, cells, products)

    def _shared(
        self, rows: Indices, start: int, least: float, counting: NDArray[np.bool_] | None
    ) -> tuple[Indices, Indices, Values]:
        first = self._rows.searchsorted(rows)
        lengths = self._rows.searchsorted(rows + 1) - first
        own = _ranges(first, lengths)
        counts = self._counts[self._terms[own]]
        theirs, ours = _ranges(self._starts[self._terms[own]], counts), own.repeat(counts)
        keys = (np.arange(len(rows)) * self._height).repeat(lengths).repeat(counts) + self._rows_by_term[
            theirs
        ]
        products = self._weights[own].repeat(counts) * self._weights_by_term[theirs]
        totals = np.bincount(keys, products if counting is None else products * counting[ours])
        kept = np.flatnonzero((totals >= least)[keys])
        return keys[kept] + start * self._height, ours[kept], products[kept]


def _starts(lengths: Indices) -> Indices:
    ends: Indices = lengths.cumsum()
    return ends - lengths


def _ranges(starts: Indices, lengths: Indices) -> Indices:
    """One after the other."""
    shifts = (starts - _starts(lengths)).repeat(lengths)
    return shifts + np.arange(len(shifts))


def log_odds(facts: Facts, weights: Mapping[str, float]) -> Values:
    return np.asarray(sum(weight * facts[name] for name, weight in weights.items()), float)


def weighed(facts: Facts, weights: Mapping[str, float]) -> Values:
    """A likeness. It is the chance of a match while that is small, and goes on rising when that is near 1."""
    return np.logaddexp(0, log_odds(facts, weights))


def largest(places: Indices, values: NDArray[Any], count: int) -> Values:
    """For each of so many places, the largest of its values, or 0."""
    found = np.zeros(count)
    np.maximum.at(found, places, values.astype(float, copy=False))
    return found


def numbered(keys: Indices) -> tuple[Indices, Indices]:
    """Each key once, and where each is among those. `np.unique` takes longer."""
    order = keys.argsort()
    ordered, is_new, places = keys[order], np.ones(len(keys), bool), np.empty_like(order)
    is_new[1:] = ordered[1:] != ordered[:-1]
    places[order] = is_new.cumsum() - 1
    return ordered[is_new], places
