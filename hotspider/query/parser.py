"""Text to a `Statement`, with YQL's pipes as steps.

A syntax error says where it is, and what could have stood there.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from functools import cache
from importlib.resources import files
from typing import Any

from lark import Lark, Token, Transformer, Tree, UnexpectedCharacters, UnexpectedToken, v_args
from lark.exceptions import VisitError

from hotspider.query.conditions import has_aggregate
from hotspider.query.errors import LimitError, QueryError, suggestion
from hotspider.query.limits import MAX_LENGTH, MAX_NESTING
from hotspider.query.literals import count_of, flag_of, literal
from hotspider.query.syntax import (
    ALWAYS,
    Case,
    Column,
    Condition,
    Cut,
    Describe,
    Field,
    Junction,
    Literal,
    Order,
    Path,
    Predicate,
    Result,
    Reverse,
    Select,
    ShowTables,
    Sort,
    Statement,
    Step,
    Tail,
    TimePart,
    Unique,
    negate,
    predicates,
)
from hotspider.query.values import as_number

_TERMINAL_WORDS = {
    "$END": "EOF",
    "PATH": "a name",
    "TABLE": "a table",
    "STRING": "a quoted string",
    "NUMBER": "a number",
    "VARIABLE": "a @variable",
}

_AGGREGATES = ("count", "min", "max", "sum", "avg")
_TIME_PARTS = ("date", "hour")

Argument = tuple[str | None, Literal]
# The first parameter of each is required.
_PIPE_PARAMETERS = {
    "sort": ("field", "descending"),
    "unique": ("field", "hiderepeatcount"),
    "tail": ("count",),
    "truncate": ("count",),
    "reverse": (),
}


def parse(text: str, variables: Mapping[str, Any], now: datetime) -> Statement:
    if len(text) > MAX_LENGTH:
        raise LimitError(f"The statement has {len(text):,} characters. The limit is {MAX_LENGTH:,}.")
    try:
        statement: Statement = Builder(variables, now).transform(_tree(text))
    except VisitError as error:
        raise error.orig_exc from None
    return statement


def is_unfinished(text: str) -> bool:
    """Whether it is right so far, but stops short."""
    try:
        _tree(text)
    except QueryError as error:
        return error.at == len(text.rstrip())
    return False


@cache
def _grammar() -> Lark:
    return Lark(files("hotspider.query").joinpath("grammar.lark").read_text("utf-8"), parser="lalr")


def _tree(text: str) -> Tree[Token]:
    parser: Any = _grammar().parse_interactive(text)  # Lark leaves its methods untyped
    depth, previous = 0, ""
    try:
        for token in parser.iter_parse():
            opens = token.type == "LPAR" or (previous == "CASE" and token.type in ("WHEN", "PATH", "CASE"))
            depth, previous = depth + opens - (token.type in ("RPAR", "END")), token.type
            if depth > MAX_NESTING:
                message = f"Parentheses and CASE nest deeper than the limit of {MAX_NESTING}."
                raise LimitError(message, token.start_pos)
        tree: Tree[Token] = parser.feed_eof()
    except UnexpectedCharacters as error:
        raise _syntax_error(text, error.pos_in_stream or 0, parser.accepts()) from None
    except UnexpectedToken as error:
        at = len(text.rstrip()) if error.token.type == "$END" else error.token.start_pos
        raise _syntax_error(text, at, parser.accepts()) from None
    return tree


def _syntax_error(text: str, at: int, expected: set[str]) -> QueryError:
    """In YQL's words, which count columns from 0."""
    found = re.match(r"\w{1,30}|\S", text[at:])
    got = found[0] if found else "<EOF>"
    words = sorted({_word_for(terminal) for terminal in expected})
    if got in ("'", '"') and "STRING" in expected:
        problem = "this quote is never closed"
    elif got in "“”‘’，（）＝":
        problem = f"'{got}' is typographic or full-width: type the plain character"
    elif len(words) == 1:
        problem = f"missing {words[0]} at '{got}'"
    else:
        problem = f"expecting {', '.join(words[:-1])} or {words[-1]} got '{got}'"
    line, column = text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at) - 1
    return QueryError(f"Query syntax error(s) [line {line}:{column} {problem}]", at)


def _word_for(terminal: str) -> str:
    if terminal in _TERMINAL_WORDS:
        return _TERMINAL_WORDS[terminal]
    spelling = _grammar().get_terminal(terminal).pattern.value
    return spelling.upper() if spelling.isalpha() else f"'{spelling}'"


def _path(token: Token) -> Path:
    """Outside backticks a namespace prefix is dropped, as it is from the rows."""
    return tuple(
        quoted or bare.rpartition(":")[2] for quoted, bare in re.findall(r"`([^`]+)`|([^.]+)", token)
    )


