"""Reads a history file into the store, a batch at a time."""

import codecs
import gzip
import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from io import BufferedReader

from hotspider.errors import UsageError
from hotspider.items import Snapshot
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.store import Store
from hotspider.trends.history_csv import MAX_CSV_BYTES, as_json_line, csv_snapshots, is_csv
from hotspider.trends.history_format import LineReader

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


@dataclass(slots=True)
class Imported:
    file: str
    snapshots: int = 0
    rows: int = 0
    new_snapshots: int = 0
    bad_lines: int = 0


_Line = tuple[int | list[int], bytes]
"""A snapshot as JSON. It comes with the number of its line or, from CSV, those of its entries' rows."""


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
    snapshots, result = Snapshots(store), Imported(name)
    batch: list[Snapshot] = []
    size = 0
    try:
        for numbers, line in _lines(file, name, reader, encoding):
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
                result.new_snapshots += await snapshots.save(batch, imported=True)
                batch, size = [], 0
    except _Unreadable as error:
        result.bad_lines += 1
        complain(*error.args)
    result.new_snapshots += await snapshots.save(batch, imported=True)
    return result


def _placed(problem: str, numbers: int | list[int]) -> tuple[int, str]:
    """A stored snapshot is never added to, so one bad row of CSV keeps all of its snapshot out."""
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
            for rows in csv_snapshots(stream.read(MAX_CSV_BYTES + 1), name, encoding or "utf-8"):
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
