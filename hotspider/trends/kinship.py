"""How likely two stories are to be on one subject. Here, unlike within a story, one shared name is much."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from hotspider.storage.stories import Candidate
from hotspider.trends.capitals import english_names
from hotspider.trends.postings import Indices, Postings, Values, summed
from hotspider.trends.words import Word, has_chinese, rarity, speaker_end, without_publisher, words

_NAME, _VERB, _SPEAKER, _CHARACTER, _PAIR = 1.5, 0.35, 0.3, 0.3, 0.7  # against 1 for a noun
_ENGLISH, _ENGLISH_NAME = 0.45, 0.85
_FEWEST_STORIES = 5  # a word that only two stories share is more often chance than their subject
_MOST_STORIES = 20  # and one of many more, such as AI, is a whole field
_COINAGE = 2.0
_BOTH = 0.8  # or a story in two languages would count a shared name twice
_SMALLEST_CORPUS = 1000
_LENGTH_POWER, _SHORTEST = 0.7, 0.7
_FADING_HOURS = 200
_NEIGHBOURS = 100

_TERM = np.dtype([("hash", np.int64), ("weight", np.float32)])


@lru_cache(maxsize=25_000)
def _terms(folded: str) -> bytes:
    """A title's words, and pairs of them, since a new name is cut in pieces. Packed, for the cache's sake."""
    terms: dict[str, float] = {}
    news = speaker_end(folded)
    previous: tuple[Word, float] | None = None
    for word in words(without_publisher(folded)):
        if word.is_grammar or word.is_number:
            continue
        weight = rarity(word.text) ** 2 if word.is_chinese else 1
        weight *= _NAME if word.is_name else _VERB if word.is_verb else 1
        weight *= _SPEAKER if word.end <= news else 1
        terms[word.text] = weight * (_CHARACTER if len(word.text) == 1 else 1)
        if previous and word.start - previous[0].end <= (not word.is_chinese):
            pair = previous[0].text + word.text
            # A word with one more character on its end, such as 斩杀线, is how most new words are made.
            is_coinage = word.is_chinese and (len(pair), len(word.text), word.tag[0]) == (3, 1, "n")
            terms[pair] = _COINAGE if is_coinage and word.end > news else _PAIR * max(weight, previous[1])
        previous = word, weight
    return np.array([(hash(term), weight) for term, weight in terms.items()], _TERM).tobytes()


class Kinship:
    """A story is the mean of its titles' terms, weighed by how few stories have each."""

    def __init__(self, entries: Sequence[Candidate], stories: Indices) -> None:
        """`stories` has the number of each entry's story."""
        packed = [_terms(entry.folded) for entry in entries]
        found = np.frombuffer(b"".join(packed), _TERM)
        owner = np.repeat(np.arange(len(entries)), [len(one) // _TERM.itemsize for one in packed])
        is_chinese = np.array([has_chinese(entry.folded) for entry in entries])
        sizes = np.bincount(stories)
        self.chinese: Values = np.bincount(stories, is_chinese) / sizes
        self._hours = np.bincount(stories, [entry.first_seen.timestamp() / 3600 for entry in entries]) / sizes

        # Each language of a story is a side, and is weighed by itself.
        sides = 2 * stories + is_chinese
        titles = np.bincount(sides, minlength=2)
        hashes, term = np.unique(found["hash"], return_inverse=True)
        is_name = np.isin(found["hash"], [hash(name) for name in english_names(one.title for one in entries)])
        share = found["weight"] / titles[sides[owner]]
        cell = sides[owner] * len(hashes) + term
        cells, weight = summed(cell, share)
        _, telling = summed(
            cell, share * np.where(is_chinese[owner], 1, np.where(is_name, _ENGLISH_NAME, _ENGLISH))
        )
        telling /= weight
        side, term = np.divmod(cells, max(1, len(hashes)))
        corpus = np.array([np.count_nonzero(titles[language::2]) for language in (0, 1)]).clip(
            _SMALLEST_CORPUS
        )
        weight *= np.log(corpus[side % 2] / np.bincount(term).clip(_FEWEST_STORIES)[term]).clip(0.1)
        norm = np.sqrt(np.bincount(side, weight**2))
        usual = np.median(norm[norm > 0]) if len(side) else 1
        weight /= np.maximum(norm[side], _SHORTEST * usual) ** _LENGTH_POWER * usual ** (1 - _LENGTH_POWER)
        weight *= np.where((self.chinese > 0) & (self.chinese < 1), _BOTH, 1)[side // 2]
        self._postings = Postings(
            side // 2, term, weight * telling * (_MOST_STORIES / np.bincount(term)[term]).clip(max=1)
        )

    def neighbours(self, item: int) -> tuple[Indices, Values]:
        """The stories most like this one, the nearest first, and how much."""
        others, likeness = summed(*self._postings.shared(item)[1:])
        likeness *= np.exp(-abs(self._hours[others] - self._hours[item]) / _FADING_HOURS)
        nearest = np.argsort(-likeness, kind="stable")[:_NEIGHBOURS]
        return others[nearest], likeness[nearest]
