"""Flattens HTML that would take an HTML5 parser quadratic time or memory.

The standard's algorithm searches all open elements at most tags, compares each attribute with the others of
its tag, and reopens every unclosed formatting element in each new block. lexbor sets no limit on any of it.
"""

import re
from collections import Counter

MAX_DEPTH = 512
MAX_UNCLOSED_FORMATTING = 16
MAX_ATTRIBUTES = 1000

_CHUNK = 16384
_SAFE_TAGS = 50_000
_SAFE_WORK = 2_000_000

_MARKUP = re.compile(
    rb"<!--.*?(?:-->|\Z)|<(script|style|textarea)[\s>].*?(?:</\1|\Z)|<(/?)([a-z][^\s/>]*)([^>]*)>?",
    re.IGNORECASE | re.DOTALL,
)
_ATTRIBUTE = re.compile(rb"""[^\s/=]+(?:\s*=\s*(?:"[^"]*"|'[^']*'|\S*))?""")
_VOID = frozenset(b"area base br col embed frame hr img input link meta param source track wbr".split())
_FORMATTING = frozenset(b"b big code em font i nobr s small strike strong tt u".split())
_CONTAINERS = frozenset(
    b"article aside blockquote dd div dl dt footer header li main nav ol pre section select svg table tbody"
    b" td th tr ul".split()
)
_ENDS = {
    b"a": (b"a",),
    b"p": (b"p",),
    b"li": (b"p", b"li"),
    b"option": (b"option",),
    b"tr": (b"p", b"td", b"th", b"tr"),
    **dict.fromkeys((b"dd", b"dt"), (b"p", b"dd", b"dt")),
    **dict.fromkeys((b"td", b"th"), (b"p", b"td", b"th")),
}


def within_limits(html: bytes) -> bytes:
    """The same text and links, without the tags that go past the limits."""
    return _MARKUP.sub(_Flattener().rewrite, html) if _may_be_costly(html) else html


def _may_be_costly(html: bytes) -> bool:
    """A count at C speed, which spares ordinary pages the walk through their tags."""
    tags = unclosed = deepest = 0
    for start in range(0, len(html), _CHUNK):
        in_chunk = html.count(b"<", start, start + _CHUNK)
        if not in_chunk and start + _CHUNK < len(html):
            return True
        tags += in_chunk
        unclosed = max(0, unclosed + in_chunk - 2 * html.count(b"</", start, start + _CHUNK))
        deepest = max(deepest, unclosed)
    return tags > _SAFE_TAGS or tags * deepest > _SAFE_WORK


class _Flattener:
    """Follows the stack of open elements roughly, erring on the deep side."""

    def __init__(self) -> None:
        self._stack: list[bytes] = []
        self._formatting: Counter[bytes] = Counter()

    def rewrite(self, match: re.Match[bytes]) -> bytes:
        tag, is_end, name, attributes = match.group(0, 2, 3, 4)
        if not name:
            return tag
        name = name.lower()
        if len(attributes) > MAX_ATTRIBUTES and len(_ATTRIBUTE.findall(attributes)) > MAX_ATTRIBUTES:
            tag = b"<%b%b>" % (is_end, name)
        if is_end:
            self._close(name)
        elif name not in _VOID and not self._open(name):
            return b"<br>" if name in _CONTAINERS or name == b"p" else b""
        return tag

    def _open(self, name: bytes) -> bool:
        if name in _FORMATTING:
            self._formatting[name] += 1
            return self._formatting[name] <= MAX_UNCLOSED_FORMATTING
        while self._stack and self._stack[-1] in _ENDS.get(name, ()):
            self._stack.pop()
        if len(self._stack) >= MAX_DEPTH:
            return name == b"a"  # links never nest
        self._stack.append(name)
        return True

    def _close(self, name: bytes) -> None:
        if name in _FORMATTING:
            self._formatting[name] = max(0, self._formatting[name] - 1)
        elif self._stack and (self._stack[-1] == name or (name in _CONTAINERS and name in self._stack)):
            while self._stack.pop() != name:
                pass
