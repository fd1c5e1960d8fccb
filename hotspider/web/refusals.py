"""Says no in the form that the client can read."""

from fastapi import Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse

from hotspider.web.envelope import Style, error_response
from hotspider.web.yql import YQL_PATH


def refusal(request: Request, status: int, message: str) -> Response:
    if request.scope["path"] == YQL_PATH:
        is_json = request.query_params.get("format", "").lower() == "json"
        return error_response(message, Style(is_json=is_json), status)
    if "text/html" in request.headers.get("accept", ""):
        return PlainTextResponse(message + "\n", status)
    return JSONResponse({"detail": message}, status)
