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
_NEXT_LINE = 0.5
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


def lines_of(page: LTLayoutContainer) -> list[list[str]]:
    """The cells of each row, from the left. A cell that wraps is whole."""
    lines = [line for line in _text_lines(page) if line.get_text().strip()]
    level = [line for line in lines if _is_level(line)]  # a watermark runs across the rows
    pieces = [
        _Piece(collapse(legible(line.get_text())), line.x0, line.x1, -line.y1, -line.y0)
        for line in level or lines
    ]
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
    rows: list[list[_Piece]] = []
    for line in lines:
        if rows and _goes_on(rows[-1], line):
            rows[-1] += line
        else:
            rows.append(line)
    return rows


def _goes_on(row: list[_Piece], line: list[_Piece]) -> bool:
    """The line is the rest of some cells: words, close under them, and nothing under the row's others."""
    return (
        len(row) > 1
        and line[0].top - max(one.bottom for one in row) < line[0].height * _NEXT_LINE
        and all(any(map(str.isalpha, piece.text)) and any(map(piece.shares_column, row)) for piece in line)
        and any(
            not any(map(str.isalpha, above.text)) and not any(map(above.shares_column, line)) for above in row
        )
        and not _is_ranked_apart(row, line)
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
