"""How commands give their results: tables for people, one JSON array for programs, and files."""

import dataclasses
import gzip
import json
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, BinaryIO, TextIO, cast

import typer
from rich.console import Console
from rich.table import Column, Table

from hotspider.errors import HotspiderError
from hotspider.files import atomic_write

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON array.")]

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_PIPE_WIDTH = 200


class _Unpadded:
    """Rich pads a table's lines with spaces, which would wrap when `tee` or `less` shows them."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        *lines, rest = text.split("\n")
        return self._stream.write("".join(f"{line.rstrip(' ')}\n" for line in lines) + rest)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def console(*, stderr: bool = False) -> Console:
    """Markup is off, since most of what is printed is sites' text. Style with `rich.text.Text`."""
    stream = sys.stderr if stderr else sys.stdout
    file, width = (None, None) if stream.isatty() else (cast(TextIO, _Unpadded(stream)), _PIPE_WIDTH)
    return Console(file=file, stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def table(*columns: str | Column) -> Table:
    return Table(*columns, box=None, pad_edge=False, header_style="bold")


def plain(text: object) -> str:
    """A site's text, without the control characters that a terminal would obey."""
    return _CONTROL_CHARACTERS.sub("", str(text))


def span(seconds: float) -> str:
    """A length of time in its largest unit: 0.4s, 12m, 3.5h."""
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60), ("s", 1)):
        if seconds >= size or unit == "s":
            count = seconds / size
            break
    return f"{count:.0f}{unit}" if count >= 10 else f"{round(count, 1):g}{unit}"


def print_json(rows: Iterable[Any]) -> None:
    text = json.dumps(list(rows), ensure_ascii=False, indent=2, default=_as_json)
    sys.stdout.buffer.write(text.encode(errors="replace") + b"\n")


def _as_json(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.isoformat()
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return str(value)


@contextmanager
def output_file(file: Path | None, *, may_compress: bool = True) -> Iterator[BinaryIO]:
    """A file gets its name only when it is whole, so a failure leaves an earlier one as it was."""
    if not file:
        yield sys.stdout.buffer
        return
    is_special = file.exists() and not file.is_file()  # such as /dev/stdout, which must not be replaced
    try:
        with ExitStack() as stack:
            stream: BinaryIO = stack.enter_context(file.open("wb") if is_special else atomic_write(file))
            if may_compress and file.suffix.lower() == ".gz":
                stream = cast(BinaryIO, stack.enter_context(gzip.GzipFile(file.stem, "wb", 6, stream)))
            yield stream
    except OSError as error:
        raise HotspiderError(f"Cannot write {file}: {error.strerror}.") from None
