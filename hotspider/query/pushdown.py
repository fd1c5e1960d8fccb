"""Splits a plan into what MongoDB can do with exactly the same answer, and the rest.

That is whatever involves only columns of a known type. MATCHES, CONTAINS and CASE stay here.
"""

import re
from collections import deque
from collections.abc import Mapping
from dataclasses import replace

from hotspider.query.plan import Kind, Plan
from hotspider.query.syntax import (
    ALWAYS,
    TEXT_TESTS,
    Condition,
    Cut,
    Field,
    Junction,
    Predicate,
    Sort,
    TimePart,
    conjuncts,
)
from hotspider.storage import tables
from hotspider.storage.search import may_have
from hotspider.storage.store import Document
from hotspider.storage.tables import Filter, TableQuery, Total, Value
from hotspider.text.keywords import like_regex, search_words

_LONGEST_LIKE = 300  # MongoDB refuses a long regex
_MOST_IN_TEXT = 1_000_000  # and a command over 16 MB
_MOST_SEARCH_WORDS = 5

_REGEX_TOKEN = re.compile(
    r"""(?P<text>[^\\.^$|?*+(){}\[\]]|\\[!-/:-@\[-`{-~])
    |(?P<other>[.^$]|\\[dDwWsSbB]|\[(?!\^?\])(?:[^\\\[\]]|\\[^N])+\])
    |(?P<repeat>(?:[?*+]|\{\d+(?:,\d*)?\})[?+]?)
    |(?P<open>\((?:\?:|(?![?*])))
    |(?P<close>\))
    |(?P<bar>\|)
    |(?P<unknown>.)""",
    re.VERBOSE | re.DOTALL,
)
_MOST_REGEX_GROUPS = 50
_LONGEST_REQUIRED_TEXT = 100


def split(plan: Plan, collection: str, stored_names: Mapping[str, str]) -> tuple[TableQuery, Plan]:
    """The second plan applies to the rows that the selection gives. `stored_names` is by column."""
    columns = [stored_names[name] for name in (plan.reads if plan.columns else stored_names)]
    computed = _time_parts(plan, stored_names)
    stored_names = {**stored_names, **{name: name for name in computed}}
    where, plan = _split_where(plan, stored_names)
    selection = TableQuery(collection=collection, computed=computed, where=where, columns=columns)
    if plan.is_grouped:
        if plan.where != ALWAYS or not _can_group(plan, stored_names):
            return selection, plan
        selection = replace(
            selection,
            groups={str(field): stored_names[str(field)] for field in plan.groups},
            totals={str(field): _total(field, stored_names) for field in plan.aggregates},
            columns=[str(field) for field in (*plan.groups, *plan.aggregates)],
        )
        is_one_row = not plan.groups  # MongoDB leaves it out if nothing matches, so the steps stay here
        plan = replace(plan, formulas=plan.group_formulas, where=plan.having, groups=(), aggregates=())
        plan = replace(plan, group_formulas={}, having=ALWAYS)
        if is_one_row:
            return selection, plan
        stored_names = {name: name for name in selection.columns}
        having, plan = _split_where(plan, stored_names)
        selection = replace(selection, having=having)
    return _split_steps(selection, plan, stored_names)


def _time_parts(plan: Plan, stored_names: Mapping[str, str]) -> dict[str, Document]:
    """MongoDB knows a zone by its name, which the machine's own may lack."""
    return {
        name: (tables.date_of if part.unit == "date" else tables.hour_of)(stored_names[str(part.field)], zone)
        for name, part in plan.formulas.items()
        if isinstance(part, TimePart) and plan.kind_of(part.field) is Kind.TIME
        if (zone := getattr(part.zone, "key", None)) not in (None, "local")
    }


def _split_where(plan: Plan, stored_names: Mapping[str, str]) -> tuple[Filter, Plan]:
    parts = [(part, _filter(part, plan, stored_names)) for part in conjuncts(plan.where)]
    rest = Junction(True, tuple(part for part, pushed in parts if pushed is None))
    filters = (pushed or _wider_filter(part, plan, stored_names) for part, pushed in parts)
    return tables.all_of(list(filter(None, filters))), replace(plan, where=rest)


def _wider_filter(condition: Condition, plan: Plan, stored_names: Mapping[str, str]) -> Filter | None:
    """One that passes every row that the condition does, and perhaps others."""
    if exact := _filter(condition, plan, stored_names):
        return exact
    if isinstance(condition, Junction):
        parts = [wider for part in condition.parts if (wider := _wider_filter(part, plan, stored_names))]
        if condition.every:
            return tables.all_of(parts)
        return tables.any_of(parts) if len(parts) == len(condition.parts) else None
    if condition.negated or plan.kind_of(condition.field) is not Kind.TEXT:
        return None
    column = stored_names.get(str(condition.field))
    if column and condition.operator == "contains":
        keywords = search_words(condition.values[0].text)[:_MOST_SEARCH_WORDS]
        return tables.all_of([may_have(keyword, column) for keyword in keywords])
    if column and condition.operator == "matches":
        texts = sorted(required_texts(condition.values[0].text))
        return tables.contains_one_of(column, texts) if 0 < sum(map(len, texts)) <= _LONGEST_LIKE else None
    return None


