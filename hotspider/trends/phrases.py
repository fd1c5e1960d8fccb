"""Finds the names and phrases that several titles share, whole, as a person would write them down."""

import calendar
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from hotspider.storage.entries import EntrySummary
from hotspider.text.spelling import fold
from hotspider.text.words import (
    Word,
    english_names,
    has_chinese,
    rarity,
    speaker_end,
    without_publisher,
    words,
)

_MOST_WORDS, _MOST_HANZI, _MOST_WITH_A_VERB, _MOST_COINED = 4, 8, 6, 4
_MOST_LETTERS = 40
# With this share of its uses inside one longer phrase, it is only a piece. A name gives way less
# readily, unless to its full form.
_WHOLE, _WHOLE_NAME = 0.5, 0.7
_ON_ONE_SUBJECT = 0.55
_FEWEST_WITH_A_VERB = 5
_RARE = 0.985
_MANY_TITLES, _MANY_STORIES = 12, 3
_PREPOSITIONS = "对被在向把"
_OPENING, _CLOSING = '《“「【#"', '》”」】#"'
_REPORTING = frozenset(["say", "said", "new", "get", "live", "update", "use", "using", "make", "latest"])
_QUESTION = re.compile("有多|如何|为何|什么|怎么|多少")
_DATES = frozenset(name.lower() for name in (*calendar.day_name, *calendar.month_name))
_BYLINE = re.compile(" [-|–—] .*")


class Title(NamedTuple):
    text: str
    story: str
    subject: str
    """Its thread, or else its story."""
    source: str = ""
    rank: int = 1


@dataclass(slots=True, eq=False)
class Phrase:
    folded: str
    words: Sequence[Word]
    titles: set[int] = field(default_factory=set)
    """Their places among those given."""
    written: list[str] = field(default_factory=list)
    """As it stands in each use."""
    is_set_off: bool = False
    """Some title has it in quotes or brackets."""
    is_name: bool = False
    short_forms: list["Phrase"] = field(default_factory=list)
    """The names that it stands for, being their full form."""

    @property
    def as_written(self) -> str:
        """In the singular if any title has that, since a search for it finds the plural too."""
        forms = Counter(form.removesuffix("'s").removesuffix("’s") for form in self.written)
        return max(forms, key=lambda form: (fold(form) == self.folded, forms[form]))

    @property
    def distinctness(self) -> float:
        """An everyday word such as 开展 bursts by chance, and names no topic."""
        return (rarity(self.folded) ** 3 if has_chinese(self.folded) else 1) * (1 if self.is_name else 0.7)


def titles_of(entries: Iterable[EntrySummary], threads: Mapping[str, str]) -> list[Title]:
    """`threads` are by story."""
    stories = ((entry, str(entry.event)) for entry in entries)
    return [
        Title(one.title, story, threads.get(story, story), one.source, one.best_rank)
        for one, story in stories
    ]


def whole_phrases(titles: Sequence[Title], fewest: int) -> list[Phrase]:
    """Those that are in at least so many of the titles, and name something."""
    names = english_names(title.text for title in titles)
    folded = {title.text: fold(title.text) for title in titles}
    shared = _shared_phrases(titles, fewest, folded)
    for phrase in shared:
        phrase.is_name = (
            phrase.is_set_off
            or all(_is_name(word, names) for word in phrase.words)
            or _is_name_as_a_whole(phrase, titles, names)
        )
    good = [
        one for one in shared if _names_something(one, [titles[place] for place in one.titles], names, folded)
    ]
    longer = defaultdict(list)
    for phrase in good:
        for place in phrase.titles:
            longer[place].append(phrase)

    whole = []
    for phrase in good:
        key = phrase.folded
        around = {one: None for place in phrase.titles for one in longer[place] if key in one.folded}
        shares = {
            one: len(one.titles & phrase.titles) / len(phrase.titles) for one in around if one is not phrase
        }
        full = [other for other, share in shares.items() if share >= _WHOLE and _is_full_name(other, phrase)]
        for other in full:
            other.short_forms.append(phrase)
        if not full and max(shares.values(), default=0) < (_WHOLE_NAME if phrase.is_name else _WHOLE):
            whole.append(phrase)
    return whole


class PhraseCounts:
    """In how many of some titles a phrase stands. Only those that have its letters are cut into words."""

    def __init__(self, titles: Iterable[str]) -> None:
        self._titles = [fold(without_publisher(title)) for title in titles]
        self._phrases_in = cache(lambda folded: {key for key, _, _ in _runs(folded, _words(folded))})

    def of(self, phrase: Phrase) -> int:
        key, piece = phrase.folded, phrase.folded.partition("'")[0]  # which may be written ’
        return sum(key in self._phrases_in(title) for title in self._titles if piece in title)


