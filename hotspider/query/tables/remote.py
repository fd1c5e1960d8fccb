"""Tables that fetch their rows: once for each combination of their keys' values, all at the same time."""

import asyncio
import itertools
import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import partial

from hotspider.errors import SourceError
from hotspider.query.answers import Fetch
from hotspider.query.batches import Batch, answer_from
from hotspider.query.errors import QueryError, suggestion
from hotspider.query.plan import Kind, make_plan
from hotspider.query.session import WebAccess
from hotspider.query.syntax import (
    Condition,
    Junction,
    Keys,
    Literal,
    Predicate,
    Select,
    conjuncts,
    predicates,
)
from hotspider.query.tables.base import Table, compute
from hotspider.query.values import Row


@dataclass(frozen=True, kw_only=True)
class RemoteTable(Table):
    @abstractmethod
    def address(self, keys: Keys) -> str:
        """What will be fetched, without its secrets. Raises `QueryError` if the keys are not acceptable."""

    @abstractmethod
    async def fetch(self, keys: Keys, reads: frozenset[str], session: WebAccess) -> Batch:
        """Raises `SourceError`. `reads` names the fields that the statement uses."""

    async def select(self, select: Select, session: WebAccess) -> list[Row]:
        choices, where = self._take_keys(select)
        schema = self.schema and {**dict.fromkeys(choices, Kind.ANY), **self.schema}
        plan = make_plan(replace(select, where=where), schema)
        session.spend_fetches(math.prod(map(len, choices.values())))
        every = [dict(zip(choices, values, strict=True)) for values in itertools.product(*choices.values())]
        fetches = [session.begin_fetch(self.address(keys)) for keys in every]
        try:
            async with asyncio.TaskGroup() as group:
                tasks = [
                    group.create_task(self._attempt(keys, fetch, plan.reads, session))
                    for keys, fetch in zip(every, fetches, strict=True)
                ]
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        batches = {n: batch for n, task in enumerate(tasks) if (batch := task.result())}
        keys = None if self.schema else list(self.keys)
        job = partial(answer_from, plan, batches, select.window, session.limits.rows, keys)
        rows, failures, notes = await compute(job, session.limits)
        session.notes += notes
        for n, failure in failures.items():
            fetches[n].error = SourceError(*failure)
        return rows

    async def _attempt(
        self, keys: Keys, fetch: Fetch, reads: frozenset[str], session: WebAccess
    ) -> Batch | None:
        try:
            return await self.fetch(keys, reads, session)
        except SourceError as error:
            fetch.error = error
            return None
        finally:
            fetch.stopped = session.elapsed

    def _take_keys(self, select: Select) -> tuple[dict[str, list[Literal]], Condition]:
        """The values that WHERE gives each key, and what is left of it to filter the rows with."""
        choices: dict[str, list[Literal]] = {}
        rest = []
        for part in conjuncts(select.where):
            name = _name_that_is_set(part)
            if name in self.keys and name not in choices:
                values = {value.text: value for each in predicates(part) for value in each.values}
                choices[name] = list(values.values())
            else:
                rest.append(part)
        where = Junction(True, tuple(rest))
        for predicate in predicates(where):
            name = str(predicate.field)
            if name in self.keys and not (name == "url" and name in choices):
                message = f"{name} is a key of {self.name}: give it once, with = or IN, and join it with AND."
                raise QueryError(message, predicate.field.at)
        if missing := [
            name for name, is_required in self.keys.items() if is_required and name not in choices
        ]:
            message = f"Cannot find required keys in where clause; expecting: {', '.join(missing)}."
            hints = (suggestion(str(one.field), missing) for one in predicates(where))
            hint = next(filter(None, hints), "")
            raise QueryError(f"{message}{hint} For example: {self.example}", select.at)
        return choices, where


def _name_that_is_set(condition: Condition) -> str:
    """`a` for `a = 1`, `a in (1, 2)` and `a = 1 or a = 2`. Otherwise nothing."""
    if isinstance(condition, Predicate):
        return str(condition.field) if condition.operator == "in" and not condition.negated else ""
    names = set(map(_name_that_is_set, condition.parts))
    return names.pop() if len(names) == 1 and not condition.every else ""
