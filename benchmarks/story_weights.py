"""Fits the weights that compare two titles, and two languages' stories, on all but the held-out day."""

import argparse
import asyncio
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from datetime import timedelta
from statistics import fmean

import numpy as np

from benchmarks.events import DAYS, HELD_OUT, LABELS, day_of
from benchmarks.story_measures import read_labels
from benchmarks.workspace import CHINESE_WEEK, WORLD_WEEK, hotspider, workspace
from hotspider.config.options import DEFAULT_MODEL, Options
from hotspider.storage.store import open_store
from hotspider.storage.stories import Candidate, Stories
from hotspider.stories.languages import model
from hotspider.stories.languages.encoder import Encoder, Vectors
from hotspider.stories.languages.matching import LanguageSide, evidence
from hotspider.stories.linkage import Facts, Indices, Values
from hotspider.stories.similarity import Similarity
from hotspider.stories.window import MAX_CANDIDATES, WINDOW

_PENALTY = 2

Examples = tuple[Facts, Values, Values]
"""The facts about some pairs, whether each is a match, and how much each counts."""


def fit(examples: Iterable[Examples]) -> dict[str, float]:
    """A logistic regression with a ridge penalty, by Newton's method."""
    facts, matches, counts = zip(*examples, strict=True)
    x = np.hstack(
        [np.broadcast_arrays(*one.values(), own)[:-1] for one, own in zip(facts, counts, strict=True)]
    )
    y, count = np.concatenate(matches), np.concatenate(counts)
    weights, penalty = np.zeros(len(x)), _PENALTY * x.var(axis=1) + 1e-6
    for _ in range(20):
        chance = 1 / (1 + np.exp(-weights @ x))
        curvature = (x * count * chance * (1 - chance)) @ x.T + np.diag(penalty)
        weights -= np.linalg.solve(curvature, x @ (count * (chance - y)) + penalty * weights)
    return dict(zip(facts[0], weights.round(2).tolist(), strict=True))


def _pairs(
    facts_of: Callable[[Indices], tuple[Indices, Indices, Facts]], labels: Sequence[Hashable]
) -> Iterator[Examples]:
    """The matches of a large group count for less, or a few such groups would decide everything."""
    sizes = Counter(labels)
    for item, label in enumerate(labels):
        if label is not None:
            _, others, facts = facts_of(np.array([item]))
            is_match = np.array([labels[other] == label for other in others], float)
            is_known = np.array([labels[other] is not None and other != item for other in others], float)
            yield facts, is_match, is_known * np.where(is_match, sizes[label] ** -0.5, 1)


def _story_numbers(entries: Sequence[Candidate]) -> Indices:
    return np.unique([str(entry.event) for entry in entries], return_inverse=True)[1]


def _labels_of_stories(
    entries: Sequence[Candidate], labels: Mapping[str, Hashable]
) -> dict[str, list[Hashable]]:
    found = defaultdict(list)
    for entry in entries:
        if entry.title in labels:
            found[str(entry.event)].append(labels[entry.title])
    return found


def title_examples(entries: Sequence[Candidate], day: str) -> Iterator[Examples]:
    similarity, world = Similarity(entries, _story_numbers(entries)), LABELS / f"world-{day}.jsonl"
    for labels in read_labels(LABELS / f"{day}.jsonl"), world.exists() and read_labels(world, language="en"):
        if labels:
            yield from _pairs(similarity.evidence, [labels.get(entry.title) for entry in entries])


def language_examples(
    entries: Sequence[Candidate], day: str, meanings_of: Callable[[list[str]], Mapping[str, Vectors]]
) -> Iterator[Examples]:
    if (world := LABELS / f"world-{day}.jsonl").exists():
        chinese, english = (LanguageSide(language, entries) for language in ("zh", "en"))
        for side in chinese, english:
            side.learn(meanings_of(list(side.texts())))
        zh, en = (_labels_of_stories(entries, read_labels(world, language=one)) for one in ("zh", "en"))
        of_the_day = _labels_of_stories(entries, read_labels(LABELS / f"{day}.jsonl"))
        pairs, facts = evidence(chinese, english, en)
        is_match = [
            other in en and fmean(label in zh[one] for label in en[other]) >= 0.5 for one, other in pairs
        ]
        is_known = [one in of_the_day and other in en for one, other in pairs]
        yield facts, np.array(is_match, float), np.array(is_known, float)


async def _entries_around(options: Options, day: str) -> list[Candidate]:
    since, until = day_of(day)
    async with open_store(options) as store:
        found = await Stories(store).candidates(since - WINDOW, until + timedelta(days=1), MAX_CANDIDATES)
    return sorted(found)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    encoder = Encoder(model.at_hand(DEFAULT_MODEL) or model.fetch(DEFAULT_MODEL))

    def meanings_of(texts: list[str]) -> dict[str, Vectors]:
        return dict(zip(texts, encoder.encode(texts), strict=True))

    with workspace() as options:
        hotspider(options, "import", CHINESE_WEEK, WORLD_WEEK)
        days = {day: asyncio.run(_entries_around(options, day)) for day in DAYS if day != HELD_OUT}
    kinds: dict[str, Callable[[Sequence[Candidate], str], Iterator[Examples]]] = {
        "similarity": title_examples,
        "languages.matching": lambda entries, day: language_examples(entries, day, meanings_of),
    }
    for module, examples in kinds.items():
        weights = fit(one for day, entries in days.items() for one in examples(entries, day))
        print(f"hotspider.stories.{module}:", json.dumps(weights, indent=4))


if __name__ == "__main__":
    main()
