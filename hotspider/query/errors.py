"""What can be wrong with a statement."""

from collections.abc import Iterable
from difflib import get_close_matches

from hotspider.errors import UsageError


class QueryError(UsageError):
    """The statement cannot be answered. `at` is the offset of the fault in its text, where that is known."""

    def __init__(self, message: str, at: int | None = None) -> None:
        super().__init__(message)
        self.at = at

    def pointer(self, statement: str) -> str:
        """The statement's faulty line with a caret under the place, or nothing."""
        from rich.cells import cell_len

        if self.at is None or not statement.strip():
            return ""
        before = statement[: self.at].rpartition("\n")[2][-60:].replace("\t", " ")
        after = statement[self.at :].partition("\n")[0][:40]
        return f"{before}{after}\n{' ' * cell_len(before)}^"


class LimitError(QueryError):
    """The statement asks for more than `Limits` allows."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    spellings = {choice.lower(): choice for choice in choices}
    nearest = get_close_matches(word.lower(), list(spellings), n=1)
    return f" Did you mean {spellings[nearest[0]]}?" if nearest else ""
