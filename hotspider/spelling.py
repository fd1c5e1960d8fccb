"""Comparing text the way that readers do."""

import unicodedata
from collections.abc import Callable
from functools import cache


def fold(text: str) -> str:
    """`text` without its differences of case, width, and traditional or simplified characters.

    >>> fold("馬刺 ＡＩ")
    '马刺 ai'
    """
    if text.isascii():
        return text.lower()
    return _converter("t2s")(unicodedata.normalize("NFKC", _encodable(text)).casefold())


def spellings(word: str) -> set[str]:
    """The word as it is, and in simplified and traditional characters: for text that is too long to fold."""
    if word.isascii():
        return {word}
    return {word, *(_converter(name)(_encodable(word)) for name in ("t2s", "s2t", "s2tw"))}


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()  # OpenCC refuses lone surrogates


@cache
def _converter(name: str) -> Callable[[str], str]:
    from opencc import OpenCC

    convert: Callable[[str], str] = OpenCC(name).convert
    return convert
