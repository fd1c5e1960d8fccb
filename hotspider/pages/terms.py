"""The terms under which text is indexed. Wherever the keyword rule finds a keyword, its terms are there too.

All forms of a word share one term. Chinese, where a keyword may stand anywhere, is cut into pairs.
"""

import re
from operator import add

from hotspider.text.keywords import LETTER, KeywordPattern
from hotspider.text.spelling import SEAM, plain

_RUN = re.compile(rf"({LETTER}+)|(\d+)|((?:(?!{LETTER})[^\W\d_])+)")
_INNER_START = re.compile(r"(?<=[a-z])(?=[A-Z]{2})")  # as in ChatGPT
_ENDING = re.compile(r"(?<=...)(?:ing|ed|[seyi]|(?<=(\D))\1)$")
_LONGEST_WORD = 40
_MAX_CACHED = 300_000


def terms_of(text: str) -> str:
    """With spaces between them."""
    return " ".join(map(_TERMS.__getitem__, text.split()))


def query_for(keyword: KeywordPattern) -> list[str]:
    """Conditions in the syntax of SQLite's FTS5. There are none for a keyword that is all symbols."""
    typed = plain(keyword.text).replace(SEAM, "")
    runs, conditions = _RUN.findall(typed), []
    for place, (word, number, unspaced) in enumerate(runs, 1):
        word = word.casefold()
        is_open = place == len(runs) and (typed.endswith("*") or not word.isascii())
        if len(unspaced) > 1:
            conditions.append(f'"{" ".join(map(add, unspaced, unspaced[1:])).casefold()}"')
        elif unspaced or is_open:
            start = _stem(re.sub(r"(?<=...)in$", "", word)) or number or unspaced.casefold()
            conditions.append(f'"{start}" *')
        else:
            forms = " OR ".join(f'"{one}"' for one in sorted({_stem(one) for one in _forms(word or number)}))
            conditions.append(f"({forms})")
    return conditions


def _forms(word: str) -> list[str]:
    """Those that `_stem` leaves apart, since it keeps three letters."""
    if len(word) == 3 and word.endswith(("e", "y")):
        return [word, *(word[:2] + ending for ending in ("ing", "ed", "ied", "ies"))]
    return [word, f"{word}s"] if len(word) < 3 else [word]


def _stem(word: str) -> str:
    word = word[:_LONGEST_WORD]
    while ending := _ENDING.search(word):
        word = word[: ending.start()]
    return word


class _Terms(dict[str, str]):
    """The terms of each stretch of text between spaces, kept as stretches are met."""

    def __missing__(self, stretch: str) -> str:
        text, terms = plain(stretch), list[str]()
        for spelling in dict.fromkeys([text.replace(SEAM, ""), text]):
            for word, number, unspaced in _RUN.findall(spelling):
                if word:
                    starts = [0, *(found.start() for found in _INNER_START.finditer(word))]
                    forms = [word[start : start + _LONGEST_WORD] for start in starts]
                    if word[-1].isupper() and word[-2:-1].islower():  # as in DeepSeekV3
                        forms.append(word[:-1])
                    terms += (_stem(form.casefold()) for form in forms)
                else:
                    terms += [_stem(number)] if number else map(add, unspaced, f"{unspaced[1:]} ")
        joined = " ".join(terms).casefold()
        if len(stretch) <= _LONGEST_WORD:
            if len(self) >= _MAX_CACHED:
                self.clear()
            self[stretch] = joined
        return joined


_TERMS = _Terms()
