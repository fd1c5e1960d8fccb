"""Workbooks with typed cells, links and native charts. A site's text is always written as text."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, tzinfo
from typing import Any, BinaryIO

import xlsxwriter
from rich.cells import cell_len

from hotspider.errors import UsageError
from hotspider.reports import sentences, tables
from hotspider.reports.charts import COLOURS
from hotspider.reports.contents import Report
from hotspider.reports.tables import ColumnKind, LinkCell, ReportTable
from hotspider.reports.wording import METHOD, Wording, is_web_url
from hotspider.trends.figures import Comparison

MAX_ROWS = 1_048_576
_MAX_LINKS, _LONGEST_LINK = 65_530, 2079
_FORMATS = {
    ColumnKind.TEXT: "@",
    ColumnKind.NUMBER: "General",
    ColumnKind.COUNT: "#,##0",
    ColumnKind.AMOUNT: "#,##0.0",
    ColumnKind.SHARE: "0.0%",
    ColumnKind.TIME: "yyyy-mm-dd hh:mm",
    ColumnKind.DAY: "yyyy-mm-dd",
}
_WIDEST = 64
_CHART_WIDTH, _CHART_HEIGHT = 760, 340


class Sheet:
    """A header, and then rows in order. Excel's times have no zone, so they are written in `zone`."""

    def __init__(self, book: Any, name: str, columns: Sequence[tuple[str, ColumnKind]], zone: tzinfo) -> None:
        self.cells, self.rows = book.add_worksheet(name), 0
        self.kinds = [kind for _, kind in columns]
        self._zone, self._links, self.notes = zone, 0, 0
        self._formats = [
            book.add_format({"num_format": _FORMATS[kind], **_placing(kind)}) for _, kind in columns
        ]
        self._link_format = book.add_format(
            {"font_color": "#1c5fc0", "underline": 1, **_placing(ColumnKind.TEXT)}
        )
        self._widths = [
            17 if kind is ColumnKind.TIME else max(11, min(16, cell_len(name) + 4)) for name, kind in columns
        ]
        header = {"bold": True, "bg_color": "#f1efeb", "bottom": 1, "text_wrap": True, "valign": "top"}
        self.cells.set_default_row(18)  # Chinese needs more than Excel's 15
        self.cells.set_row(0, 32)
        for column, (title, kind) in enumerate(columns):
            self.cells.write_string(0, column, title, book.add_format(header | _placing(kind)))
        self.cells.freeze_panes(1, 0)
        self.cells.set_landscape()
        self.cells.fit_to_pages(1, 0)

    def add(self, row: Sequence[Any]) -> None:
        self.rows += 1
        if self.rows >= MAX_ROWS:
            raise UsageError(f"A sheet holds {MAX_ROWS:,} rows. Choose less, or write a .csv file.")
        for column, value in enumerate(row):
            if value is not None:
                self._write(column, value)

    def finish(self) -> None:
        for column, width in enumerate(self._widths):
            self.cells.set_column(column, column, width)
        if self.rows:
            self.cells.autofilter(0, 0, self.rows, len(self._widths) - 1)

    def add_note(self, text: str, style: Any) -> None:
        """Under the rows, once the sheet is finished."""
        self.notes += 1
        row, widths = self.rows + 1 + self.notes, self._widths[:7]
        self.cells.merge_range(row, 0, row, len(widths) - 1, "", style)
        self.cells.write_string(row, 0, text.encode(errors="replace").decode(), style)
        self.cells.set_row(row, 18 * (1 + int(1.1 * cell_len(text) / sum(widths))))

    def span(self, column: int) -> list[Any]:
        return [self.cells.name, 1, column, self.rows, column]

    def _write(self, column: int, value: Any) -> None:
        place, style = (self.rows, column), self._formats[column]
        if isinstance(value, datetime):
            if not 1900 < value.year < 9999:  # beyond Excel's dates
                return self._write(column, value.isoformat())
            self.cells.write_datetime(*place, value.astimezone(self._zone).replace(tzinfo=None), style)
        elif isinstance(value, int | float):
            self.cells.write_number(*place, value, style)
        else:
            link = value if isinstance(value, LinkCell) else LinkCell(value, None)
            self._write_text(place, link, style)
            self._widths[column] = max(self._widths[column], min(_WIDEST, cell_len(link.text[:_WIDEST]) + 2))
        return None

    def _write_text(self, place: tuple[int, int], link: LinkCell, style: Any) -> None:
        if link.url and is_web_url(link.url) and len(link.url) < _LONGEST_LINK and self._links < _MAX_LINKS:
            self._links += 1
            style = self._link_format
            self.cells.write_url(*place, link.url, style, " ")
        self.cells.write_string(*place, link.text.encode(errors="replace").decode(), style)


