"""`hotspider top` and `hotspider history`."""

from datetime import timedelta
from typing import Annotated

import typer
from rich.table import Column
from rich.text import Text

from hotspider.cli import choices
from hotspider.cli.catching_up import group
from hotspider.cli.charts import heat_line, rank_line, short_number, title_text
from hotspider.cli.output import JsonFlag, console, plain, print_json, span, table
from hotspider.config.options import Options
from hotspider.config.values import parse_duration
from hotspider.errors import UsageError
from hotspider.items import utc_now
from hotspider.storage.store import open_store
from hotspider.trends.history import EntryHistory, histories, search
from hotspider.trends.lists import Movement, RankedEntry, lists_at
from hotspider.trends.scope import chosen_sources, typed_period, typed_time

_ROWS_OF_MANY_LISTS = 10
_CHART_WIDTH = 48
_MARKS = {
    Movement.NEW: ("new", "bold yellow"),
    Movement.BACK: ("back", "cyan"),
    Movement.RISING: ("▲{}", "green"),
    Movement.FALLING: ("▼{}", "red"),
    Movement.STEADY: ("", ""),
}


async def top(
    names: Annotated[list[str] | None, typer.Argument(metavar="[SOURCE]...", help="Default: all.")] = None,
    source: choices.Sources = None,
    tag: choices.Tags = None,
    at: Annotated[
        str | None, typer.Option(metavar="TIME", help="A past time: a date, or a duration ago such as 6h.")
    ] = None,
    compare: Annotated[
        str | None,
        typer.Option(metavar="DURATION", help="Show movement over this long, not since the last visit."),
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(
            "--limit", "-n", min=1, max=10**6, help="Rows of each. Default: 10; all for one list or --json."
        ),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show the lists, and what is new, rising, falling or back. Example: hotspider top weibo --at 6h"""
    options = Options.from_environment()
    moment = typed_time(at, options.zone)
    try:
        earlier = timedelta(seconds=min(parse_duration(compare or 0), 10**9))
    except ValueError as error:
        raise UsageError(f"--compare: {error}.") from None
    async with open_store(options) as store:
        chosen = await chosen_sources(store, [*(names or []), *(source or [])], tag)
        if as_json:  # only it shows each entry's story
            await group(store)
        found = await lists_at(store, chosen, at=moment, limit=limit, compare=earlier)
    if as_json:
        print_json(entry for hot_list in found for entry in hot_list.entries)
        return
    if not found:
        print(
            "No list is stored for that choice." if names or source or tag or at else choices.NOTHING_STORED
        )
    rows = limit or (_ROWS_OF_MANY_LISTS if len(found) > 1 else None)
    for hot_list in found:
        age = span(max(0, ((moment or utc_now()) - hot_list.taken_at).total_seconds()))
        when = f"  {choices.shown_time(hot_list.taken_at, options)}, {age} {'earlier' if moment else 'ago'}"
        console().print(Text.assemble((plain(hot_list.source), "bold"), (when, "dim")))
        _print_entries(hot_list.entries[:rows])


async def history(
    text: Annotated[list[str], typer.Argument(metavar="TEXT", help="Words that the title must have.")],
    source: choices.Sources = None,
    tag: choices.Tags = None,
    since: choices.Since = None,
    until: choices.Until = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, max=10**6, help="The newest so many.")] = 50,
    as_json: JsonFlag = False,
) -> None:
    """Show the rank and heat of a topic over time. Example: hotspider history 金价 --since 7d"""
    options = Options.from_environment()
    period = typed_period(since, until, options.zone)
    async with open_store(options) as store:
        chosen = await chosen_sources(store, source, tag)
        await group(store)
        matches = await search(store, " ".join(text), period, sources=chosen, limit=limit + 1)
        found = await histories(store, [entry.id for entry in reversed(matches[:limit])], period)
    if as_json:
        print_json(found)
    elif not found:
        print("No stored title matches.")
    for entry in [] if as_json else found:
        _print_history(entry, options)
    if len(matches) > limit:
        console(stderr=True).print(f"These are the newest {limit}. For more, raise --limit or set --until.")


def _print_entries(entries: list[RankedEntry]) -> None:
    numbers = [Column(name, justify="right", no_wrap=True) for name in ("#", "heat", "best", "age")]
    rows = table(numbers[0], Column("", min_width=4), Column("title", overflow="fold"), *numbers[1:])
    for entry in entries:
        mark, style = _MARKS[entry.movement]
        rows.add_row(
            str(entry.rank),
            Text(mark.format(abs(entry.rank - (entry.previous_rank or 0))), style),
            title_text(entry.title),
            short_number(entry.heat),
            str(entry.best_rank),
            span(age) if (age := (entry.taken_at - entry.first_seen).total_seconds()) else "",
        )
    console().print(rows, "")


def _print_history(entry: EntryHistory, options: Options) -> None:
    first, last = (choices.shown_time(moment, options) for moment in (entry.first_seen, entry.last_seen))
    stay = f"{span(entry.seconds_on_board)} on the list" if entry.seconds_on_board else "seen briefly"
    out = console()
    out.print(title_text(entry.title, "bold"))
    for earlier in entry.wordings[:-1]:
        until = choices.shown_time(earlier.last_seen, options)
        out.print(Text.assemble((f"  until {until}: ", "dim"), title_text(earlier.title)))
    out.print(f"  {plain(entry.source)}, {first} to {last}, {stay}, {entry.movement}", style="dim")
    out.print(f"  rank {rank_line(entry.points, _CHART_WIDTH)}  best {entry.best_rank}, last {entry.rank}")
    if heat := heat_line(entry.points, _CHART_WIDTH):
        out.print(f"  heat {heat}  peak {short_number(max(point.heat or 0 for point in entry.points))}")
    out.print()
