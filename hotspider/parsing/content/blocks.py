"""A page as its blocks of text, and the boxes that hold them.

Walking a tree in Python is slow. So marks are put around the elements that matter, the parser gives all the
text in one call, and that is cut up at the marks. `HtmlTree` sees to it that no page has marks of its own.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from selectolax.lexbor import LexborNode

from hotspider.parsing.decoding import BLOCKS, CELLS, LINE_STARTS
from hotspider.parsing.html_tree import MARKS, HtmlTree
from hotspider.parsing.prices import CURRENCY

EDGE, LINK, LABEL, LINK_END, IMAGE, CODE, CODE_END, BOLD, ITALIC, STRUCK, STYLE_END, CELL, RAISED = list(
    MARKS
)
"""A link is LINK, its number, LABEL, its words and LINK_END. An image is IMAGE, its number and LABEL."""

ANY_MARK = re.compile(rf"[{LINK}{IMAGE}]\d+{LABEL}|{EDGE}\w*{EDGE}|[{MARKS}]")
HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})

_BOXES = (BLOCKS | LINE_STARTS | CELLS) - {"br", "hr"}
_INLINE = {
    **dict.fromkeys(("code", "tt", "kbd", "samp"), (CODE, CODE_END)),
    **dict.fromkeys(("b", "strong"), (BOLD, STYLE_END)),
    **dict.fromkeys(("i", "em"), (ITALIC, STYLE_END)),
    **dict.fromkeys(("s", "del", "strike"), (STRUCK, STYLE_END)),
}
_CLOSE, _BREAK = f"{EDGE}{EDGE}", f"{EDGE}br{EDGE}"

_OPENED = rf"{LINK}\d+{LABEL}"
_LINK_OVER_BLOCKS = re.compile(
    rf"({_OPENED})([^{EDGE}{LINK}{LINK_END}]*+{EDGE}[^{LINK}{LINK_END}]*+){LINK_END}"
)
_PERMALINK = re.compile(rf"{_OPENED} ?[¶#§🔗\u200b]? ?{LINK_END}")
_EDIT_LINKS = re.compile(rf"\[ ?(?:{_OPENED}(?:edit|编辑|編輯)[\w ]{{0,9}}{LINK_END}[ |]*){{1,2}}\]")
_CENTS = re.compile(rf"({CURRENCY} ?\d{{1,9}}(?:,\d{{3}}){{0,3}}){RAISED}(?=\d\d(?!\d))")
_POWER = re.compile(rf"{RAISED}(?<=\d{RAISED})(?=[-−]?\d)")
_LINKS, _IMAGES = re.compile(_OPENED), re.compile(rf"{IMAGE}\d+{LABEL}")
LINKED = re.compile(rf"{LINK}[^{LINK}{LINK_END}\n]*+{LINK_END}")
_LANGUAGE = re.compile(r"\b(?:language|lang|highlight(?:-source)?|brush)[-:] ?(?!default|none|lang)([\w+#]+)")
_MARK_BYTES = MARKS.encode()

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

    links: list[LexborNode] = field(default_factory=list)
    images: list[LexborNode] = field(default_factory=list)
    times: list[LexborNode] = field(default_factory=list)

    def text(self, numbers: Iterable[int]) -> str:
        texts, code = self.texts, self.code
        return "\n".join(filter(None, [code[one] if one in code else texts[one] for one in numbers]))

    @property
    def whole_text(self) -> str:
        return self.text(range(len(self.texts)))

    def unlinked(self) -> list[str]:
        """Each block's text less the words of its links."""
        texts, linked = self.texts.copy(), [at for at, one in enumerate(self.marked) if LINK in one]
        rests = _plain(LINKED.sub("", "\n".join([self.marked[at] for at in linked]))) if linked else []
        for at, rest in zip(linked, rests, strict=True):
            texts[at] = rest
        return texts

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
    blocks = Blocks(links=document.all("a"), images=document.all("img"), times=document.all("time"))
    code = {node.mem_id: (_language(node), _lines_of(node)) for node in document.all("pre")}
    boxes = _mark(document)
    stream = " ".join(body.text().split())
    if RAISED in stream:
        stream = _POWER.sub("^", _CENTS.sub(r"\1.", stream)).replace(RAISED, "")
    stream = _EDIT_LINKS.sub("", _PERMALINK.sub("", stream))
    parts = f"br{EDGE}{_LINK_OVER_BLOCKS.sub(_link_in_each, stream)}".split(EDGE)
    _cut(blocks, body, boxes, parts[::2], parts[1::2], code)
    blocks.texts = _plain("\n".join(blocks.marked)) if blocks.marked else []
    return blocks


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
    text = pre.text().replace("\xa0", " ")
    while (child := pre.last_child) is not None:
        child.decompose(recursive=False)
    return "\n".join(map(str.rstrip, text.split("\n"))).strip("\n")


def _mark(document: HtmlTree) -> list[tuple[str, LexborNode]]:
    boxes = [(tag, node) for tag in _BOXES for node in document.all(tag)]
    for number, (_, node) in enumerate(boxes):
        node.insert_before(f"{EDGE}{number}{EDGE}")
        node.insert_after(_CLOSE)
    for node in document.all("br") + document.all("hr"):
        node.insert_before(_BREAK)
    for number, node in enumerate(document.all("a")):
        node.insert_before(f"{LINK}{number}{LABEL}")
        node.insert_after(LINK_END)
    for number, node in enumerate(document.all("img")):
        node.insert_before(f"{IMAGE}{number}{LABEL}")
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
    marked, box_of = blocks.marked, blocks.box_of
    nodes, tags, parents, starts, ends = blocks.nodes, blocks.tags, blocks.parents, blocks.starts, blocks.ends

    def open_box(tag: str, node: LexborNode, parent: int) -> int:
        nodes.append(node)
        tags.append(tag)
        parents.append(parent)
        starts.append(start := len(marked))
        ends.append(start + 1)
        return len(tags) - 1

    box = open_box("body", body, 0)
    steps = enumerate(edges)
    for at, edge in steps:
        piece = pieces[at]
        if not edge:
            ends[box] = len(marked)
            box = parents[box]
        elif edge != "br":
            tag, node = boxes[int(edge)]
            box = open_box(tag, node, box)
            if tag == "pre" and code[node.mem_id][1]:
                blocks.languages[len(marked)], lines = code[node.mem_id]
                blocks.code[len(marked)], piece = lines, " ".join(lines.split())
            elif tag == "table" and (table := _data_table(boxes, edges, pieces, at)):
                rows, length = table
                for row, cells in rows:
                    box_of.append(open_box("row" if CELL in cells else "caption", row, box))
                    marked.append(cells)
                next(islice(steps, length, length), None)
                continue
        elif at and pieces[at - 1].strip() and piece.strip():
            blocks.after_break.add(len(marked))
        if piece and piece != " ":
            marked.append(piece.strip())
            box_of.append(box)
    ends[0] = len(marked)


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


def _plain(marked: str) -> list[str]:
    data = _IMAGES.sub("", _LINKS.sub("", marked)).encode(errors="replace").translate(None, _MARK_BYTES)
    return [" ".join(line.split()) if "  " in line else line.strip() for line in data.decode().split("\n")]