def _default_name(field: Field) -> str:
    """`max_heat` for `max(heat)`, and `date_first_seen` for `date(first_seen)`."""
    words = field.path
    if isinstance(field.formula, TimePart):
        words = (field.formula.unit, _default_name(field.formula.field))
    elif field.formula:
        words = ("case",)
    return "_".join((field.function, *words) if field.function else words)


@v_args(inline=True)
class Builder(Transformer[Token, Any]):
    """One method for each rule of grammar.lark."""

    def __init__(self, variables: Mapping[str, Any], now: datetime) -> None:
        super().__init__()
        self._variables, self._now = variables, now
        self._cases: dict[Case, int] = {}

    def start(self, *parts: Any) -> Any:
        return parts[-1]

    def show(self) -> ShowTables:
        return ShowTables()

    def describe(self, *tokens: Token) -> Describe:
        return Describe(tokens[-1].strip("`"), tokens[-1].start_pos)

    def select(self, *parts: Any) -> Select:
        distinct, columns, table, window, where, groups, having, orders, steps = parts
        if distinct and (groups or not columns or any(has_aggregate(column.field) for column in columns)):
            raise QueryError("DISTINCT takes named fields, and no GROUP BY or aggregate.", distinct.start_pos)
        return Select(
            table=table.strip("`"),
            at=table.start_pos,
            columns=columns,
            window=window or Cut(),
            where=where or ALWAYS,
            groups=tuple(column.field for column in columns) if distinct else groups or (),
            having=having or ALWAYS,
            steps=(Sort(orders), *steps) if orders else steps,
        )

    def columns(self, *parts: Any) -> tuple[Any, ...]:
        return parts

    groups = orders = branches = equal_branches = columns

    def column(self, field: Field, alias: Token | None) -> Column:
        if alias:
            return Column(field, (".".join(_path(alias)),))
        return Column(field, (_default_name(field),) if field.function or field.formula else field.path)

    def plain_field(self, path: Token) -> Field:
        return Field(_path(path), at=path.start_pos)

    def call(self, name: Token, distinct: Token | None = None, inner: Field | None = None) -> Field:
        function, at = name.lower(), name.start_pos
        if function not in (known := _AGGREGATES + _TIME_PARTS):
            raise QueryError(f"Cannot find function {name}. Expected {', '.join(known)}.", at)
        if function != "count" and (distinct or not inner):
            raise QueryError("Only count takes * or DISTINCT.", at)
        if inner and function in _TIME_PARTS:
            assert self._now.tzinfo
            return Field(
                (f"{function}({inner})",), at=at, formula=TimePart(function, inner, self._now.tzinfo)
            )
        if inner and has_aggregate(inner):
            raise QueryError("An aggregate cannot be inside another.", inner.at)
        return replace(inner or Field(()), function=function, distinct=bool(distinct), at=at)

    def case(self, word: Token, parts: tuple[Any, ...], otherwise: Token | Field | None) -> Field:
        conditions, results = parts[::2], map(self._result, parts[1::2])
        if any(predicate.select for condition in conditions for predicate in predicates(condition)):
            raise QueryError("A sub-select cannot be inside CASE.", word.start_pos)
        formula = Case(tuple(zip(conditions, results, strict=True)), self._result(otherwise))
        number = self._cases.setdefault(formula, len(self._cases) + 1)
        return Field((f"CASE #{number}",), at=word.start_pos, formula=formula)

    def case_of(self, word: Token, field: Field, parts: tuple[Any, ...], otherwise: Token | None) -> Field:
        tests = (
            part if n % 2 else Predicate(field, "in", (self._one(part),)) for n, part in enumerate(parts)
        )
        return self.case(word, tuple(tests), otherwise)

    def _result(self, given: Token | Field | None) -> Result:
        if isinstance(given, Token):
            return None if given.type == "NULL" else self._one(given)
        return given

    def window(self, *values: Token) -> Cut:
        *offset, count = (count_of(self._one(value)) for value in values)
        return Cut(sum(offset), count or None)

    def order(self, field: Field, direction: Token | None) -> Order:
        return Order(field, direction is not None and direction.type == "DESC")

    def steps(self, *parts: Any) -> tuple[Step, ...]:
        steps: list[Step] = []
        counts: dict[str, int] = {}  # of a LIMIT and an OFFSET side by side, which are one step
        for part in parts:
            if not isinstance(part, tuple):
                steps.append(part)
                counts = {}
                continue
            word, count = part
            if word.lower() in counts:
                raise QueryError(f"{word.upper()} is given twice.", word.start_pos)
            if counts:
                steps.pop()
            counts[word.lower()] = count
            steps.append(Cut(**counts))
        return tuple(steps)

    def cut(self, word: Token, value: Token) -> tuple[Token, int]:
        return word, count_of(self._one(value))

    def pipe(self, name: Token, *arguments: Argument) -> Step:
        return pipe_step(name, list(arguments), name.start_pos)

    def argument(self, name: Token | None, value: Token) -> Argument:
        return name, self._one(value)

    def any(self, *parts: Condition) -> Condition:
        return Junction(False, parts) if len(parts) > 1 else parts[0]

    def all(self, *parts: Condition) -> Condition:
        return Junction(True, parts) if len(parts) > 1 else parts[0]

    def negation(self, condition: Condition) -> Condition:
        return negate(condition)

    def comparison(self, field: Field, operator: Token, value: Token) -> Predicate:
        if operator in ("=", "!=", "<>"):
            return Predicate(field, "in", (self._one(value),), operator != "=")
        return Predicate(field, str(operator), (self._one(value),))

    def pattern(self, field: Field, negated: Token | None, operator: Token, value: Token) -> Predicate:
        return Predicate(field, operator.lower(), (self._one(value),), bool(negated))

    def membership(
        self, field: Field, negated: Token | None, inner: tuple[Literal, ...] | Select
    ) -> Predicate:
        if not isinstance(inner, Select):
            return Predicate(field, "in", inner, bool(negated))
        if len(inner.columns) != 1:
            raise QueryError("A sub-select must name exactly one field.", inner.at)
        return Predicate(field, "in", (), bool(negated), inner)

    def null_test(self, field: Field, negated: Token | None, _: Token) -> Predicate:
        return Predicate(field, "null", (), bool(negated))

    def value(self, token: Token) -> Token:
        return token

    operator = value

    def values(self, *tokens: Token) -> tuple[Literal, ...]:
        return tuple(value for token in dict.fromkeys(tokens) for value in self._literals(token))

    def _one(self, token: Token) -> Literal:
        values = self._literals(token)
        if len(values) != 1:
            raise QueryError(f"{token} is a list, which only IN (...) takes.", token.start_pos)
        return values[0]

    def _literals(self, token: Token) -> list[Literal]:
        value: Any = token.lower()
        if token.type == "VARIABLE":
            value = self._variable(token)
        elif token.type == "NUMBER" and (value := as_number(token)) is None:
            raise QueryError("This number is too large. Quote it to compare it as text.", token.start_pos)
        elif token.type == "STRING":
            # Only the quote mark is ever escaped, so that a regex keeps its backslashes.
            quote = token[0]
            value = re.sub(rf"(\\[^{quote}])|[\\{quote}]{quote}", lambda m: m[1] or quote, token[1:-1])
        values = value if isinstance(value, list | tuple | set) else [value]
        return [literal(inner, self._now, token.start_pos) for inner in values]

    def _variable(self, token: Token) -> Any:
        value = self._variables.get(token[1:])
        if value is None:
            hint = suggestion(token[1:], self._variables)
            raise QueryError(f"No value was given for the variable {token}.{hint}", token.start_pos)
        if isinstance(value, str) and len(value) > MAX_LENGTH:
            raise LimitError(
                f"{token} is longer than the limit of {MAX_LENGTH:,} characters.", token.start_pos
            )
        return value


