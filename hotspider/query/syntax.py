"""A parsed statement. Each `at` is an offset in its text, for errors."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo

Path = tuple[str, ...]
TEXT_TESTS = ("like", "matches", "contains")


@dataclass(frozen=True, slots=True)
class Literal:
    """A value in a statement, in each of the ways that it can be read."""

    text: str
    number: int | float | None = None
    time: datetime | None = None
    quoted: bool = True
    at: int | None = field(default=None, compare=False)


Keys = dict[str, Literal]
"""One value for each of the inputs that a statement gives a table."""


@dataclass(frozen=True, slots=True)
class Field:
    """A dotted path, or an aggregate of one. The path of `count(*)` is empty.

    With a `formula`, the path is the one name under which a row holds the formula's value.
    """

    path: Path
    function: str | None = None
    distinct: bool = False
    at: int | None = field(default=None, compare=False)
    formula: "Formula | None" = None

    def __str__(self) -> str:
        name = ".".join(self.path) or "*"
        return f"{self.function}({'distinct ' * self.distinct}{name})" if self.function else name


@dataclass(frozen=True, slots=True)
class Column:
    field: Field
    output: Path
    """Where its value goes in a row of the answer."""


@dataclass(frozen=True, slots=True)
class Predicate:
    """`operator` is in, <, <=, >, >=, null or one of `TEXT_TESTS`. `a = b` is `a in (b)`."""

    field: Field
    operator: str
    values: tuple[Literal, ...] = ()
    negated: bool = False
    select: "Select | None" = None
    """Gives the values, once it has run."""


@dataclass(frozen=True, slots=True)
class Junction:
    """AND if `every`, else OR. There is no NOT: the parser moves it down to the predicates."""

    every: bool
    parts: "tuple[Condition, ...]"


Condition = Predicate | Junction
ALWAYS = Junction(True, ())


@dataclass(frozen=True, slots=True)
class TimePart:
    """`unit` is date or hour."""

    unit: str
    field: Field
    zone: tzinfo


Result = Literal | Field | None


@dataclass(frozen=True, slots=True)
class Case:
    branches: tuple[tuple[Condition, Result], ...]
    otherwise: Result = None


Formula = TimePart | Case


@dataclass(frozen=True, slots=True)
class Order:
    field: Field
    descending: bool = False


@dataclass(frozen=True, slots=True)
class Sort:
    orders: tuple[Order, ...]


@dataclass(frozen=True, slots=True)
class Cut:
    offset: int = 0
    limit: int | None = None

    @property
    def end(self) -> int | None:
        return None if self.limit is None else self.offset + self.limit


@dataclass(frozen=True, slots=True)
class Unique:
    field: Field


@dataclass(frozen=True, slots=True)
class Tail:
    count: int


@dataclass(frozen=True, slots=True)
class Reverse:
    pass


Step = Sort | Cut | Unique | Tail | Reverse


@dataclass(frozen=True, slots=True, kw_only=True)
class Select:
    table: str
    at: int | None = field(default=None, compare=False)
    columns: tuple[Column, ...] = ()
    """None of them means `*`."""
    window: Cut = Cut()
    """The `(offset, count)` after the table's name, which applies to each fetch."""
    where: Condition = ALWAYS
    groups: tuple[Field, ...] = ()
    having: Condition = ALWAYS
    steps: tuple[Step, ...] = ()
    """ORDER BY, LIMIT and the pipes, in the order in which they apply."""


@dataclass(frozen=True, slots=True)
class ShowTables:
    pass


@dataclass(frozen=True, slots=True)
class Describe:
    table: str
    at: int | None = field(default=None, compare=False)


Statement = Select | ShowTables | Describe


def predicates(condition: Condition) -> Iterator[Predicate]:
    if isinstance(condition, Predicate):
        yield condition
    else:
        for part in condition.parts:
            yield from predicates(part)


def conjuncts(condition: Condition) -> list[Condition]:
    """The conditions that must all hold."""
    if isinstance(condition, Junction) and condition.every:
        return [inner for part in condition.parts for inner in conjuncts(part)]
    return [condition]


def substitute(condition: Condition, changes: dict[Predicate, Predicate]) -> Condition:
    if isinstance(condition, Predicate):
        return changes.get(condition, condition)
    return Junction(condition.every, tuple(substitute(part, changes) for part in condition.parts))


def negate(condition: Condition) -> Condition:
    if isinstance(condition, Predicate):
        return replace(condition, negated=not condition.negated)
    return Junction(not condition.every, tuple(map(negate, condition.parts)))
