"""How likely two entries are to tell the same story, from their words, times, sources and links."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from hotspider.storage.stories import Candidate
from hotspider.stories.linkage import Indices, Postings, Values
from hotspider.text.words import (
    english_names,
    has_chinese,
    rarity,
    speaker_end,
    stem,
    without_publisher,
    words,
)

_GRAMMAR, _CHARACTER_PAIR, _NUMBER_OR_LATIN = 0.5, 0.3, 1.3  # against 1 for a Chinese word or character
_SPEAKER = 0.5
_IDF_POWER = 1.2
_LENGTH_POWER = 0.75  # under 1, so that a long title is not punished in full for its details
_BEST_WORD_DISCOUNT = 0.8
_SECOND_WORD_DISCOUNT = 0.3  # of an English word next to it, since most names there have two
_SAME_CHINESE_SOURCE = 0.6
_NO_CHINESE = 0.85  # without a dictionary of their frequencies, everyday words pass for rare ones
_OTHER_NAMES = 0.6  # for English titles that both name someone or somewhere, and not the same
_FADING_HOURS = 40

_SMALLEST_CORPUS = 1000  # among ten titles, a word that three share is no common word
_NEIGHBOURS = 100

_TERM = np.dtype([("hash", np.int64), ("weight", np.float32), ("word", np.int16)])


@lru_cache(maxsize=25_000)
def _terms(folded: str) -> bytes:
    """A title's words and, as Chinese abbreviates freely, their characters. Packed, for the cache's sake."""
    terms: dict[str, tuple[float, int]] = {}
    previous_end, news = -1, speaker_end(folded)
    for number, word in enumerate(words(without_publisher(folded))):
        if word.is_chinese:
            weight = (
                rarity(word.text)
                * (_GRAMMAR if word.is_grammar else 1)
                * (_SPEAKER if word.end <= news else 1)
            )
            run = folded[word.start - (previous_end == word.start) : word.end]
            found = dict.fromkeys([f" {word.text}"] * (len(word.text) > 1) + list(word.text), weight)
            found |= {run[at : at + 2]: weight * _CHARACTER_PAIR for at in range(len(run) - 1)}
            previous_end = word.end
        else:
            found = {} if word.is_grammar else {stem(word.text): _NUMBER_OR_LATIN}
        for term, weight in found.items():
            terms.setdefault(term, (weight, number))
    return np.array([(hash(term), *rest) for term, rest in terms.items()], _TERM).tobytes()


class Similarity:
    """Each title is a TF-IDF vector."""

    def __init__(self, entries: Sequence[Candidate], groups: Indices) -> None:
        """A term counts once for each of the `groups`, or a big story's own words would seem common."""
        packed = [_terms(entry.folded) for entry in entries]
        terms = np.frombuffer(b"".join(packed), _TERM)
        lengths = [len(one) // _TERM.itemsize for one in packed]
        owner = np.repeat(np.arange(len(entries)), lengths)
        self._word = terms["word"].astype(np.intp)
        _, term = np.unique(terms["hash"], return_inverse=True)
        self.chinese: Values = np.array([has_chinese(entry.folded) for entry in entries], float)

        in_groups = np.bincount(np.unique(term * len(entries) + groups[owner]) // len(entries))
        corpus = np.where(self.chinese, self.chinese.sum(), len(entries) - self.chinese.sum())
        idf = np.log1p(corpus.clip(_SMALLEST_CORPUS)[owner] / (in_groups[term] + 0.5))
        weight = terms["weight"] * idf**_IDF_POWER
        names = [hash(stem(name)) for name in english_names(entry.title for entry in entries)]
        self._is_name = np.isin(terms["hash"], names) & (self.chinese[owner] == 0)
        self._has_name = np.bincount(owner, self._is_name, len(entries)) > 0
        norm = np.sqrt(np.bincount(owner, weight**2, len(entries)))
        usual_norm = np.median(norm[owner]) if len(owner) else 1
        weight /= norm[owner] ** _LENGTH_POWER * usual_norm ** (1 - _LENGTH_POWER)

        self._postings = Postings(owner, term, weight)
        self._hours = np.array([entry.first_seen.timestamp() / 3600 for entry in entries])
        self._source = np.array([hash(entry.source) for entry in entries])
        self._copies = _copies(entries)

    def neighbours(self, item: int) -> tuple[Indices, Values]:
        """The entries most like this one, and how much, from 0 to about 1. An entry may be named twice."""
        others, likeness = self._by_words(item)
        if self.chinese[item]:  # the English lists with most copies of a story are aggregators
            likeness = likeness * np.where(
                self._source[others] == self._source[item], _SAME_CHINESE_SOURCE, 1
            )
        else:
            likeness = likeness * np.where(self.chinese[others], 1, _NO_CHINESE)
        if copies := self._copies.get(item):
            others, likeness = np.append(others, copies), np.append(likeness, [0.5] * len(copies))
        likeness = likeness * np.exp(-abs(self._hours[others] - self._hours[item]) / _FADING_HOURS)
        nearest = np.argsort(-likeness, kind="stable")[:_NEIGHBOURS]
        return others[nearest], likeness[nearest]

    def _by_words(self, entry: int) -> tuple[Indices, Values]:
        cells, sharers, products = self._postings.shared(entry)
        if not len(cells):
            return sharers, products
        others, column = np.unique(sharers, return_inverse=True)
        row = self._word[cells]
        by_word = np.bincount(row * len(others) + column, products, (row.max() + 1) * len(others))
        by_word = by_word.reshape(-1, len(others))
        # One shared word, however rare, is a topic (a country, a star). It takes a second to make a story.
        best = by_word.max(axis=0)
        likeness = by_word.sum(axis=0) - _BEST_WORD_DISCOUNT * best
        if not self.chinese[entry] and len(by_word) > 1:
            likeness -= _SECOND_WORD_DISCOUNT * ((by_word[1:] + by_word[:-1]).max(axis=0) - best)
        if self._has_name[entry]:
            likeness[self._has_name[others] & (np.bincount(column, self._is_name[cells]) == 0)] *= (
                _OTHER_NAMES
            )
        return others, likeness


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
