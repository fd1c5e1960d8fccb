"""The query language and its tables. `query` is the public way in; docs/queries.md describes the language."""

import warnings
from typing import TYPE_CHECKING, Any

from hotspider.errors import SourceError
from hotspider.query.errors import QueryError
from hotspider.query.limits import LOCAL_LIMITS

if TYPE_CHECKING:
    from hotspider.query.answers import QueryResult

__all__ = ["QueryError", "query"]


def query(statement: str, /, **variables: Any) -> list[dict[str, Any]]:
    """Run a statement and return its rows. Each keyword argument is the value of an `@name` in it.

        query("select title, link from rss where url=@feed limit 3", feed="https://example.org/feed.xml")

    Raises `QueryError` for a bad statement, and `hotspider.errors.SourceError` if no fetch worked.
    If only some failed, each gives a warning. The settings are those of the `hotspider` command.
    """
    from hotspider.config.options import Options
    from hotspider.fetching import runtime
    from hotspider.query.engine import open_engine

    async def run() -> "QueryResult":
        async with open_engine(Options.from_environment()) as engine:
            return await engine.run(statement, variables, LOCAL_LIMITS)

    answer = runtime.run(run())
    if answer.has_only_failures and (error := answer.fetches[0].error):
        raise SourceError(error.cause, "\n".join(answer.failures))
    for doubt in (*answer.failures, *answer.notes):
        warnings.warn(doubt, stacklevel=2)
    return answer.records()
