"""`hotspider import` and `hotspider export`."""

import sys
from io import BufferedReader
from pathlib import Path
from typing import Annotated, cast

import typer

from hotspider.cli import choices
from hotspider.cli.catching_up import group, start_linking
from hotspider.cli.output import JsonFlag, output_file, plain, print_json
from hotspider.config.catalogue import load_catalogue
from hotspider.config.options import Options
from hotspider.config.values import split_at_commas
from hotspider.errors import HotspiderError, UsageError
from hotspider.storage.pages import Pages
from hotspider.storage.server import Server
from hotspider.storage.store import Store, open_store
from hotspider.trends.exporting import Format, snapshots_about, write_snapshots
from hotspider.trends.history_format import LineReader
from hotspider.trends.importing import Imported, import_file
from hotspider.trends.scope import Period, UnknownChoice, chosen_sources, typed_period
from hotspider.trends.subjects import read_subjects

MAX_COMPLAINTS = 100
_WORTH_COMPACTING = 5000


async def import_snapshots(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...",
            help="JSON Lines or CSV, plain or gzipped. - is standard input.",
            exists=True,
            dir_okay=False,
            allow_dash=True,
        ),
    ],
    encoding: Annotated[
        str | None, typer.Option(help="That of CSV which is not in UTF-8, such as gbk.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Store snapshots from files, and group them into stories. Example: hotspider import week.jsonl.gz"""
    options = Options.from_environment()
    catalogue = load_catalogue(options.config_dir)
    reader = LineReader(catalogue.lists, options.zone)
    async with open_store(options) as store:
        results = [await _import(store, file, reader, encoding) for file in files]
        if await start_linking(store):
            _note("Chinese and English stories are being joined in the background.")
        if sum(one.new_snapshots for one in results) >= _WORTH_COMPACTING:
            await Server(store).compact_history()
    if as_json:
        print_json(results)
    for one in [] if as_json else results:
        bad = f"; bad lines left out: {one.bad_lines:,}" if one.bad_lines else ""
        print(f"{one.file}: {one.snapshots:,} snapshots ({one.new_snapshots:,} new), {one.rows:,} rows{bad}.")
    if reader.repeated_rows:
        _note(
            f"Rows left out for having the key of a better one in their snapshot: {reader.repeated_rows:,}."
        )
    if reader.rounded_ids:
        _note(
            f"Ids that a spreadsheet had rounded, as in 1.2E+18, were left out: {reader.rounded_ids:,}. "
            "Their rows are told apart by their links or titles instead."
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
        typer.Argument(
            help="Such as week.jsonl.gz, week.csv, week.xlsx or a folder. Default, or -: standard output."
        ),
    ] = None,
    subjects: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SUBJECT]...", help="Only rows about these: watches, or keywords such as 小米,Xiaomi."
        ),
    ] = None,
    form: Annotated[
        Format | None,
        typer.Option("--format", help="Default: csv or xlsx for such a file, and else jsonl."),
    ] = None,
    pages: Annotated[
        bool, typer.Option("--pages", help="Write stored pages. A folder gets a Markdown file for each.")
    ] = False,
    since: choices.Since = None,
    until: choices.Until = None,
    source: choices.Sources = None,
    tag: choices.Tags = None,
    as_json: JsonFlag = False,
) -> None:
    """Write stored snapshots, oldest first, or pages. Example: hotspider export week.csv --since 7d"""
    options = Options.from_environment()
    period = typed_period(since, until, options.zone)
    file = None if file == Path("-") else file
    chosen_form = Format.JSON if as_json else form or _format_of(file, of_pages=pages)
    if chosen_form is Format.XLSX and not file and sys.stdout.isatty():
        raise UsageError("A workbook cannot be shown here. Name a file, such as week.xlsx.")
    if pages:
        if subjects:
            raise UsageError("Subjects choose among the rows of lists. For pages, use `hotspider search`.")
        is_folder = bool(file and not (form or as_json) and _is_folder(file))
        await _export_pages(options, file, None if is_folder else chosen_form, period, source, tag)
        return
    read = read_subjects(subjects, load_catalogue(options.config_dir), least=1) if subjects else []
    async with open_store(options) as store:
        try:
            chosen = await chosen_sources(store, source, tag)
        except UnknownChoice:
            for name in split_at_commas(*source or ()):
                if await Pages(store).count(name):
                    raise UsageError(f"`{name}` has pages, and no snapshots. Add `--pages`.") from None
            raise
        if any(subject.min_sources > 1 for subject in read):
            await group(store)
        with output_file(file) as stream:
            snapshots = snapshots_about(store, read, period, chosen)
            written = await write_snapshots(stream, snapshots, chosen_form, options.zone)
    if file:
        _note(f"Wrote {'the matching rows of ' if read else ''}{written:,} snapshots to {file}.")


