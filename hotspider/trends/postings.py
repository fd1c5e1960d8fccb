"""An inverted index in NumPy arrays, so that a row is compared only with those that share a term with it."""

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.intp]
Values = NDArray[np.float64]

_COMMON = 300  # a term of more rows than this says too little to be worth following


class Postings:
    def __init__(self, rows: Indices, terms: Indices, weights: Values) -> None:
        """A sparse matrix, as its cells in the order of their rows."""
        self._rows, self._terms, self._weights = rows, terms, weights
        self._by_term = np.argsort(terms, kind="stable")
        self._counts = np.bincount(terms)
        self._starts = np.cumsum(self._counts) - self._counts

    def shared(self, row: int) -> tuple[Indices, Indices, Values]:
        """For each time that a row has a term of this one: our cell, that row, and the weights' product."""
        own = np.arange(*np.searchsorted(self._rows, [row, row + 1]))
        own = own[self._counts[self._terms[own]] <= _COMMON]
        counts = self._counts[self._terms[own]]
        offsets = self._starts[self._terms[own]] - np.cumsum(counts) + counts
        ours = np.repeat(own, counts)
        theirs = self._by_term[np.repeat(offsets, counts) + np.arange(len(ours))]
        return ours, self._rows[theirs], self._weights[ours] * self._weights[theirs]


def summed(keys: Indices, values: Values) -> tuple[Indices, Values]:
    """Each key once, with the sum of its values."""
    unique, position = np.unique(keys, return_inverse=True)
    return unique, np.bincount(position, values).astype(float)
