"""Reads a history file into the store, a batch at a time.

It is JSON Lines, or CSV with a row for each entry of each snapshot: ours, also once Excel has saved it.
"""

import asyncio
import codecs
import gzip
import json
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from io import BufferedReader
from typing import Any

from hotspider.errors import SourceError, UsageError
from hotspider.items import Snapshot
from hotspider.parsing.csv_text import parse_csv
from hotspider.parsing.decoding import without_codes
from hotspider.storage.leases import Leases
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.store import Store
from hotspider.stories.grouping import LEASE
from hotspider.text.spreadsheet import unguarded
from hotspider.trends.history_format import CSV_COLUMNS, LineReader

MAX_LINE = 20_000_000
"""Bytes. Reading stops at a longer line."""

_BATCH_BYTES = 1_000_000
_OTHER_FORMATS = {
    (
        codecs.BOM_UTF16_LE,
        codecs.BOM_UTF16_BE,
    ): "is in UTF-16. Save it as UTF-8 or, if it is CSV, add `--encoding utf-16`",
    (b"PK\x03\x04",): "is a zip archive or a workbook. Unpack it, or save the sheet as `CSV UTF-8`",
    (b"[", b"{\n", b"{\r"): "is one JSON value, not a snapshot a line. `jq -c '.[]'` converts an array",
}

_Line = tuple[int | list[int], bytes]
"""A snapshot as JSON. It comes with the number of its line or, from CSV, those of its entries' rows."""

MAX_CSV_BYTES = 200_000_000
"""A spreadsheet may have sorted the rows, so the whole file is read before any snapshot is whole."""

_FEED_TIME = "fetched_at"  # what the CSV of a crawl calls `taken_at`
_CSV_HEADER = re.compile(rb"^[^{\n]*\b(taken_at|fetched_at)\b", re.IGNORECASE | re.MULTILINE)
_ROUNDED_BY_EXCEL = re.compile(r"\d(?:[.,](\d+))?E\+\d\d")
_HAS_DECIMAL_COMMA = re.compile(r"-?[\d.]+,(\d\d?|\d{4,}|\d+E[-+]\d+)|-?\d+(\.\d{3}){2,}")
_MAY_BE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d\d0")  # we never write a fraction's last zero

Record = dict[str, str]


@dataclass(slots=True)
class Imported:
    file: str
    snapshots: int = 0
    rows: int = 0
    new_snapshots: int = 0
    bad_lines: int = 0


class _Unreadable(Exception):
    """The rest of the file cannot be read."""


async def import_file(
    store: Store,
    file: BufferedReader,
    name: str,
    reader: LineReader,
    complain: Callable[[int, str], None],
    encoding: str | None = None,
) -> Imported:
    """Store each good snapshot, and `complain` of each bad one with its line. The caller updates stories."""
    result = Imported(name)
    batch: list[Snapshot] = []
    size, saving = 0, asyncio.create_task(_save(store, []))
    try:
        try:
            for numbers, line in _lines(file, name, reader, encoding):
                await asyncio.sleep(0)  # MongoDB stores one batch while we read the next
                try:
                    batch.append(reader.read(line))
                except ValueError as error:
                    result.bad_lines += 1 if isinstance(numbers, int) else len(numbers)
                    complain(*_placed(str(error), numbers))
                    continue
                size += len(line)
                result.snapshots += 1
                result.rows += len(batch[-1].entries)
                if size >= _BATCH_BYTES:
                    result.new_snapshots += await saving
                    batch, size, saving = [], 0, asyncio.create_task(_save(store, batch))
        except _Unreadable as error:
            result.bad_lines += 1
            complain(*error.args)
        result.new_snapshots += await saving + await _save(store, batch)
    finally:
        saving.cancel()
    return result


async def _save(store: Store, batch: list[Snapshot]) -> int:
    """Counts the snapshots that are new, or of which an export by subject had brought only some rows."""
    snapshots = Snapshots(store)
    new = await snapshots.save(batch, imported=True)
    if new < len(batch) and (partly_stored := await snapshots.partly_stored(batch)):
        async with Leases(store).wait_for(LEASE):  # or they could be marked as grouped without those rows
            new += await snapshots.complete(partly_stored)
    return new


def _placed(problem: str, numbers: int | list[int]) -> tuple[int, str]:
    """One bad row of CSV keeps all of its snapshot out, so that a part does not pass for the whole."""
    if isinstance(numbers, int):
        return numbers, problem
    entry = re.match(r"`entries` #(\d+) ", problem)
    number, problem = (numbers[int(entry[1]) - 1], problem[entry.end() :]) if entry else (numbers[0], problem)
    return number, problem + f". All {len(numbers)} rows of its snapshot are left out" * (len(numbers) > 1)


