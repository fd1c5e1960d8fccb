"""Prints a query's answer as a table, JSON or CSV."""

import sys
from collections.abc import Iterator
from datetime import datetime, tzinfo
from typing import Any

from rich.table import Column

from hotspider.cli.output import console, plain, print_json, table
from hotspider.config.options import Options
from hotspider.parsing.spreadsheet import write_csv
from hotspider.query.answers import Answer
from hotspider.query.values import CONTENT, as_text, lookup

_MOST_ROWS = 1000
_LONGEST_CELL = 300
_NARROWEST_COLUMN = 14


def show_json(answer: Answer) -> None:
    print_json(answer.records())
    sys.stdout.flush()


def show_csv(answer: Answer) -> None:
    """Times are in HOTSPIDER_TIMEZONE and state their offset, as in the CSV of `export`."""
    zone = Options.from_environment().zone
    cells = ([_in_zone(lookup(row.fields, path), zone) for path in answer.columns] for row in answer.rows)
    write_csv(sys.stdout.buffer, map(".".join, answer.columns), cells)
    sys.stdout.flush()


def show_table(answer: Answer) -> None:
    """Rows side by side where they fit, else one field a line."""
    out, zone = console(), Options.from_environment().zone
    names = [plain(".".join(path)) for path in answer.columns]
    rows, total = answer.rows[:_MOST_ROWS], len(answer.rows)
    is_nested = total == 1 and any(isinstance(value, dict) for value in rows[0].fields.values())
    if is_nested or len(names) * _NARROWEST_COLUMN > out.width:
        for row in rows:
            grid = table(Column(style="bold", overflow="fold"), Column(overflow="fold"))
            grid.show_header = False
            for name, value in _flattened(row.fields):
                grid.add_row(plain(name), _cell(value, zone))
            out.print(grid, "")
    elif rows:
        grid = table(*(Column(name, overflow="fold") for name in names))
        for row in rows:
            grid.add_row(*(_cell(lookup(row.fields, path), zone) for path in answer.columns))
        out.print(grid)
    count = f"{total:,} row{'s' * (total != 1)} in {answer.seconds:.2f} s"
    if total > _MOST_ROWS:
        count += f". These are the first {_MOST_ROWS:,}: --csv or --json prints them all."
    console(stderr=True).print(count, style="dim")


def _in_zone(value: Any, zone: tzinfo) -> Any:
    return value.astimezone(zone) if isinstance(value, datetime) and 1 < value.year < 9999 else value


def _flattened(fields: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        elif isinstance(value, list) and any(isinstance(inner, dict) for inner in value):
            yield from ((prefix + name, inner) for inner in value)
        else:
            yield prefix + name, value


def _cell(value: Any, zone: tzinfo) -> str:
    text = " ".join(plain(_readable(value, zone)).split())
    return text if len(text) <= _LONGEST_CELL else text[:_LONGEST_CELL] + "…"


def _readable(value: Any, zone: tzinfo) -> str:
    if isinstance(value, list):
        return ", ".join(_readable(inner, zone) for inner in value)
    if isinstance(value, dict):
        if CONTENT in value:
            return _readable(value[CONTENT], zone)
        return "  ".join(f"{name}={_readable(inner, zone)}" for name, inner in value.items())
    if isinstance(value, datetime) and 1 < value.year < 9999:
        return f"{value.astimezone(zone):%Y-%m-%d %H:%M:%S}"
    return "" if value is None else as_text(value)