def _placing(kind: ColumnKind) -> dict[str, Any]:
    return {"align": "left" if kind is ColumnKind.TEXT else "right", "indent": 1}


@contextmanager
def open_workbook(file: BinaryIO, *, streamed: bool = False) -> Iterator[Any]:
    """A `streamed` one keeps one row in memory at a time."""
    with xlsxwriter.Workbook(file, {"constant_memory" if streamed else "in_memory": True}) as book:
        yield book


def report_workbook(report: Report, words: Wording) -> bytes:
    file = io.BytesIO()
    with open_workbook(file) as book:
        about = [
            *sentences.findings(report, words),
            *map(words.say(": ").join, sentences.facts(report, words)),
        ]
        if report.comparison:
            _add_comparison(book, report.comparison, about, words)
            _add(book, tables.entries(report.entries, words), words)
        else:
            _add_about(book, report, words)
        for part in (tables.top_threads, tables.movers):
            _add(book, part(report, words), words)
        sheet = _add(book, tables.keywords(report, words), words)
        _add_chart(book, sheet, {"type": "bar"}, words.say("Titles"), [1])
        _add(book, tables.missing(report.sources, words), words)
        if report.comparison:
            _add_about(book, report, words)
    return file.getvalue()


def _add_about(book: Any, report: Report, words: Wording) -> None:
    columns = [(words.say("Trend report"), ColumnKind.TEXT), ("", ColumnKind.TEXT)]
    *facts, lists = sentences.facts(report, words)
    notes = [words.say(": ").join(lists), words.say(METHOD) if report.comparison else ""]
    _add(book, ReportTable(words.say("About"), columns, list(map(list, facts))), words, notes)


def _add_comparison(book: Any, comparison: Comparison, about: list[str], words: Wording) -> None:
    count = len(comparison.subjects)
    share, attention = words.say("Share of attention"), words.say("Attention")
    sheet = _add(book, tables.totals(comparison, words, in_full=True), words, about)
    _add_chart(book, sheet, {"type": "pie"}, share, [1])
    first = 1 + list(tables.MEASURES).index("attention") * count
    for part, kind in ((tables.over_time, "column"), (tables.by_source, "bar")):
        sheet = _add(book, part(comparison, words, in_full=True), words)
        columns = range(first, first + count)
        _add_chart(book, sheet, {"type": kind, "subtype": "stacked"}, attention, columns)
    for table in (tables.subject_stories, tables.forms):
        _add(book, table(comparison, words), words)


def _add(book: Any, table: ReportTable, words: Wording, notes: Sequence[str] = ()) -> Sheet:
    sheet = Sheet(book, table.title, table.columns, words.zone)
    for row in table.rows:
        sheet.add(row)
    sheet.finish()
    for note in filter(None, [*notes, table.note]):
        sheet.add_note(note, book.add_format({"text_wrap": True, "valign": "top"}))
    return sheet


def _add_chart(book: Any, sheet: Sheet, kind: dict[str, str], title: str, columns: Sequence[int]) -> None:
    """Under the table. A name that is given as text could be read as a formula, so each refers to a cell."""
    if not sheet.rows:
        return
    chart, is_pie = book.add_chart(kind), kind["type"] == "pie"
    for column, colour in zip(columns, COLOURS, strict=False):
        looks: dict[str, Any] = {"fill": {"color": colour}, "gap": 40}
        if is_pie:
            points = [{"fill": {"color": one}} for one in COLOURS]
            looks = {"points": points, "data_labels": {"value": True, "num_format": "0.0%"}}
        name = [sheet.cells.name, 0, column]
        chart.add_series({"name": name, "categories": sheet.span(0), "values": sheet.span(column), **looks})
    chart.set_title({"name": title, "name_font": {"size": 12}})
    chart.set_legend({"position": "bottom", "none": len(columns) == 1 and not is_pie})
    grid = {"major_gridlines": {"visible": True, "line": {"color": "#e5e2dc"}}, "num_format": "General"}
    if kind["type"] == "bar":
        chart.set_y_axis({"reverse": True, "interval_unit": 1})
        chart.set_x_axis(grid)
    elif not is_pie:
        chart.set_x_axis(
            {"text_axis": True, "num_format": "mm-dd" if sheet.kinds[0] is ColumnKind.DAY else "mm-dd hh:mm"}
        )
        chart.set_y_axis(grid)
    height = max(_CHART_HEIGHT, 130 + 26 * sheet.rows) if kind["type"] == "bar" else _CHART_HEIGHT
    chart.set_size({"width": _CHART_WIDTH, "height": height})
    sheet.cells.insert_chart(sheet.rows + sheet.notes + 3, 0, chart)
