"""Reads a history file into the store, a batch at a time."""

import codecs
import gzip
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from io import BufferedReader
from itertools import count

from hotspider.errors import UsageError
from hotspider.items import Snapshot
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.store import Store
from hotspider.trends.history_format import LineReader

MAX_LINE = 20_000_000
"""Bytes. Reading stops at a longer line."""

_BATCH_BYTES = 1_000_000
_OTHER_FORMATS = {
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "is in UTF-16. Save it as UTF-8",
    (b"PK\x03\x04",): "is a zip archive or a workbook. Give the JSON Lines file itself, plain or gzipped",
    (b"[", b"{\n", b"{\r"): "is one JSON value, not a snapshot a line. `jq -c '.[]'` converts an array",
    (b"source,",): "is CSV. Only JSON Lines can be imported",
}


@dataclass(slots=True)
class Imported:
    file: str
    snapshots: int = 0
    rows: int = 0
    new_snapshots: int = 0
    bad_lines: int = 0


async def import_file(
    store: Store, file: BufferedReader, name: str, reader: LineReader, complain: Callable[[int, str], None]
) -> Imported:
    """Store each good line, and `complain` of each bad one with its number. The caller updates stories."""
    snapshots, result = Snapshots(store), Imported(name)
    batch: list[Snapshot] = []
    size = 0
    lines = _lines(file, name)
    for number in count(1):
        try:
            if (line := next(lines, None)) is None:
                break
            if line:
                batch.append(reader.read(line))
                size += len(line)
                result.snapshots += 1
                result.rows += len(batch[-1].entries)
        except ValueError as error:
            result.bad_lines += 1
            complain(number, str(error))
        if size >= _BATCH_BYTES:
            result.new_snapshots += await snapshots.save(batch, imported=True)
            batch, size = [], 0
    result.new_snapshots += await snapshots.save(batch, imported=True)
    return result


def _lines(file: BufferedReader, name: str) -> Iterator[bytes]:
    """Raises ValueError where the rest cannot be read."""
    stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
    try:
        for starts, what in _OTHER_FORMATS.items():
            if stream.peek(16).removeprefix(codecs.BOM_UTF8).startswith(starts):
                raise UsageError(f"{name} {what}.")
        while line := stream.readline(MAX_LINE + 1):
            if len(line) > MAX_LINE:
                raise ValueError(f"longer than {MAX_LINE // 10**6} MB. The rest of the file was not read")
            yield line.removeprefix(codecs.BOM_UTF8).strip()  # files that were joined have a mark each
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"the file is damaged or cut short here ({error})") from None
