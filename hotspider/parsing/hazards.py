"""Finds HTML that could exhaust a parser.

HTML5's algorithm searches all open elements at most tags, compares each attribute with the others of its tag,
and reopens every unclosed formatting element in each new block. lexbor sets no limit on any of it.

Every page is checked, so these are counts at C speed. Markup that is made to deceive them can pass.
"""

import re

_SAFE_LENGTH = 4_000_000
_SAFE_TAGS = 150_000
_SAFE_SEARCHING = 200_000_000
_SAFE_REOPENING = 2_000_000
_SAFE_ATTRIBUTES = 1000
_CHUNK = 16384

_FORMATTING = rb"b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u"
# The first group only saves time, by passing over the commonest tags.
_FORMATTING_TAG = re.compile(rb"<(?=[^/adlp][^p])(?i:%b)\s[^<>]*" % _FORMATTING)
_LONG_FORMATTING_TAG = re.compile(rb"<(?:a|%b)\s[^<>]{%d}" % (_FORMATTING, _CHUNK), re.IGNORECASE)
_LONG_TAG = re.compile(rb"<[a-zA-Z][^<>]{%d,}" % _CHUNK)
_ATTRIBUTE = re.compile(rb"""[^\s/=]+(?:\s*=\s*(?:"[^"]*"|'[^']*'|\S*))?""")


def is_hazardous(html: bytes) -> bool:
    if len(html) > _SAFE_LENGTH:
        return True
    tags = unclosed = deepest = 0
    for start in range(0, len(html), _CHUNK):
        in_chunk = html.count(b"<", start, start + _CHUNK)
        tags += in_chunk
        unclosed = max(0, unclosed + in_chunk - 2 * html.count(b"</", start, start + _CHUNK))
        deepest = max(deepest, unclosed)
    return (
        tags > _SAFE_TAGS
        or tags * deepest > _SAFE_SEARCHING
        or _may_reopen_too_much(html, tags)
        or most_attributes(html) > _SAFE_ATTRIBUTES
    )


def most_attributes(html: bytes) -> int:
    """Of any tag that is long enough to matter."""
    if not _may_have_long_tag(html):
        return 0
    return max((_ATTRIBUTE.subn(b"", tag)[1] for tag in _LONG_TAG.findall(html)), default=0)


def _may_reopen_too_much(html: bytes, tags: int) -> bool:
    """The parser keeps open only three of one spelling, so it is the different ones that count."""
    if _may_have_long_tag(html) and _LONG_FORMATTING_TAG.search(html):
        return True
    is_small = tags**2 // 4 <= _SAFE_REOPENING  # at worst half of the tags open, and half reopen
    return not is_small and tags * len(set(_FORMATTING_TAG.findall(html))) > _SAFE_REOPENING


def _may_have_long_tag(html: bytes) -> bool:
    return any(html.find(b"<", start, start + _CHUNK) < 0 for start in range(0, len(html) - _CHUNK, _CHUNK))
