"""A page as its blocks of text, and the boxes that hold them.

Walking a tree in Python is slow. So marks are put around the elements that matter, the parser gives all the
text in one call, and that is cut up at the marks. `HtmlTree` sees to it that no page has marks of its own.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

from selectolax.lexbor import LexborNode

from hotspider.parsing.decoding import BLOCKS, CELLS, LINE_STARTS
from hotspider.parsing.html_tree import GAP, MARKS, HtmlTree
from hotspider.parsing.prices import CURRENCY

EDGE, LINK, LABEL, LINK_END, IMAGE, CODE, CODE_END, BOLD, ITALIC, STRUCK, STYLE_END, CELL, RAISED = list(
    MARKS
)
"""A link is LINK, its number, LABEL, its words and LINK_END. An image is IMAGE, its number and LABEL."""

ANY_MARK = re.compile(rf"[{LINK}{IMAGE}]\d+{LABEL}|{EDGE}\w*{EDGE}|[{MARKS}]")
HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})

_BOXES = (BLOCKS | LINE_STARTS | CELLS) - {"br", "hr"}
_INLINE = {
    tag: (start.encode(), end.encode())
    for tags, start, end in (
        ("code tt kbd samp", CODE, CODE_END),
        ("b strong", BOLD, STYLE_END),
        ("i em", ITALIC, STYLE_END),
        ("s del strike", STRUCK, STYLE_END),
    )
    for tag in tags.split()
}
_OPEN_BOX, _OPEN_LINK, _OPEN_IMAGE = (
    mark.encode() for mark in (f"{EDGE}%d{EDGE}", f"{LINK}%d{LABEL}", f"{IMAGE}%d{LABEL}")
)
_CLOSE, _BREAK = f"{EDGE}{EDGE}".encode(), f"{EDGE}br{EDGE}".encode()
"""selectolax takes bytes in two thirds of the time."""
_OTHER_SPACES = "\t\n\v\f\r\x1c\x1d\x1e\x1f\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)
_SPACES = re.compile("   *")

_OPENED = rf"{LINK}\d+{LABEL}"
_LINK_OVER_BLOCKS = re.compile(
    rf"({_OPENED})([^{EDGE}{LINK}{LINK_END}]*+{EDGE}[^{LINK}{LINK_END}]*+){LINK_END}"
)
_PERMALINK = re.compile(rf"{_OPENED} ?[¶#§🔗\u200b]? ?{LINK_END}")
_EDIT_LINKS = re.compile(rf"\[ ?(?:{_OPENED}(?:edit|编辑|編輯)[\w ]{{0,9}}{LINK_END}[ |]*){{1,2}}\]")
_STYLES = rf"[{BOLD}{ITALIC}{STYLE_END}]*+"
_CENTS = re.compile(rf"{RAISED}{RAISED}?(?={_STYLES}\d\d(?!\d)({_STYLES} ?{CURRENCY})?)")
"""One mark is a <sup>, and two are any other element of two digits."""
_WHOLE_AMOUNT = re.compile(
    rf"(?<![\d.,])({CURRENCY}{_STYLES} ?{_STYLES})?\d{{1,9}}(?:,\d{{3}}){{0,3}}{_STYLES}$"
)
_MAY_HAVE_CENTS = re.compile(rf"[$€£¥￥](?:{_STYLES} ?\d[\d,]*\d\d(?![\d.,])|(?<=\d\d\d.)|(?<=\d\d\d .))")
_POWER = re.compile(rf"{RAISED}(?<=\d{RAISED})(?=[-−]?\d)")
_LINKS, _IMAGES = re.compile(_OPENED), re.compile(rf"{IMAGE}\d+{LABEL}")
LINKED = re.compile(rf"{LINK}[^{LINK}{LINK_END}\n]*+{LINK_END}")
_LANGUAGE = re.compile(r"\b(?:language|lang|highlight(?:-source)?|brush)[-:] ?(?!default|none|lang)([\w+#]+)")

_NOT_IN_DATA_TABLE = frozenset({"table", "pre", "h1", "h2", "form", "blockquote", "article"})
_MOST_IN_CELL, _MOST_BLOCKS_IN_CELL = 1500, 12
_MOST_COLUMNS_SPANNED = 20


@dataclass(slots=True)
class Blocks:
    """Lists side by side, since a page may have 100,000 blocks. Box 0 is the body."""

    marked: list[str] = field(default_factory=list)
    """Each block, with the marks of its links and styles."""
    texts: list[str] = field(default_factory=list)
    """Without them. That of a lone image is empty."""
    box_of: list[int] = field(default_factory=list)
    after_break: set[int] = field(default_factory=set)
    """The blocks that only a <br> parts from the one before."""
    code: dict[int, str] = field(default_factory=dict)
    """The blocks that are a <pre>, with their lines as they are."""
    languages: dict[int, str] = field(default_factory=dict)

    nodes: list[LexborNode] = field(default_factory=list)
    """Each box's element, in the order of the page."""
    tags: list[str] = field(default_factory=list)
    parents: list[int] = field(default_factory=list)
    starts: list[int] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)
    """A box holds the blocks from its start up to its end."""

    hrefs: list[str] = field(default_factory=list)
    images: list[LexborNode] = field(default_factory=list)
    times: list[LexborNode] = field(default_factory=list)

    def text(self, numbers: Iterable[int]) -> str:
        texts, code = self.texts, self.code
        return "\n".join(filter(None, [code[one] if one in code else texts[one] for one in numbers]))

    @property
    def whole_text(self) -> str:
        return self.text(range(len(self.texts)))

    def unlinked_lengths(self) -> list[int]:
        """That of each block's text less the words of its links."""
        lengths = list(map(len, self.texts))
        linked = [at for at, one in enumerate(self.marked) if LINK in one]
        rests = LINKED.sub("", "\n".join([self.marked[at] for at in linked])).split("\n")
        for at, rest in zip(linked, _plain(rests), strict=False):
            lengths[at] = len(rest)
        return lengths

    def boxes(self, tag: str) -> Iterator[int]:
        box = 0
        with suppress(ValueError):
            while True:
                yield (box := self.tags.index(tag, box + 1))

    def ancestors(self, box: int) -> Iterator[int]:
        """From the box itself up to, but without, the body."""
        while box:
            yield box
            box = self.parents[box]


