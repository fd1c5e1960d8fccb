"""Resolves a select's names into a plan, in which every field is a plain path."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum

from hotspider.query.errors import LimitError, QueryError, suggestion
from hotspider.query.limits import MAX_DOCUMENT_NESTING
from hotspider.query.syntax import (
    ALWAYS,
    Column,
    Condition,
    Field,
    Order,
    Select,
    Sort,
    Step,
    Unique,
    predicates,
    substitute,
)

REPEAT_COUNT = "yahoo:repeatcount"
"""After `unique`, the number of rows that each row stands for."""


class Kind(StrEnum):
    TEXT = "text"
    NUMBER = "number"
    TIME = "time"
    ANY = "any"


Schema = Mapping[str, Kind]


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    """What to do with a table's rows, in this order."""

    where: Condition = ALWAYS
    groups: tuple[Field, ...] = ()
    aggregates: tuple[Field, ...] = ()
    """With these or `groups`, a row is made for each group. Its keys are the `str()` of those fields."""
    having: Condition = ALWAYS
    steps: tuple[Step, ...] = ()
    columns: tuple[Column, ...] = ()
    kinds: Schema
    """Of the table's columns and the aggregates, where known."""
    reads: frozenset[str] = frozenset()
    """The table's columns that the statement names."""

    @property
    def is_grouped(self) -> bool:
        return bool(self.groups or self.aggregates)

    def kind_of(self, field: Field) -> Kind:
        return self.kinds.get(field.path[0], Kind.ANY) if len(field.path) == 1 else Kind.ANY


def make_plan(select: Select, schema: Schema | None) -> Plan:
    """`schema` is None where only the document knows its fields."""
    names = _Names(select, schema)
    columns = tuple(replace(column, field=names.in_answer(column.field)) for column in select.columns)
    having = {p: replace(p, field=names.after_where(p.field)) for p in predicates(select.having)}
    steps = tuple(map(names.in_step, select.steps))
    for predicate in predicates(select.where):
        names.in_table(predicate.field)
    plan = Plan(
        where=select.where,
        groups=names.groups,
        aggregates=tuple(names.aggregates),
        having=substitute(select.having, having),
        steps=steps,
        columns=columns,
        kinds=names.kinds,
        reads=frozenset(names.reads),
    )
    if having and not plan.is_grouped:
        raise QueryError("HAVING needs GROUP BY. To filter rows, use WHERE.", next(iter(having)).field.at)
    _check_outputs(select.columns)
    _check_literals(plan)
    return plan


class _Names:
    def __init__(self, select: Select, schema: Schema | None) -> None:
        self._select, self._schema = select, schema
        self._aliases = {column.output: column.field for column in select.columns}
        self.kinds = dict(schema or {})
        self.reads: set[str] = set()
        self.aggregates: dict[Field, None] = {}
        self.groups = tuple(dict.fromkeys(self.in_table(self._unaliased(f)) for f in select.groups))
        self._is_grouped = bool(self.groups) or any(column.field.function for column in select.columns)
        if self.groups and not select.columns:
            raise QueryError(
                "With GROUP BY, name the fields and aggregates in place of *.", self.groups[0].at
            )

    def in_table(self, field: Field) -> Field:
        if field.function:
            raise QueryError(
                f"{field} cannot be used here. Filter groups with GROUP BY ... HAVING.", field.at
            )
        if len(field.path) > MAX_DOCUMENT_NESTING:
            raise LimitError(f"The path has more names than the limit of {MAX_DOCUMENT_NESTING}.", field.at)
        name = field.path[0]
        if self._schema is not None and name not in self._schema:
            hint = suggestion(name, self._schema) or f" It has {', '.join(self._schema)}."
            raise QueryError(f"The table {self._select.table} has no field {name}.{hint}", field.at)
        self.reads.add(name)
        return field

    def in_answer(self, field: Field) -> Field:
        if not self._is_grouped:
            return self.in_table(field)
        if field.function:
            if field.path:
                self.in_table(Field(field.path, at=field.at))
            self.aggregates[field] = None
            own_kind = self.kinds.get(".".join(field.path), Kind.ANY)
            self.kinds[str(field)] = own_kind if field.function in ("min", "max") else Kind.NUMBER
        elif self.in_table(field) not in self.groups:
            raise QueryError(f"{field} must be in GROUP BY, or inside an aggregate such as max().", field.at)
        return Field((str(field),), at=field.at)

    def after_where(self, field: Field) -> Field:
        return field if field.path == (REPEAT_COUNT,) else self.in_answer(self._unaliased(field))

    def in_step(self, step: Step) -> Step:
        if isinstance(step, Sort):
            return Sort(tuple(Order(self.after_where(o.field), o.descending) for o in step.orders))
        return Unique(self.after_where(step.field)) if isinstance(step, Unique) else step

    def _unaliased(self, field: Field) -> Field:
        return field if field.function else replace(self._aliases.get(field.path, field), at=field.at)


def _check_outputs(columns: tuple[Column, ...]) -> None:
    fields: dict[tuple[str, ...], Field] = {}
    for column in columns:
        if fields.setdefault(column.output, column.field) != column.field:
            name = ".".join(column.output)
            raise QueryError(f"Two fields are called {name}. Rename one with AS.", column.field.at)


def _check_literals(plan: Plan) -> None:
    """A comparison that could never hold is a mistake, and an empty answer would hide it."""
    for predicate in (*predicates(plan.where), *predicates(plan.having)):
        if predicate.select or predicate.operator in ("like", "matches"):
            continue
        kind = plan.kind_of(predicate.field)
        for value in predicate.values:
            if kind is Kind.NUMBER and value.number is None:
                raise QueryError(f"{predicate.field} is a number, and '{value.text}' is not.", value.at)
            if kind is Kind.TIME and value.time is None:
                example = "Expected such as '2026-01-31', '2026-01-31 08:00' or, for that long ago, '24h'."
                raise QueryError(
                    f"{predicate.field} is a time, and '{value.text}' is not. {example}", value.at
                )
