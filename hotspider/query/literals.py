"""Reads the values that a statement gives."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from hotspider.parsing.times import read_typed_time
from hotspider.query.errors import QueryError
from hotspider.query.syntax import Literal
from hotspider.query.values import as_number, as_text, as_time


def literal(value: Any, now: datetime, at: int | None = None) -> Literal:
    """`now` also gives the zone of a time that has none."""
    text = as_text(value).encode(errors="replace").decode()
    number = as_number(value)
    is_bare_number = number is not None and not isinstance(value, str)
    return Literal(text, number, _time(text, now) if number is None else None, not is_bare_number, at)


def _time(text: str, now: datetime) -> datetime | None:
    with suppress(ValueError, OverflowError):
        if time := as_time(text) or read_typed_time(text, now.tzinfo or UTC, now):
            # It overflows here rather than in a comparison.
            return time.astimezone(UTC).astimezone(time.tzinfo)
    return None


def count_of(value: Literal) -> int:
    if not isinstance(value.number, int) or not 0 <= value.number < 2**53:
        raise QueryError(f"Expected a count of rows, got '{value.text}'.", value.at)
    return value.number


def flag_of(value: Literal) -> bool:
    if value.text.lower() not in ("true", "false"):
        raise QueryError(f"Expected true or false, got '{value.text}'.", value.at)
    return value.text.lower() == "true"
