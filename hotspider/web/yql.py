"""Yahoo's public YQL endpoint."""

import asyncio
import re
from urllib.parse import parse_qsl

from fastapi import APIRouter, Request, Response

from hotspider.query.errors import LimitError, QueryError
from hotspider.storage.store import StoreFailure
from hotspider.web.context import CurrentContext
from hotspider.web.envelope import Style, answer_response, error_response

YQL_PATH = "/v1/public/yql"
MAX_FORM_BYTES = 256 * 1024

_CALLBACK = re.compile(r"[A-Za-z_$][\w$]*(\.[A-Za-z_$][\w$]*|\[\d+\])*", re.ASCII)
_LONGEST_CALLBACK = 128
_PARAMETERS = {
    "q": "The statement. Any parameter not listed here is the value of an `@name` in it.",
    "format": "`xml` (default) or `json`.",
    "callback": "The name of a function to wrap the answer in (JSONP).",
    "diagnostics": "`true` adds each fetch and its time.",
    "jsonCompat": "`new` keeps the `json` table's numbers, booleans and arrays of one.",
}
_OPENAPI = {
    "parameters": [
        {
            "name": name,
            "in": "query",
            "required": name == "q",
            "description": text,
            "schema": {"type": "string"},
        }
        for name, text in _PARAMETERS.items()
    ]
}

router = APIRouter(tags=["queries"])


@router.get(YQL_PATH, summary="Run a query", openapi_extra=_OPENAPI)
@router.post(YQL_PATH, include_in_schema=False)
async def yql(request: Request, context: CurrentContext) -> Response:
    """Answers in YQL's envelope. The parameters can also be posted as a form."""
    parameters = dict(request.query_params)
    style = Style(is_json=parameters.get("format", "").lower() == "json")
    try:
        parameters |= await _form(request)
        style = _style(parameters)
        if not parameters.get("q", "").strip():
            raise QueryError("The parameter q is missing. For example: q=show tables")
        answer = await context.query(parameters["q"], parameters)
    except QueryError as error:
        return error_response(str(error), style, 400)
    except StoreFailure as error:
        return error_response(context.store.explain(error), style, 503)
    return await asyncio.to_thread(answer_response, answer, style)


async def _form(request: Request) -> dict[str, str]:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_FORM_BYTES:
            raise LimitError(f"The form is larger than the limit of {MAX_FORM_BYTES >> 10} KB.")
    return dict(parse_qsl(body.decode(errors="replace"), keep_blank_values=True))


def _style(parameters: dict[str, str]) -> Style:
    form, callback = parameters.get("format", "").lower() or "xml", parameters.get("callback", "")
    if form not in ("json", "xml"):
        raise QueryError("Expected format=json or format=xml.")
    if callback and not (len(callback) <= _LONGEST_CALLBACK and _CALLBACK.fullmatch(callback)):
        raise QueryError("Invalid JSON callback: expected the name of a function, such as app.show.")
    return Style(
        is_json=form == "json",
        callback=callback,
        diagnostics=parameters.get("diagnostics", "").lower() == "true",
        keeps_types=parameters.get("jsonCompat", "").lower() == "new",
    )
