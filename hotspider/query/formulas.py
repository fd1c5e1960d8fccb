"""Works out `date()`, `hour()` and CASE for a row."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from hotspider.query.conditions import compile_condition, iso_time
from hotspider.query.syntax import Field, Formula, Literal, Result, TimePart, predicates
from hotspider.query.values import as_time, leaves, lookup

Reader = Callable[[dict[str, Any]], Any]


def has_aggregate(field: Field) -> bool:
    return bool(field.function or (field.formula and any(map(has_aggregate, fields_in(field.formula)))))


def fields_in(formula: Formula) -> Iterator[Field]:
    if isinstance(formula, TimePart):
        yield formula.field
        return
    for condition, _ in formula.branches:
        yield from (predicate.field for predicate in predicates(condition))
    results = (*(result for _, result in formula.branches), formula.otherwise)
    yield from (result for result in results if isinstance(result, Field))


def compile_formula(formula: Formula) -> Reader:
    """A function of a row's fields, which must hold the value of any formula inside this one."""
    if isinstance(formula, TimePart):
        return lambda fields: _time_part(formula, next(leaves(lookup(fields, formula.field.path)), None))
    branches = [(compile_condition(condition), _reader(result)) for condition, result in formula.branches]
    otherwise = _reader(formula.otherwise)
    return lambda fields: next((read for holds, read in branches if holds(fields)), otherwise)(fields)


def _reader(result: Result) -> Reader:
    if isinstance(result, Field):
        return lambda fields: lookup(fields, result.path)
    constant = (result.text if result.quoted else result.number) if isinstance(result, Literal) else None
    return lambda _: constant


def _time_part(part: TimePart, value: Any) -> str | int | None:
    """None for a value that is not a time."""
    if time := as_time(value) or iso_time(value, part.zone):
        with suppress(OverflowError):
            local = time.astimezone(part.zone)
            return local.hour if part.unit == "hour" else local.date().isoformat()
    return None
