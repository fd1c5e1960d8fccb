"""Reads the values that a statement gives."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from hotspider.config.values import parse_duration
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
    """ISO 8601, or a duration ago."""
    with suppress(ValueError, OverflowError):
        return (now.astimezone(UTC) - timedelta(seconds=parse_duration(text))).astimezone(now.tzinfo)
    with suppress(ValueError, OverflowError):
        time = as_time(text) or datetime.fromisoformat(text)
        time = time if time.tzinfo else time.replace(tzinfo=now.tzinfo)
        return time.astimezone(UTC).astimezone(time.tzinfo)  # overflows here rather than in a comparison
    return None


def count_of(value: Literal) -> int:
    if not isinstance(value.number, int) or not 0 <= value.number < 2**53:
        raise QueryError(f"Expected a count of rows, got '{value.text}'.", value.at)
    return value.number


def flag_of(value: Literal) -> bool:
    if value.text.lower() not in ("true", "false"):
        raise QueryError(f"Expected true or false, got '{value.text}'.", value.at)
    return value.text.lower() == "true"
