"""Writes a file so that readers, and whatever runs after a crash, find the old one or the new one."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def atomic_write(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """What is written replaces `path` if the block ends without an error.

    A `private` file is for its owner alone. Any other keeps the permissions that it had.
    """
    path = path.resolve()  # a link stays a link
    part, mode = path.with_name(f".{secrets.token_hex(8)}.part"), 0o600 if private else 0o666
    try:
        with open(part, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            if not private:
                with suppress(FileNotFoundError):
                    shutil.copymode(path, part)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        part.replace(path)
    finally:
        part.unlink(missing_ok=True)
