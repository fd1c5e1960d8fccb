"""`hotspider status`: each source's health."""

from datetime import datetime
from typing import Annotated

import typer
from rich.table import Column
from rich.text import Text

from hotspider.cli.output import JsonFlag, console, plain, print_json, span, table
from hotspider.config.catalogue import load_catalogue
from hotspider.config.options import Options
from hotspider.health.status import Health, source_health
from hotspider.items import utc_now
from hotspider.storage.store import open_store

_STYLES = {"ok": "green", "failing": "red", "new": "dim", "off": "dim"}


async def status(
    names: Annotated[list[str] | None, typer.Argument(help="Sources. Default: all.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show each source's health, freshness and next visit. Example: hotspider status github"""
    options = Options.from_environment()
    catalogue = load_catalogue(options.config_dir)
    for name in names or ():
        catalogue.find(name)
    async with open_store(options) as store:
        rows = [row for row in await source_health(store, catalogue) if not names or row.source in names]
    for problem in catalogue.problems:
        console(stderr=True).print(plain(problem), soft_wrap=True)
    if as_json:
        print_json(rows)
    else:
        _show([row for row in rows if names or row.enabled or row.last_success or row.failures])


def _show(rows: list[Health]) -> None:
    numbers = (
        Column(name, justify="right") for name in ("size", "fresh", "age", "interval", "next", "last success")
    )
    grid, screen = table("source", "status", *numbers), console()
    for row in rows:
        grid.add_row(
            plain(row.source),
            Text(row.status, _style(row)),
            "" if row.size is None else f"{row.size:,}",
            "" if row.freshness is None else f"{row.freshness:.0%}",
            "" if row.age is None else span(row.age),
            "" if row.interval is None else span(row.interval),
            _ahead(row.next_visit),
            "" if row.kind in ("watch", "model") else _ago(row.last_success),
        )
    screen.print(grid if rows else "There is no enabled source. `hotspider new NAME URL` adds one.")
    for row in rows:
        if row.message:
            streak = f" ({row.failures} times in a row)" if row.failures > 1 else ""
            heading = Text(f"\n{plain(row.source)}{streak}: ", _style(row))
            screen.print(Text.assemble(heading, plain(f"{row.message} {row.advice or ''}")))
        for warning in row.warnings:
            screen.print(Text.assemble((f"\n{plain(row.source)}: ", "yellow"), plain(warning)))


def _style(row: Health) -> str:
    return _STYLES.get(row.status, "yellow")


def _ago(moment: datetime | None) -> str:
    return f"{span((utc_now() - moment).total_seconds())} ago" if moment else "never"


def _ahead(moment: datetime | None) -> str:
    if not moment:
        return ""
    seconds = (moment - utc_now()).total_seconds()
    return f"in {span(seconds)}" if seconds > 0 else "now"
