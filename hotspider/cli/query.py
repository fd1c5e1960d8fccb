"""`hotspider query`: one statement, or a console."""

import sys
from typing import Annotated

import typer

from hotspider.cli.output import JsonFlag
from hotspider.config.options import Options
from hotspider.errors import UsageError


def query(
    statement: Annotated[
        str | None, typer.Argument(help="Default: standard input, or the console on a terminal.")
    ] = None,
    var: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="The value of @NAME.")] = None,
    as_json: JsonFlag = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV that spreadsheets open.")] = False,
) -> None:
    """Ask about any page, a list, or what is stored.

    Example: hotspider query "select title, link from rss where url='https://example.org/feed' limit 5"
    """
    from hotspider.cli.query_console import QueryRunner, converse, show_csv, show_json, show_table

    if as_json and as_csv:
        raise UsageError("Choose one of --json and --csv.")
    show = show_json if as_json else show_csv if as_csv else show_table
    with QueryRunner(Options.from_environment(), _variables(var or []), show) as runner:
        if statement is None and sys.stdin.isatty():
            converse(runner)
        else:
            runner.ask(_read_statement() if statement is None else statement)


def _read_statement() -> str:
    try:
        return sys.stdin.buffer.read().decode()
    except UnicodeDecodeError:
        raise UsageError("The statement is not in UTF-8. Save its file as that.") from None


def _variables(pairs: list[str]) -> dict[str, str]:
    variables = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals:
            raise UsageError("Expected --var NAME=VALUE.")
        variables[name.removeprefix("@")] = value
    return variables
