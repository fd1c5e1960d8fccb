"""Which of a page's blocks are its main content. Losing content is worse than keeping some frame."""

import re
from bisect import bisect_left
from collections import defaultdict
from itertools import accumulate, takewhile

import ahocorasick

from hotspider.parsing.content.blocks import ANY_MARK, HEADINGS, LINK, LINKED, Blocks
from hotspider.parsing.content.names import SELDOM_SHOWN, BoxNames
from hotspider.parsing.content.stated import Stated
from hotspider.parsing.html_tree import MARKS

_STATUSES = (
    "in stock|of stock|sold out|available|preorder|pre-order|backorder|back-order|discontinued|status:"
    "|canceled|cancelled|postponed|suspended"
    "|有货|无货|缺货|现货|售罄|售完|下架|状态:|状态：|暂停|已取消|已关闭|已结束"
)
_SIGNS, _CODES = "$€£¥￥₹₩", "usd|eur|gbp|cny|rmb|chf"
_PRICE_OR_CLOSED = re.compile(
    rf"(?:[{_SIGNS}]|{_CODES}) ?\d|\d ?(?:[$€£元円]|(?:{_CODES}|kr|yuan)\b)|\bclosed"
)
_cues = ahocorasick.Automaton()
"""They spare most lines the regex. A status needs none."""
for _cue in (*_SIGNS, *f"{_CODES}|元|円|kr|yuan|closed|{_STATUSES}".split("|")):
    _cues.add_word(_cue, _cue in _STATUSES.split("|"))
_cues.make_automaton()

_FRAME = frozenset({"nav", "navbar", "navigation", "footer", "contentinfo", "site-header", "respond"})
_FRAME_OR_SIDEBAR = _FRAME | {"aside", "sidebar", "complementary"}
_SHORT_PAGE = 700
"""Bytes of text, so that a Chinese character counts for three letters."""
_NEARLY_ALL = 0.9
_ESSAY_OF_PAGE, _PARAGRAPHS_OF_ESSAY = 0.8, 0.6
_MOST_OF_BODY = 0.7
_PART_KEPT_WHOLE = {"table": 0.2, "ul": 0.6, "ol": 0.6, "dl": 0.6}
_LONGEST_LABEL = 20
_NEAR_HEADING = 25
_LONGEST_FACT = 120
_FEW_FACTS = 4
_ONLY_LINKS = re.compile(rf"(?:{LINKED.pattern}|[{MARKS} |·•])*+").fullmatch


def main_blocks(blocks: Blocks, names: BoxNames, stated: Stated, title: str) -> list[int]:
    """Their numbers, in order."""
    everything = range(len(blocks.texts))
    if _is_short(blocks.texts) or _is_short_in_its_frame(blocks, names):
        kept = set(names.body if blocks.text(names.body) else _outside(blocks, everything) or everything)
        if not names.body:
            return sorted(kept.union(_facts(blocks, _heading(blocks, title) or 0)))
    elif document := _plain_document(blocks, names):
        if not names.body:
            return list(document)
        kept = set(document)
    elif not (kept := _essay(blocks, names)):
        from hotspider.parsing.content.features import PageShape  # the pages above need not wait for numpy
        from hotspider.parsing.content.model import content_chances, likely_content

        shape = PageShape(blocks, names)
        kept = set(shape.numbers[likely_content(content_chances(shape, stated, title), shape.size)].tolist())
    return _completed(blocks, names, kept, title)


def _completed(blocks: Blocks, names: BoxNames, kept: set[int], title: str) -> list[int]:
    """What seemed to be content, and what must not be lost with it."""
    heading = _heading(blocks, title)
    headings = set() if heading is None else {heading}
    if _is_the_content(blocks, names.body, kept):
        kept -= {at for at in kept if at not in names.body and _is_furniture(blocks, names, at)}
        kept |= _less_asides(blocks, names, names.body)
    elif _is_short(
        [blocks.texts[at] for at in kept]
    ):  # a notice or a short post: any line near it may matter
        kept.update(_outside(blocks, _around(blocks, kept | headings)))
    else:
        _fill_gaps(blocks, names, kept)
    kept.update(headings, _facts(blocks, min(headings or kept, default=0)))
    _keep_whole(blocks, kept)
    return sorted(kept | _images_among(blocks, kept))


