"""Turns YQL's `| function(arguments)` into steps."""

from hotspider.query.errors import QueryError, suggestion
from hotspider.query.literals import count_of, flag_of
from hotspider.query.syntax import Cut, Field, Literal, Order, Reverse, Sort, Step, Tail, Unique

Argument = tuple[str | None, Literal]

# The first parameter of each is required.
_PARAMETERS = {
    "sort": ("field", "descending"),
    "unique": ("field", "hiderepeatcount"),
    "tail": ("count",),
    "truncate": ("count",),
    "reverse": (),
}


def pipe_step(name: str, arguments: list[Argument], at: int | None) -> Step:
    name = name.lower()
    if name not in _PARAMETERS:
        known = ", ".join(_PARAMETERS)
        raise QueryError(f"Cannot find function {name}.{suggestion(name, _PARAMETERS)} Expected {known}.", at)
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
    parameters = _PARAMETERS[name]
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
