"""The job that a worker does for a table that fetches: read what was fetched, and answer from it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice, tee

from hotspider.errors import Cause, SourceError
from hotspider.query.evaluation import evaluate
from hotspider.query.plan import Plan
from hotspider.query.slips import absent_fields
from hotspider.query.syntax import Cut
from hotspider.query.values import Row


@dataclass(frozen=True, slots=True)
class Batch:
    """The rows of one fetch, not read yet."""

    read: Callable[[], Iterable[Row]]
    url: str = ""
    keys: Mapping[str, str] = field(default_factory=dict)
    """What it was fetched with. Each serves as a field of the rows that have none of its name."""


def answer_from(
    plan: Plan, batches: dict[int, Batch], window: Cut, max_rows: int, table_keys: list[str] | None
) -> tuple[list[Row], dict[int, tuple[Cause, str, str]], list[str]]:
    """The answer, why each batch that could not be read could not, and notes on fields that no row has.

    `table_keys` is None for a table whose fields are known, and so have been checked.
    """
    failures = {}

    def rows() -> Iterator[Row]:
        for number, batch in batches.items():
            keys = {name: value for name, value in batch.keys.items() if name in plan.reads}
            try:
                for row in islice(batch.read(), window.offset, window.end):
                    row.url = batch.url
                    row.fields |= {name: value for name, value in keys.items() if name not in row.fields}
                    yield row
            except SourceError as error:
                failures[number] = (error.cause, error.message, error.advice)

    if table_keys is None or not plan.named:
        return evaluate(plan, rows(), max_rows), failures, []
    first, again = tee(rows())
    answer = evaluate(plan, first, max_rows)
    return answer, failures, absent_fields(plan, table_keys, again, answer)
