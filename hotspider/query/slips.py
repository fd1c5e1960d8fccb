"""Notices the names in a statement that no row of a document has."""

from collections.abc import Iterable, Iterator
from typing import Any

from hotspider.query.errors import QueryError, suggestion
from hotspider.query.plan import Plan
from hotspider.query.syntax import Field, predicates
from hotspider.query.values import Row, leaves, lookup

_NAMES_SHOWN = 20
_NAMES_COMPARED = 1000


def absent_fields(plan: Plan, keys: Iterable[str], rows: Iterable[Row], answer: list[Row]) -> list[str]:
    """A note on each, since a document may simply lack an optional field. `keys` are those of the table.

    Raises `QueryError` if a name is close to one that exists, and the answer is empty without it.
    """
    absent, read = list(plan.named), []
    for row in rows:
        read.append(row.fields)
        if not (
            absent := [one for one in absent if next(leaves(lookup(row.fields, one.path)), None) is None]
        ):
            break
    notes = []
    for field in absent if read else ():
        depth, names = _last_level(field, read)
        if field.path[depth] in names:  # it is there, and empty
            continue
        is_tested = any(one.field == field for one in predicates(plan.where))
        hint = suggestion(field.path[depth], [*(keys if is_tested and not depth else ()), *names])
        if hint and not any(_has_value(row.fields) for row in answer):
            raise QueryError(f"No row has the field {field}.{hint}", field.at)
        owner = ".".join(field.path[:depth]) or "A row"
        known = f" {owner} has {', '.join(names[:_NAMES_SHOWN])}." if names else ""
        notes.append(f"No row has the field {field}.{hint or known}")
    return notes


def _last_level(field: Field, records: list[Any]) -> tuple[int, list[str]]:
    """How many of the path's names lead somewhere, and the names that could come next."""
    depth = 0
    while depth + 1 < len(field.path):
        inner = [
            one for record in records if (one := lookup(record, field.path[depth : depth + 1])) is not None
        ]
        if not inner:
            break
        depth, records = depth + 1, inner
    return depth, list(dict.fromkeys(_names_in(records)))[:_NAMES_COMPARED]


def _names_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
    for inner in value if isinstance(value, list) else ():
        yield from _names_in(inner)


def _has_value(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_has_value, value.values() if isinstance(value, dict) else value))
    return value is not None
