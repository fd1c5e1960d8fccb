"""The query console."""

from datetime import datetime
from typing import Any
from urllib.parse import quote, urlencode

from fastapi import APIRouter, Response

from hotspider.query.answers import QueryResult
from hotspider.query.errors import QueryError
from hotspider.query.values import as_text, lookup
from hotspider.web.dashboard.view import CurrentView, View
from hotspider.web.yql import YQL_PATH

router = APIRouter()

MAX_ROWS, MAX_COLUMNS, MAX_CELL = 200, 30, 500
EXAMPLES = {
    "The hottest stories": "select title, score, sources from events order by score desc limit 10",
    "What reached first place": "select source, title from entries where best_rank = 1 limit 20",
    "Entries by source": "select source, count(*) from entries group by source",
    "The links of any page": "select href, content from html where url='https://example.org/' and css='a'",
    "Every table": "show tables",
    "A table's columns": "desc entries",
}


@router.get("/query")
async def console(view: CurrentView, q: str = "") -> Response:
    statement = q.replace("\r\n", "\n").strip()
    values: dict[str, Any] = {"statement": statement, "examples": EXAMPLES, "answer": None, "error": None}
    if statement:
        try:
            values |= _table(view, await view.context.query(statement, view.request.query_params))
        except QueryError as error:
            values["error"] = f"{error}\n{error.pointer(statement)}".strip()
        query = urlencode({**view.request.query_params, "q": statement, "format": "json"}, quote_via=quote)
        values["address"] = f"{str(view.request.base_url).rstrip('/')}{YQL_PATH}?{query}"
    return view.render("query", **values)


def _table(view: View, answer: QueryResult) -> dict[str, Any]:
    columns = answer.columns[:MAX_COLUMNS]
    rows = [[_cell(view, lookup(row.fields, path)) for path in columns] for row in answer.rows[:MAX_ROWS]]
    is_cut = len(answer.rows) > MAX_ROWS or len(answer.columns) > MAX_COLUMNS
    return {"answer": answer, "columns": [".".join(path) for path in columns], "rows": rows, "is_cut": is_cut}


def _cell(view: View, value: Any) -> str:
    if isinstance(value, datetime) and 1 < value.year < 9999:
        return view.time(value, "%Y-%m-%d %H:%M:%S")
    if isinstance(value, list) and all(isinstance(one, str) for one in value):
        value = ", ".join(value)
    text = "" if value is None else as_text(value)
    return text if len(text) <= MAX_CELL else text[:MAX_CELL] + "…"
