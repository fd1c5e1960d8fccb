"""CSV that Excel opens correctly, and in which a site's text stays text."""

import csv
import io
import json
from collections.abc import Iterable
from datetime import datetime
from typing import Any, BinaryIO

ENCODING = "utf-8-sig"
"""Without the byte order mark, Excel reads the file in the machine's legacy code page."""

# Excel in East Asian locales also takes the full-width forms as the start of a formula.
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def safe_cell(value: Any) -> str:
    """`value` as the text of a cell. Text that a spreadsheet would run gets an apostrophe in front."""
    text = cell_text(value)
    return f"'{text}" if _needs_guard(text) and not isinstance(value, int | float) else text


def cell_text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, dict | list | tuple):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def unguarded(cell: str) -> str:
    """The text that `safe_cell` made this cell of."""
    return cell.removeprefix("'") if _needs_guard(cell) else cell


def _needs_guard(text: str) -> bool:
    """Also if it has apostrophes of its own in front, so that ours can be told from them."""
    text = text.lstrip("'")
    return text.startswith(("\t", "\r")) or text.lstrip().startswith(_FORMULA_STARTS)


def write_csv(file: BinaryIO, header: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    """Write a whole table, row by row, and leave `file` open."""
    file.write("".encode(ENCODING) + csv_lines([header]))
    file.writelines(csv_lines([row]) for row in rows)


def csv_lines(rows: Iterable[Iterable[Any]]) -> bytes:
    """More rows for a table that `write_csv` has started."""
    text = io.StringIO()
    csv.writer(text).writerows(map(safe_cell, row) for row in rows)
    return text.getvalue().encode(errors="replace")
