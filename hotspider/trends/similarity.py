"""How likely two entries are to tell the same story, from their words, times, sources and links."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from hotspider.storage.stories import Candidate
from hotspider.trends.words import has_chinese, rarity, words

Indices = NDArray[np.intp]
Values = NDArray[np.float64]

_GRAMMAR, _CHARACTER_PAIR, _NUMBER_OR_LATIN = 0.5, 0.3, 1.3  # against 1 for a Chinese word or character
_IDF_POWER = 1.2
_LENGTH_POWER = 0.75  # under 1, so that a long title is not punished in full for its details
_BEST_WORD_DISCOUNT = 0.8
_SAME_SOURCE = 0.6
_NO_CHINESE = 0.7  # without a dictionary of their frequencies, everyday words pass for rare ones
_FADING_HOURS = 40

_SMALLEST_CORPUS = 1000  # among ten titles, a word that three share is no common word
_COMMON = 300  # a term of more titles than this says too little to be worth following
_NEIGHBOURS = 100

_TERM = np.dtype([("hash", np.int64), ("weight", np.float32), ("word", np.int16)])


@lru_cache(maxsize=25_000)
def _terms(folded: str) -> bytes:
    """A title's words and, as Chinese abbreviates freely, their characters. Packed, for the cache's sake."""
    terms: dict[str, tuple[float, int]] = {}
    previous_end = -1
    for number, word in enumerate(words(folded)):
        if word.is_chinese:
            weight = rarity(word.text) * (_GRAMMAR if word.is_grammar else 1)
            run = folded[word.start - (previous_end == word.start) : word.end]
            found = dict.fromkeys([f" {word.text}"] * (len(word.text) > 1) + list(word.text), weight)
            found |= {run[at : at + 2]: weight * _CHARACTER_PAIR for at in range(len(run) - 1)}
            previous_end = word.end
        else:
            found = {} if word.is_grammar else {word.text: _NUMBER_OR_LATIN}
        for term, weight in found.items():
            terms.setdefault(term, (weight, number))
    return np.array([(hash(term), *rest) for term, rest in terms.items()], _TERM).tobytes()


class Similarity:
    """An inverted index of TF-IDF vectors. An entry is compared only with those that share a term with it."""

    def __init__(self, entries: Sequence[Candidate], groups: Indices) -> None:
        """A term counts once for each of the `groups`, or a big story's own words would seem common."""
        packed = [_terms(entry.folded) for entry in entries]
        terms = np.frombuffer(b"".join(packed), _TERM)
        lengths = [len(one) // _TERM.itemsize for one in packed]
        owner = np.repeat(np.arange(len(entries)), lengths)
        self._starts = np.cumsum([0, *lengths])
        self._word = terms["word"]
        _, self._term, self._frequency = np.unique(terms["hash"], return_inverse=True, return_counts=True)

        order = np.lexsort((groups[owner], self._term))
        is_first = np.diff(self._term[order] * len(entries) + groups[owner[order]], prepend=-1) != 0
        in_groups = np.bincount(self._term[order][is_first])
        idf = np.log(max(len(entries) + 1, _SMALLEST_CORPUS) / (in_groups + 0.5)) ** _IDF_POWER
        weight = terms["weight"] * idf[self._term]
        norm = np.sqrt(np.bincount(owner, weight**2, len(entries)))
        usual_norm = np.median(norm[owner]) if len(owner) else 1
        self._weight = weight / (norm[owner] ** _LENGTH_POWER * usual_norm ** (1 - _LENGTH_POWER))

        self._posting_starts = np.cumsum(self._frequency) - self._frequency
        self._posting_owner, self._posting_weight = owner[order], self._weight[order]
        self._hours = np.array([entry.first_seen.timestamp() / 3600 for entry in entries])
        self._source = np.array([hash(entry.source) for entry in entries])
        self._is_chinese = np.array([has_chinese(entry.folded) for entry in entries])
        self._copies = _copies(entries)

    def neighbours(self, entry: int) -> tuple[Indices, Values]:
        """The entries most like this one, and how much, from 0 to about 1. An entry may be named twice."""
        others, likeness = self._by_words(entry)
        likeness = likeness * np.where(self._source[others] == self._source[entry], _SAME_SOURCE, 1)
        likeness = likeness * np.where(self._is_chinese[others] | self._is_chinese[entry], 1, _NO_CHINESE)
        if copies := self._copies.get(entry):
            others, likeness = np.append(others, copies), np.append(likeness, [0.5] * len(copies))
        likeness = likeness * np.exp(-abs(self._hours[others] - self._hours[entry]) / _FADING_HOURS)
        nearest = np.argsort(-likeness, kind="stable")[:_NEIGHBOURS]
        return others[nearest], likeness[nearest]

    def _by_words(self, entry: int) -> tuple[Indices, Values]:
        own = np.arange(self._starts[entry], self._starts[entry + 1])
        own = own[self._frequency[self._term[own]] <= _COMMON]
        if not len(own):
            return own, np.zeros(0)
        counts = self._frequency[self._term[own]]
        offsets = self._posting_starts[self._term[own]] - np.cumsum(counts) + counts
        postings = np.repeat(offsets, counts) + np.arange(counts.sum())
        products = self._posting_weight[postings] * np.repeat(self._weight[own], counts)
        others, column = np.unique(self._posting_owner[postings], return_inverse=True)
        row = np.repeat(self._word[own].astype(np.intp), counts)
        by_word = np.bincount(row * len(others) + column, products, (row.max() + 1) * len(others))
        by_word = by_word.reshape(-1, len(others))
        # One shared word, however rare, is a topic (a country, a star). It takes a second to make a story.
        return others, by_word.sum(axis=0) - _BEST_WORD_DISCOUNT * by_word.max(axis=0)


def _copies(entries: Sequence[Candidate]) -> dict[int, list[int]]:
    """For each entry, some of those with the very same title or link."""
    uses = Counter((entry.source, entry.url) for entry in entries)
    alike = defaultdict(list)
    for index, entry in enumerate(entries):
        if entry.folded:
            alike["title", entry.folded].append(index)
        if entry.url and uses[entry.source, entry.url] == 1:  # some feeds give all entries one link
            alike["url", entry.url].append(index)
    copies: dict[int, list[int]] = defaultdict(list)
    for indices in alike.values():
        for index in indices if len(indices) > 1 else ():
            copies[index] += indices[:_NEIGHBOURS]
    return copies
