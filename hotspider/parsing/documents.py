"""A response, parsed by its format, and the rows in it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from hotspider.config.fields import Pick, Selection
from hotspider.config.lists import ListSource, load_function
from hotspider.config.selectors import Language
from hotspider.errors import Cause, SourceError
from hotspider.messages import Reply
from hotspider.parsing.csv_text import parse_csv
from hotspider.parsing.decoding import decode, decode_page
from hotspider.parsing.embedded import embedded_json
from hotspider.parsing.feeds import parse_feed
from hotspider.parsing.fields import select
from hotspider.parsing.json_text import parse_json
from hotspider.parsing.markup import base_url_of, is_element, parse_html, parse_xml
from hotspider.parsing.pdf import pdf_tables
from hotspider.parsing.urls import resolve


@dataclass(frozen=True, slots=True)
class Document:
    root: Any
    language: Language
    base_url: str
    link_encoding: str = "utf-8"


@dataclass(frozen=True, slots=True)
class Rows:
    document: Document
    language: Language
    nodes: list[Any]
    ready: list[dict[str, Any]] = field(default_factory=list)
    """For each node, the fields that its format gives without being asked."""


def parse_document(
    reply: Reply,
    format: str,
    encoding: str | None = None,
    embedded: Sequence[Pick] = (),
    wanted: Iterable[Sequence[Selection]] = (),
) -> Document:
    """An HTML, XML or JSON response. Of several `embedded` blocks, it is the one with what is `wanted`."""
    text, link_encoding = decode_page(reply, encoding)
    if format == "json":
        data = embedded_json(text, embedded, list(wanted)) if embedded else parse_json(text)
        return Document(data, "json", reply.url)
    if format == "xml":
        return Document(parse_xml(text), "xml", reply.url)
    root = parse_html(text)
    return Document(root, "html", base_url_of(root, reply.url), link_encoding)


def find_rows(source: ListSource, reply: Reply) -> Rows:
    if source.python.rows:
        records = _call(source.python.rows, reply)
        rows = _select_rows(source.rows, Document(records, "json", reply.url))
        return rows if source.fields else Rows(rows.document, "json", rows.nodes, rows.nodes)
    if source.format == "pdf":
        return _pdf_rows(source, reply)
    if source.format == "csv":
        columns = {pick.select for pick in source.picks() if pick.select}
        records = parse_csv(decode(reply, source.encoding), source.delimiter, columns)
        return Rows(Document({}, "csv", reply.url), "csv", records)
    if source.format == "feed":
        items = parse_feed(decode(reply, source.encoding), source.namespaces)
        for item in items:
            if "enclosure" in item.fields:
                item.fields["enclosure"] = resolve(item.fields["enclosure"], reply.url) or ""
        is_xml = items and is_element(items[0].node)
        root = items[0].node.getroottree().getroot() if is_xml else None
        document = Document(root, "xml" if is_xml else "json", reply.url)
        return Rows(
            document, document.language, [item.node for item in items], [item.fields for item in items]
        )
    if source.format == "xml":
        root = parse_xml(decode(reply, source.encoding), source.namespaces)
        return _select_rows(source.rows, Document(root, "xml", reply.url))
    document = parse_document(
        reply, source.format, source.encoding, source.embedded, [source.rows] if source.rows else []
    )
    rows = _select_rows(source.rows, document)
    if not rows.nodes and document.language == "html" and any("tbody" in str(one) for one in source.rows):
        root = parse_html(decode(reply, source.encoding), adds_tbody=True)  # it was copied from a browser
        return _select_rows(source.rows, replace(document, root=root))
    return rows


def _select_rows(selections: Sequence[Selection], document: Document) -> Rows:
    for selection in selections or [Selection.model_validate("@")]:
        language = selection.steps(document.language, in_row=False)[-1][0]
        nodes = select(selection, document.root, document.language, in_row=False)
        if language == "json":
            nodes = [row for value in nodes for row in _json_rows(value)]
        elif not all(is_element(node) and isinstance(node.tag, str) for node in nodes):
            message = f"`rows` ({selection}) selects text or attributes."
            raise SourceError(Cause.CONFIG, message, "It must select elements.")
        if nodes:
            break
    return Rows(document, language, nodes)


def _json_rows(value: Any) -> list[Any]:
    """An array's items, the values of an object of objects, or a lone object."""
    if isinstance(value, dict):
        value = list(value.values()) if all(isinstance(row, dict) for row in value.values()) else [value]
    return [row for row in value if row is not None] if isinstance(value, list) else []


def _pdf_rows(source: ListSource, reply: Reply) -> Rows:
    found: dict[str, list[dict[str, Any]]] = {"pages": [], "lines": [], "pieces": []}
    for page, (text, lines) in enumerate(pdf_tables(reply.body), 1):
        found["pages"].append({"page": page, "text": text})
        for number, cells in enumerate(lines, 1):
            found["lines"].append({"page": page, "line": number, "text": " ".join(cells), "cells": cells})
        for number, piece in enumerate(filter(str.strip, text.split("\n")), 1):
            found["pieces"].append({"page": page, "line": number, "text": piece})
    document = Document(found, "json", reply.url)
    rows = _select_rows(source.rows or [Selection.model_validate("lines")], document)
    nodes = [row for row in rows.nodes if isinstance(row, dict)]
    ready = [
        {"page": row.get("page")} | ({} if "title" in source.fields else {"title": row.get("text")})
        for row in nodes
    ]
    return Rows(document, "json", nodes, ready)


def _call(function: str, reply: Reply) -> list[dict[str, Any]]:
    try:
        return [dict(row) for row in load_function(function)(reply)]
    except Exception as error:  # the user's code
        raise SourceError(Cause.CONFIG, f"{function} failed: {type(error).__name__}: {error}.") from None