def take_blocks(document: HtmlTree) -> Blocks:
    """What a reader sees, or can open. It alters the tree's text, so read everything else first."""
    body = document.body
    if body is None:
        return Blocks()
    document.drop_unseen()
    blocks = Blocks(hrefs=document.hrefs, images=document.all("img"), times=document.all("time"))
    code = {node.mem_id: (_language(node), _lines_of(node)) for node in document.all("pre")}
    boxes = _mark(document)
    stream = _collapsed(body.text_lexbor())
    if any(sign in stream for sign in "$€£¥￥") and _MAY_HAVE_CENTS.search(stream) and _mark_cents(document):
        stream = _collapsed(body.text_lexbor())
    if RAISED in stream:
        stream = _POWER.sub("^", _CENTS.sub(_before_cents, stream)).replace(RAISED, "")
    stream = _PERMALINK.sub("", stream)
    stream = _EDIT_LINKS.sub("", stream) if "[" in stream else stream
    parts = f"br{EDGE}{_LINK_OVER_BLOCKS.sub(_link_in_each, stream)}".split(EDGE)
    _cut(blocks, body, boxes, parts[::2], parts[1::2], code)
    blocks.texts = _plain(blocks.marked)
    return blocks


def _collapsed(text: str) -> str:
    """As `collapse`, without making a string of every word."""
    for space in _OTHER_SPACES:
        if space in text:
            text = text.replace(space, " ")
    return _SPACES.sub(" ", text)


def _mark_cents(document: HtmlTree) -> bool:
    """Shops set cents apart by their style alone, so that 199.00 would read as 19900."""
    nodes = [
        node
        for node in document.all("span") + document.all("small")
        if (inner := node.first_child) and len(text := inner.text_content or "") == 2 and text.isdecimal()
    ]
    for node in nodes:
        node.insert_before(RAISED * 2)
    return bool(nodes)


def _before_cents(mark: re.Match[str]) -> str:
    at = mark.start()
    amount = _WHOLE_AMOUNT.search(mark.string, max(at - 30, 0), at)
    return "." if amount and (amount[1] or mark[1]) else RAISED * (mark[0] == RAISED)


def _language(pre: LexborNode) -> str:
    parent = pre.parent
    around = (pre.first_child, pre, parent, parent and parent.parent)
    classes = " ".join(node.attributes.get("class") or "" for node in around if node and node.is_element_node)
    return found[1] if (found := _LANGUAGE.search(classes)) else ""


def _lines_of(pre: LexborNode) -> str:
    """It is left empty, as nothing in it needs marks."""
    for node in pre.css("br, div, li, tr"):
        before = node.prev
        if node.tag == "br" or (before is not None and not (before.text() or "").endswith("\n")):
            node.insert_before("\n")
    text = pre.text().replace("\xa0", " ").replace(GAP, "")
    while (child := pre.last_child) is not None:
        child.decompose(recursive=False)
    return "\n".join(map(str.rstrip, text.split("\n"))).strip("\n")


def _mark(document: HtmlTree) -> list[tuple[str, LexborNode]]:
    boxes = [(tag, node) for tag in _BOXES for node in document.all(tag)]
    for number, (_, node) in enumerate(boxes):
        node.insert_before(_OPEN_BOX % number)
        node.insert_after(_CLOSE)
    for node in document.all("br") + document.all("hr"):
        node.insert_before(_BREAK)
    link_end = LINK_END.encode()
    for number, node in enumerate(document.all("a")):
        node.insert_before(_OPEN_LINK % number)
        node.insert_after(link_end)
    for number, node in enumerate(document.all("img")):
        node.insert_before(_OPEN_IMAGE % number)
    for node in document.all("sup"):
        node.insert_before(RAISED)
    for tag, (start, end) in _INLINE.items():
        for node in document.all(tag):
            if node.first_child is not None:  # an icon has none
                node.insert_before(start)
                node.insert_after(end)
    return boxes


