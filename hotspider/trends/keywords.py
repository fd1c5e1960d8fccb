"""Hot keywords: words and phrases that are in far more new titles than they used to be."""

import asyncio
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import timedelta

from hotspider.spelling import fold
from hotspider.storage.entries import Entries
from hotspider.storage.store import Store
from hotspider.trends.periods import Period
from hotspider.trends.words import MAX_TITLE, Word, has_chinese, rarity, words

PAST = timedelta(days=7)
MAX_TITLES = 10_000
"""The newest so many titles are read of the period, and as many of its past."""

_MIN_TITLES = 3
_PHRASE_WORDS = 4
_SAME_TITLES = 0.7


@dataclass(slots=True, kw_only=True)
class Keyword:
    keyword: str
    score: float
    count: int
    """New entries that have it in their title."""
    expected: float
    """How many would, at its rate in the days before."""
    example: str


async def hot_keywords(
    store: Store, period: Period, *, sources: list[str] | None = None, limit: int = 20
) -> list[Keyword]:
    """It reads and cuts thousands of titles, so a server should keep the answer for a minute or so."""
    entries = Entries(store)
    titles = await entries.titles(period.since, period.until, sources, MAX_TITLES)
    past = await entries.titles(period.since - PAST, period.since, sources, MAX_TITLES)
    return await asyncio.to_thread(bursts, titles, past, limit)


def bursts(titles: list[str], past: list[str], limit: int) -> list[Keyword]:
    """The phrases that `past` explains least. Of several that come from the same titles, only one."""
    holders: dict[str, set[int]] = defaultdict(set)
    for index, title in enumerate(titles):
        for phrase in _phrases(title):
            holders[phrase].add(index)
    frequent = {phrase: indices for phrase, indices in holders.items() if len(indices) >= _MIN_TITLES}
    before = Counter(phrase for title in past for phrase in frequent.keys() & _phrases(title))
    usual = {phrase: before[phrase] * len(titles) / max(1, len(past)) for phrase in frequent}
    scores = {
        phrase: _surprise(len(indices), usual[phrase]) * _distinctness(phrase)
        for phrase, indices in frequent.items()
    }

    chosen: list[Keyword] = []
    explained: set[int] = set()
    for phrase in sorted(frequent, key=lambda phrase: (-scores[phrase], -len(phrase), phrase)):
        if len(chosen) == limit or not scores[phrase]:
            break
        if len(frequent[phrase] & explained) < len(frequent[phrase]) / 2:
            explained |= frequent[phrase]
            whole = _completed(phrase, frequent)
            example = min((titles[index] for index in frequent[whole]), key=lambda title: (len(title), title))
            chosen.append(
                Keyword(
                    keyword=_as_written(whole, example),
                    score=round(scores[phrase], 1),
                    count=len(frequent[phrase]),
                    expected=round(usual[phrase], 1),
                    example=example,
                )
            )
    return chosen


def _surprise(count: int, usual: float) -> float:
    """The Poisson log-likelihood ratio of `count`, or 0 unless that is twice what is usual."""
    expected = usual + 0.5  # so that a word without a past is not infinitely surprising
    return count * math.log(count / expected) - count + expected if count >= 2 * expected else 0


def _distinctness(phrase: str) -> float:
    """An everyday word such as 开展 bursts by chance, and names no topic."""
    return rarity(phrase) ** 3 if has_chinese(phrase) else 1


def _completed(phrase: str, holders: dict[str, set[int]]) -> str:
    """The longest phrase that most uses of this one are part of: a name rather than a piece of it."""
    enough = _SAME_TITLES * len(holders[phrase])
    longer = (one for one in holders if phrase in one and len(holders[one] & holders[phrase]) >= enough)
    return max(longer, key=lambda one: (len(one), one))


def _phrases(title: str) -> Iterator[str]:
    folded = fold(title[:MAX_TITLE])
    for run in _runs(words(folded), folded):
        for start, first in enumerate(run):
            for last in [] if first.is_grammar else run[start : start + _PHRASE_WORDS]:
                phrase = folded[first.start : last.start] + last.text
                if not last.is_grammar and len(phrase) > 1 and not (first.is_number and last.is_number):
                    yield phrase


def _runs(found: Iterable[Word], folded: str) -> list[list[Word]]:
    """Words with no punctuation between them. In Chinese a space is punctuation too."""
    runs: list[list[Word]] = []
    for word in found:
        gap = folded[runs[-1][-1].end : word.start] if runs else "."
        if gap and (gap not in " -" or word.is_chinese or runs[-1][-1].is_chinese):
            runs.append([])
        runs[-1].append(word)
    return runs


def _as_written(phrase: str, title: str) -> str:
    """With the title's plural, and its capitals and traditional characters if folding kept its length."""
    folded = fold(title)
    match = re.search(re.escape(phrase) + r"s?", folded)
    if not match:
        return phrase
    return title[match.start() : match.end()] if len(folded) == len(title) else match[0]
