"""Works out a row's formulas, and whether it passes a WHERE or HAVING. pushdown.py must mean the same."""

import operator
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime, tzinfo
from typing import Any

from hotspider.query.errors import LimitError, QueryError
from hotspider.query.limits import PATTERN_SECONDS
from hotspider.query.syntax import (
    Condition,
    Field,
    Formula,
    Junction,
    Literal,
    Predicate,
    Result,
    TimePart,
    predicates,
)
from hotspider.query.values import as_number, as_text, as_time, leaves, lookup
from hotspider.text.keywords import has_all, like_regex, search_words

Check = Callable[[Any], bool]

_ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}

Reader = Callable[[dict[str, Any]], Any]


def compile_condition(condition: Condition) -> Check:
    """A function of a row's fields. As in SQL, a missing value passes neither a test nor its negation."""
    if isinstance(condition, Junction):
        parts, combine = (
            [compile_condition(part) for part in condition.parts],
            all if condition.every else any,
        )
        return lambda fields: combine(part(fields) for part in parts)
    path, negated = condition.field.path, condition.negated
    if condition.operator == "null":
        return lambda fields: (next(leaves(lookup(fields, path)), None) is None) != negated
    passes = _value_check(condition)

    def check(fields: Any) -> bool:
        found = list(leaves(lookup(fields, path)))
        return bool(found) and any(map(passes, found)) != negated

    return check


def _value_check(predicate: Predicate) -> Check:
    if predicate.operator == "in":
        return _is_one_of(predicate.values)
    (given,) = predicate.values
    if predicate.operator == "like":
        search = re.compile(like_regex(given.text)).search
        return lambda value: search(as_text(value)) is not None
    if predicate.operator == "contains":
        if not (keywords := search_words(given.text)):
            raise QueryError("CONTAINS needs a word to look for.", given.at)
        return lambda value: has_all(keywords, as_text(value))
    if predicate.operator == "matches":
        return _matches(given)
    return _is_ordered(_ORDERINGS[predicate.operator], given)


def _is_one_of(given: tuple[Literal, ...]) -> Check:
    texts = {each.text for each in given if each.quoted}
    numbers = {each.number for each in given} - {None}
    bare_numbers = {each.number for each in given if not each.quoted}
    times = {each.time for each in given}

    def check(value: Any) -> bool:
        if isinstance(value, str):
            return value in texts or (bool(bare_numbers) and as_number(value) in bare_numbers)
        if isinstance(value, datetime):
            return value in times
        return as_text(value) in texts if as_number(value) is None else value in numbers

    return check


def _is_ordered(holds: Callable[[Any, Any], bool], given: Literal) -> Check:
    def check(value: Any) -> bool:
        if given.number is not None:
            number = as_number(value)
            return number is not None and holds(number, given.number)
        if given.time and (time := as_time(value) or iso_time(value, given.time.tzinfo)):
            return holds(time, given.time)
        return isinstance(value, str) and holds(value, given.text)

    return check


def iso_time(value: Any, zone: tzinfo | None) -> datetime | None:
    """Text that names no zone is taken to be in `zone`."""
    try:
        time = datetime.fromisoformat(value)
    except (TypeError, ValueError):
        return None
    return time if time.tzinfo else time.replace(tzinfo=zone)


def _matches(given: Literal) -> Check:
    import regex

    try:
        pattern = regex.compile(given.text, regex.DOTALL)
    except (regex.error, RecursionError, ValueError, KeyError) as error:
        raise QueryError(f"The regex is not valid: {error}.", given.at) from None

    def check(value: Any) -> bool:
        try:
            return pattern.fullmatch(as_text(value), timeout=PATTERN_SECONDS) is not None
        except TimeoutError:
            message = f"The regex is too slow. The limit is {PATTERN_SECONDS:g} s for one value."
            raise LimitError(message, given.at) from None

    return check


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
