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
    if value is None:
        return ""
    if isinstance(value, int | float):
        return str(value)
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, dict | list | tuple):
        return json.dumps(value, ensure_ascii=False, default=str)
    text = str(value)
    return f"'{text}" if text.startswith(("\t", "\r")) or text.lstrip().startswith(_FORMULA_STARTS) else text


def write_csv(file: BinaryIO, header: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    """Write a whole table, row by row, and leave `file` open."""
    file.write("".encode(ENCODING) + csv_lines([header]))
    file.writelines(csv_lines([row]) for row in rows)


def csv_lines(rows: Iterable[Iterable[Any]]) -> bytes:
    """More rows for a table that `write_csv` has started."""
    text = io.StringIO()
    csv.writer(text).writerows(map(safe_cell, row) for row in rows)
    return text.getvalue().encode(errors="replace")
