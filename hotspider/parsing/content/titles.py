"""A page's own title, without the name of its site."""

import re
from itertools import islice

from hotspider.parsing.content.blocks import Blocks
from hotspider.parsing.content.stated import Stated

_SEPARATOR = re.compile(
    r"( (?:[-–—·•»«/]{1,2}|::) |(?<!\|) ?[|｜丨] ?(?!\|)"
    r"|(?<=[\u3000-\u9fff？！”）]) ?(?:_|[-–—]{1,2}(?![\d—]))|[-_](?=[\u4e00-\u9fff]+$))"
)
_NOT_LETTERS = re.compile(r"[\W_]+")
_LONGEST = 500
_MOST_HEADINGS = 20
_WORDS_OF_HEADLINE = 7
_LONGEST_SITE_NAME = 32
"""Bytes, of a last part that nothing else shows to be the site's name."""


def own_title(written: str, blocks: Blocks, stated: Stated, host: str) -> str:
    """`written` is the page's <title>. A heading that repeats a part shows that it is the page's own."""
    written = written or stated.first("og:title")
    if len(written) > _LONGEST:
        return written
    names = {letters(name) for name in stated.each("og:site_name", "application-name", "site.name")}
    labels = host.partition(":")[0].split(".")
    names |= {letters("".join(labels[start:end])) for start in (0, 1) for end in (start + 1, len(labels))}
    names -= {"", "www", "blog", "docs", "news", "shop", "help", "support", "forum"}

    pieces = _SEPARATOR.split(written)
    parts = [letters(part) for part in pieces[::2]]
    start, end = 0, len(parts)
    while end > 1 and _is_site(parts[end - 1], names):
        end -= 1
    while start < end - 1 and parts[start] in names:
        start += 1
    runs = {
        "".join(parts[first:last])
        for first in range(start, min(end, 3))
        for last in range(first + 1, end + 1)
    }
    rest, headlines = (
        "".join(parts[start:end]),
        {letters(one) for one in stated.each("og:title", "ld.headline")},
    )

    for tag in ("h1", "h2"):
        agreeing = [
            heading
            for heading in _headings(blocks, tag)
            if (key := letters(heading)) and key not in names
            if key in runs
            or (tag == "h1" and (key in headlines or (key in rest and len(key) > len(rest) * 0.7)))
        ]
        # Many themes make the site's name a heading too, and most put it last in the title.
        if own := [
            one for one in agreeing if end - start == 1 or end < len(parts) or letters(one) != parts[-1]
        ]:
            return _before_sections(_SEPARATOR.split(max(own, key=len)))
    h1 = {one for one in _headings(blocks, "h1") if one and letters(one) not in names}
    if len(h1) == 1 and _is_reworded("".join(pieces[2 * start : 2 * end - 1]), heading := h1.pop(), stated):
        return heading
    if (start, end) == (0, len(parts)) and end > 1 and _may_be_site(pieces):
        end -= 1
    return _before_sections(pieces[2 * start : 2 * end - 1]) or written


def _before_sections(pieces: list[str]) -> str:
    """What follows a bar names the site's sections, unless it is most of the title."""
    bar = next((at for at in range(1, len(pieces), 2) if pieces[at].strip() in "|｜_"), len(pieces))
    own, whole = "".join(pieces[:bar]), "".join(pieces)
    return (own if len(letters(own)) * 3 > len(letters(whole)) else whole).strip()


def letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text).casefold()


def _is_site(part: str, names: set[str]) -> bool:
    return not part or any(
        part == name or (len(name) > 3 and name in part and len(part) < len(name) + 15) for name in names
    )


def _is_reworded(title: str, heading: str, stated: Stated) -> bool:
    """A title is often the article's heading, written again for search engines."""
    words, others = (set(_NOT_LETTERS.split(text.casefold())) - {""} for text in (heading, title))
    shared = len(words & others)
    if len(words) >= _WORDS_OF_HEADLINE:
        return shared * (4 if "article" in stated.kinds else 2) >= len(words)
    return shared == len(words) > 1 and shared * 2 >= len(others)


def _may_be_site(pieces: list[str]) -> bool:
    last, rest = len(pieces[-1].encode()), len("".join(pieces[:-2]).encode())
    return last <= _LONGEST_SITE_NAME and (last < 2 * rest or "|" in pieces[-2])


def _headings(blocks: Blocks, tag: str) -> list[str]:
    boxes = islice(blocks.boxes(tag), _MOST_HEADINGS)
    return [" ".join(filter(None, blocks.texts[blocks.starts[box] : blocks.ends[box]])) for box in boxes]
