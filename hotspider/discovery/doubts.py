"""The reasons for which a list that was found may not be the one that was meant."""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import Any, Protocol

from hotspider.discovery.evidence import Examples
from hotspider.items import Entry

_FAINT = 0.6
_CLOSE = 0.65


class Doubt(StrEnum):
    """Each value is a sentence for the user."""

    RIVAL = "Another list on the page looks almost as likely."
    FAINT = "These rows do not look much like a page's main list."
    TITLE = "Another text in these rows could be the title."
    PARTIAL = "The page has more rows like these, which were left out."
    COLUMN = "An example of a column was not found in these rows."


class _Found(Protocol):
    @property
    def keys(self) -> dict[str, Any]: ...
    @property
    def entries(self) -> list[Entry]: ...
    @property
    def score(self) -> float: ...


def doubts_about(best: _Found, others: Sequence[_Found], examples: Examples) -> tuple[Doubt, ...]:
    found = set(_doubts(best, others, examples))
    return tuple(doubt for doubt in Doubt if doubt in found)


def _doubts(best: _Found, others: Sequence[_Found], examples: Examples) -> Iterator[Doubt]:
    if best.score < _FAINT and not examples.are_binding:
        yield Doubt.FAINT
    if examples.columns.keys() - best.keys.get("fields", {}).keys():
        yield Doubt.COLUMN
    ours = {entry.title for entry in best.entries}
    for other in others:
        theirs = {entry.title for entry in other.entries}
        shared = len(ours & theirs)
        # A part of the list is no rival, unless it took several selectors to join it to much else.
        is_patched = ", " in str(best.keys.get("rows")) and len(theirs) < 0.85 * len(ours)
        if other.score < _CLOSE * best.score or (shared > 0.8 * len(theirs) and not is_patched):
            continue
        if other.keys.get("rows") == best.keys.get("rows"):
            yield Doubt.TITLE
        else:
            yield Doubt.PARTIAL if shared > 0.8 * len(ours) else Doubt.RIVAL
