"""Which of a page's blocks are its main content. Losing content is worse than keeping some frame."""

import re
from bisect import bisect_left
from itertools import accumulate, takewhile

from hotspider.parsing.content.blocks import ANY_MARK, HEADINGS, LINK, LINKED, Blocks
from hotspider.parsing.content.names import SELDOM_SHOWN, BoxNames
from hotspider.parsing.content.stated import Stated

PRICE_OR_STATUS = re.compile(
    r"[$€£¥￥₹₩] ?\d|\d ?(?:[$€£元円]|(?:usd|eur|gbp|cny|rmb|chf|kr|yuan)\b)|(?:usd|eur|gbp|cny|rmb|chf) ?\d"
    r"|(?:in|of) stock|sold out|available|pre-?order|back-?order|discontinued|status:"
    r"|[有无缺现]货|售罄|售完|下架|状态[:：]",
    re.IGNORECASE,
)

_FRAME_TAGS = frozenset({"nav", "footer", "aside"})
_FRAME_NAMES = frozenset(
    {
        "nav",
        "navbar",
        "navigation",
        "footer",
        "contentinfo",
        "sidebar",
        "complementary",
        "site-header",
        "respond",
    }
)
_SHORT_PAGE = 700
"""Bytes of text, so that a Chinese character counts for three letters."""
_NEARLY_ALL = 0.9
_LONGEST_LABEL = 20
_NEAR_HEADING = 25
_LONGEST_FACT = 120


def main_blocks(blocks: Blocks, names: BoxNames, stated: Stated, title: str) -> list[int]:
    """Their numbers, in order."""
    texts = blocks.texts
    everything = range(len(texts))
    if _is_short(texts):
        if blocks.text(names.body):
            return completed(blocks, names, set(names.body), title)
        return _outside_frame(blocks, everything) or list(everything)
    if document := _plain_document(blocks, names):
        return completed(blocks, names, set(document), title) if names.body else list(document)

    from hotspider.parsing.content.features import PageShape  # the pages above need not wait for numpy
    from hotspider.parsing.content.model import content_chances, likely_content

    shape = PageShape(blocks, names)
    kept = set(shape.numbers[likely_content(content_chances(shape, stated, title), shape.size)].tolist())
    return completed(blocks, names, kept, title)


def _plain_document(blocks: Blocks, names: BoxNames) -> range | None:
    """The page's main part, if nothing in it is named as anything but content. So are most manuals."""
    start, end = blocks.starts[names.main], blocks.ends[names.main]
    asides = (
        box for box in names.asides if box > names.main and blocks.starts[box] < min(end, blocks.ends[box])
    )
    is_plain = (
        names.main
        and next(asides, None) is None
        and any(tag == "h1" for tag in map(blocks.tags.__getitem__, blocks.box_of[start : start + 3]))
    )
    return range(start, end) if is_plain and not _is_short(blocks.texts[start:end]) else None


def _is_the_content(blocks: Blocks, body: range, kept: set[int]) -> bool:
    """The model agrees with what the page names as its article, or has found too little to say."""
    inside, others = (
        blocks.text([at for at in body if at in kept]),
        [blocks.texts[at] for at in kept if at not in body],
    )
    return bool(whole := blocks.text(body)) and (
        len(inside) > len(whole) * 0.7 or (_is_short([whole]) and _is_short(others))
    )


def _is_furniture(blocks: Blocks, names: BoxNames, at: int) -> bool:
    """A link such as "Jump to search", a label, or a line that is only for some screens."""
    text, marked = blocks.texts[at], blocks.marked[at]
    if LINK in marked:
        return len(ANY_MARK.sub("", LINKED.sub("", marked)).encode()) < _LONGEST_LABEL
    return len(text.encode()) < _LONGEST_LABEL * 2 and SELDOM_SHOWN in names.kinds.get(blocks.box_of[at], ())


def _fill_gaps(blocks: Blocks, names: BoxNames, kept: set[int]) -> None:
    """Of each box that is nearly all content."""
    sizes = [0, *accumulate(map(len, blocks.texts))]
    kept_sizes = [0, *accumulate(len(text) if at in kept else 0 for at, text in enumerate(blocks.texts))]
    covered = 0
    for start, end in zip(blocks.starts[1:], blocks.ends[1:], strict=True):
        least = max(_NEARLY_ALL * (sizes[end] - sizes[start]), _SHORT_PAGE)
        if start >= covered and kept_sizes[end] - kept_sizes[start] > least:
            inside, covered = kept.intersection(range(start, end)), end
            _fill(blocks, names, kept, range(min(inside), max(inside)))


def _fill(blocks: Blocks, names: BoxNames, kept: set[int], span: range) -> None:
    """Keeps all of the span but the boxes in it that are named as something else."""
    wanted, asides = set(span), names.asides
    first, last = (bisect_left(asides, at, key=blocks.starts.__getitem__) for at in (span.start, span.stop))
    for box in asides[first:last]:
        if blocks.ends[box] - blocks.starts[box] < len(span):
            wanted.difference_update(range(blocks.starts[box], blocks.ends[box]))
    kept |= wanted


def completed(blocks: Blocks, names: BoxNames, kept: set[int], title: str) -> list[int]:
    """What the model kept, and what must not be lost with it."""
    texts, everything = blocks.texts, range(len(blocks.texts))
    heading = next(
        (at for at in everything if texts[at] == title and blocks.tags[blocks.box_of[at]] in HEADINGS), None
    )
    if _is_the_content(blocks, names.body, kept):
        kept -= {at for at in kept if at not in names.body and _is_furniture(blocks, names, at)}
        _fill(blocks, names, kept, names.body)
    elif _is_short([texts[at] for at in kept]):  # a notice or a short post: any line beside it may matter
        around = _around(blocks, kept | {heading} if heading is not None else kept)
        kept.update(_outside_frame(blocks, around))
    else:
        _fill_gaps(blocks, names, kept)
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
    for at in [at for at in kept if at and at - 1 not in kept]:
        box = box_of[at - 1]
        if (
            tags[box] in HEADINGS
            and tags[box_of[at]] not in HEADINGS
            and blocks.ends[blocks.parents[box]] > at
        ):
            kept.add(at - 1)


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
