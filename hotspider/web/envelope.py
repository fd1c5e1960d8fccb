"""Answers and errors as YQL wrapped them: JSON, XML, JSONP, and XML rows inside JSONP."""

import json
import math
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from fastapi import Response
from lxml import etree

from hotspider import __version__
from hotspider.nested import map_leaves
from hotspider.parsing.markup import NOT_IN_XML
from hotspider.query.answers import Fetch, QueryResult
from hotspider.query.values import CONTENT, Attribute, OwnText, Row, as_text

_YAHOO = "http://www.yahooapis.com/v1/base.rng"
_LANGUAGE = "en-US"
# XML 1.0, 2.3, without the colon.
_NAME_START = r"A-Za-z_\xc0-\xd6\xd8-\xf6\xf8-\u02ff\u0370-\u037d\u037f-\u1fff\u3001-\ud7ff"
_NOT_IN_NAME = re.compile(rf"[^-.0-9{_NAME_START}]|^(?=[-.0-9]|$)")
# The html table's rows are real elements, which a browser must not obey.
_HEADERS = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox"}


@dataclass(frozen=True, slots=True)
class Style:
    is_json: bool = False
    callback: str = ""
    diagnostics: bool = False
    keeps_types: bool = False


def answer_response(answer: QueryResult, style: Style) -> Response:
    created = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
    head: dict[str, Any] = {"count": len(answer.rows), "created": created, "lang": _LANGUAGE}
    # Unasked too when a fetch failed: otherwise that would look like a page with no rows.
    extra = {"diagnostics": _diagnostics(answer)} if style.diagnostics or answer.failures else {}
    if style.is_json:
        return _json({"query": {**head, **extra, "results": _json_results(answer.rows, style)}}, style)
    head["count"] = str(head["count"])
    if style.callback:
        rows = [etree.tostring(_row_element(row), encoding="unicode") for row in answer.rows]
        return _json({"query": head | extra, "results": rows}, style)
    root = _root("query", head)
    _fill(root, extra)
    etree.SubElement(root, "results").extend(map(_row_element, answer.rows))
    return _xml(root)


def error_response(description: str, style: Style, status: int) -> Response:
    if style.is_json or style.callback:
        # A browser does not run a script that comes with an error status, so the callback would never hear.
        status = 200 if style.callback else status
        return _json({"error": {"lang": _LANGUAGE, "description": description}}, style, status)
    root = _root("error", {"lang": _LANGUAGE})
    _fill(root, {"description": description})
    return _xml(root, status)


def _diagnostics(answer: QueryResult) -> dict[str, Any]:
    urls = [_fetch_diagnostics(fetch) for fetch in answer.fetches]
    return {
        "publiclyCallable": "true",
        **({"url": _one_or_all(urls)} if urls else {}),
        **({"warning": _one_or_all(answer.notes)} if answer.notes else {}),
        "user-time": _milliseconds(answer.seconds),
        "service-time": _milliseconds(sum(fetch.stopped - fetch.started for fetch in answer.fetches)),
        "build-version": __version__,
    }


def _fetch_diagnostics(fetch: Fetch) -> dict[str, str]:
    facts = {
        "execution-start-time": _milliseconds(fetch.started),
        "execution-stop-time": _milliseconds(fetch.stopped),
        "execution-time": _milliseconds(fetch.stopped - fetch.started),
        **({"error": str(fetch.error), "cause": fetch.error.cause.value} if fetch.error else {}),
    }
    return {**{name: Attribute(value) for name, value in facts.items()}, CONTENT: OwnText(fetch.url)}


def _milliseconds(seconds: float) -> str:
    return str(round(seconds * 1000))


def _one_or_all(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else values or None


def _value_of(row: Row) -> Any:
    """A row that is only text is shown as that text."""
    return row.fields[CONTENT] if list(row.fields) == [CONTENT] else row.fields or None


def _json_results(rows: list[Row], style: Style) -> dict[str, Any] | None:
    results: dict[str, list[Any]] = {}
    for row in rows:
        value = _value_of(row)
        is_lossy = row.is_json and not style.keeps_types
        results.setdefault(row.name, []).append(
            _through_xml(value) if is_lossy else map_leaves(value, _finite)
        )
    return {name: _one_or_all(values) for name, values in results.items()} or None


def _through_xml(value: Any) -> Any:
    """What was left of JSON once YQL had turned it into XML and back."""
    if isinstance(value, dict):
        return {name: _through_xml(inner) for name, inner in value.items()} or None
    if isinstance(value, list):
        return _one_or_all(
            [_through_xml({"json": each} if isinstance(each, list) else each) for each in value]
        )
    return None if value is None else as_text(value)


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity."""
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _json(data: Any, style: Style, status: int = 200) -> Response:
    text = json.dumps(data, ensure_ascii=bool(style.callback), separators=(",", ":"), default=as_text)
    body, kind = (
        (f"/**/{style.callback}({text});", "text/javascript")
        if style.callback
        else (text, "application/json")
    )
    return Response(body.encode(errors="replace"), status, _HEADERS, f"{kind};charset=utf-8")


def _xml(root: etree._Element, status: int = 200) -> Response:
    body = etree.tostring(root, xml_declaration=True, encoding="UTF-8")
    return Response(body, status, _HEADERS, "text/xml;charset=utf-8")


def _root(name: str, attributes: dict[str, str]) -> etree._Element:
    named = {f"{{{_YAHOO}}}{key}": value for key, value in attributes.items()}
    return etree.Element(name, named, nsmap={"yahoo": _YAHOO})


def _row_element(row: Row) -> etree._Element:
    if row.markup:
        with suppress(etree.XMLSyntaxError):  # HTML allows names that XML does not
            return etree.fromstring(row.markup)
    element = etree.Element(_xml_name(row.name))
    _fill(element, _value_of(row))
    return element


def _fill(element: etree._Element, value: Any) -> None:
    if not isinstance(value, dict | list):
        element.text = None if value is None else xml_text(as_text(value))
        return
    for name, inner in (value if isinstance(value, dict) else {"json": value}).items():
        if isinstance(inner, OwnText):
            _fill(element, inner)
        elif isinstance(inner, Attribute):
            if name != "xmlns":
                element.set(_xml_name(name), xml_text(inner))
        else:
            for each in inner if isinstance(inner, list) else [inner]:
                _fill(etree.SubElement(element, _xml_name(name)), each)


def xml_text(text: str) -> str:
    """With U+FFFD for each character that XML cannot hold, even escaped."""
    return NOT_IN_XML.sub("\ufffd", text)


def _xml_name(name: str) -> str:
    return _NOT_IN_NAME.sub("_", name)
