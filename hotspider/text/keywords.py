"""Where a keyword counts as found. docs/watches.md states the rule for users.

| For | Use |
|---|---|
| one keyword | `Keyword("GPT").is_in(title)` |
| the text of a search box | `has_all(search_words(text), title)` |
| many keywords, in one pass | `KeywordSet(keywords).found_in(title)` |
| a query to MongoDB | `Keyword.sieve`, and then one of the above on what comes back |

Focused crawls only guess at relevance, with `word_stem`, and SQL's LIKE has its own meaning, `like_regex`.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from hotspider.text.spelling import INVISIBLE, SEAM, bare, plain, variants
from hotspider.text.words import has_chinese, is_name_by_chance, words

# Latin, Greek and Cyrillic, which put spaces between words. In Chinese, a keyword may stand anywhere.
_LATIN = "A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u02af"
LETTER = f"[{_LATIN}\u0386-\u052f]"
_SHORT = 3
_SIEVED = 24  # characters of a keyword, since MongoDB refuses a long regex
_ENDING = re.compile(r"(?<=[a-z]{4})(?:ing|ies|es|(?<!s)s|e|y)$")
_ALSO_A_WORD = re.compile(
    "(?<![A-Za-z])(?:ACT|AIDS|AM|ARE|AS|AT|COP|DOE|DOT|ICE|IN|IS|IT|LED|NO|ON|OR|PIN|RAM|SALT|SAP|SAT|SNAP"
    "|START|SWIFT|US|WHO)(?![A-Za-z])"
)
"""Typed in capitals, these mean the abbreviation. In Chinese, so do their small letters."""
_PRESS = (
    "Chronicle|Courier|Daily|Dispatch|Enquirer|Examiner|Express|Finance|Gazette|Globe|Herald|Independent"
    "|Inquirer|Insider|Journal|Magazine|Mail|News|Observer|Post|Press|Reporter|Sentinel|Sports|Standard|Star"
    "|Sun|Telegraph|Times|Today|Tribune|Weekly"
)
_PAPER = re.compile(
    rf" [-|] (?:The )?(?P<name>(?:[A-Z]\S*[ -]|& ){{0,4}}(?:{_PRESS})(?:[ -][A-Z]\S*| of){{0,3}})$"
)
_SHORTEST_HEADLINE, _LONGEST_PAPER = 20, 60


@dataclass(frozen=True, slots=True)
class KeywordPattern:
    """A word or a phrase, as typed. `Intel*` is any word that begins so, and `"Intel"` takes no ending."""

    text: str
    case: bool = False
    """Capitals must agree."""

    def is_in(self, text: str) -> bool:
        return self.place_in(plain(text)) is not None

    def place_in(self, plain_text: str) -> int | None:
        found = next(_finds(self, plain_text), None)
        return found.start() if found else None

    @property
    def bare(self) -> str:
        """What all its forms begin with."""
        return bare(_parts(self.text).stem)

    def spans_in(self, text: str) -> list[tuple[int, int]]:
        """Where it stands in text as written, with its ending."""
        pieces = list(map(plain, text))
        places = [place for place, piece in enumerate(pieces) for _ in piece]
        found = _finds(self, plain("".join(pieces)))
        return [(places[one.start()], places[one.end() - 1] + 1) for one in found]

    def forms_in(self, text: str) -> set[str]:
        """The whole words in which it is found: `launched` for `launch`, and 小米粥 for 小米."""
        text, forms = plain(text), set()
        for found in _finds(self, text):
            start, end = found.span()
            if has_chinese(found[0]):
                cut = [word for word in words(text.lower()) if word.is_chinese]
                start = min([start, *(word.start for word in cut if word.end > start)])
                end = max([end, *(word.end for word in cut if word.start < end)])
            while start and re.fullmatch(LETTER * 2, text[start - 1 : start + 1]):
                start -= 1
            forms.add(text[start:end].replace(SEAM, ""))
        return forms

    @property
    def sieve(self) -> str:
        """A regex for text as written, or folded. It passes all that has the keyword, and a little more."""
        wanted = self.bare[:_SIEVED]
        tables = [variants(han=False), *(() if wanted.isascii() else [variants(han=True)])]

        def written_for(piece: str) -> str:
            return re.escape("".join(table.get(piece, "") for table in tables))

        pattern, gap = "(?i)", f"[.{INVISIBLE}\u0300-\u036f{written_for('')}]*+"
        for at, character in enumerate(wanted):
            one = (gap if at else "") + f"[{re.escape(character)}{written_for(character)}]"
            ligatures = written_for(wanted[at - 1 : at + 1]) if at else ""
            pattern += f"(?:{one}|(?<=[{ligatures}]))" if ligatures else one
        return pattern


class KeywordSet:
    """Finds any number of keywords at about the cost of one."""

    def __init__(self, keywords: Iterable[KeywordPattern]) -> None:
        from ahocorasick import Automaton

        alike: dict[str, list[KeywordPattern]] = {}
        for keyword in set(keywords):
            alike.setdefault(keyword.bare, []).append(keyword)
        self._automaton = Automaton()
        for text, group in alike.items():
            self._automaton.add_word(text, tuple(group))
        self._automaton.make_automaton()

    def found_in(self, text: str) -> set[KeywordPattern]:
        if not self._automaton:
            return set()
        text = plain(text)
        groups = {id(group): group for _, group in self._automaton.iter(bare(text))}
        return {keyword for group in groups.values() for keyword in group if any(_finds(keyword, text))}


def search_words(text: str) -> list[KeywordPattern]:
    """Each word of a search, or phrase in double quotes."""
    return [word for one in re.findall(r'"[^"]+"|\S+', plain(text)) if (word := KeywordPattern(one)).bare]


def has_all(keywords: Iterable[KeywordPattern], text: str) -> bool:
    text = plain(text)
    return all(any(_finds(keyword, text)) for keyword in keywords)


class _Parts(NamedTuple):
    stem: str
    last: str = ""
    """The letter that an ending may replace: the e of `price`, the y of `company`."""
    endings: str = ""
    """A regex for what may stand in the place of `last`."""
    is_exact: bool = False
    is_prefix: bool = False


@lru_cache(maxsize=20_000)
def _parts(typed: str) -> _Parts:
    text = " ".join(plain(typed).replace(SEAM, "").split())
    if quoted := re.fullmatch(r'"([^"]+)"', text):
        return _Parts(quoted[1].strip(), is_exact=True)
    if starred := re.fullmatch(r"(.*\w)\*+", text):
        return _Parts(starred[1], is_prefix=True)
    last_word = re.search(f"(?<!{LETTER}){LETTER}+$", text)
    word = last_word[0].lower() if last_word else ""
    if not re.fullmatch(f"[{_LATIN}]+", word):  # Greek and Cyrillic have too many endings to list
        return _Parts(text, is_prefix=len(word) > _SHORT)
    if len(word) < _SHORT:
        return _Parts(text, endings="(?-i:(?<=[A-Z]{2})s)")  # EVs, but not its
    if re.search("[^aeiou]y$", word):
        return _Parts(text[:-1], text[-1], "ies|ied|ys|ying")
    if re.search("[^e]e$", word):
        return _Parts(text[:-1], text[-1], "es|ed|ing" if word[-2] not in "ao" else "es")
    plural = "es" if re.search("(?:[sxz]|sh)$", word) else "e?s" if word.endswith(("o", "ch")) else "s"
    doubled = f"{word[-1]}?" if re.search("[^aeiou][aeiou][^aeiouwxy]$", word) else ""
    if doubled and len(re.findall("[aeiou]", word)) == 1:
        doubled = word[-1]  # starred, but not stared
    return _Parts(text, endings=f"{plural}|{doubled}(?:ed|ing)")


def _finds(keyword: KeywordPattern, text: str) -> Iterator[re.Match[str]]:
    for found in _pattern(keyword, has_chinese(text)).finditer(text):
        is_by_chance = not _parts(keyword.text).is_prefix and is_name_by_chance(text, *found.span())
        if not (is_by_chance or _is_part_of_paper(found)):
            yield found


def _is_part_of_paper(found: re.Match[str]) -> bool:
    """An aggregator ends each title with its paper, and one from The Washington Post is not on Washington."""
    text = found.string
    paper = _PAPER.search(text, max(_SHORTEST_HEADLINE, len(text) - _LONGEST_PAPER))
    if not paper or found.start() < paper.start():
        return False
    return found.start() > paper.start("name") or found.end() < len(text)


@lru_cache(maxsize=20_000)
def _pattern(keyword: KeywordPattern, in_chinese: bool) -> re.Pattern[str]:
    """The rule itself, for `plain` text."""
    parts = _parts(keyword.text)
    if not (text := parts.stem + parts.last):
        return re.compile("(?!)")
    capitals = {at for word in _ALSO_A_WORD.finditer(text) for at in range(*word.span())}
    body = "".join(
        _gap(text, at) + (f"(?-i:{one})" if at in capitals and not in_chinese else re.escape(one))
        for at, one in enumerate(parts.stem)
        if one != " "
    )
    if parts.endings:
        body += rf"(?:\0*+(?i:{parts.endings})|\0*{parts.last})" if parts.last else f"(?i:{parts.endings})?"
    body = body if keyword.case else f"(?i:{body})"
    return re.compile(_start(text, is_exact=parts.is_exact) + body + _end(text, parts))


def _gap(text: str, at: int) -> str:
    """What may stand before this character. `iPhone 17` and `AI 芯片` are written without the space too."""
    if not at:
        return ""
    before, after = text[:at].rstrip(), text[at]
    last = before[-1]
    changes_script = last.isalnum() and after.isalnum() and _is_han(last) != _is_han(after)
    if changes_script or (after.isdecimal() and re.fullmatch(LETTER * 2, before[-2:])):
        return r"[\0 ]*+"
    return r"\0*+ [\0 ]*+" if text[at - 1] == " " else r"\0*+"


def _is_han(character: str) -> bool:
    return "\u3400" <= character <= "\u9fff"


def _start(text: str, *, is_exact: bool) -> str:
    if text[0].isdecimal():
        return r"(?<!\d)"
    if not re.match(LETTER, text):
        return ""
    return f"(?<!{LETTER})" if is_exact else f"(?:(?<!{LETTER})|(?<=[a-z])(?=[A-Z]{{2}}))"  # as in ChatGPT


def _end(text: str, parts: _Parts) -> str:
    if text[-1].isdecimal():
        return r"\d*" if parts.is_prefix else r"(?!\d)"
    if not re.match(LETTER, text[-1]):
        return ""
    if parts.is_prefix:
        return f"{LETTER}*"
    return rf"(?:(?!{LETTER})|(?<=[a-z])(?=[A-Z]\d))"  # as in DeepSeekV3


def word_stem(keyword: str) -> str:
    """A Latin keyword matches where a word starts, with any ending; a short one, such as "ai", only whole."""
    keyword = keyword.rstrip("* ") or keyword
    if not keyword.isascii():
        return re.escape(keyword)
    stems = [re.escape(word) for word in _ENDING.sub("", keyword).split()]
    # The check of what comes before follows the first word, so that the search can skip ahead to that word.
    stems[0] += f"(?<![a-z]{stems[0]})"
    return r"[\s_+-]?".join(stems) + ("s?(?![a-z])" if len(keyword) <= 3 else "")


def like_regex(pattern: str) -> str:
    """A regex to search with, which means the same to Python and to MongoDB and does not backtrack.

    Their ideas of ignoring case differ, so each letter's cases are spelled out.
    """
    first, *rest = (_any_case(piece.replace(r"\%", "%")) for piece in re.split(r"(?<!\\)%", pattern))
    if len(rest) == 2 and not first and not rest[1]:
        return rest[0]
    middle = "".join(f"(?>.*?{piece})" for piece in rest[:-1] if piece)
    if rest and not rest[-1]:
        return rf"(?s)\A{first}{middle}"
    return rf"(?s)\A{first}{middle}{f'.*?{rest[-1]}' if rest else ''}(?!.)"


def _any_case(text: str) -> str:
    pieces = []
    for character in text:
        cases = sorted(case for case in {character, character.lower(), character.upper()} if len(case) == 1)
        escaped = f"\\x{ord(character):02x}" if character.isascii() else character
        pieces.append(f"[{''.join(cases)}]" if len(cases) > 1 else escaped)
    return "".join(pieces)
