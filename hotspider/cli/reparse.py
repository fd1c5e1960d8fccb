"""`hotspider reparse`: mend what is stored of a source from its archive."""

import asyncio
from collections import Counter
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from hotspider.cli import choices
from hotspider.cli.catching_up import group
from hotspider.cli.output import JsonFlag, console, plain, print_json, table
from hotspider.config.catalogue import load_catalogue
from hotspider.config.lists import ListSource
from hotspider.config.options import Options
from hotspider.config.sites import SiteSource
from hotspider.errors import HotspiderError, UsageError
from hotspider.items import utc_now
from hotspider.storage.store import open_store
from hotspider.trends.scope import Period, typed_period

if TYPE_CHECKING:
    from hotspider.archive.reparse import Outcome, Reparse

_MOST_SHOWN = 20


def reparse(
    name: Annotated[str, typer.Argument(help="A list or site that has `warc`.")],
    since: choices.Since = None,
    until: choices.Until = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would change, and store nothing.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Read an archive with today's file, and mend what is stored. Example: hotspider reparse shop"""
    from hotspider.archive.lists import ListReparse
    from hotspider.archive.sites import SiteReparse
    from hotspider.archive.warc import files_of
    from hotspider.fetching.runtime import run

    options = Options.from_environment()
    source = load_catalogue(options.config_dir).find(name)
    if not isinstance(source, ListSource | SiteSource):
        raise UsageError(f"{name} is a watch, and not a list or a site.")
    if not source.warc:
        raise UsageError(f"{name} keeps no archive. Add `warc: archives/{name}` to its file, for the future.")
    folder = options.output_path(source.warc)
    if not (files := files_of(folder, name)):
        raise HotspiderError(f"There is no archive of {name} in {folder}. A crawl starts one.")
    period = typed_period(since, until, options.zone)
    job: Reparse
    if isinstance(source, ListSource):
        job = ListReparse(source, files, _within_retention(period, options), dry_run=dry_run)
    else:
        job = SiteReparse(source, files, period, dry_run=dry_run)
    run(_run(job, name, options))
    if as_json:
        print_json(job.outcomes)
    else:
        _show(job.outcomes, "Snapshot" if isinstance(job, ListReparse) else "Page", options, dry_run)
    for path in job.damaged:
        console(stderr=True).print(f"{path} is damaged. It was read up to the damage.")
    if job.damaged or (job.outcomes and all(one.problem for one in job.outcomes)):
        raise typer.Exit(1)


def _within_retention(period: Period, options: Options) -> Period:
    """What retention has deleted is not brought back."""
    if options.retention and (utc_now() - period.since).total_seconds() > options.retention:
        return Period(min(utc_now() - timedelta(seconds=options.retention), period.until), period.until)
    return period


async def _run(job: "Reparse", name: str, options: Options) -> None:
    from hotspider.fetching.fetcher import running
    from hotspider.spiders.reparse import ReparseSpider

    async with open_store(options) as store:
        async with running(ReparseSpider, options, store, name=name, job=job) as crawler:
            while crawler.crawling:
                await asyncio.sleep(0.05)
        if not job.is_done:
            raise HotspiderError("It did not finish. Run it again to go on: nothing is done twice.")
        if not job.dry_run:
            await group(store)


def _show(outcomes: list["Outcome"], unit: str, options: Options, dry_run: bool) -> None:
    screen, notable = console(), [one for one in outcomes if one.outcome != "unchanged"]
    if notable:
        rows = table("Visit", unit, "Change", "Example")
        for one in notable[-_MOST_SHOWN:]:
            cells = (
                choices.shown_time(one.taken_at, options),
                one.outcome,
                _change(one),
                (one.example or "")[:80],
            )
            rows.add_row(*map(plain, cells))
        screen.print(rows)
    if len(notable) > _MOST_SHOWN:
        screen.print(f"These are the last {_MOST_SHOWN} of {len(notable):,}. --json gives them all.")
    counts, done = Counter(one.outcome for one in outcomes), "to be " if dry_run else ""
    screen.print(
        f"Archived visits: {len(outcomes):,}. {unit}s {done}added: {counts['added']:,}; {done}mended: "
        f"{counts['mended']:,}; unchanged: {counts['unchanged']:,}; "
        f"unreadable, and left: {counts['unreadable']:,}."
    )
    if count := sum(one.lacks_pages for one in outcomes):
        screen.print(f"Snapshots that may lack later pages, which were not fetched at the time: {count:,}.")
    if count := sum(one.lacks_details for one in outcomes):
        screen.print(f"Rows that lack their follow-up, which was not fetched at the time: {count:,}.")
    if dry_run:
        screen.print("Nothing was stored. Run it without --dry-run to do that.")


def _change(one: "Outcome") -> str:
    parts = [
        f"{name} in {count} of {one.rows} rows" if one.rows > 1 else name
        for name, count in one.fields.items()
    ]
    parts += [
        f"rows {what}: {count}"
        for what, count in (("added", one.rows_added), ("removed", one.rows_removed))
        if count
    ]
    return one.problem or ", ".join(parts)
