"""Weighs whether a Chinese story and an English one tell of the same happening, by their titles' meaning.

The model finds candidates well and chooses among them badly: to it, any two trials or crashes are alike.
So a pair is joined only if several titles, their numbers and their times bear it out, and else is offered.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from importlib.resources import files
from itertools import product
from statistics import fmean

import numpy as np
import yaml
from numpy.typing import NDArray

from hotspider.storage.stories import Candidate, Pair
from hotspider.stories.linkage import Facts, Indices, Values, log_odds
from hotspider.text.words import english_names, language_of, without_publisher, words

Vectors = NDArray[np.float32]

WEIGHTS = {
    "bias": -12.01,
    "cosine": 9.11,
    "nearest two titles": 11.67,
    "crowding": -7.07,
    "a number in common": 0.61,
    "Chinese titles": 0.14,
    "English titles": 0.38,
    "Chinese length": 0.7,
    "English length": 0.62,
    "days apart": -0.94,
}
"""Of a logistic regression, as `benchmarks.story_weights` prints them."""
SURE, NEAR = 0.85, 0.015
"""The least chance of a pair that is joined, and of one that is offered."""

_TITLES_OF_A_SIDE = 12
_NEIGHBOURS, _CANDIDATES, _LEAST_COSINE = 10, 5, 0.3
_LEAST_CROWDING = 0.2
_STORIES_OF_A_NAME = 8
_ROWS_AT_ONCE = 500
_LATIN_WORD = re.compile("[a-z]{4,}")
_YEAR = re.compile(r"20\d\d")


class LanguageSide:
    """What the stories say in one language."""

    def __init__(self, language: str, entries: Iterable[Candidate]) -> None:
        """Give the entries in order of arrival. The latest few speak for a story."""
        found = defaultdict(list)
        for entry in entries:
            if language_of(entry.title) == language:
                found[str(entry.event)].append(entry)
        self.stories = list(found)
        self._ordinary = _ordinary()[language]
        members = [own[-_TITLES_OF_A_SIDE:] for own in found.values()]
        self._titles = [without_publisher(entry.title) for own in members for entry in own]
        self.sizes = np.array([len(own) for own in members])
        self.hours = np.array(
            [fmean(entry.first_seen.timestamp() for entry in own) / 3600 for own in members]
        )
        self.numbers = [_numbers(own) for own in members]
        self.lengths = np.array(
            [fmean(len(without_publisher(entry.title)) for entry in own) for own in members]
        )
        self.named = _rare_names(dict(zip(self.stories, members, strict=True)), language)

    def texts(self) -> set[str]:
        """Those whose meanings `learn` needs."""
        return {*self._titles, *self._ordinary}

    def learn(self, meanings: Mapping[str, Vectors]) -> None:
        """What all titles of a language have in common says nothing of a story, and is taken off."""
        titles = np.array([meanings[text] for text in (*self._titles, *self._ordinary)], np.float32)
        titles = _unit(titles - titles.mean(axis=0))[: len(self._titles)]
        self.titles = np.split(titles, np.cumsum(self.sizes)[:-1])
        self.centres = _unit(np.add.reduceat(titles, np.cumsum(self.sizes) - self.sizes))

    def nearest_in(self, other: "LanguageSide") -> tuple[Indices, Values]:
        """For each story, the rows of the other side's nearest, in order, and their cosines."""
        rows, cosines, most = [], [], min(_NEIGHBOURS, len(other.stories))
        for start in range(0, len(self.centres), _ROWS_AT_ONCE):
            near = self.centres[start : start + _ROWS_AT_ONCE] @ other.centres.T
            best = np.argpartition(-near, most - 1)[:, :most]
            rows.append(np.take_along_axis(best, np.argsort(-np.take_along_axis(near, best, 1)), 1))
            cosines.append(np.take_along_axis(near, rows[-1], 1))
        return np.vstack(rows), np.vstack(cosines)


