"""The job that a worker does for a table that fetches: read what was fetched, and answer from it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice, tee
from typing import Any

from hotspider.errors import Cause, SourceError
from hotspider.query.errors import QueryError, suggestion
from hotspider.query.evaluation import evaluate
from hotspider.query.plan import Plan
from hotspider.query.syntax import Cut, Field, predicates
from hotspider.query.values import Row, leaves, lookup

_NAMES_SHOWN = 20
_NAMES_COMPARED = 1000


@dataclass(frozen=True, slots=True)
class Batch:
    """The rows of one fetch, not read yet."""

    read: Callable[[], Iterable[Row]]
    url: str = ""
    keys: Mapping[str, str] = field(default_factory=dict)
    """What it was fetched with. Each serves as a field of the rows that have none of its name."""


def answer_from(
    plan: Plan, batches: dict[int, Batch], window: Cut, max_rows: int, table_keys: list[str] | None
) -> tuple[list[Row], dict[int, tuple[Cause, str, str]], list[str]]:
    """The answer, why each batch that could not be read could not, and notes on fields that no row has.

    `table_keys` is None for a table whose fields are known, and so have been checked.
    """
    failures = {}

    def rows() -> Iterator[Row]:
        for number, batch in batches.items():
            keys = {name: value for name, value in batch.keys.items() if name in plan.reads}
            try:
                for row in islice(batch.read(), window.offset, window.end):
                    row.url = batch.url
                    row.fields |= {name: value for name, value in keys.items() if name not in row.fields}
                    yield row
            except SourceError as error:
                failures[number] = (error.cause, error.message, error.advice)

    if table_keys is None or not plan.named:
        return evaluate(plan, rows(), max_rows), failures, []
    first, again = tee(rows())
    answer = evaluate(plan, first, max_rows)
    return answer, failures, absent_fields(plan, table_keys, again, answer)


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
    for named in absent if read else ():
        depth, names = _last_level(named, read)
        if named.path[depth] in names:  # it is there, and empty
            continue
        is_tested = any(one.field == named for one in predicates(plan.where))
        hint = suggestion(named.path[depth], [*(keys if is_tested and not depth else ()), *names])
        if hint and not any(_has_value(row.fields) for row in answer):
            raise QueryError(f"No row has the field {named}.{hint}", named.at)
        owner = ".".join(named.path[:depth]) or "A row"
        known = f" {owner} has {', '.join(names[:_NAMES_SHOWN])}." if names else ""
        notes.append(f"No row has the field {named}.{hint or known}")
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
