"""What the spiders give: the entries of lists and the pages of sites."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any


def utc_now() -> datetime:
    """Now, cut to the milliseconds that MongoDB keeps, so that a stored time compares equal."""
    now = datetime.now(UTC)
    return now.replace(microsecond=now.microsecond // 1000 * 1000)


@dataclass(slots=True, kw_only=True)
class Entry:
    """One row of a list, at one moment."""

    source: str
    rank: int
    key: str
    title: str
    url: str | None = None
    heat: int | float | None = None
    published: datetime | None = None
    id: str | None = None
    fetched_at: datetime
    extra: dict[str, Any] = field(default_factory=dict)


@dataclass(slots=True)
class Snapshot:
    """A whole list at one moment, in rank order. Each key occurs once."""

    source: str
    taken_at: datetime
    entries: list[Entry]


@dataclass(slots=True, weakref_slot=True, kw_only=True)
class Page:
    """One page of a site."""

    source: str
    url: str
    title: str
    text: str
    markdown: str = ""
    published: datetime | None = None
    author: str | None = None
    depth: int
    status: int = 200
    fetched_at: datetime
    extra: dict[str, Any] = field(default_factory=dict)
