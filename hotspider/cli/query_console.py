"""Runs the statements that a person types, and prints each answer as a table, JSON or CSV."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, suppress
from datetime import datetime, tzinfo
from typing import Any, Self

from rich.table import Column

from hotspider.cli.output import console, plain, print_json, table
from hotspider.config.options import Options
from hotspider.errors import HotspiderError
from hotspider.fetching import runtime
from hotspider.query.answers import QueryResult
from hotspider.query.engine import BUILT_IN_TABLES, open_engine
from hotspider.query.errors import QueryError
from hotspider.query.limits import LOCAL_LIMITS
from hotspider.query.parser import is_unfinished
from hotspider.query.secrets import holds_secret
from hotspider.query.values import CONTENT, as_text, lookup
from hotspider.storage.store import StoreError, StoreFailure
from hotspider.text.spreadsheet import write_csv

_HISTORY_LENGTH = 1000
_HELP = f"""Type a statement and press Enter. An unfinished one goes on to the next line. Ctrl-D leaves.
  show tables
  desc html
  {BUILT_IN_TABLES["entries"].example}"""

_MOST_TABLE_ROWS = 1000
_LONGEST_CELL = 300
_NARROWEST_COLUMN = 14


class QueryRunner:
    """Keeps one engine open, so that a page is not fetched again while a statement about it is refined."""

    def __init__(
        self, options: Options, variables: dict[str, str], show: Callable[[QueryResult], None]
    ) -> None:
        self.options, self._variables, self._show = options, variables, show
        self._exits = AsyncExitStack()

    def __enter__(self) -> Self:
        self._engine = runtime.run(self._exits.enter_async_context(open_engine(self.options)))
        return self

    def __exit__(self, *_: object) -> None:
        runtime.run(self._exits.aclose())

    def ask(self, statement: str) -> None:
        try:
            answer = runtime.run(self._engine.run(statement, self._variables, LOCAL_LIMITS))
        except QueryError as error:
            raise QueryError(plain(f"{error}\n{error.pointer(statement)}").rstrip()) from None
        except StoreFailure as error:
            raise StoreError(self._engine.store.explain(error)) from None
        if answer.has_only_failures:
            raise HotspiderError(plain("\n".join(answer.failures)))
        self._show(answer)
        for doubt in (*answer.failures, *answer.notes):
            print(plain(doubt), file=sys.stderr)


def converse(runner: QueryRunner) -> None:
    print(_HELP)
    remember = _open_history(runner.options)
    with suppress(EOFError):
        while True:
            try:
                _take_turn(runner, remember)
            except KeyboardInterrupt:
                print()
            except HotspiderError as error:
                print(error, file=sys.stderr)
    print()


def _take_turn(runner: QueryRunner, remember: Callable[[str], None]) -> None:
    lines = [input("hotspider> ")]
    word = lines[0].strip(" ;").lower()
    if word in ("exit", "quit"):
        raise EOFError
    if word in ("", "help"):
        print(_HELP)
        return
    while is_unfinished("\n".join(lines)) and (line := input("       ... ")).strip():
        lines.append(line)
    remember(" ".join(lines))
    runner.ask("\n".join(lines))


def _open_history(options: Options) -> Callable[[str], None]:
    """Statements with an API key in them can be recalled in this session, but are not written down."""
    if sys.platform == "win32":  # it has no readline, and its terminal keeps a history itself
        return lambda statement: None
    import readline

    file = options.data_dir / "query_history"
    readline.set_auto_history(False)
    with suppress(OSError):
        for line in file.read_text("utf-8", "replace").splitlines()[-_HISTORY_LENGTH:]:
            readline.add_history(line)

    def remember(statement: str) -> None:
        readline.add_history(statement)
        if not holds_secret(statement):
            with suppress(OSError):  # a read-only folder should not end the console
                file.parent.mkdir(parents=True, exist_ok=True)
                file.touch(mode=0o600)
                with file.open("a", encoding="utf-8", errors="replace") as history:
                    history.write(statement + "\n")

    return remember


def show_json(answer: QueryResult) -> None:
    print_json(answer.records())
    sys.stdout.flush()


def show_csv(answer: QueryResult) -> None:
    """Times are in HOTSPIDER_TIMEZONE and state their offset, as in the CSV of `export`."""
    zone = Options.from_environment().zone
    cells = ([_in_zone(lookup(row.fields, path), zone) for path in answer.columns] for row in answer.rows)
    write_csv(sys.stdout.buffer, map(".".join, answer.columns), cells)
    sys.stdout.flush()


def show_table(answer: QueryResult) -> None:
    """Rows side by side where they fit, else one field a line."""
    out, zone = console(), Options.from_environment().zone
    names = [plain(".".join(path)) for path in answer.columns]
    rows, total = answer.rows[:_MOST_TABLE_ROWS], len(answer.rows)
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
    if total > _MOST_TABLE_ROWS:
        count += f". These are the first {_MOST_TABLE_ROWS:,}: --csv or --json prints them all."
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
