"""`hotspider import` and `hotspider export`."""

import sys
from collections.abc import AsyncIterator
from enum import StrEnum
from io import BufferedReader
from pathlib import Path
from typing import Annotated, BinaryIO, cast

import typer

from hotspider.cli import choices
from hotspider.cli.files import output_file
from hotspider.cli.output import JsonFlag, plain, print_json
from hotspider.cli.stories import catch_up
from hotspider.config.catalogue import load_catalogue
from hotspider.config.options import Options
from hotspider.errors import HotspiderError, UsageError
from hotspider.items import Snapshot
from hotspider.parsing.spreadsheet import csv_lines, write_csv
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.store import Store, open_store
from hotspider.trends.history_format import CSV_COLUMNS, LineReader, as_line, as_rows
from hotspider.trends.importing import Imported, import_file

MAX_COMPLAINTS = 100


class Format(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"
    JSON = "json"


async def import_snapshots(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...",
            help="JSON Lines, plain or gzipped. - is standard input.",
            exists=True,
            dir_okay=False,
            allow_dash=True,
        ),
    ],
    as_json: JsonFlag = False,
) -> None:
    """Store snapshots from files, and group them into stories. Example: hotspider import week.jsonl.gz"""
    options = Options.from_environment()
    catalogue = load_catalogue(options.config_dir)
    reader = LineReader(catalogue.lists, options.zone)
    async with open_store(options) as store:
        results = [await _import(store, file, reader) for file in files]
        await catch_up(store)
    if as_json:
        print_json(results)
    for one in [] if as_json else results:
        bad = f"; bad lines left out: {one.bad_lines:,}" if one.bad_lines else ""
        print(f"{one.file}: {one.snapshots:,} snapshots ({one.new_snapshots:,} new), {one.rows:,} rows{bad}.")
    if reader.repeated_rows:
        _note(
            f"Rows left out for having the key of a better one in their snapshot: {reader.repeated_rows:,}."
        )
    if reader.zoneless_times:
        _note(f"Times without a zone were read as {options.zone} (HOTSPIDER_TIMEZONE).")
    if options.retention:
        _note("HOTSPIDER_RETENTION is set: the next crawl deletes whatever is older than that.")
    if not any(one.snapshots for one in results) and any(one.bad_lines for one in results):
        raise HotspiderError("Nothing was imported.")


async def export_snapshots(
    file: Annotated[
        Path | None,
        typer.Argument(help="Such as week.jsonl, week.jsonl.gz or week.csv. Default: standard output."),
    ] = None,
    form: Annotated[
        Format | None,
        typer.Option("--format", help="Default: csv for a .csv file, else jsonl, which imports back."),
    ] = None,
    since: choices.Since = None,
    until: choices.Until = None,
    source: choices.Sources = None,
    tag: choices.Tags = None,
    as_json: JsonFlag = False,
) -> None:
    """Write stored snapshots, oldest first. Example: hotspider export week.csv --since 7d"""
    options = Options.from_environment()
    period = choices.typed_period(since, until, options)
    file = None if file == Path("-") else file
    name = file.name.lower().removesuffix(".gz") if file else ""
    if name.endswith((".xls", ".xlsx")):
        raise UsageError("For Excel, export to a .csv file.")
    chosen_form = Format.JSON if as_json else form or (Format.CSV if name.endswith(".csv") else Format.JSONL)
    async with open_store(options) as store:
        chosen = await choices.chosen_sources(store, source, tag)
        snapshots = Snapshots(store).between(period.since, period.until, chosen)
        with output_file(file) as stream:
            written = await _write(stream, snapshots, chosen_form, options)
    if file:
        _note(f"Wrote {written:,} snapshots to {file}.")


async def _import(store: Store, path: Path, reader: LineReader) -> Imported:
    allowance = iter(range(MAX_COMPLAINTS, -1, -1))

    def complain(number: int, problem: str) -> None:
        if (left := next(allowance, None)) is not None:
            _note(f"{path}, line {number}: {problem}." if left else f"{path} has more bad lines.")

    with sys.stdin.buffer if path == Path("-") else path.open("rb") as file:
        return await import_file(store, cast(BufferedReader, file), str(path), reader, complain)


async def _write(stream: BinaryIO, snapshots: AsyncIterator[Snapshot], form: Format, options: Options) -> int:
    written = 0
    if form is Format.CSV:
        write_csv(stream, CSV_COLUMNS, [])
    zone = options.zone
    async for snapshot in snapshots:
        if form is Format.CSV:
            stream.write(csv_lines(as_rows(snapshot, zone)))
        elif form is Format.JSON:
            stream.write((b",\n" if written else b"[") + as_line(snapshot))
        else:
            stream.write(as_line(snapshot) + b"\n")
        written += 1
    if form is Format.JSON:
        stream.write(b"]\n" if written else b"[]\n")
    return written


def _note(text: str) -> None:
    print(plain(text), file=sys.stderr)