def pipe_step(name: str, arguments: list[Argument], at: int | None) -> Step:
    """Turns YQL's `| function(arguments)` into steps."""
    name = name.lower()
    if name not in _PIPE_PARAMETERS:
        known = ", ".join(_PIPE_PARAMETERS)
        raise QueryError(
            f"Cannot find function {name}.{suggestion(name, _PIPE_PARAMETERS)} Expected {known}.", at
        )
    named = _named(name, arguments, at)
    match name:
        case "sort":
            return Sort(_orders(named))
        case "unique":
            return Unique(_field(named[0][1]))
        case "tail":
            return Tail(count_of(named[0][1]))
        case "truncate":
            return Cut(limit=count_of(named[0][1]))
    return Reverse()


def _named(name: str, arguments: list[Argument], at: int | None) -> list[tuple[str, Literal]]:
    """Every argument with its name, the required one first."""
    parameters = _PIPE_PARAMETERS[name]
    positions = dict(enumerate(parameters))
    named = [((key or positions.get(n, "")).lower(), value) for n, (key, value) in enumerate(arguments)]
    keys = [key for key, _ in named]
    repeats = name != "sort" and len(set(keys)) < len(keys)
    if repeats or not set(parameters[:1]) <= set(keys) <= set(parameters):
        usage = ", ".join(f"{parameter}=..." for parameter in parameters)
        raise QueryError(f"Expected {name}({usage}).", at)
    if named:
        named.insert(0, named.pop(keys.index(parameters[0])))
    return named


def _orders(arguments: list[tuple[str, Literal]]) -> tuple[Order, ...]:
    """Each `descending` belongs to the `field` before it."""
    orders: list[Order] = []
    for key, value in arguments:
        orders.append(Order(_field(value)) if key == "field" else Order(orders.pop().field, flag_of(value)))
    return tuple(orders)


def _field(value: Literal) -> Field:
    return Field(tuple(value.text.split(".")), at=value.at)