def _is_short(texts: list[str]) -> bool:
    return sum(map(len, texts)) < _SHORT_PAGE and len("".join(texts).encode()) < _SHORT_PAGE


def _is_short_in_its_frame(blocks: Blocks, names: BoxNames) -> bool:
    """The model, which expects a page to say something, would take the footer for content."""
    main = range(blocks.starts[names.main], blocks.ends[names.main])
    if not (names.main and _is_short(blocks.texts[main.start : main.stop])):
        return False
    outside = _outside(blocks, range(len(blocks.texts)))
    return not set(main).isdisjoint(outside) and _is_short([blocks.texts[at] for at in outside])


def _heading(blocks: Blocks, title: str) -> int | None:
    places = (at for at, text in enumerate(blocks.texts) if text == title)
    return next((at for at in places if blocks.tags[blocks.box_of[at]] in HEADINGS), None)


def _plain_document(blocks: Blocks, names: BoxNames) -> range | None:
    """The page's main part, if nothing in it is named as anything but content. So are most manuals."""
    main = names.main
    start, end = blocks.starts[main], blocks.ends[main]
    has_heading = any(blocks.tags[box] == "h1" for box in blocks.box_of[start : start + 3])
    if not (main and has_heading) or _is_short(blocks.texts[start:end]):
        return None
    has_asides = any(box > main and blocks.starts[box] < min(end, blocks.ends[box]) for box in names.asides)
    return None if has_asides else range(start, end)


def _essay(blocks: Blocks, names: BoxNames) -> set[int]:
    """A box that is most of the page, and mostly its own paragraphs, less the links at its two ends."""
    marked, lengths = blocks.marked, list(map(len, blocks.texts))
    long = [at for at, length in enumerate(lengths) if length > _LONGEST_FACT]
    paragraphs = [at for at in long if marked[at].count(LINK) * _LONGEST_FACT <= lengths[at]]
    own = defaultdict[int, int](int)
    for at in paragraphs:
        box = blocks.box_of[at]
        own[blocks.parents[box] if blocks.tags[box] == "p" else box] += lengths[at]
    box = max(own, key=own.__getitem__, default=0)
    inside = range(blocks.starts[box], blocks.ends[box])
    size = sum(lengths[inside.start : inside.stop])
    if size <= _ESSAY_OF_PAGE * sum(lengths) or own[box] <= _PARAGRAPHS_OF_ESSAY * size:
        return set()
    rows = (blocks.starts[row] for row in blocks.boxes("row"))
    others = {*paragraphs, *blocks.code, *rows}.difference(inside)
    if others and others & _less_asides(blocks, names, range(len(marked))):
        return set()  # only the model can tell whether these belong to it
    first = next((at for at in inside if not _ONLY_LINKS(marked[at])), inside[0])
    last = next((at for at in reversed(inside) if not _ONLY_LINKS(marked[at])), inside[-1])
    return _less_asides(blocks, names, range(first, last + 1))


def _is_the_content(blocks: Blocks, body: range, kept: set[int]) -> bool:
    """The model agrees with what the page names as its article, or has found too little to say."""
    if not (whole := blocks.text(body)):
        return False
    if len(blocks.text([at for at in body if at in kept])) > len(whole) * _MOST_OF_BODY:
        return True
    return _is_short([whole]) and _is_short([blocks.texts[at] for at in kept if at not in body])


def _is_furniture(blocks: Blocks, names: BoxNames, at: int) -> bool:
    """A link such as "Jump to search", a label, or a line that is only for some screens."""
    text, marked = blocks.texts[at], blocks.marked[at]
    if LINK in marked:
        return len(ANY_MARK.sub("", LINKED.sub("", marked)).encode()) < _LONGEST_LABEL
    return len(text.encode()) < _LONGEST_LABEL * 2 and bool(SELDOM_SHOWN & names.kinds[blocks.box_of[at]])


