"""What `hotspider reparse` has in common for lists and sites."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Literal

from hotspider.storage.store import Store
from hotspider.trends.scope import Period

_SAME_TIME = timedelta(minutes=2)  # "5 minutes ago" is counted from a slightly different moment

ThroughPipelines = Callable[[list[Any]], Awaitable[list[Any]]]
"""Takes entries or pages, and gives what leaves the pipelines. Raises SourceError if one failed."""


@dataclass(kw_only=True)
class Outcome:
    """What became of one archived visit to a list or a page."""

    taken_at: datetime
    outcome: Literal["added", "mended", "unchanged", "unreadable"]
    rows: int = 0
    rows_added: int = 0
    rows_removed: int = 0
    fields: dict[str, int] = field(default_factory=dict)
    """For each field, in how many of the stored rows it changes."""
    example: str | None = None
    lacks_pages: bool = False
    lacks_details: int = 0
    problem: str | None = None


class Reparse(ABC):
    def __init__(self, files: list[Path], period: Period, *, dry_run: bool) -> None:
        self.files, self.period, self.dry_run = files, period, dry_run
        self.outcomes: list[Outcome] = []
        self.damaged: list[Path] = []
        self.is_done = False

    @abstractmethod
    async def run(self, store: Store, through_pipelines: ThroughPipelines) -> None: ...


def is_same_time(first: Any, second: Any) -> bool:
    are_times = isinstance(first, datetime) and isinstance(second, datetime)
    return are_times and abs(first - second) <= _SAME_TIME
