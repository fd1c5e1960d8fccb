"""Resolves a select's names into a plan, in which every field is a plain path."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from hotspider.query.conditions import has_aggregate
from hotspider.query.errors import LimitError, QueryError, suggestion
from hotspider.query.limits import MAX_DOCUMENT_NESTING
from hotspider.query.syntax import (
    ALWAYS,
    TEXT_TESTS,
    Case,
    Column,
    Condition,
    Field,
    Formula,
    Literal,
    Order,
    Predicate,
    Result,
    Select,
    Sort,
    Step,
    TimePart,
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
    DATE = "date"
    """Text such as 2026-01-31."""
    ANY = "any"


Schema = Mapping[str, Kind]


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    """What to do with a table's rows, in this order."""

    formulas: Mapping[str, Formula] = field(default_factory=dict)
    """Each adds a field of that name to the row, and may read those before it."""
    where: Condition = ALWAYS
    groups: tuple[Field, ...] = ()
    aggregates: tuple[Field, ...] = ()
    """With these or `groups`, a row is made for each group. Its keys are the `str()` of those fields."""
    group_formulas: Mapping[str, Formula] = field(default_factory=dict)
    having: Condition = ALWAYS
    steps: tuple[Step, ...] = ()
    columns: tuple[Column, ...] = ()
    kinds: Schema
    """Of the table's columns, the formulas and the aggregates, where known."""
    named: tuple[Field, ...] = ()
    """The table's fields that the statement names."""

    @property
    def reads(self) -> frozenset[str]:
        """The columns that those fields are in."""
        return frozenset(one.path[0] for one in self.named)

    @property
    def is_grouped(self) -> bool:
        return bool(self.groups or self.aggregates)

    def kind_of(self, field: Field) -> Kind:
        return _kind_of(field, self.kinds)


def make_plan(select: Select, schema: Schema | None) -> Plan:
    """`schema` is None where only the document knows its fields."""
    names = _Names(select, schema)
    columns = tuple(replace(column, field=names.in_answer(column.field)) for column in select.columns)
    having = names.in_condition(select.having, names.after_where)
    steps = tuple(map(names.in_step, select.steps))
    where = names.in_condition(select.where, names.in_table)
    plan = Plan(
        formulas=names.formulas,
        where=where,
        groups=names.groups,
        aggregates=tuple(names.aggregates),
        group_formulas=names.group_formulas,
        having=having,
        steps=steps,
        columns=columns,
        kinds=names.kinds,
        named=tuple(names.named),
    )
    if (first := next(predicates(having), None)) and not plan.is_grouped:
        raise QueryError("HAVING needs GROUP BY. To filter rows, use WHERE.", first.field.at)
    _check_outputs(select.columns)
    return plan


Resolver = Callable[[Field], Field]


