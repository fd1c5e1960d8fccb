"""`hotspider compare` and `hotspider report`."""

import os
from pathlib import Path
from typing import Annotated

import typer
from rich.table import Column

from hotspider.cli import choices
from hotspider.cli.catching_up import catch_up
from hotspider.cli.output import JsonFlag, console, output_file, plain, print_json, table
from hotspider.config.catalogue import load_catalogue
from hotspider.config.options import Options
from hotspider.reports import tables, writer_of
from hotspider.reports.contents import gather_report
from hotspider.reports.wording import Wording
from hotspider.storage.store import open_store
from hotspider.text.translation import Language
from hotspider.trends import comparison
from hotspider.trends.figures import Step
from hotspider.trends.scope import chosen_sources, recent_typed_period
from hotspider.trends.subjects import read_subjects

_SUBJECT = "A watch's name, or keywords with commas between. A minus leaves a word out: 苹果,Apple,-烤奶."
By = Annotated[Step | None, typer.Option(help="Default: hour for up to two days, and else day.")]


async def compare(
    subjects: Annotated[list[str], typer.Argument(metavar="SUBJECT...", help=_SUBJECT)],
    by: By = None,
    since: choices.Since = None,
    until: choices.Until = None,
    source: choices.Sources = None,
    tag: choices.Tags = None,
    entries: Annotated[bool, typer.Option("--entries", help="List the entries behind the figures.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show subjects side by side. Example: hotspider compare 小米,Xiaomi 华为,Huawei --since 7d"""
    options = Options.from_environment()
    catalogue = load_catalogue(options.config_dir, outlines=True)
    read, words = (
        read_subjects(subjects, catalogue, least=1),
        Wording.of(Language.EN, options.zone, catalogue),
    )
    async with open_store(options) as store:
        period = await recent_typed_period(store, since, until)
        chosen = await chosen_sources(store, source, tag, catalogue)
        await catch_up(store)
        if entries:
            behind = await comparison.entries_behind(store, read, period, sources=chosen)
            return print_json(behind) if as_json else _print_table(tables.entries(behind, words), words)
        found = await comparison.compare(store, read, period, sources=chosen, step=by)
    if as_json:
        return print_json(found.subjects)
    console().print(f"{words.period(found.since, found.until)} ({options.zone})")
    for part in (*tables.of_comparison(found, words), tables.missing(found.sources, words)):
        _print_table(part, words)
    return console().print("\nAdd --entries to see what was counted.", style="dim")


async def report(
    file: Annotated[Path, typer.Argument(help="Such as week.html, week.xlsx or week.md.", dir_okay=False)],
    subjects: Annotated[list[str] | None, typer.Argument(metavar="[SUBJECT]...", help=_SUBJECT)] = None,
    by: By = None,
    since: choices.Since = None,
    until: choices.Until = None,
    source: choices.Sources = None,
    tag: choices.Tags = None,
    top: Annotated[
        int | None,
        typer.Option(min=1, max=100, help="How many top stories. Default: 10, or 3 beside subjects."),
    ] = None,
    lang: Annotated[
        Language | None, typer.Option(help="Default: zh if LANG is Chinese, and else en.")
    ] = None,
) -> None:
    """Write a report on stories and subjects. Example: hotspider report week.html 小米 --since 7d"""
    write = writer_of(file.suffix)
    options = Options.from_environment()
    catalogue = load_catalogue(options.config_dir, outlines=True)
    read = read_subjects(subjects or [], catalogue)
    language = lang or (Language.ZH if os.environ.get("LANG", "").startswith("zh") else Language.EN)
    words = Wording.of(language, options.zone, catalogue)
    async with open_store(options) as store:
        period = await recent_typed_period(store, since, until)
        chosen = await chosen_sources(store, source, tag, catalogue)
        await catch_up(store)
        found = await gather_report(
            store, read, period, sources=chosen, step=by, top=top, chosen=[*(tag or ()), *(source or ())]
        )
    with output_file(file) as stream:
        stream.write(write(found, words))
    ends = (choices.shown_time(moment, options) for moment in (found.period.since, found.period.until))
    gaps = f" Lists with gaps: {len(found.incomplete)}." if found.incomplete else ""
    console(stderr=True).print(plain(f"Wrote {file}, for {' to '.join(ends)}.{gaps}"), soft_wrap=True)


def _print_table(part: tables.ReportTable, words: Wording) -> None:
    out = console()
    out.print(f"\n{part.title}", style="bold cyan")
    grid = table(
        *(
            Column(plain(name), justify="left" if kind is tables.TEXT else "right", overflow="fold")
            for name, kind in part.columns
        )
    )
    for texts in part.texts(words):
        grid.add_row(*map(plain, texts))
    if part.rows:
        out.print(grid)
    if part.note or not part.rows:
        out.print(part.note or words.say("None in this period."), style="dim")
