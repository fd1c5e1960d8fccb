"""Rows, and how the values in them are found, read and ordered."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from hotspider.query.syntax import Path

CONTENT = "content"
"""YQL's name for an element's own text."""

_NUMBER = re.compile(
    r"[-+]?(?:(?:[1-9]\d{0,2}(?:,\d{3}){1,30}|\d{1,100})(\.\d*)?|(\.\d+))([eE][-+]?\d{1,2})?"
)
_FEED_TIME = re.compile(r"(?:[A-Za-z]{3}, )?\d\d? [A-Za-z]{3} \d{4} \d\d:\d\d")


@dataclass(slots=True)
class Row:
    name: str
    """What YQL's envelope calls it, such as `item`."""
    fields: dict[str, Any]
    url: str = ""
    """Of the document that it came from."""
    markup: bytes | None = None
    """The HTML element that it was made from, while it is whole."""
    is_json: bool = False
    """From a JSON document, whose types YQL's envelope drops unless asked not to."""


class Attribute(str):
    """Text that was an attribute, and is one again in an XML answer."""

    __slots__ = ()


class OwnText(str):
    """The `content` that was an element's own text, and not a child of that name."""

    __slots__ = ()


def lookup(value: Any, path: Path) -> Any:
    """The value at a path, or None. A path through a list gives a list, unless it has an index there."""
    for depth, name in enumerate(path):
        if isinstance(value, dict):
            value = value.get(name)
        elif isinstance(value, list):
            if not name.isdecimal():
                return [lookup(inner, path[depth:]) for inner in value]
            value = value[int(name)] if len(name) < 10 and int(name) < len(value) else None
        elif name not in (CONTENT, "0"):  # XML shows neither a lone text's name nor a list of one
            return None
    return value


def leaves(value: Any) -> Iterator[Any]:
    """The values that a filter tests: each of a list, and an element's text in place of the element."""
    if isinstance(value, list):
        for inner in value:
            yield from leaves(inner)
    elif isinstance(value, dict) and CONTENT in value:
        yield from leaves(value[CONTENT])
    elif value is not None:
        yield value


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, datetime):
        return value.isoformat()
    return json.dumps(value, ensure_ascii=False, default=as_text) if _is_spelt_as_json(value) else str(value)


def _is_spelt_as_json(value: Any) -> bool:
    return value is None or isinstance(value, dict | list | bool)


def as_number(value: Any) -> int | float | None:
    if isinstance(value, str):
        match = _NUMBER.fullmatch(value.strip())
        return match and (float if any(match.groups()) else int)(match[0].replace(",", ""))
    return value if isinstance(value, int | float) and not isinstance(value, bool) else None


def as_time(value: Any) -> datetime | None:
    """A time, or one as RSS writes it, which would not sort as text."""
    if isinstance(value, str) and _FEED_TIME.match(value):
        try:
            time = parsedate_to_datetime(value)
        except (ValueError, OverflowError):
            return None
        return time if time.tzinfo else time.replace(tzinfo=UTC)
    return value if isinstance(value, datetime) else None


def identity(value: Any) -> Any:
    """Hashable, and equal for values that belong in one group."""
    return (as_text(value),) if _is_spelt_as_json(value) else value


def sort_key(values: Iterable[Any], *, is_text: bool) -> Callable[[Any], tuple[Any, ...]]:
    """As numbers or as times if all the values are such, else as text. Missing ones come first."""

    def first(value: Any) -> Any:
        return next(leaves(value), None)

    filled = [leaf for leaf in map(first, values) if leaf is not None and leaf != ""]
    readers = (as_number, as_time) if filled and not is_text else ()
    read = next((read for read in readers if all(read(leaf) is not None for leaf in filled)), as_text)
    return lambda value: () if (leaf := first(value)) is None or (key := read(leaf)) is None else (key,)
