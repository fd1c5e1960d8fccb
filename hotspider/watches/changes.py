"""Says what changed: in an entry's fields, or in a page's text."""

from collections.abc import Callable, Iterable
from itertools import takewhile
from operator import eq
from typing import Any

from hotspider.parsing.fields import as_text
from hotspider.watches.matching import SENTENCE_END, Record, field_of

_MOST_SENTENCES = 3  # removed, and as many added
_LEAD = 60  # characters that are kept before the first difference


def changed_fields(names: Iterable[str], old: Record, new: Record) -> list[dict[str, Any]]:
    pairs = ({"field": name, "old": field_of(old, name), "new": field_of(new, name)} for name in names)
    return [pair for pair in pairs if pair["old"] != pair["new"]]


def tell_fields(changes: list[dict[str, Any]]) -> str:
    def shown(value: Any) -> str:
        return "(none)" if value is None else " ".join(as_text(value).split())

    def told(change: dict[str, Any]) -> str:
        old, new = _from_difference(shown(change["old"]), shown(change["new"]))
        return f"{change['field']}: {old[: 2 * _LEAD]}{'…' * (len(old) > 2 * _LEAD)} → {new}"

    return "\n".join(map(told, changes))


def tell_diff(diff: str, is_wanted: Callable[[str], bool]) -> str:
    """The sentences that a page lost and gained. If it gained some that are wanted, only those are shown."""
    old, new = (
        [one for line in diff.split("\n") if line[:1] == sign for one in _sentences(line[1:])]
        for sign in "-+"
    )
    removed, added = [one for one in old if one not in new], [one for one in new if one not in old]
    lost, gained = removed[:_MOST_SENTENCES], (list(filter(is_wanted, added)) or added)[:_MOST_SENTENCES]
    more = len(removed) + len(added) - len(lost) - len(gained)
    for index, pair in enumerate(zip(lost, gained, strict=False)):
        lost[index], gained[index] = _from_difference(*pair)
    lines = [*(f"- {one}" for one in lost), *(f"+ {one}" for one in gained)]
    return "\n".join([*lines, f"and {more} more changed"] if more else lines)


def _sentences(line: str) -> list[str]:
    return list(filter(None, map(str.strip, SENTENCE_END.split(line))))


def _from_difference(old: str, new: str) -> tuple[str, str]:
    """A message cuts a long line, so a long beginning that the two share is left out."""
    start = sum(takewhile(bool, map(eq, old, new))) - _LEAD
    return (f"…{old[start:]}", f"…{new[start:]}") if start > _LEAD // 2 else (old, new)
