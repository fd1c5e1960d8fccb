"""The rows of a table in a PDF, which knows only where each piece of text stands. It runs in a child."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter
from typing import Any

from pdfminer.layout import LTChar, LTContainer, LTLayoutContainer, LTTextLine

from hotspider.parsing.decoding import collapse
from hotspider.parsing.pdf_text import legible

_RANK = re.compile(r"(?:#|No\. ?|第)?(\d{1,5})(?![\d%]|[.,]\d)")
_HANZI = re.compile(r"[\u3000-\u9fff\uff00-\uffef]{2}")
_SAME_LINE = 0.25
"""Of a line's height. A cell that is centred between the two lines of its neighbour shares more with each."""
_NEXT_LINE = 0.75
"""Likewise, the most that parts the lines of one cell."""


@dataclass(frozen=True, slots=True)
class _Piece:
    text: str
    left: float
    right: float
    top: float
    bottom: float
    """Both from the top of the page down."""

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def shares_column(self, other: "_Piece") -> bool:
        return self.left < other.right and other.left < self.right

    def is_aligned(self, other: "_Piece") -> bool:
        """At the left or in the middle."""
        left, right = self.left - other.left, self.right - other.right
        return min(abs(left), abs(left + right) / 2) < self.height / 2


def lines_of(page: LTLayoutContainer) -> list[list[str]]:
    """The cells of each row, from the left. A cell that wraps is whole."""
    lines = list(_text_lines(page))
    level = [line for line in lines if _is_level(line)]  # a watermark runs across the rows
    pieces = [piece for line in level or lines for piece in _pieces(line)]
    pieces.sort(key=attrgetter("top"))
    edges = [float("-inf"), *_gutters(pieces), float("inf")]
    parts = ([one for one in pieces if left < one.right <= right] for left, right in pairwise(edges))
    return [list(_cells(row)) for part in parts for row in _rows(part)]


def _text_lines(item: Any) -> Iterator[LTTextLine]:
    if isinstance(item, LTTextLine):
        yield item
    elif isinstance(item, LTContainer):
        for inner in item:
            yield from _text_lines(inner)


def _is_level(line: LTTextLine) -> bool:
    return all(abs(one.matrix[1]) <= abs(one.matrix[0]) / 20 for one in line if isinstance(one, LTChar))


def _pieces(line: LTTextLine) -> Iterator[_Piece]:
    """pdfminer joins what is under two letters apart, which narrow cells are. No space is as wide as one."""
    runs: list[tuple[list[str], list[LTChar]]] = []
    for item in line:
        if isinstance(item, LTChar) and item.get_text().strip():
            if not runs or item.x0 - runs[-1][1][-1].x1 > item.height:
                runs.append(([], []))
            runs[-1][1].append(item)
        if runs:
            runs[-1][0].append(item.get_text())
    for texts, letters in runs:
        left, right = min(one.x0 for one in letters), max(one.x1 for one in letters)
        yield _Piece(collapse(legible("".join(texts))), left, right, -line.y1, -line.y0)


def _gutters(pieces: list[_Piece]) -> list[float]:
    """Where a ranking goes on in another column: its numbers count on from those of the column before."""
    awaited: dict[int, list[list[_Piece]]] = {}
    starts: list[tuple[int, list[_Piece]]] = []
    for piece in pieces:
        if rank := _RANK.match(piece.text):
            number = int(rank[1])
            runs = awaited.get(number, [])
            if run := next((one for one in runs if one[-1].shares_column(piece)), None):
                runs.remove(run)
            else:
                starts.append((number, run := []))
            run.append(piece)
            awaited.setdefault(number + 1, []).append(run)
    return sorted(
        {
            min(one.left for one in run)
            for number, run in starts
            for before in awaited.get(number, ())
            if len(run) > 1 and len(before) > 1
            if before[-1].right < run[0].left and run[0].top < before[-1].top
        }
    )


def _rows(pieces: list[_Piece]) -> list[list[_Piece]]:
    lines: list[list[_Piece]] = []
    bottom = float("-inf")
    for piece in pieces:
        if bottom - piece.top <= piece.height * _SAME_LINE:
            lines.append([])
        lines[-1].append(piece)
        bottom = max(bottom, piece.bottom)
    return _unwrapped(lines)


def _unwrapped(lines: list[list[_Piece]]) -> list[list[_Piece]]:
    """Lines of words between two rows belong to the one or the other, and are parted by the widest gap."""
    gaps = [round(_gap(above, below)) for above, below in pairwise(lines)]
    anchors = [index for index, line in enumerate(lines) if len(line) > 1 and not all(map(_is_words, line))]
    owners = list(range(len(lines)))
    for above, below in pairwise([-1, *anchors, len(lines)]):
        between = range(max(above, 0), min(below, len(gaps)))
        cut = max(reversed(between), key=gaps.__getitem__, default=above)
        cut = -1 if above < 0 else below - 1 if below == len(lines) else cut
        for anchor, others in ((above, range(above + 1, cut + 1)), (below, range(below - 1, cut, -1))):
            for index in others if 0 <= anchor < len(lines) else ():
                gap = gaps[index - 1 if index > anchor else index]
                if gap > lines[index][0].height * _NEXT_LINE or not _fits(lines[anchor], lines[index]):
                    break
                owners[index] = anchor
    rows: dict[int, list[_Piece]] = {}
    for owner, line in zip(owners, lines, strict=True):
        rows.setdefault(owner, []).extend(line)
    return list(rows.values())


def _gap(above: list[_Piece], below: list[_Piece]) -> float:
    return below[0].top - max(piece.bottom for piece in above)


def _is_words(piece: _Piece) -> bool:
    return any(map(str.isalpha, piece.text))


def _fits(row: list[_Piece], line: list[_Piece]) -> bool:
    """The line is more of the row's words: in line with them, and clear of its numbers."""
    words, numbers = list(filter(_is_words, row)), [piece for piece in row if not _is_words(piece)]
    return not _is_ranked_apart(row, line) and all(
        any(map(piece.is_aligned, words)) and not any(map(piece.shares_column, numbers)) for piece in line
    )


def _is_ranked_apart(row: list[_Piece], line: list[_Piece]) -> bool:
    """It begins with the next number, so it is a row that lacks a value."""
    above, below = (_RANK.match(min(pieces, key=attrgetter("left")).text) for pieces in (row, line))
    return bool(above and below and int(below[1]) == int(above[1]) + 1)


def _cells(row: list[_Piece]) -> Iterator[str]:
    columns: list[list[_Piece]] = []
    for piece in sorted(row, key=attrgetter("left")):
        if columns and any(map(piece.shares_column, columns[-1])):
            columns[-1].append(piece)
        else:
            columns.append([piece])
    for column in columns:
        text = ""
        for piece in sorted(column, key=attrgetter("top")):
            is_unspaced = not text or text.endswith("-") or _HANZI.match(text[-1] + piece.text[:1])
            text += piece.text if is_unspaced else f" {piece.text}"
        yield text