async def _export_pages(
    options: Options,
    file: Path | None,
    form: Format | None,
    period: Period,
    sources: list[str] | None,
    tags: list[str] | None,
) -> None:
    """With no `form`, `file` is a folder."""
    from hotspider.pages.choice import PageChoice
    from hotspider.pages.exporting import chosen_pages, write_folder, write_pages

    async with open_store(options) as store:
        choice = await PageChoice.of(store, load_catalogue(options.config_dir), sources or (), tags or ())
        pages = chosen_pages(store, choice, period)
        if file and not form:
            try:
                done = await write_folder(file, pages)
            except OSError as error:
                raise HotspiderError(f"Cannot write into {file}: {error.strerror}.") from None
        else:
            with output_file(file) as stream:
                done = await write_pages(stream, pages, form or Format.JSONL, options.zone)
    if file:
        _note(f"Wrote {done.pages:,} page{'s' * (done.pages != 1)} to {file}.")
    if done.cut:
        _note(
            f"Pages too long for Excel's cells, and marked `cut`: {done.cut:,}. A .jsonl file has them whole."
        )


async def _import(store: Store, path: Path, reader: LineReader, encoding: str | None) -> Imported:
    allowance = iter(range(MAX_COMPLAINTS, -1, -1))

    def complain(number: int, problem: str) -> None:
        if (left := next(allowance, None)) is not None:
            _note(f"{path}, line {number}: {problem}." if left else f"{path} has more bad lines.")

    with sys.stdin.buffer if path == Path("-") else path.open("rb") as file:
        return await import_file(store, cast(BufferedReader, file), str(path), reader, complain, encoding)


def _is_folder(path: Path) -> bool:
    return path.is_dir() or not (path.suffix or path.exists())


def _format_of(file: Path | None, *, of_pages: bool) -> Format:
    suffix = Path(file.name.lower().removesuffix(".gz")).suffix if file and not file.is_dir() else ""
    if of_pages and suffix == ".md":
        raise UsageError("Each page gets a Markdown file of its own, so name a folder.")
    if suffix in (".html", ".htm", ".md", ".pdf") and not of_pages:
        name = f"{file.stem}.html" if file and suffix == ".pdf" else file
        raise UsageError(f"`export` writes data. For something to read, run `hotspider report {name}`.")
    if suffix == ".xls":
        raise UsageError("For Excel, export to an .xlsx or a .csv file.")
    formats = {
        ".csv": Format.CSV,
        ".xlsx": Format.XLSX,
        **dict.fromkeys(("", ".jsonl", ".ndjson"), Format.JSONL),
    }
    formats[".json"] = Format.JSON if of_pages else Format.JSONL  # `import` reads snapshots by the line
    if suffix not in formats:
        raise UsageError(
            f"`export` cannot write {suffix} files. Name a .jsonl, .csv or .xlsx file, or give `--format`."
        )
    return formats[suffix]


def _note(text: str) -> None:
    print(plain(text), file=sys.stderr)
