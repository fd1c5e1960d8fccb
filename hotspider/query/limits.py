"""How much one statement may ask for."""

from dataclasses import dataclass

MAX_LENGTH = 10_000
"""Characters of a statement, and of a variable."""
MAX_NESTING = 20
"""Parentheses inside each other, those of sub-selects included."""
MAX_DOCUMENT_NESTING = 100
"""Levels of a row from a JSON, XML or HTML document, and names in a dotted path."""
PATTERN_SECONDS = 1.0
"""For one MATCHES on one value."""


@dataclass(frozen=True, slots=True)
class Limits:
    seconds: float
    fetches: int
    rows: int
    """In an answer, that of a sub-select too."""
    megabytes: int
    """Read from sites and from the store, and in an answer."""


HTTP_LIMITS = Limits(seconds=30, fetches=50, rows=5_000, megabytes=50)
LOCAL_LIMITS = Limits(seconds=600, fetches=500, rows=200_000, megabytes=250)