def near_pairs(chinese: LanguageSide, english: LanguageSide, grown: Collection[str]) -> list[Pair]:
    """Those with a `grown` story that may tell the same, likeliest first."""
    pairs, facts = evidence(chinese, english, grown)
    chances = 1 / (1 + np.exp(-log_odds(facts, WEIGHTS)))
    found = dict(zip(pairs, chances.round(3).tolist(), strict=True))
    # The model does not know new names, but both languages may write one in Latin letters.
    for name in chinese.named.keys() & english.named.keys():
        for one, other in product(chinese.named[name], english.named[name]):
            if one != other and (one in grown or other in grown):
                found[one, other] = max(NEAR, found.get((one, other), 0))
    near = (Pair(*pair, chance) for pair, chance in found.items() if chance >= NEAR)
    return sorted(near, key=lambda one: (-one.chance, one))


def evidence(
    chinese: LanguageSide, english: LanguageSide, grown: Collection[str]
) -> tuple[list[tuple[str, str]], Facts]:
    """The candidate pairs, and by name, each fact about them."""
    (to_english, from_chinese), (to_chinese, from_english) = (
        chinese.nearest_in(english),
        english.nearest_in(chinese),
    )
    candidates = {
        (int(one), int(other)): cosine
        for ours, theirs, cosines in (
            (np.indices(to_english.shape)[0], to_english, from_chinese),
            (to_chinese, np.indices(to_chinese.shape)[0], from_english),
        )
        for one, other, cosine in zip(
            *(part[:, :_CANDIDATES].ravel() for part in (ours, theirs, cosines)), strict=True
        )
        if cosine >= _LEAST_COSINE
        and chinese.stories[one] != english.stories[other]
        and (chinese.stories[one] in grown or english.stories[other] in grown)
    }
    zh, en = np.array(list(candidates), np.intp).reshape(-1, 2).T
    cosine = np.array(list(candidates.values()))
    facts: Facts = {
        "bias": 1,
        "cosine": cosine,
        "nearest two titles": np.array(
            [(chinese.titles[one] @ english.titles[other].T).max() for one, other in candidates]
        ),
        # A story that is near to many, such as one more on the markets, is trusted less.
        "crowding": _crowding(from_chinese)[zh] + _crowding(from_english)[en],
        "a number in common": np.array(
            [bool(chinese.numbers[one] & english.numbers[other]) for one, other in candidates]
        ),
        "Chinese titles": np.log(chinese.sizes[zh]),
        "English titles": np.log(english.sizes[en]),
        "Chinese length": np.log(chinese.lengths[zh]),
        "English length": np.log(english.lengths[en]),
        "days apart": abs(chinese.hours[zh] - english.hours[en]) / 24,
    }
    return [(chinese.stories[one], english.stories[other]) for one, other in candidates], facts


def _crowding(cosines: Values) -> Values:
    """The cosine of each story's tenth nearest. Among few stories it would be too low to mean anything."""
    return cosines[:, -1].clip(_LEAST_CROWDING)


def _rare_names(stories: Mapping[str, list[Candidate]], language: str) -> dict[str, set[str]]:
    """By each Latin name that few stories have, those stories. In Chinese, any Latin word is a name."""
    names = english_names(entry.title for own in stories.values() for entry in own)
    named = defaultdict(set)
    for story, entries in stories.items():
        for name in set().union(*(_LATIN_WORD.findall(without_publisher(entry.folded)) for entry in entries)):
            if language == "zh" or name in names:
                named[name].add(story)
    return {name: own for name, own in named.items() if len(own) <= _STORIES_OF_A_NAME}


def _numbers(entries: list[Candidate]) -> set[str]:
    """Without years."""
    found = (word for entry in entries for word in words(without_publisher(entry.folded)))
    return {
        word.text
        for word in found
        if not word.is_chinese and word.is_number and not _YEAR.fullmatch(word.text)
    }


def _unit(vectors: Vectors) -> Vectors:
    unit: Vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-6)
    return unit


@cache
def _ordinary() -> dict[str, Sequence[str]]:
    text = (files("hotspider.stories.languages") / "ordinary_titles.yaml").read_text("utf-8")
    return dict(zip(("zh", "en"), zip(*yaml.safe_load(text), strict=True), strict=True))