def _shared_phrases(titles: Sequence[Title], fewest: int, known: Mapping[str, str]) -> list[Phrase]:
    """Nearly all runs of words are in one title only, so they are counted before any becomes a `Phrase`."""
    places = defaultdict(list)
    for place, title in enumerate(titles):
        places[without_publisher(title.text)].append(place)
    # The runs are made twice, since all of them at once would take several times the memory of their hashes.
    read, counts = [], Counter[int]()
    for text, own in places.items():
        folded = known.get(text) or fold(text)
        cut = _words(folded)
        counts.update([*{hash(key) for key, _, _ in _runs(folded, cut)}] * len(own))
        read.append((text if len(text) == len(folded) else folded, own, folded, cut))
    shared = {key for key, count in counts.items() if count >= fewest}
    del counts
    found: dict[str, Phrase] = {}
    for text, own, folded, cut in read:
        for key, first, last in _runs(folded, cut):
            if hash(key) in shared:
                start, end = cut[first].start, cut[last].end
                phrase = found.get(key) or found.setdefault(key, Phrase(key, cut[first : last + 1]))
                phrase.titles.update(own)
                phrase.written += [text[start:end]] * len(own)
                if start and text[start - 1] in _OPENING and end < len(text) and text[end] in _CLOSING:
                    phrase.is_set_off = True
    return list(found.values())


def _runs(folded: str, cut: Sequence[Word]) -> list[tuple[str, int, int]]:
    """Each few words with no punctuation between them, with the places in `cut` of the first and the last.

    In Chinese a space is punctuation too.
    """
    news, runs, reached = speaker_end(folded), [], 0
    openings: list[tuple[int, int, bool]] = []
    for last, (text, start, end, is_chinese, is_grammar, _, _) in enumerate(cut):
        if start == news or (
            start > reached and not _joins(folded[reached:start], cut[last - 1].text + text)
        ):
            openings = []
        elif openings and openings[0][0] == last - _MOST_WORDS:
            del openings[0]
        if not is_grammar:
            openings.append((last, start, is_chinese))
        for first, opening, opens_in_chinese in openings:
            if 1 < end - opening <= (_MOST_HANZI if is_chinese and opens_in_chinese else _MOST_LETTERS):
                runs.append((folded[opening:start] + text, first, last))
        reached = end
    return runs


def _joins(gap: str, around: str) -> bool:
    return gap in " -·&" and not (gap == " " and has_chinese(around))


def _words(folded: str) -> list[Word]:
    """Where jieba guesses at a person's name, it often takes the next word along, as in 张佳玮谈."""
    return [
        word._replace(text=word.text[:3], end=word.end - 1)
        if word.tag == "nr" and len(word.text) == 4 and _ends_in_a_verb(word.text)
        else word
        for word in words(folded)
    ]


def _ends_in_a_verb(name: str) -> bool:
    import rjieba

    # jieba has 任, "takes up a post", as a pronoun.
    return len(rjieba.cut(name, False)[-1]) == 1 and rjieba.tag(name[-1])[0][1] in ("v", "p", "r")


def _is_name(word: Word, names: set[str]) -> bool:
    return word.is_name and len(word.text) > 1 if word.is_chinese else word.text in names


def _is_full_name(longer: Phrase, name: Phrase) -> bool:
    """Chinese shortens a name to its first two characters. In English, a longer name is the full one."""
    if not name.is_name or not has_chinese(longer.folded):
        return name.is_name and longer.is_name
    return longer.folded[:2] == name.folded and not any(word.is_verb for word in longer.words)


def _is_name_as_a_whole(phrase: Phrase, titles: Sequence[Title], names: set[str]) -> bool:
    """Such as `New York`, in which an everyday word has a capital wherever it stands beside the name."""
    own = {word.text for word in phrase.words}
    return bool(own & names) and own <= english_names(titles[place].text for place in phrase.titles)