def _lines(file: BufferedReader, name: str, reader: LineReader, encoding: str | None) -> Iterator[_Line]:
    stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
    number = 1
    try:
        start = stream.peek(4096).removeprefix(codecs.BOM_UTF8)
        for starts, what in () if encoding else _OTHER_FORMATS.items():
            if start.startswith(starts):
                raise UsageError(f"{name} {what}.")
        if is_csv(name, start) or (encoding and not start.startswith(b"{")):
            for rows in csv_snapshots(stream.read(MAX_CSV_BYTES + 1), name, encoding or "utf-8", reader):
                yield [place for place, _ in rows], as_json_line(rows, reader)
        while line := stream.readline(MAX_LINE + 1):
            if len(line) > MAX_LINE:
                raise _Unreadable(
                    number, f"longer than {MAX_LINE // 10**6} MB. The rest of the file was not read"
                )
            if line := line.removeprefix(codecs.BOM_UTF8).strip():  # files that were joined have a mark each
                yield number, line
            number += 1
    except (OSError, EOFError, zlib.error) as error:
        raise _Unreadable(number, f"the file is damaged or cut short here ({error})") from None


def is_csv(name: str, start: bytes) -> bool:
    has_suffix = name.lower().removesuffix(".gz").endswith((".csv", ".tsv"))
    return bool(_CSV_HEADER.search(start)) or (has_suffix and not start.startswith(b"{"))


def csv_snapshots(
    data: bytes, name: str, encoding: str, reader: LineReader
) -> Iterator[list[tuple[int, Record]]]:
    """The rows of each snapshot, with their numbers."""
    if len(data) > MAX_CSV_BYTES:
        raise UsageError(f"{name} is over {MAX_CSV_BYTES // 10**6} MB, the limit for CSV. Export to .jsonl.")
    try:
        records = parse_csv(without_codes(data.decode(encoding)), wanted={*CSV_COLUMNS, _FEED_TIME})
    except LookupError:
        raise UsageError(f"There is no encoding `{encoding}`.") from None
    except UnicodeError:
        raise UsageError(
            f"{name} is not in {encoding}. In Excel, save it as `CSV UTF-8`. Or name its encoding, "
            "as in `--encoding gbk` for a Chinese Excel, or `--encoding utf-16` for Unicode text."
        ) from None
    except SourceError as error:
        raise UsageError(f"{name}: {error.message}") from None
    columns = {"taken_at" if one == _FEED_TIME else one for record in records[:100] for one in record}
    if records and (absent := [one for one in ("source", "taken_at", "title") if one not in columns]):
        raise UsageError(f"{name} has no column `{absent[0]}`. It needs source, taken_at and title.")
    _settle_decimal_mark(records, name)
    snapshots = defaultdict(list)
    spellings = Counter(record.get("source", "").strip() for record in records)
    names = {one: reader.source_name(one) for one, _ in spellings.most_common()}
    for number, record in enumerate(records, 2):
        snapshots[names[record.get("source", "").strip()], _time_of(record)].append((number, record))
    return iter(snapshots.values())


def as_json_line(rows: list[tuple[int, Record]], reader: LineReader) -> bytes:
    """One snapshot, as `LineReader` takes it."""
    first = rows[0][1]
    entries = [_entry(record, reader) for _, record in rows]
    line = {"source": unguarded(first.get("source", "")), "taken_at": _time_of(first), "entries": entries}
    return json.dumps(line).encode()


def _settle_decimal_mark(records: list[Record], name: str) -> None:
    """In much of Europe a spreadsheet saves 1.200,5. One such heat tells how to read them all."""
    heats = [record.get("heat", "").strip() for record in records]
    if any(map(_HAS_DECIMAL_COMMA.fullmatch, heats)):
        for record, heat in zip(records, heats, strict=True):
            record["heat"] = heat.replace(".", "").replace(",", ".")
    elif doubtful := next(filter(_MAY_BE_THOUSANDS.fullmatch, heats), None):
        raise UsageError(
            f"{name}, line {heats.index(doubtful) + 2}: the point in the heat {doubtful} may mark "
            "thousands or a fraction. Give that column the format General, and save it again."
        )


def _time_of(record: Record) -> str:
    return record.get("taken_at", record.get(_FEED_TIME, "")).strip()


def _entry(record: Record, reader: LineReader) -> dict[str, Any]:
    entry: dict[str, Any] = {
        name.removeprefix("extra."): unguarded(cell)
        for name, cell in record.items()
        if name and cell.strip() and name not in ("source", "taken_at", _FEED_TIME)
    }
    for name in ("id", "key"):
        if rounded := _ROUNDED_BY_EXCEL.fullmatch(entry.get(name, "")):
            entry[name] = _unrounded(rounded, entry.get("url", ""))
            reader.rounded_ids += not entry[name]
    with suppress(KeyError, ValueError, RecursionError):  # the reader complains of one that is no object
        entry["extra"] = json.loads(entry["extra"])
    return entry


def _unrounded(rounded: re.Match[str], url: str) -> str | None:
    """Excel saves a long id as 1.98782E+18. The link usually still has all of its digits."""
    places, shown = len(rounded[1] or ""), rounded[0].replace(",", ".")
    numbers = {one for one in re.findall(r"\d{12,40}", url) if f"{int(one):.{places}E}" == shown}
    return numbers.pop() if len(numbers) == 1 else None
