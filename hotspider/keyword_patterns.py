"""Every rule on where a keyword counts as found, each as the text of a regex.

| Rule | Used by | `robot` is in `robots` | Searches |
|---|---|---|---|
| `whole_word` | watches | no | folded text |
| `word_start` | the search of titles | yes | folded text |
| `word_stem` | focused crawls | yes, and the reverse | text in lower case |
| `like_regex` | LIKE in queries | with `%` | any text |
"""

import re

from hotspider.spelling import fold

# Scripts that put spaces between words. In Chinese, a keyword may stand anywhere.
_LETTER = r"[\p{Latin}\p{Cyrillic}\p{Greek}]"
_ENDING = re.compile(r"(?<=[a-z]{4})(?:ing|ies|es|(?<!s)s|e|y)$")


def whole_word(word: str) -> str:
    """`AI` is in `AI芯片` but not in `said`; `iPhone` is in `iPhone17`; `996` is not in `19960`."""
    import regex  # which must also compile the result, since `re` does not know scripts

    folded = fold(word)
    pattern = r"\s+".join(map(regex.escape, folded.split()))
    for kind in (_LETTER, r"\d"):
        if regex.match(kind, folded[0]):
            pattern = f"(?<!{kind}){pattern}"
        if regex.match(kind, folded[-1]):
            pattern = f"{pattern}(?!{kind})"
    return pattern


def word_start(word: str) -> str:
    """A Latin word must start a word, and a short one be all of it: `ai` is not in `said` or `air`."""
    before = "(?<![a-z])" if re.match("[a-z]", word) else ""
    return before + re.escape(word) + ("(?![a-z])" if re.fullmatch("[a-z]{1,3}", word) else "")


def word_stem(keyword: str) -> str:
    """A Latin keyword matches where a word starts, with any ending; a short one, such as "ai", only whole."""
    if not keyword.isascii():
        return re.escape(keyword)
    words = [re.escape(word) for word in _ENDING.sub("", keyword).split()]
    # The check of what comes before follows the first word, so that the search can skip ahead to that word.
    words[0] += f"(?<![a-z]{words[0]})"
    return r"[\s_+-]?".join(words) + ("s?(?![a-z])" if len(keyword) <= 3 else "")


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