def _names_something(phrase: Phrase, titles: list[Title], names: set[str], folded: Mapping[str, str]) -> bool:
    """A rare name does. Other words do if most of their titles are on one subject."""
    if phrase.words[0].is_number and not phrase.is_set_off:
        return False
    if phrase.folded in _DATES or (_QUESTION.search(phrase.folded) and not phrase.is_set_off):
        return False
    texts = {folded[title.text] for title in titles}
    if len(texts) == 1 and len(phrase.words) > 1 and not phrase.is_name:
        return False  # one wording cannot show where a phrase begins and ends
    if not any(map(has_chinese, texts)):
        if _is_label(phrase.folded, texts) and not _is_one_story(titles):
            return False
        is_long_name = phrase.is_name and not phrase.is_set_off and len(phrase.words) > 1
        return is_long_name or (
            _is_english_unit(phrase.words, names) and (phrase.is_name or _is_one_story(titles))
        )
    is_rare_name = phrase.is_name and has_chinese(phrase.folded) and rarity(phrase.folded) > _RARE
    if not (is_rare_name or _has_share([title.subject for title in titles], _ON_ONE_SUBJECT)):
        return False
    return phrase.is_set_off or (_is_chinese_unit(phrase, titles) and not _is_cut(phrase.folded, texts))


def _is_label(phrase: str, texts: set[str]) -> bool:
    """It mostly stands outside the news, as the name of a column or of a publisher does."""
    return 2 * sum(phrase in _BYLINE.sub("", text[speaker_end(text) :]) for text in texts) < len(texts)


def _is_english_unit(run: Sequence[Word], names: set[str]) -> bool:
    """Such as `Ben Sasse`, `Epstein files` or `student loans`, but no clause."""
    everyday = sum(word.text not in names for word in run)
    has_edges = not (run[-1].is_grammar or {run[0].text, run[-1].text} & _REPORTING)
    begins_with_name = run[0].text in names or run[0].is_number  # unlike "condemn US"
    return has_edges and ((begins_with_name and everyday < 2) or everyday == len(run) == 2)


def _is_chinese_unit(phrase: Phrase, titles: list[Title]) -> bool:
    first, last = phrase.words[0], phrase.words[-1]
    if speaker_end(phrase.folded) or first.text[0] in _PREPOSITIONS:
        return False
    if first is last and _lacks_its_surname(first, titles):
        return False
    if first is last and len(first.text) == 2 and rarity(first.text) <= _RARE:
        return first.tag[0] in "nt" and (
            len(titles) >= _MANY_TITLES or (first.is_name and len(titles) > 4 and _is_one_story(titles))
        )
    if phrase.is_name or first is last:
        return phrase.is_name or first.tag[0] in "nt"
    if len({title.story for title in titles}) >= _MANY_STORIES and len(phrase.folded) <= _MOST_COINED:
        return True  # a coinage such as 斩杀线 follows no grammar, but stands in many different sentences
    is_clause = any(word.is_grammar for word in phrase.words) or any(
        word.is_verb for word in phrase.words[1:-1]
    )
    # A few retellings of one title share any run of its words, so there it must be a plain noun.
    is_long = len(phrase.folded) > _MOST_WITH_A_VERB or len(titles) < _FEWEST_WITH_A_VERB
    is_clause = is_clause or (is_long and (first.tag[0] == "v" or last.is_verb))
    has_loose_end = (
        (len(first.text) == 1 and first.tag[0] not in "an")
        or last.is_number
        or last.tag in ("b", "z")  # such as 最佳, which waits for its noun
        or (last.is_verb and len(last.text) == 1)
    )
    return not (is_clause or has_loose_end)


def _lacks_its_surname(name: Word, titles: list[Title]) -> bool:
    """jieba cuts a person's name in two where the surname is also a word, as 何 is."""
    if name.tag != "nr" or len(name.text) != 2:
        return False
    pairs = (pair for title in titles for pair in pairwise(words(fold(title.text))))
    before = Counter(one.text for one, word in pairs if word.text == name.text and one.end == word.start)
    return any(
        len(text) == 1 and text not in _PREPOSITIONS and count >= len(titles)
        for text, count in before.items()
    )


def _is_one_story(titles: list[Title]) -> bool:
    return _has_share([title.story for title in titles], 0.5)


def _has_share(values: list[str], share: float) -> bool:
    """Whether one value makes up that share of them. It must be a half or more."""
    values.sort()
    middle = values[(len(values) - 1) // 2 : len(values) // 2 + 1]
    return max(map(values.count, middle)) / len(values) >= share


def _is_cut(phrase: str, texts: set[str]) -> bool:
    """Whether these titles go on with the same character on one side of it, or have a number before it."""
    places = [(text, text.find(phrase)) for text in texts if phrase in text]
    before = Counter(text[at - 1 : at] for text, at in places)
    after = Counter(text[at + len(phrase) :][:1] for text, at in places)
    is_unit = sum(count for character, count in before.items() if character.isdigit()) > len(places) / 2
    return is_unit or any(
        has_chinese(character) and count > max(1, 0.8 * len(places))
        for character, count in (*before.items(), *after.items())
    )
