"""Tells English names from everyday words, by how the titles at hand write them."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

from hotspider.trends.words import has_chinese, without_publisher, words

_CAPITALS_PER_SMALL = 4


def english_names(titles: Iterable[str]) -> set[str]:
    """The words, in lower case, that have a capital nearly wherever a sentence would not need one."""
    votes: Counter[str] = Counter()
    for title in titles:
        capital, small = _evidence(title)
        votes.update(capital.split())
        votes.subtract(small.split() * _CAPITALS_PER_SMALL)
    return set(+votes)


@lru_cache(maxsize=25_000)
def _evidence(title: str) -> tuple[str, str]:
    """The words that it writes as names, and those in small letters. Joined, for the cache's sake."""
    if has_chinese(title) or len(folded := (title := without_publisher(title)).lower()) != len(title):
        return "", ""
    found = list(words(folded))
    plain = [word for word in found if not word.is_grammar and word.text.isalpha()]
    small = [word for word in plain if title[word.start : word.end].islower()]
    capital = [word for word in plain if any(map(str.isupper, title[word.start + 1 : word.end]))]
    if len(small) > 1:  # or else it is In Title Case, where a first capital says nothing
        inner = {word for before, word in pairwise(found) if title[before.end : word.start].strip(",") == " "}
        capital += [word for word in plain if word in inner and title[word.start].isupper()]
    return " ".join(word.text for word in capital if not title.isupper()), " ".join(
        word.text for word in small
    )
