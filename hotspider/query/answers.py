"""What a statement gives."""

from dataclasses import dataclass, field
from typing import Any

from hotspider.errors import SourceError
from hotspider.nested import map_leaves
from hotspider.query.syntax import Path
from hotspider.query.values import Row


@dataclass(slots=True)
class Fetch:
    """One document or list that a statement asked for. Times are seconds since the statement began."""

    url: str
    """Without its secrets."""
    started: float
    stopped: float = 0
    error: SourceError | None = None


@dataclass(slots=True)
class QueryResult:
    rows: list[Row]
    columns: list[Path]
    """Those that the statement named, or else every field that some row has."""
    fetches: list[Fetch]
    seconds: float
    notes: list[str] = field(default_factory=list)
    """Doubts about the statement, such as a field that no row has."""

    @property
    def failures(self) -> list[str]:
        return [f"{fetch.url}: {fetch.error}" for fetch in self.fetches if fetch.error]

    @property
    def has_only_failures(self) -> bool:
        return bool(self.fetches) and all(fetch.error for fetch in self.fetches)

    def records(self) -> list[dict[str, Any]]:
        """The rows as plain dicts."""
        return [map_leaves(row.fields, lambda v: str(v) if isinstance(v, str) else v) for row in self.rows]
