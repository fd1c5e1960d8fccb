"""Carries out a plan on rows in memory."""

import math
from collections.abc import Iterable, Mapping
from itertools import islice, product
from typing import Any

from hotspider.query.conditions import Check, compile_condition, compile_formula
from hotspider.query.errors import LimitError, QueryError
from hotspider.query.plan import REPEAT_COUNT, Kind, Plan
from hotspider.query.syntax import (
    Column,
    Condition,
    Cut,
    Field,
    Formula,
    Order,
    Path,
    Reverse,
    Sort,
    Step,
    Tail,
    Unique,
)
from hotspider.query.values import Row, as_number, as_text, identity, leaves, lookup, sort_key

GROUP_ROW = "row"


def evaluate(plan: Plan, rows: Iterable[Row], max_rows: int) -> list[Row]:
    """Reads no more of `rows` than the answer needs."""
    rows = _filtered(rows, plan.formulas, plan.where)
    if plan.is_grouped:
        rows = _grouped(plan, rows)
    rows = _filtered(rows, plan.group_formulas, plan.having)
    for step in plan.steps:
        rows = _apply(plan, step, rows)
    answer = list(islice(rows, max_rows + 1))
    if len(answer) > max_rows:
        raise LimitError(f"The answer has more rows than the limit of {max_rows:,}. Add a filter or a LIMIT.")
    if plan.columns:
        return [_projected(row, plan.columns) for row in answer]
    for row, name in product(answer, plan.formulas):
        row.fields.pop(name, None)
    return answer


def passing(plan: Plan, records: list[dict[str, Any]]) -> list[int]:
    """The positions of the records that pass the plan's WHERE."""
    passes = _row_check(plan.formulas, plan.where)
    return [n for n, record in enumerate(records) if passes(record)]


def _filtered(rows: Iterable[Row], formulas: Mapping[str, Formula], condition: Condition) -> Iterable[Row]:
    passes = _row_check(formulas, condition)
    return (row for row in rows if passes(row.fields))


def _row_check(formulas: Mapping[str, Formula], condition: Condition) -> Check:
    """It also gives the row the values of the formulas."""
    readers = [(name, compile_formula(formula)) for name, formula in formulas.items()]
    passes = compile_condition(condition)

    def check(fields: dict[str, Any]) -> bool:
        for name, read in readers:
            fields[name] = read(fields)
        return passes(fields)

    return check if readers else passes


def _apply(plan: Plan, step: Step, rows: Iterable[Row]) -> Iterable[Row]:
    match step:
        case Cut():
            return islice(rows, step.offset, step.end)
        case Sort(orders):
            return _sorted(plan, orders, rows)
        case Unique(field):
            is_needed = any(
                order.field.path == (REPEAT_COUNT,)
                for later in plan.steps
                if isinstance(later, Sort)
                for order in later.orders
            )
            return _unique(field, rows, counted=is_needed)
        case Tail(count):
            return list(rows)[-count:] if count else []
        case Reverse():
            return list(rows)[::-1]


def _sorted(plan: Plan, orders: Iterable[Order], rows: Iterable[Row]) -> list[Row]:
    result = list(rows)
    for order in reversed(list(orders)):
        values = [lookup(row.fields, order.field.path) for row in result]
        keys = list(map(sort_key(values, is_text=plan.kind_of(order.field) is Kind.TEXT), values))
        result = [result[n] for n in sorted(range(len(keys)), key=keys.__getitem__, reverse=order.descending)]
    return result


def _partition(fields: Iterable[Field], rows: Iterable[Row]) -> list[list[Row]]:
    paths = [field.path for field in fields]
    groups: dict[tuple[Any, ...], list[Row]] = {}
    for row in rows:
        groups.setdefault(tuple(identity(lookup(row.fields, path)) for path in paths), []).append(row)
    return list(groups.values())


def _unique(field: Field, rows: Iterable[Row], *, counted: bool) -> list[Row]:
    groups = _partition([field], rows)
    if counted:
        for group in groups:
            group[0].fields[REPEAT_COUNT] = len(group)
    return [group[0] for group in groups]


def _grouped(plan: Plan, rows: Iterable[Row]) -> list[Row]:
    """A row for each group, in the order of the groups' values."""
    result = []
    for group in _partition(plan.groups, rows) if plan.groups else [list(rows)]:
        keys = {str(field): lookup(group[0].fields, field.path) for field in plan.groups}
        totals = {str(field): _aggregate(plan, field, group) for field in plan.aggregates}
        result.append(Row(GROUP_ROW, keys | totals, group[0].url if group else ""))
    return _sorted(plan, (Order(Field((str(field),))) for field in plan.groups), result)


def _aggregate(plan: Plan, field: Field, rows: list[Row]) -> Any:
    if not field.path:
        return len(rows)
    values = [leaf for row in rows for leaf in leaves(lookup(row.fields, field.path))]
    if field.function == "count":
        return len(set(map(identity, values)) if field.distinct else values)
    if field.function in ("min", "max"):
        key = sort_key(values, is_text=plan.kind_of(field) is Kind.TEXT)
        return (min if field.function == "min" else max)(filter(key, values), key=key, default=None)
    numbers = [_addend(value, field) for value in values if value != ""]
    total = sum(numbers) if all(isinstance(number, int) for number in numbers) else math.fsum(numbers)
    if field.function == "sum":
        return total
    return total / len(numbers) if numbers else None


def _addend(value: Any, field: Field) -> int | float:
    if (number := as_number(value)) is None:
        raise QueryError(
            f"{field} met '{as_text(value)[:40]}', which is not a number. Filter it out.", field.at
        )
    return number


def _projected(row: Row, columns: tuple[Column, ...]) -> Row:
    fields: dict[str, Any] = {}
    for column in columns:
        if column.output == column.field.path:
            fields = _merged(fields, _pruned(row.fields, column.output))
        else:
            fields = _merged(fields, _nested(column.output, lookup(row.fields, column.field.path)))
    return Row(row.name, fields, row.url, is_json=row.is_json)


def _pruned(value: Any, path: Path) -> Any:
    """`value` with only the branch that leads to `path`: YQL's projection keeps the nesting."""
    if not path:
        return value
    if isinstance(value, list) and not path[0].isdecimal():
        return [_pruned(inner, path) for inner in value]
    return {path[0]: _pruned(lookup(value, path[:1]), path[1:])}


def _nested(path: Path, value: Any) -> Any:
    return {path[0]: _nested(path[1:], value)} if path else value


def _merged(left: Any, right: Any) -> Any:
    if isinstance(left, dict) and isinstance(right, dict):
        return left | {name: _merged(left.get(name), value) for name, value in right.items()}
    if isinstance(left, list) and isinstance(right, list) and len(left) == len(right):
        return list(map(_merged, left, right))
    return right if left is None else left
