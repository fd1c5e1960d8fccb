"""Writes the files that commands make."""

import gzip
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from hotspider.errors import HotspiderError


@contextmanager
def output_file(file: Path | None, *, may_compress: bool = True) -> Iterator[BinaryIO]:
    """A file gets its name only when it is whole, so a failure leaves an earlier one as it was."""
    if not file:
        yield sys.stdout.buffer
        return
    is_special = file.exists() and not file.is_file()  # such as /dev/stdout, which must not be replaced
    target = file if is_special else file.resolve()
    draft = target if is_special else target.with_name(f".{target.name}.part")
    try:
        with ExitStack() as stack:
            stream: BinaryIO = stack.enter_context(draft.open("wb"))
            if may_compress and file.suffix.lower() == ".gz":
                stream = cast(BinaryIO, stack.enter_context(gzip.GzipFile(file.stem, "wb", 6, stream)))
            yield stream
        if not is_special:
            with draft.open("ab") as written:
                os.fsync(written.fileno())
            draft.replace(target)
    except OSError as error:
        raise HotspiderError(f"Cannot write {file}: {error.strerror}.") from None
    finally:
        if not is_special and draft.exists():
            draft.unlink()