def _link_in_each(link: re.Match[str]) -> str:
    """A link around a whole card becomes one in each of the card's blocks."""
    parts = link[2].split(EDGE)
    parts[::2] = [f"{link[1]}{text}{LINK_END}" if text.strip() else "" for text in parts[::2]]
    return EDGE.join(parts)


def _cut(
    blocks: Blocks,
    body: LexborNode,
    boxes: list[tuple[str, LexborNode]],
    edges: list[str],
    pieces: list[str],
    code: dict[int, tuple[str, str]],
) -> None:
    """Each piece of text follows an edge: the number of a box that opens, nothing for a close, or "br"."""
    marked, box_of, parents, ends = blocks.marked, blocks.box_of, blocks.parents, blocks.ends
    opened, starts = [("body", body)], blocks.starts
    parents.append(box := 0)
    starts.append(0)
    ends.append(0)
    steps = enumerate(zip(edges, pieces, strict=True))
    for at, (edge, piece) in steps:
        if not edge:
            ends[box] = len(marked)
            box = parents[box]
        elif edge != "br":
            parents.append(box)
            box = len(opened)
            opened.append(element := boxes[int(edge)])
            starts.append(len(marked))
            ends.append(0)
            tag = element[0]
            if tag == "pre" and code[element[1].mem_id][1]:
                blocks.languages[len(marked)], lines = code[element[1].mem_id]
                blocks.code[len(marked)], piece = lines, " ".join(lines.split())
            elif tag == "table" and (table := _data_table(boxes, edges, pieces, at)):
                rows, length = table
                for row, cells in rows:
                    box_of.append(len(opened))
                    opened.append(("row" if CELL in cells else "caption", row))
                    parents.append(box)
                    starts.append(len(marked))
                    marked.append(cells)
                    ends.append(len(marked))
                next(islice(steps, length, length), None)
                continue
        elif at and pieces[at - 1].strip() and piece.strip():
            blocks.after_break.add(len(marked))
        if piece and piece != " ":
            marked.append(piece.strip())
            box_of.append(box)
    ends[0] = len(marked)
    blocks.tags, blocks.nodes = [tag for tag, _ in opened], [node for _, node in opened]


def _data_table(
    boxes: list[tuple[str, LexborNode]], edges: list[str], pieces: list[str], start: int
) -> tuple[list[tuple[LexborNode, str]], int] | None:
    """Its rows, with CELL before each cell, and the number of edges in it. None if it lays out a page."""
    rows: list[tuple[LexborNode, list[str]]] = []
    spanning: dict[int, int] = {}  # a column, and the last row that a cell above takes of it
    depth = size = count = column = begun = 0
    for at in range(start + 1, len(edges)):
        edge, piece = edges[at], pieces[at].strip()
        if not edge:
            if not depth:
                break
            depth -= 1
        elif edge != "br":
            depth += 1
            tag, node = boxes[int(edge)]
            if tag in _NOT_IN_DATA_TABLE:
                return None
            if tag in ("tr", "caption"):
                rows.append((node, []))
                column = begun = 0
            elif tag in ("td", "th") and rows:
                cells, size, count = rows[-1][1], 0, 0
                while spanning.get(column, 0) >= len(rows):
                    column += 1
                cells.append(CELL * (column + 1 - begun))
                begun = column + 1
                attributes = node.attributes
                width, height = _span(attributes.get("colspan")), _span(attributes.get("rowspan"))
                if width > 1 or height > 1:
                    spanning |= dict.fromkeys(range(column, column + width), len(rows) + height - 1)
                column += width
        if piece:
            size, count = size + len(piece), count + 1
            if not rows or size > _MOST_IN_CELL or count > _MOST_BLOCKS_IN_CELL:
                return None
            rows[-1][1].append(piece)
    joined = [(row, " ".join(cells)) for row, cells in rows if cells]
    return (joined, at - start - 1) if any(cells.count(CELL) > 1 for _, cells in joined) else None


def _span(value: str | None) -> int:
    return (
        max(1, min(int(value), _MOST_COLUMNS_SPANNED))
        if value and value[:4].isdecimal() and len(value) < 5
        else 1
    )


def without_marks(text: str, marks: str = MARKS) -> str:
    for mark in marks:
        if mark in text:  # many times quicker than `translate`, or than a `replace` that finds nothing
            text = text.replace(mark, "")
    return text


def _plain(marked: list[str]) -> list[str]:
    lines = without_marks(_IMAGES.sub("", _LINKS.sub("", "\n".join(marked)))).split("\n")
    return [" ".join(line.split()) if "  " in line else line.strip() for line in lines] if marked else []