class _Names:
    def __init__(self, select: Select, schema: Schema | None) -> None:
        self._select, self._schema = select, schema
        self._aliases = {column.output: column.field for column in select.columns}
        self.kinds = dict(schema or {})
        self.named: dict[Field, None] = {}
        self.aggregates: dict[Field, None] = {}
        self.formulas: dict[str, Formula] = {}
        self.group_formulas: dict[str, Formula] = {}
        self.groups = tuple(dict.fromkeys(self.in_table(self._unaliased(f)) for f in select.groups))
        self._is_grouped = bool(self.groups) or any(has_aggregate(column.field) for column in select.columns)
        if self.groups and not select.columns:
            raise QueryError(
                "With GROUP BY, name the fields and aggregates in place of *.", self.groups[0].at
            )

    def in_table(self, field: Field) -> Field:
        if field.function:
            raise QueryError(
                f"{field} cannot be used here. Filter groups with GROUP BY ... HAVING.", field.at
            )
        if field.formula:
            return self._worked_out(field, self.in_table, self.formulas)
        if len(field.path) > MAX_DOCUMENT_NESTING:
            raise LimitError(f"The path has more names than the limit of {MAX_DOCUMENT_NESTING}.", field.at)
        name = field.path[0]
        if self._schema is not None and name not in self._schema:
            hint = suggestion(name, self._schema) or f" It has {', '.join(self._schema)}."
            raise QueryError(f"The table {self._select.table} has no field {name}.{hint}", field.at)
        self.named[field] = None
        return field

    def in_answer(self, field: Field) -> Field:
        if not self._is_grouped:
            return self.in_table(field)
        if field.function:
            if field.path:
                self.in_table(replace(field, function=None, distinct=False))
            self.aggregates[replace(field, formula=None)] = None
            own_kind = _kind_of(field, self.kinds)
            self.kinds[str(field)] = own_kind if field.function in ("min", "max") else Kind.NUMBER
        elif field.formula and Field(field.path) not in self.groups:
            return self._worked_out(field, self.in_answer, self.group_formulas)
        elif self.in_table(field) not in self.groups:
            raise QueryError(f"{field} must be in GROUP BY, or inside an aggregate such as max().", field.at)
        return Field((str(field),), at=field.at)

    def after_where(self, field: Field) -> Field:
        return field if field.path == (REPEAT_COUNT,) else self.in_answer(self._unaliased(field))

    def in_step(self, step: Step) -> Step:
        if isinstance(step, Sort):
            return Sort(tuple(Order(self.after_where(o.field), o.descending) for o in step.orders))
        return Unique(self.after_where(step.field)) if isinstance(step, Unique) else step

    def in_condition(self, condition: Condition, resolve: Resolver) -> Condition:
        resolved = {one: replace(one, field=resolve(one.field)) for one in predicates(condition)}
        checked = {old: _checked(new, _kind_of(new.field, self.kinds)) for old, new in resolved.items()}
        return substitute(condition, checked)

    def _unaliased(self, field: Field) -> Field:
        return field if field.function else replace(self._aliases.get(field.path, field), at=field.at)

    def _worked_out(self, field: Field, resolve: Resolver, formulas: dict[str, Formula]) -> Field:
        """The plain field that holds the formula's value, once that is among `formulas`."""
        (name,), formula = field.path, field.formula
        if isinstance(formula, TimePart):
            inner = resolve(formula.field)
            if _kind_of(inner, self.kinds) is Kind.NUMBER:
                raise QueryError(f"{formula.unit}() takes a time, and {inner} is a number.", inner.at)
            formulas[name] = replace(formula, field=inner)
            self.kinds[name] = Kind.NUMBER if formula.unit == "hour" else Kind.DATE
        elif formula:

            def result(given: Result) -> Result:
                return resolve(given) if isinstance(given, Field) else given

            branches = tuple(
                (self.in_condition(test, resolve), result(one)) for test, one in formula.branches
            )
            formulas[name] = Case(branches, result(formula.otherwise))
        return Field(field.path, at=field.at)


def _kind_of(field: Field, kinds: Schema) -> Kind:
    return kinds.get(field.path[0], Kind.ANY) if len(field.path) == 1 else Kind.ANY


def _check_outputs(columns: tuple[Column, ...]) -> None:
    fields: dict[tuple[str, ...], Field] = {}
    for column in columns:
        if fields.setdefault(column.output, column.field) != column.field:
            name = ".".join(column.output)
            raise QueryError(f"Two fields are called {name}. Rename one with AS.", column.field.at)


def _checked(predicate: Predicate, kind: Kind) -> Predicate:
    """A comparison that could never hold is a mistake, and an empty answer would hide it."""
    if predicate.select or predicate.operator in TEXT_TESTS:
        return predicate
    for value in predicate.values:
        if kind is Kind.NUMBER and value.number is None:
            raise QueryError(f"{predicate.field} is a number, and '{value.text}' is not.", value.at)
        if kind in (Kind.TIME, Kind.DATE) and value.time is None:
            example = "Expected such as '2026-01-31', '2026-01-31 08:00' or, for that long ago, '24h'."
            raise QueryError(f"{predicate.field} is a {kind}, and '{value.text}' is not. {example}", value.at)
    if kind is not Kind.DATE:
        return predicate
    days = (Literal(value.time.date().isoformat(), at=value.at) for value in predicate.values if value.time)
    return replace(predicate, values=tuple(days))