def _split_steps(
    selection: TableQuery, plan: Plan, stored_names: Mapping[str, str]
) -> tuple[TableQuery, Plan]:
    steps = list(plan.steps)
    sort = steps[0] if steps else None
    if isinstance(sort, Sort) and all(_is_stored(plan, one.field, stored_names) for one in sort.orders):
        order: dict[str, bool] = {}
        for each in sort.orders:
            order.setdefault(stored_names[str(each.field)], each.descending)
        selection = replace(selection, order=order)
        del steps[0]
    if steps and isinstance(cut := steps[0], Cut) and plan.where == ALWAYS:
        selection = replace(selection, offset=cut.offset, limit=cut.limit)
        del steps[0]
    return selection, replace(plan, steps=tuple(steps))


def _is_stored(plan: Plan, field: Field, stored_names: Mapping[str, str]) -> bool:
    """Whether MongoDB has the field, with a known type."""
    return plan.kind_of(field) is not Kind.ANY and field.path[0] in stored_names


def _can_group(plan: Plan, stored_names: Mapping[str, str]) -> bool:
    if plan.having != ALWAYS and not plan.groups:
        return False
    fields = [field for field in (*plan.groups, *plan.aggregates) if field.path]
    return all(_is_stored(plan, field, stored_names) for field in fields) and all(
        plan.kind_of(field) is Kind.NUMBER for field in fields if field.function in ("sum", "avg")
    )


def _total(field: Field, stored_names: Mapping[str, str]) -> Total:
    return Total(str(field.function), stored_names[field.path[0]] if field.path else None, field.distinct)


def _filter(condition: Condition, plan: Plan, stored_names: Mapping[str, str]) -> Filter | None:
    if isinstance(condition, Junction):
        parts = [pushed for part in condition.parts if (pushed := _filter(part, plan, stored_names))]
        if len(parts) < len(condition.parts):
            return None
        return tables.all_of(parts) if condition.every else tables.any_of(parts)
    if not _is_stored(plan, condition.field, stored_names):
        return None
    column = stored_names[str(condition.field)]
    test = _test(condition, column, plan.kind_of(condition.field))
    return tables.none_of([test, tables.is_null(column)]) if test and condition.negated else test


def _test(predicate: Predicate, column: str, kind: Kind) -> Filter | None:
    operator, given = predicate.operator, predicate.values
    if operator == "null":
        return tables.is_null(column)
    if operator == "like" and kind is Kind.TEXT and len(given[0].text) <= _LONGEST_LIKE:
        return tables.contains(column, like_regex(given[0].text))
    values = _values(predicate, kind)
    if values is None or operator in TEXT_TESTS:
        return None
    if operator == "in":
        return tables.is_one_of(column, values)
    return tables.compares(column, operator, values[0])


def _values(predicate: Predicate, kind: Kind) -> list[Value] | None:
    given = predicate.values
    if kind is Kind.NUMBER:
        numbers = [each.number for each in given if each.number is not None]
        return [*numbers] if all(abs(number) < 2**63 for number in numbers) else None
    if kind is Kind.TIME:
        times = [each.time for each in given if each.time is not None]
        return [*times] if all(time.microsecond % 1000 == 0 for time in times) else None
    if kind is Kind.DATE:
        return [each.text for each in given]
    if predicate.operator == "in":
        is_plain = (
            all(each.quoted for each in given) and sum(len(each.text) for each in given) < _MOST_IN_TEXT
        )
    else:
        is_plain = given[0].number is None and given[0].time is None
    return [each.text for each in given] if is_plain else None


def required_texts(pattern: str) -> set[str]:
    """Every match of the regex contains one of these, so MongoDB can leave out most other rows.

    The regex itself is not sent, since dialects differ. Only plain syntax is understood here, and there
    are no texts if nothing is sure.
    """
    tokens = deque((str(token.lastgroup), token[0]) for token in _REGEX_TOKEN.finditer(pattern))
    kinds = [kind for kind, _ in tokens]
    if "unknown" in kinds or not kinds.count("open") == kinds.count("close") <= _MOST_REGEX_GROUPS:
        return set()
    return _of_alternatives(tokens)


def _of_alternatives(tokens: deque[tuple[str, str]]) -> set[str]:
    """Reads up to the end of a group, and its closing parenthesis."""
    branches = [_of_sequence(tokens)]
    while tokens and tokens.popleft()[0] == "bar":
        branches.append(_of_sequence(tokens))
    return set().union(*branches) if all(branches) else set()


def _of_sequence(tokens: deque[tuple[str, str]]) -> set[str]:
    """Of the parts that must all be there, the one whose shortest text is longest."""
    parts: list[set[str]] = []
    run = ""
    while tokens and tokens[0][0] not in ("bar", "close"):
        kind, text = tokens.popleft()
        inner = _of_alternatives(tokens) if kind == "open" else set()
        is_once = not (tokens and tokens[0][0] == "repeat")
        if kind == "text" and is_once:
            run = (run + text[-1])[-_LONGEST_REQUIRED_TEXT:]
        else:
            parts += [{run}, inner if is_once else set()]
            run = ""
    best = max([*parts, {run}], key=lambda texts: min(map(len, texts), default=0))
    return best - {""}