def _fill_gaps(blocks: Blocks, names: BoxNames, kept: set[int]) -> None:
    """Of each box that is nearly all content."""
    lengths = list(map(len, blocks.texts))
    sizes = [0, *accumulate(lengths)]
    kept_sizes = [0, *accumulate([length if at in kept else 0 for at, length in enumerate(lengths)])]
    covered = 0
    for start, end in zip(blocks.starts[1:], blocks.ends[1:], strict=True):
        size = kept_sizes[end] - kept_sizes[start]
        if size > _SHORT_PAGE and start >= covered and size > _NEARLY_ALL * (sizes[end] - sizes[start]):
            inside, covered = kept.intersection(range(start, end)), end
            kept |= _less_asides(blocks, names, range(min(inside), max(inside)))


def _less_asides(blocks: Blocks, names: BoxNames, span: range) -> set[int]:
    """All of the span but the boxes in it that are named as something else."""
    wanted, asides = set(span), names.asides
    first, last = (bisect_left(asides, at, key=blocks.starts.__getitem__) for at in (span.start, span.stop))
    for box in asides[first:last]:
        if blocks.ends[box] - blocks.starts[box] < len(span):
            wanted.difference_update(range(blocks.starts[box], blocks.ends[box]))
    return wanted


def _around(blocks: Blocks, numbers: set[int]) -> range:
    """The blocks of the smallest box that holds these, and is more than one block."""
    first, last = min(numbers), max(numbers)
    boxes = blocks.ancestors(blocks.box_of[first])
    box = next((one for one in boxes if blocks.ends[one] > max(last, blocks.starts[one] + 1)), 0)
    return range(blocks.starts[box], blocks.ends[box])


def is_price_or_status(text: str) -> bool:
    cues = list(_cues.iter(text := text.lower()))
    return bool(cues) and (any(is_status for _, is_status in cues) or bool(_PRICE_OR_CLOSED.search(text)))


def _facts(blocks: Blocks, heading: int) -> list[int]:
    """Prices and statuses near the heading. If the page has only a few, those in a box at the side too."""
    texts, found = blocks.texts, list[int]()
    for at, text in enumerate(texts[heading:], heading):
        is_near = at < heading + _NEAR_HEADING
        if len(text) < (_LONGEST_FACT if is_near else 2 * _LONGEST_LABEL) and is_price_or_status(text):
            found.append(at)
        if not is_near and len(found) > _FEW_FACTS:
            break
    near = _outside(blocks, [at for at in found if at < heading + _NEAR_HEADING])
    unlinked = [at for at in found if LINK not in blocks.marked[at]] if len(found) <= _FEW_FACTS else []
    return near + _outside(blocks, unlinked, _FRAME)


def _outside(
    blocks: Blocks, numbers: range | list[int], names: frozenset[str] = _FRAME_OR_SIDEBAR
) -> list[int]:
    """Those that are in no box of one of these names, if any has text."""
    is_inside = {0: False}
    for at in numbers:
        unknown = takewhile(lambda box: box not in is_inside, blocks.ancestors(blocks.box_of[at]))
        for box in reversed(list(unknown)):
            is_inside[box] = is_inside[blocks.parents[box]] or not names.isdisjoint(_names_of(blocks, box))
    found = [at for at in numbers if not is_inside[blocks.box_of[at]]]
    return found if any(blocks.texts[at] for at in found) else []


def _names_of(blocks: Blocks, box: int) -> list[str]:
    tag, node = blocks.tags[box], blocks.nodes[box]
    if tag == "header" and node.css_first("nav") and not node.css_first("h1"):
        return ["site-header"]
    return " ".join([tag, *(node.attributes.get(name) or "" for name in ("role", "id", "class"))]).split()


def _keep_whole(blocks: Blocks, kept: set[int]) -> None:
    """A table or a list is kept whole if a good part of it is, and a heading with what follows it."""
    tags, box_of = blocks.tags, blocks.box_of
    for box, tag in enumerate(tags):
        if tag in _PART_KEPT_WHOLE and (inside := range(blocks.starts[box], blocks.ends[box])):
            is_layout = tag == "table" and tags[box_of[inside[-1]]] != "row"
            if not is_layout and len(kept.intersection(inside)) > len(inside) * _PART_KEPT_WHOLE[tag]:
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
