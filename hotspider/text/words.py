"""Cuts titles into words, tells names from everyday words, and says how much each can tell about a story."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

MAX_TITLE = 200
"""Characters of a title that are compared."""

_STEM_LENGTH = 5
HAN = "\u3400-\u9fff"
_HAN = re.compile(f"[{HAN}]")
_LETTERS = rf"[^\W_{HAN}]+"
_RUN = re.compile(
    rf"([{HAN}]+)"
    r"|[a-z]{3,}(?=\d)|\d+(?=[a-z]{3})"  # iphone17pro is written with spaces too
    rf"|{_LETTERS}(?:(?:\.(?=\d)|['’]){_LETTERS})*"
)
_CHINESE_GRAMMAR_TAGS = "cdefopruy"  # jieba's conjunctions, adverbs, prepositions, pronouns, particles...
_NAME_TAGS = frozenset({"nr", "nrt", "nrfg", "ns", "nt", "nz", "j", "x", "eng"})
_ENGLISH_GRAMMAR = frozenset(
    re.split(
        r"\s+",
        """a about after again against all an and any are as at be been before being between but by can could
        did do does don't during for from had has have he her here his how i if in into is it its just may me
        more most my no not now of off on one only or our out over she should so some than that the their them
        then there these they this those through to too under up very via vs was we were what when where which
        while who why will with without would you your""",
    )
)
# "Someone says", in the ways of Chinese headlines. Who speaks is seldom what happened.
_SPEAKER = re.compile(
    r"【?\w{0,8}?(?:回应|曝光|通报|解读|评价|看待|表示|表态|官宣|宣布|点评|发声|揭秘|称|谈|[:|丨】])"
)
_COLUMN = re.compile(r"\w+(?: \w+)?(?:: | \| )")
_PUBLISHER = re.compile(r"(?<=.{20}) [-|–] (?:(?! [-|–] ).){2,45}$")
_IN_A_NAME = re.compile(r"\S*[A-Z]\S*|\S*\.[a-z]\S*|\d{1,3}|of|the|and|for|&")
_DIGEST = re.compile(rf"[{HAN}][^;；]{{4,}}[;；][^;；]{{0,12}}[{HAN}][^;；]{{4,}}|\. [Aa]nd, ")

_CAPITALS_PER_SMALL = 4
_HAN_BEFORE, _HAN_AFTER = re.compile(f"[{HAN}]*$"), re.compile(f"[{HAN}]*")
_NEIGHBOURS = 5
_DICTIONARY_TOTAL = 6e7
_OF_A_FAMOUS_NAME = 1e4
"""A frequency in jieba's dictionary, where 中国 has about thirteen times as much."""


class Word(NamedTuple):
    text: str
    start: int
    end: int
    is_chinese: bool
    is_grammar: bool
    """It joins other words, as `the` and `的` do."""
    is_number: bool
    """Or a unit."""
    tag: str = "eng"
    """Its part of speech, as jieba names them."""

    @property
    def is_name(self) -> bool:
        """Or a word that jieba does not know."""
        return self.tag in _NAME_TAGS

    @property
    def is_verb(self) -> bool:
        """Or an adjective."""
        return self.tag[0] in "va"


def words(folded: str) -> Iterator[Word]:
    """The words of a folded title. Plurals and possessives lose their `s`."""
    for run in _RUN.finditer(folded, 0, MAX_TITLE):
        if not run[1]:
            text = run[0].replace("’", "'").removesuffix("'s")
            yield Word(
                _singular(text), *run.span(), False, text in _ENGLISH_GRAMMAR, text.replace(".", "").isdigit()
            )
            continue
        import rjieba

        start = run.start()
        for text, tag in rjieba.tag(run[1]):
            yield Word(
                text, start, start + len(text), True, tag[0] in _CHINESE_GRAMMAR_TAGS, tag[0] in "mq", tag
            )
            start += len(text)


def is_name_by_chance(text: str, start: int, end: int) -> bool:
    """Whether a Chinese name stands there only because two other words meet, as 华为 does in 刘德华为她唱歌.

    Those words must be likelier than the name even if it is a famous one, which the dictionary may not know.
    """
    name, before = text[start:end], _HAN_BEFORE.findall(text, max(0, start - _NEIGHBOURS), start)[0]
    if not (before and _HAN_AFTER.fullmatch(name) and _is_name(name)):
        return False
    import rjieba

    def likelihood(piece: str) -> float:
        return math.prod(rjieba.suggest_freq(word) / _DICTIONARY_TOTAL for word in rjieba.cut(piece, False))

    after = _HAN_AFTER.findall(text, end, end + _NEIGHBOURS)[0]
    cuts = {one - len(before) for one in accumulate(map(len, rjieba.cut(before + name + after, False)))}
    if 0 in cuts or cuts.isdisjoint(range(len(name))):
        return False
    as_name = likelihood(before) * likelihood(after) * _OF_A_FAMOUS_NAME / _DICTIONARY_TOTAL
    return likelihood(before + name + after) > as_name


@lru_cache(maxsize=20_000)
def _is_name(chinese: str) -> bool:
    return [word.is_name for word in words(chinese)] == [True]


def stem(word: str) -> str:
    """`Russia` and `Russian` meet in their first letters, and so do most forms of a verb."""
    return word[:_STEM_LENGTH] if word.isalpha() else word


def without_publisher(title: str) -> str:
    """Aggregators end each title with the name of its paper."""
    return _PUBLISHER.sub("", title[:MAX_TITLE])


def as_headline(title: str) -> str:
    """The whole title, less an ending that is surely a publisher's name."""
    ending = _PUBLISHER.search(title, max(0, len(title) - MAX_TITLE))
    return (
        title[: ending.start()] if ending and all(map(_IN_A_NAME.fullmatch, ending[0].split()[1:])) else title
    )


def is_digest(title: str) -> bool:
    """Whether it lists several news items, as a morning briefing does."""
    return bool(_DIGEST.search(title, 0, MAX_TITLE))


def speaker_end(folded: str) -> int:
    """Where the news starts, in a title that opens with who said it or with the name of a column."""
    found = (_SPEAKER if has_chinese(folded) else _COLUMN).match(folded)
    return found.end() if found else 0


def has_chinese(text: str) -> bool:
    return bool(_HAN.search(text))


def language_of(title: str) -> str | None:
    """`zh`, or `en` for any sentence without Chinese. None for up to three words, which any list may have."""
    return "zh" if has_chinese(title) else "en" if len(title.split(maxsplit=3)) > 3 else None


@lru_cache(maxsize=50_000)
def rarity(chinese_word: str) -> float:
    """From 1 for a name or a new coinage, down to about 0.4 for the commonest words of the language."""
    import rjieba

    # For a word of its dictionary, jieba suggests the frequency that it has there.
    return float((1 + rjieba.suggest_freq(chinese_word) / 1000) ** -0.15)


def _singular(word: str) -> str:
    return word[:-1] if len(word) > 3 and word.endswith("s") and not word.endswith("ss") else word


def english_names(titles: Iterable[str]) -> set[str]:
    """The words, in lower case, that have a capital nearly wherever a sentence would not need one."""
    found = list(map(_evidence, titles))
    capital, small = (Counter(" ".join([one[side] for one in found]).split()) for side in (0, 1))
    return {word for word, count in capital.items() if count > small[word] * _CAPITALS_PER_SMALL}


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
