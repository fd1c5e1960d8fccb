"""Which of a page's blocks are its main content. Losing content is worse than keeping some frame."""

import re
from itertools import takewhile

from hotspider.parsing.content.blocks import HEADINGS, Blocks
from hotspider.parsing.content.stated import Stated

PRICE_OR_STATUS = re.compile(
    r"[$€£¥￥₹₩] ?\d|\d ?(?:[$€£元円]|(?:usd|eur|gbp|cny|rmb|chf|kr|yuan)\b)|(?:usd|eur|gbp|cny|rmb|chf) ?\d"
    r"|(?:in|of) stock|sold out|available|pre-?order|back-?order|discontinued|status:"
    r"|[有无缺现]货|售罄|售完|下架|状态[:：]",
    re.IGNORECASE,
)

_FRAME_TAGS = frozenset({"nav", "footer", "aside"})
_FRAME_NAMES = frozenset(
    {"nav", "navbar", "navigation", "footer", "contentinfo", "sidebar", "complementary", "site-header"}
)
_SHORT_PAGE = 700
"""Bytes of text, so that a Chinese character counts for three letters."""
_NEAR_HEADING = 25
_LONGEST_FACT = 120


def main_blocks(blocks: Blocks, stated: Stated, title: str) -> list[int]:
    """Their numbers, in order."""
    texts = blocks.texts
    everything = range(len(texts))
    if _is_short(texts):
        return _outside_frame(blocks, everything) or list(everything)

    from hotspider.parsing.content.features import PageShape  # a short page need not wait for numpy
    from hotspider.parsing.content.model import content_chances, likely_content

    shape = PageShape(blocks)
    kept = set(shape.numbers[likely_content(content_chances(shape, stated, title), shape.size)].tolist())
    return completed(blocks, kept, title)


def completed(blocks: Blocks, kept: set[int], title: str) -> list[int]:
    """What the model kept, and what must not be lost with it."""
    texts, everything = blocks.texts, range(len(blocks.texts))
    heading = next(
        (at for at in everything if texts[at] == title and blocks.tags[blocks.box_of[at]] in HEADINGS), None
    )
    if _is_short([texts[at] for at in kept]):  # a notice or a short post: any line beside it may matter
        around = _around(blocks, kept | {heading} if heading is not None else kept)
        kept.update(_outside_frame(blocks, around))
    if heading is not None:
        near = everything[heading : heading + _NEAR_HEADING]
        facts = [at for at in near if len(texts[at]) < _LONGEST_FACT and PRICE_OR_STATUS.search(texts[at])]
        kept.update([heading, *_outside_frame(blocks, facts)])
    _keep_whole(blocks, kept)
    return sorted(kept | _images_among(blocks, kept))


def _is_short(texts: list[str]) -> bool:
    return sum(map(len, texts)) < _SHORT_PAGE and len("".join(texts).encode()) < _SHORT_PAGE


def _around(blocks: Blocks, numbers: set[int]) -> range:
    """The blocks of the smallest box that holds these, and is more than one block."""
    first, last = min(numbers), max(numbers)
    boxes = blocks.ancestors(blocks.box_of[first])
    box = next((one for one in boxes if blocks.ends[one] > max(last, blocks.starts[one] + 1)), 0)
    return range(blocks.starts[box], blocks.ends[box])


def _outside_frame(blocks: Blocks, numbers: range | list[int]) -> list[int]:
    """Those that the markup does not plainly call a menu, a sidebar or a footer, if any has text."""
    is_frame = {0: False}
    for at in numbers:
        unknown = takewhile(lambda box: box not in is_frame, blocks.ancestors(blocks.box_of[at]))
        for box in reversed(list(unknown)):
            is_frame[box] = is_frame[blocks.parents[box]] or _is_called_frame(blocks, box)
    found = [at for at in numbers if not is_frame[blocks.box_of[at]]]
    return found if any(blocks.texts[at] for at in found) else []


def _is_called_frame(blocks: Blocks, box: int) -> bool:
    tag, attributes = blocks.tags[box], blocks.nodes[box].attributes
    if tag == "header" and blocks.nodes[box].css_first("nav") and not blocks.nodes[box].css_first("h1"):
        return True
    names = " ".join([attributes.get(name) or "" for name in ("role", "id", "class")])
    return tag in _FRAME_TAGS or not _FRAME_NAMES.isdisjoint(names.split())


def _keep_whole(blocks: Blocks, kept: set[int]) -> None:
    """A table or a plain list is kept whole if a good part of it is, and a heading with what follows it."""
    tags, box_of = blocks.tags, blocks.box_of
    for box, tag in enumerate(tags):
        if tag in ("table", "ul", "ol", "dl"):
            inside = range(blocks.starts[box], blocks.ends[box])
            is_data = tag == "table" and inside and tags[box_of[inside[-1]]] == "row"
            if (is_data or tag != "table") and len(kept.intersection(inside)) > len(inside) * (
                0.2 if is_data else 0.6
            ):
                kept.update(inside)
    first = min(kept, default=0)
    kept.update(
        [
            at - 1
            for at in kept
            if at > first and tags[box_of[at - 1]] in HEADINGS and tags[box_of[at]] not in HEADINGS
        ]
    )


def _images_among(blocks: Blocks, kept: set[int]) -> set[int]:
    """Lone images whose nearest text is kept on both sides, or on one side and in the same parent."""
    texts, images = blocks.texts, set[int]()
    before = -1
    for after in (*(at for at, text in enumerate(texts) if text), len(texts)):
        if after > before + 1 and (beside := kept.intersection((before, after))):
            holders = {blocks.parents[blocks.box_of[at]] for at in beside}
            images.update(
                at
                for at in range(before + 1, after)
                if len(beside) == 2 or (blocks.parents[blocks.box_of[at]] in holders - {0})
            )
        before = after
    return images
