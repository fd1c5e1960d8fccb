"""A file that is being downloaded, and that goes on from where it broke off (RFC 9110, section 14)."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

from hotspider.errors import Cause, SourceError

_OVERLAP = 4096
"""Bytes that are fetched again and compared, if the server gives no other way to know the file again."""


class PartFile:
    """Beside `path`, a note says which version of the file it is the beginning of. No note, no resuming."""

    def __init__(self, path: Path, *, resumes: bool = False) -> None:
        self.path, self._note, self._resumes = path, path.with_name(f"{path.name}.note"), resumes
        self._overlap = b""

    @property
    def can_resume(self) -> bool:
        return self._start() > 0

    def request_headers(self) -> dict[str, str]:
        if not self._resumes:
            return {}
        headers = {"Accept-Encoding": "identity"}  # a range of compressed bytes could not be joined on
        if start := self._start():
            headers["Range"] = f"bytes={start}-"
            headers |= {"If-Range": validator} if (validator := self._version()["validator"]) else {}
        return headers

    def open(self, status: int, headers: Mapping[str, str]) -> BinaryIO:
        """To write this answer's body to, at its place. Raises SourceError if it is no part of this file."""
        self._overlap, tag = b"", headers.get("ETag", "W/")
        validator = headers.get("Last-Modified") if tag.startswith("W/") else tag
        if not self._resumes:
            return self.path.open("wb")
        if status != 206:
            self.discard()
            length = headers.get("Content-Length", "")
            takes_ranges = headers.get("Accept-Ranges", "bytes" if validator else "none").lower() == "bytes"
            if takes_ranges and length.isdecimal() and "Content-Encoding" not in headers:
                self._note.write_text(json.dumps({"validator": validator, "length": int(length)}))
            return self.path.open("wb")
        start, version = self._start(), self._version()
        span = re.match(r"bytes (\d+)-(\d+)/(\d+)", headers.get("Content-Range", ""))
        length = version.get("length", 0)
        is_same_file = validator in (None, version.get("validator")) and "Content-Encoding" not in headers
        if not (span and is_same_file and (int(span[1]), int(span[3])) == (start, length)):
            raise self._changed()
        file = self.path.open("r+b")
        file.seek(start)
        self._overlap = b"" if version["validator"] else file.read()
        file.seek(start)
        return file

    def write(self, file: BinaryIO, chunk: bytes) -> None:
        expected, self._overlap = self._overlap[: len(chunk)], self._overlap[len(chunk) :]
        if not chunk.startswith(expected):
            raise self._changed()
        file.write(chunk)

    @property
    def is_short(self) -> bool:
        """A server may answer with less of a range than was asked for."""
        return bool(self.path.stat().st_size < self._version().get("length", 0))

    def discard(self) -> None:
        self._note.unlink(missing_ok=True)
        self.path.unlink(missing_ok=True)

    def _start(self) -> int:
        """At least one byte is asked for, since a range past the end is an error."""
        if not ((version := self._version()) and self.path.exists()):
            return 0
        size = min(self.path.stat().st_size, version["length"] - 1)
        return max(0, int(size if version["validator"] else size - min(_OVERLAP, size // 8 + 1)))

    def _version(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self._note.read_text()))
        except (OSError, ValueError):
            return {}

    def _changed(self) -> SourceError:
        self.discard()
        return SourceError(Cause.NETWORK, "The file changed while it was being downloaded.")
