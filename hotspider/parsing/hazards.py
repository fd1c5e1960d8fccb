"""Finds HTML that could exhaust an HTML5 parser, however it is disguised.

`nesting.py` mends what careless sites write, but its idea of a tag is rough. These tests assume the worst of
everything that looks like a tag, even in a comment, so they err only by suspecting a harmless page.
"""

import re
import time

_SAFE_LENGTH = 4_000_000
_SAFE_TAGS = 100_000
_SAFE_ATTRIBUTES = 1000
_SAFE_REOPENING = 10_000_000
_TOO_SHORT_FOR_A_FLOOD = 100_000
_SEARCHED_IN_A_SECOND = 1_000_000

_FORMATTING = "a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u"
_ATTRIBUTE = r"""[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?+"""
_PLAIN_ATTRIBUTES = r'(?: [\w-]++="[^"]*+")*+'
_INLINE_CONTENT = (
    rf"(?:[^<]++|<(?!/?\1[ />])/?(?:span|img|br|{_FORMATTING}){_PLAIN_ATTRIBUTES} ?/?>){{0,20}}+"
)
_UNCLOSED_FORMATTING = re.compile(
    rf"<({_FORMATTING})(?=[\s/>])(?!{_PLAIN_ATTRIBUTES}>{_INLINE_CONTENT}</\1>)((?:{_ATTRIBUTE})*+)",
    re.IGNORECASE | re.ASCII,
)
_UNUSUAL_TAG = re.compile(r'<[a-zA-Z](?!\w*+(?: [\w-]++="[^"]*+"){0,20}+ ?/?>)', re.ASCII)


def is_hazardous(html: str) -> bool:
    tags = html.count("<")
    if len(html) > _SAFE_LENGTH or tags > _SAFE_TAGS:
        return True
    return tags * _reopened_length(html) > _SAFE_REOPENING or has_tag_with_attributes(html, _SAFE_ATTRIBUTES)


def _reopened_length(html: str) -> int:
    """Each new block gets a copy of the formatting that is still open: of one link, and of every other."""
    links, others = [0], [0]
    for name, attributes in set(_UNCLOSED_FORMATTING.findall(html)):
        (links if name in "aA" else others).append(len(f"<{name}{attributes}>"))
    return max(links) + sum(others)


def has_tag_with_attributes(html: str, count: int) -> bool:
    """Also true if it is too tangled to tell. Parsers compare each attribute with the rest of its tag's."""
    if len(html) < _TOO_SHORT_FOR_A_FLOOD:
        return False
    flood = re.compile(rf"<[^\s/>]++(?:{_ATTRIBUTE}){{{count}}}+", re.ASCII)
    deadline = time.thread_time() + 0.5 + len(html) / _SEARCHED_IN_A_SECOND
    return any(
        flood.match(html, tag.start()) or time.thread_time() > deadline for tag in _UNUSUAL_TAG.finditer(html)
    )
