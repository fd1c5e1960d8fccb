"""CSV as spreadsheets save it."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Set

from hotspider.errors import Cause, SourceError
from hotspider.parsing.numbers import parse_number

_TOP_ROWS = 20
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[\r\n]+')
_FENCE = re.compile(r"\A```\w*[\r\n]+|(?<=[\r\n])```\s*\Z")
_TOTAL = re.compile(r"((grand )?total|sum|合[计計]|总计|總計)[:：]?", re.IGNORECASE)


def parse_csv(
    text: str, delimiter: str | None = None, wanted: Set[str] = frozenset()
) -> list[dict[str, str]]:
    """The records under the header. A repeated column name gets a number: `a`, `a_2`.

    A title may stand above the header, so that is the first row to name a `wanted` column, in any case.
    A caller that wants certain columns wants entries, so a last row of totals is then left out.
    """
    rows = csv_rows(text, delimiter) or [[]]
    spellings = {name.casefold(): name for name in wanted}
    top = ({cell.strip().casefold() for cell in cells} for cells in rows[:_TOP_ROWS])
    start = next((index for index, cells in enumerate(top) if cells & spellings.keys()), 0)
    header, *rows = rows[start:]
    columns = _distinct(
        [name if name in wanted else spellings.get(name.casefold(), name) for name in map(str.strip, header)]
    )
    for number, cells in enumerate(rows, start + 2):
        if any(cell.strip() for cell in cells[len(columns) :]):
            message = f"Row {number} of the CSV has {len(cells)} cells, and the header has {len(columns)}."
            raise SourceError(Cause.UNREADABLE, message, "Check `delimiter`.")
    if wanted and _ends_with_total(rows):
        rows.pop()
    return [dict(zip(columns, cells, strict=False)) for cells in rows]


def csv_rows(text: str, delimiter: str | None = None) -> list[list[str]]:
    """The cells of each row that is not empty, the header included."""
    text = _FENCE.sub("", text.lstrip("\ufeff\r\n "))
    if re.match(r"<(!doctype|html)", text, re.IGNORECASE):
        raise SourceError(Cause.UNREADABLE, "Expected CSV, but the site sent a page.", "Check `url`.")
    if hint := _EXCEL_HINT.match(text):
        delimiter, text = delimiter or hint[1], text[hint.end() :]
    delimiter = delimiter or _delimiter(text)
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    try:
        return [cells for cells in reader if any(cells)]
    except csv.Error as error:
        raise SourceError(
            Cause.UNREADABLE, f"The CSV is not valid at line {reader.line_num}: {error}."
        ) from None


def _ends_with_total(rows: list[list[str]]) -> bool:
    """It must add up, since an entry may be called Total too."""
    if len(rows) < 3 or not any(_TOTAL.fullmatch(cell.strip()) for cell in rows[-1]):
        return False
    columns = ([parse_number(cell) or 0 for cell in column] for column in zip(*rows, strict=False))
    return any(last and math.isclose(sum(above), last) for *above, last in columns)


def _delimiter(text: str) -> str:
    """The mark that most of the top lines have equally often. Decimal commas lose a tie."""
    lines = re.split("[\r\n]+", re.sub(r'"[^"]*"', "", text[:20_000]))[:_TOP_ROWS]

    def agreeing_lines(mark: str) -> int:
        return max(Counter(line.count(mark) for line in lines if mark in line).values(), default=0)

    best = max("\t;,|", key=lambda mark: (agreeing_lines(mark), mark in lines[0]))
    return best if agreeing_lines(best) * 2 >= len(list(filter(None, lines))) or best in lines[0] else ","


def _distinct(names: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name}_{seen[name]}")
    return distinct
