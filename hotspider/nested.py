"""Walks nested dicts and lists, as JSON and YAML give them."""

from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any


def map_leaves(value: Any, convert: Callable[[Any], Any], rename: Callable[[Any], Any] | None = None) -> Any:
    """A copy with everything but the dicts and lists converted, and each key renamed."""
    if isinstance(value, dict):
        return {
            rename(key) if rename else key: map_leaves(item, convert, rename) for key, item in value.items()
        }
    if isinstance(value, list):
        return [map_leaves(item, convert, rename) for item in value]
    return convert(value)


def strings_in(value: Any) -> Iterator[str]:
    """Keys are left out."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def with_times_as_text(value: Any) -> Any:
    return map_leaves(value, lambda leaf: leaf.isoformat() if isinstance(leaf, datetime) else leaf)
