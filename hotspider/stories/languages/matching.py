"""Decides which Chinese story and which English one tell of the same happening, by their titles' meaning."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache
from importlib.resources import files

import numpy as np
import yaml
from numpy.typing import NDArray

from hotspider.storage.stories import Candidate
from hotspider.text.words import Word, english_names, language_of, without_publisher, words

Vectors = NDArray[np.float32]
Sides = dict[str, dict[str, list[Candidate]]]
"""By language and then by story, the entries that speak for it."""

_TITLES_OF_A_SIDE = 12
_THRESHOLD, _WITH_A_NAME = 0.62, 0.52
_NAMES_OF_A_SIDE, _SAME_NAME = 5, 0.7
_PER_DOUBLING = 0.03  # of a side's titles: a big story is likelier to have crossed, and a lone title misleads
_SHORT, _FULL_LENGTH = 0.2, {"zh": 14, "en": 45}  # a few words are near to many things
_PER_HOUR = 0.002
_NEIGHBOURS, _USUAL_NEIGHBOUR, _CROWDING = 10, 0.25, 0.6
_ROWS_AT_ONCE = 500


def sides_of(entries: Iterable[Candidate]) -> Sides:
    """Give the entries in order of arrival. The first few in each language speak for a story."""
    sides: Sides = {language: defaultdict(list) for language in _FULL_LENGTH}
    for entry in entries:
        if (language := language_of(entry.title)) and len(
            sides[language][str(entry.event)]
        ) < _TITLES_OF_A_SIDE:
            sides[language][str(entry.event)].append(entry)
    return sides


def texts_of(sides: Sides) -> set[str]:
    """Those whose meanings `matching_pairs` needs."""
    titles = {_text(entry) for stories in sides.values() for own in stories.values() for entry in own}
    return titles.union(*_ordinary().values())


def matching_pairs(
    sides: Sides,
    meanings: Mapping[str, Vectors],
    grown: Collection[str],
    encode: Callable[[list[str]], Vectors],
) -> list[tuple[str, str]]:
    """Pairs of stories, one of them `grown`, that are each other's nearest in the other language, and near.

    The model finds any two trials or crashes alike. So unless they are very near, they must share a name.
    """
    chinese, english = (_LanguageSide(name, sides[name], meanings) for name in ("zh", "en"))
    chinese.find_neighbours(english)
    english.find_neighbours(chinese)
    (ours, likeness), (theirs, _) = chinese.best_in(english), english.best_in(chinese)
    known = english_names(entry.title for own in sides["en"].values() for entry in own)

    def share_a_name(one: str, other: str) -> bool:
        first = _names(sides["zh"][one], lambda word: word.is_name)
        second = _names(sides["en"][other], lambda word: word.text in known)
        cosines = chinese.apart_from_usual(encode(first)) @ english.apart_from_usual(encode(second)).T
        return bool((cosines >= _SAME_NAME).any())

    pairs = []
    for row, one in enumerate(chinese.stories):
        other = english.stories[ours[row]]
        is_open = theirs[ours[row]] == row and one != other and (one in grown or other in grown)
        if (
            is_open
            and likeness[row] >= _WITH_A_NAME
            and (likeness[row] >= _THRESHOLD or share_a_name(one, other))
        ):
            pairs.append((one, other))
    return pairs


class _LanguageSide:
    def __init__(self, name: str, sides: dict[str, list[Candidate]], meanings: Mapping[str, Vectors]) -> None:
        self.stories = list(sides)
        texts = [_text(entry) for own in sides.values() for entry in own]
        sizes = np.array([len(own) for own in sides.values()])
        starts = np.cumsum(sizes) - sizes
        vectors = np.array([meanings[text] for text in (*texts, *_ordinary()[name])], np.float32)
        self._usual = vectors.mean(axis=0)
        self._centres = _unit(np.add.reduceat(self.apart_from_usual(vectors[: len(texts)]), starts))
        hours = [entry.first_seen.timestamp() / 3600 for own in sides.values() for entry in own]
        self._hours = np.add.reduceat(hours, starts) / sizes
        fullness = (np.add.reduceat([len(text) for text in texts], starts) / _FULL_LENGTH[name]).clip(max=1)
        self._trust = _PER_DOUBLING * np.log2(sizes) - _SHORT * (1 - fullness)

    def apart_from_usual(self, vectors: Vectors) -> Vectors:
        """What all titles of a language have in common says nothing of a story."""
        return _unit(vectors - self._usual)

    def find_neighbours(self, other: "_LanguageSide") -> None:
        """A story that is near to many, such as one more on the markets, is trusted less."""
        rows, cosines, most = [], [], min(_NEIGHBOURS, len(other.stories))
        for start in range(0, len(self._centres), _ROWS_AT_ONCE):
            near = self._centres[start : start + _ROWS_AT_ONCE] @ other._centres.T
            rows.append(np.argpartition(-near, most - 1)[:, :most].copy())
            cosines.append(np.take_along_axis(near, rows[-1], axis=1))
        self._neighbours, self._cosines = np.vstack(rows), np.vstack(cosines)
        if most == _NEIGHBOURS:
            self._trust -= _CROWDING * (self._cosines.min(axis=1) - _USUAL_NEIGHBOUR).clip(-0.05)

    def best_in(self, other: "_LanguageSide") -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        """For each story, the row of the other language's that it is most like, and how much."""
        apart = abs(self._hours[:, None] - other._hours[self._neighbours])
        likeness = self._cosines + self._trust[:, None] + other._trust[self._neighbours] - _PER_HOUR * apart
        return self._neighbours[np.arange(len(likeness)), likeness.argmax(axis=1)], likeness.max(axis=1)


def _names(entries: list[Candidate], is_name: Callable[[Word], bool]) -> list[str]:
    found = (word for entry in entries for word in words(without_publisher(entry.folded)))
    uses = Counter(word.text for word in found if is_name(word) and len(word.text) > 1 and not word.is_number)
    return [name.title() for name, _ in uses.most_common(_NAMES_OF_A_SIDE)]


def _text(entry: Candidate) -> str:
    return without_publisher(entry.title)


def _unit(vectors: Vectors) -> Vectors:
    unit: Vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-6)
    return unit


@cache
def _ordinary() -> dict[str, Sequence[str]]:
    text = (files("hotspider.stories.languages") / "ordinary_titles.yaml").read_text("utf-8")
    return dict(zip(("zh", "en"), zip(*yaml.safe_load(text), strict=True), strict=True))
