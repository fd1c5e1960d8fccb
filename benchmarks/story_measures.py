"""How well groups of titles match labelled ones."""

import json
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

Groups = Mapping[str, Hashable]
"""The group of each title. A title that is alone may be its own group."""

_HOTTEST, _ABSENCES = 30, 20


class Scores(NamedTuple):
    f1: float
    precision: float
    recall: float

    @classmethod
    def of(cls, precision: float, recall: float) -> "Scores":
        return cls(2 * precision * recall / (precision + recall or 1), precision, recall)


def read_labels(path: Path, *, language: str | None = None, threads: bool = False) -> dict[str, Hashable]:
    """With `threads`, nothing is read from a file that has no labels for them."""
    rows = list(map(json.loads, path.read_text(encoding="utf-8").splitlines()))
    levels = ("thread", "event") if threads else ("event",)
    return {
        row["title"]: next(((level, row[level]) for level in levels if row[level] is not None), row["title"])
        for row in rows
        if levels[0] in row and language in (None, row.get("lang"))
    }


def b_cubed(found: Groups, labels: Groups) -> Scores:
    """Over the labelled titles that either side has put with another. One that was not found is alone."""
    pairs = [(found.get(title, title), label) for title, label in labels.items()]
    claimed, true, right = Counter(one for one, _ in pairs), Counter(labels.values()), Counter(pairs)
    counted = [(one, label) for one, label in pairs if claimed[one] > 1 or true[label] > 1]
    return Scores.of(
        fmean(right[one, label] / claimed[one] for one, label in counted),
        fmean(right[one, label] / true[label] for one, label in counted),
    )


def across_languages(found: Groups, english: Groups, chinese: Groups, with_chinese: set[Hashable]) -> Scores:
    """Over the English titles. `with_chinese` are the found groups that have any Chinese title."""
    labels_in = defaultdict(set)
    for title, label in chinese.items():
        labels_in[found.get(title, title)].add(label)
    said = [title for title in english if found.get(title) in with_chinese]
    right = sum(english[title] in labels_in[found[title]] for title in said)
    due = sum(label in chinese.values() for label in english.values())
    return Scores.of(right / max(1, len(said)), right / max(1, due))


def stray_share(groups: Iterable[Iterable[str]], subjects: Groups) -> float:
    """Of the labelled titles in the first groups that have any, those off their group's main subject."""
    counted = (Counter(subjects[title] for title in set(titles) if title in subjects) for titles in groups)
    hottest = list(islice(filter(None, counted), _HOTTEST))
    return 1 - sum(max(one.values()) for one in hottest) / sum(one.total() for one in hottest)


def offered_share(offers: Mapping[str, Iterable[str]], english: Groups, chinese: Groups) -> float:
    """Of the English titles that are due, those whose `offers` include a Chinese title with their label."""
    due = {title: label for title, label in english.items() if label in chinese.values()}
    return fmean(label in map(chinese.get, offers.get(title, ())) for title, label in due.items())


def false_absences(absent: Iterable[Iterable[str]], english: Groups, chinese: Groups) -> tuple[int, int]:
    """Of the first labelled stories said to be in English alone, how many are not, and of how many."""
    labelled = ({english[title] for title in titles if title in english} for titles in absent)
    first = list(islice(filter(None, labelled), _ABSENCES))
    return sum(not labels.isdisjoint(chinese.values()) for labels in first), len(first)
