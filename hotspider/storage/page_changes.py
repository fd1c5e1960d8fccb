"""A readable record of how a page changed."""

import difflib
from itertools import islice, takewhile
from operator import eq

MAX_DIFF = 8000
"""Characters kept of one diff."""

_MAX_LINES = 2000  # difflib's time grows with the square of what it compares
_MAX_LINE = 500


def diff(before: str, after: str) -> str:
    """Removed lines start with `-`, added ones with `+`, and a line of context stands around them."""
    old, new = before.splitlines(), after.splitlines()
    same = sum(1 for _ in takewhile(bool, map(eq, old, new)))
    start = max(same - 1, 0)
    old, new = old[start : start + _MAX_LINES], new[start : start + _MAX_LINES]
    lines = islice(difflib.unified_diff(old, new, lineterm="", n=1), 3, None)
    text = "\n".join("…" if line.startswith("@@") else _shortened(line) for line in lines)
    return text if len(text) <= MAX_DIFF else text[:MAX_DIFF] + "…"


def _shortened(line: str) -> str:
    return line[:_MAX_LINE] + "…" if line.startswith(" ") and len(line) > _MAX_LINE else line
