"""How likely two entries are to tell the same story, from their words, times, sources and links."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from struct import Struct

import numpy as np

from hotspider.storage.stories import Candidate
from hotspider.stories.linkage import (
    NEIGHBOURS,
    Facts,
    Indices,
    Links,
    Postings,
    Values,
    largest,
    numbered,
    weighed,
)
from hotspider.text.words import (
    MAX_TITLE,
    english_names,
    has_chinese,
    is_digest,
    language_of,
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
_COPY, _FADING_HOURS = 0.8, 40

WEIGHTS = {
    "bias": 4.58,
    "shared": 2.28,
    "beyond the best word": 0.39,
    "beyond the best two in a row": 0.43,
    "names shared": 1.03,
    "names not shared": -1.12,
    "days apart": -1.45,
    "Chinese": 0.34,
    "one source": 0.66,
    "one Chinese source": -1.13,
}
"""Of a logistic regression on pairs of titles, as `benchmarks.story_weights` prints them."""

_SMALLEST_CORPUS = 1000  # among ten titles, a word that three share is no common word
_LEAST_SHARED = 0.03

_TERM = np.dtype(
    [("hash", np.int64), ("weight", np.float32), ("word", np.int16), ("is_whole", bool), ("is_name", bool)]
)
_pack = Struct("=qfh??").pack


@lru_cache(maxsize=25_000)
def _terms(folded: str) -> bytes:
    """A title's words and, as Chinese abbreviates freely, their characters. Packed, for the cache's sake."""
    if is_digest(folded):  # it would join all that it lists
        return b""
    terms: dict[str, bytes] = {}
    previous_end, news = -1, speaker_end(folded)
    for number, word in enumerate(words(without_publisher(folded))):
        text, start, end, is_chinese, is_grammar, is_number, _ = word
        is_name = word.is_name and not is_number and end > news
        if not is_chinese:
            if not is_grammar and (term := stem(text)) not in terms:
                terms[term] = _pack(hash(term), _NUMBER_OR_LATIN, number, not is_number, is_name)
            continue
        weight = rarity(text) * (_GRAMMAR if is_grammar else 1) * (_SPEAKER if end <= news else 1)
        if len(text) > 1 and (term := f" {text}") not in terms:
            terms[term] = _pack(hash(term), weight, number, not is_number, is_name)
        for term in text:
            if term not in terms:
                terms[term] = _pack(hash(term), weight, number, False, is_name)
        for at in range(start - (previous_end == start), end - 1):
            if (term := folded[at : at + 2]) not in terms:
                terms[term] = _pack(hash(term), weight * _CHARACTER_PAIR, number, False, is_name)
        previous_end = end
    return b"".join(terms.values())


class Similarity:
    """Each title is a TF-IDF vector."""

    def __init__(self, entries: Sequence[Candidate], groups: Indices) -> None:
        """A term counts once for each of the `groups`, or a big story's own words would seem common."""
        packed = [_terms(entry.folded) for entry in entries]
        terms = np.frombuffer(b"".join(packed), _TERM)
        lengths = [len(one) // _TERM.itemsize for one in packed]
        owner = np.repeat(np.arange(len(entries)), lengths)
        self._word = terms["word"].copy()
        hashes, term = numbered(terms["hash"].copy())
        self.chinese: Values = np.array([has_chinese(entry.folded) for entry in entries], float)

        in_groups = _groups_of_terms(term, groups[owner], len(entries))
        corpus = np.array([len(entries) - self.chinese.sum(), self.chinese.sum()]).clip(_SMALLEST_CORPUS)
        idf = np.log1p(corpus[:, None] / (np.arange(len(entries) + 1) + 0.5)) ** _IDF_POWER
        is_chinese = self.chinese.astype(np.int8)[owner]
        weight = terms["weight"] * idf[is_chinese, in_groups[term]]
        names = [hash(stem(name)) for name in english_names(entry.title for entry in entries)]
        self._is_name = np.where(is_chinese, terms["is_name"], np.isin(hashes, names)[term])
        norm = np.sqrt(np.bincount(owner, weight**2, len(entries)))
        usual_norm = np.median(norm[owner]) if len(owner) else 1
        weight /= (norm**_LENGTH_POWER * usual_norm ** (1 - _LENGTH_POWER))[owner]

        self._is_whole = terms["is_whole"].copy()
        self._names = np.bincount(owner, weight**2 * self._is_name, len(entries))
        self._is_bare = self.chinese == 0
        self._is_bare[self._is_bare] = [
            not language_of(entries[at].folded) for at in np.flatnonzero(self._is_bare).tolist()
        ]
        del terms  # this is where a server's memory peaks
        self._postings = Postings(owner, term, weight)
        self._hours = np.array([entry.first_seen.timestamp() / 3600 for entry in entries])
        self._source = np.array([hash(entry.source) for entry in entries])
        self._copies = _copies(entries)

    def links(self, items: Indices) -> Links:
        """An entry may be named twice."""
        askers, others, facts = self.evidence(items)
        parts = [Links(askers, others, weighed(facts, WEIGHTS))]
        for asker, item in enumerate(items.tolist()):
            for group in self._copies.get(item, ()):
                sample = np.array(group[:NEIGHBOURS])  # which stands for all of them
                fading = np.exp(-abs(self._hours[sample] - self._hours[item]) / _FADING_HOURS)
                parts.append(
                    Links(np.full(len(sample), asker), sample, _COPY * fading * len(group) / len(sample))
                )
        return Links(*map(np.concatenate, zip(*parts, strict=True)))

    def evidence(self, items: Indices) -> tuple[Indices, Indices, Facts]:
        """The pairs that share something, as in `Links`, and the facts about each."""
        shared = self._postings.shared(items, _LEAST_SHARED)
        entry, others, count = items[shared.askers], shared.others, len(shared.others)
        total, whole = shared.total(shared.products), shared.total(self._is_whole[shared.cells])
        names = shared.total(shared.products * self._is_name[shared.cells])

        found, word_of_term = numbered(shared.pairs * (MAX_TITLE + 1) + self._word[shared.cells])
        pair, by_word = found // (MAX_TITLE + 1), np.bincount(word_of_term, shared.products)
        with_next = by_word + np.append(by_word[1:] * (np.diff(found) == 1), 0)[: len(found)]
        best, best_two = largest(pair, by_word, count), largest(pair, with_next, count)
        terms_of_best = largest(pair, np.bincount(word_of_term) * (by_word == best[pair]), count)

        # A number or one Latin name says nothing across languages: 2:1 is no 2-in-1.
        is_kept = (self.chinese[others] == self.chinese[entry]) | (whole > 1)
        is_kept |= self._is_bare[others] | self._is_bare[entry]
        # One shared word, however rare, is a topic (a country, a star), and a story takes a second.
        # Beside an everyday word, a stray character will not do: 火箭 is a rocket, and a basketball team.
        is_kept &= np.bincount(shared.pairs) - terms_of_best + ((whole > 1) | (names > 0)) > 1
        kept = np.flatnonzero(is_kept)
        entry, others, total, names = entry[kept], others[kept], total[kept], names[kept]
        is_chinese = self.chinese[others] * self.chinese[entry]
        is_one_source = self._source[others] == self._source[entry]
        facts: Facts = {
            "bias": 1,
            "shared": np.log(total),
            "beyond the best word": np.log(total - best[kept] + 0.02),
            "beyond the best two in a row": np.log(total - best_two[kept] + 0.02),
            "names shared": np.sqrt(names),
            "names not shared": np.sqrt(abs(np.maximum(self._names[others], self._names[entry]) - names)),
            "days apart": abs(self._hours[others] - self._hours[entry]) / 24,
            "Chinese": is_chinese,
            "one source": is_one_source,
            "one Chinese source": is_chinese * is_one_source,
        }
        return shared.askers[kept], others, facts


def _groups_of_terms(terms: Indices, groups: Indices, limit: int) -> Indices:
    """How many different groups have each term. Their numbers are under `limit`."""
    pairs = terms * limit + groups
    pairs.sort()
    return np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] // limit)


def _copies(entries: Sequence[Candidate]) -> dict[int, list[list[int]]]:
    """For each entry, those with the very same title, and those with the same link."""
    titles, urls = Counter(entry.folded for entry in entries), Counter(entry.url for entry in entries)
    linked = [(index, entry) for index, entry in enumerate(entries) if entry.url and urls[entry.url] > 1]
    uses = Counter((entry.source, entry.url) for _, entry in linked)
    alike = defaultdict[tuple[str, str | None], list[int]](list)
    for index, entry in enumerate(entries):
        if entry.folded and titles[entry.folded] > 1:
            alike["title", entry.folded].append(index)
    for index, entry in linked:
        if uses[entry.source, entry.url] == 1:  # some feeds give all entries one link
            alike["url", entry.url].append(index)
    copies = defaultdict(list)
    for indices in alike.values():
        for index in indices if len(indices) > 1 else ():
            copies[index].append(indices)
    return copies
