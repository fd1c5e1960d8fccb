"""The file of a backup: a signature and then BSON records, all in gzip, whose checksum guards the rest.

The records are `{format}`, then for each collection `{name, options, indexes}` and any number of
`{documents}`, and last `{total}`.
"""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import bson
from bson.errors import InvalidBSON

from hotspider.errors import HotspiderError
from hotspider.storage.store import Document

_SIGNATURE = b"hotspider backup 1\n"


class BackupWriter:
    def __init__(self, stream: gzip.GzipFile) -> None:
        self._stream = stream

    def write(self, record: Document) -> None:
        self._stream.write(bson.encode(record))


@contextmanager
def backup_writer(stream: BinaryIO) -> Iterator[BackupWriter]:
    with gzip.GzipFile("", "wb", 1, stream) as packed:
        packed.write(_SIGNATURE)
        yield BackupWriter(packed)


def read_records(path: Path) -> Iterator[Document]:
    """Ends without an error only if the file is a whole backup."""
    foreign = HotspiderError(f"{path} was not made by `hotspider db backup`. Nothing was restored.")
    damaged = HotspiderError(f"{path} is cut short or damaged. Nothing was restored.")
    is_ours, record = False, {}
    try:
        with gzip.open(path) as stream:
            if not (is_ours := stream.read(len(_SIGNATURE)) == _SIGNATURE):
                raise foreign
            for record in bson.decode_file_iter(stream):  # type: ignore[call-overload]
                yield record
    except gzip.BadGzipFile:
        raise (damaged if is_ours else foreign) from None
    except (EOFError, zlib.error, InvalidBSON, ValueError):
        raise damaged from None
    except OSError as error:
        raise HotspiderError(f"Cannot read {path}: {error.strerror}.") from None
    if "total" not in record:
        raise damaged
