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
    encodable = text.encode(errors="replace").decode()  # OpenCC refuses lone surrogates
    return _to_simplified()(unicodedata.normalize("NFKC", encodable).casefold())


@cache
def _to_simplified() -> Callable[[str], str]:
    from opencc import OpenCC

    convert: Callable[[str], str] = OpenCC("t2s").convert
    return convert
