"""`hotspider watch`: try a watch out."""

from typing import Annotated

import typer
from rich.table import Column

from hotspider.cli.choices import shown_time
from hotspider.cli.output import JsonFlag, console, plain, print_json, table
from hotspider.config.catalogue import Catalogue, load_catalogue
from hotspider.config.options import Options
from hotspider.config.watches import Watch
from hotspider.errors import UsageError
from hotspider.llm.about import judge_sample
from hotspider.storage.alerts import Alert, Alerts, Outbox
from hotspider.storage.store import open_store
from hotspider.trends.scope import recent_typed_period, typed_period
from hotspider.watches.messages import one_line
from hotspider.watches.trials import dry_run, try_channels

_TIME = "A date, `yesterday`, or a duration ago such as 7d."
_SHOWN = ("seen_at", "kind", "source", "rank", "title", "url", "excerpt", "also_on", "news", "changes")


async def watch(
    name: Annotated[str, typer.Argument(help="The watch's name.")],
    since: Annotated[str | None, typer.Option(help=f"{_TIME} Default: all history.")] = None,
    until: Annotated[str | None, typer.Option(help=f"{_TIME} Exclusive.")] = None,
    test: Annotated[
        bool, typer.Option("--test", help="Send a test message to each channel instead.")
    ] = False,
    drop: Annotated[
        bool, typer.Option("--drop", help="Give up its unsent alerts and waiting downloads instead.")
    ] = False,
    briefing: Annotated[
        bool, typer.Option("--briefing", help="Show a briefing instead, by default of the last stored day.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show what a watch would have matched in stored history. Nothing is sent or downloaded.

    Example: hotspider watch spurs --since 7d
    """
    options = Options.from_environment()
    if drop:  # it may have no file any more
        await _drop(name, options, as_json=as_json)
        return
    catalogue = load_catalogue(options.config_dir)
    found = catalogue.watches.get(name) or catalogue.find(name)
    if not isinstance(found, Watch):
        raise UsageError(f"`{name}` is a {found.kind}. A watch's file has `kind: watch`.")
    for typo in (one for one in catalogue.warnings if one.name == name):
        console(stderr=True).print(plain(f"warning: {typo}"), soft_wrap=True)
    if test:
        await _test_channels(found, as_json=as_json)
        return
    if briefing:
        await _show_briefing(found, catalogue, options, since, until, as_json=as_json)
        return
    period = typed_period(since or None, until or None, options.zone)
    async with open_store(options) as store:
        alerts = await dry_run(store, found, catalogue, period)
        alerts, notes = await judge_sample(store, found, catalogue, alerts)
    for note in notes:
        console(stderr=True).print(plain(note), soft_wrap=True)
    if as_json:
        print_json({key: getattr(alert, key) for key in _SHOWN} for alert in alerts)
    else:
        _show(alerts, options)


def _show(alerts: list[Alert], options: Options) -> None:
    grid = table(Column("seen", no_wrap=True), "source", Column("rank", justify="right"), "title", "also on")
    for alert in alerts:
        seen = shown_time(alert.seen_at, options)
        title = "\n".join(
            one_line(text) for text in (alert.title, alert.excerpt, *(alert.news or "").split("\n")) if text
        )
        grid.add_row(seen, *map(plain, (alert.source, alert.rank or "", title, ", ".join(alert.also_on))))
    if alerts:
        console().print(grid)
    count = f"{len(alerts):,} alert{'s' * (len(alerts) != 1)}"
    summary = f"It would have given {count}." if alerts else "Nothing that is stored matches."
    console(stderr=True).print(f"{summary} This was a dry run; `--test` tries the channels.", style="dim")


async def _show_briefing(
    found: Watch,
    catalogue: Catalogue,
    options: Options,
    since: str | None,
    until: str | None,
    *,
    as_json: bool,
) -> None:
    from hotspider.trends.comparison import stored_period
    from hotspider.watches.briefings import write_briefing

    async with open_store(options) as store:
        period = await stored_period(store, await recent_typed_period(store, since, until))
        written = await write_briefing(store, catalogue, found, period, marks_new=True)
    if as_json:
        print_json([written])
    else:
        console().print(plain(f"{written.title}\n{written.text}"), soft_wrap=True)


async def _drop(name: str, options: Options, *, as_json: bool) -> None:
    async with open_store(options) as store:
        dropped = {"alerts": await Outbox(store).drop(name), "tasks": await Alerts(store).drop_tasks(name)}
    if as_json:
        print_json([dropped])
    else:
        console().print(
            "Gave up {alerts:,} unsent and {tasks:,} waiting for a download or a command.".format(**dropped)
        )


async def _test_channels(found: Watch, *, as_json: bool) -> None:
    if not found.notify:
        raise UsageError(f"The watch `{found.name}` has no `notify`.")

    errors = await try_channels(found, "This is a test message from hotspider.")
    results = [{"channel": channel, "error": error} for channel, error in errors.items()]
    if as_json:
        print_json(results)
    for result in () if as_json else results:
        console().print(plain(f"{result['channel']}: {result['error'] or 'sent'}"))
    if any(result["error"] for result in results):
        raise typer.Exit(1)
