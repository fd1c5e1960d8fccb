"""A fetched document's rows, for each kind of document. These run in a worker.

XML and HTML elements become rows the way YQL turned them into JSON.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from lxml import etree

from hotspider.config.selectors import compile_css, compile_xpath
from hotspider.errors import Cause, SourceError
from hotspider.messages import Reply
from hotspider.parsing import csv_text
from hotspider.parsing.decoding import decode
from hotspider.parsing.feeds import parse_feed
from hotspider.parsing.json_text import parse_json
from hotspider.parsing.markup import local_name, parse_html, parse_xml, text_of
from hotspider.parsing.pdf import pdf_pages
from hotspider.parsing.sitemaps import read_sitemap
from hotspider.query.errors import QueryError
from hotspider.query.limits import MAX_DOCUMENT_NESTING
from hotspider.query.literals import flag_of
from hotspider.query.syntax import Keys, Literal
from hotspider.query.values import CONTENT, Attribute, OwnText, Row

TEXT_ROW = "result"


def html_rows(reply: Reply, keys: Keys) -> Iterator[Row]:
    root = parse_html(_text(reply, keys))
    for match in _matches(root, keys, "/html/body"):
        yield flat_row(match) if is_set(keys, "flatten") else match_row(match, keep_markup=True)


def xml_rows(reply: Reply, keys: Keys) -> Iterator[Row]:
    root = parse_xml(_text(reply, keys))
    if "itemPath" in keys:
        matches: list[Any] = [root]
        for name in _item_path(keys, local_name(root)):
            wanted = name.rpartition(":")[2]
            matches = [child for parent in matches for child in parent if local_name(child) == wanted]
    else:
        matches = _matches(root, keys, ".")
    return map(match_row, matches)


def feed_rows(reply: Reply, keys: Keys) -> Iterator[Row]:
    for item in parse_feed(_text(reply, keys)):
        yield _json_row("item", item.node) if isinstance(item.node, dict) else match_row(item.node)


def json_rows(reply: Reply, keys: Keys) -> Iterator[Row]:
    """An array gives a row for each of its items."""
    items, name = _spread([parse_json(_text(reply, keys))]), "json"
    for step in _item_path(keys, "json") if "itemPath" in keys else ():
        if step.isdecimal() and not any(isinstance(item, dict) and step in item for item in items):
            items = _spread(items[int(step[:18]) :][:1])
        elif step != "json" or any(isinstance(item, dict) and step in item for item in items):
            # YQL called the items of a nameless array `json` too, and those are spread already.
            items, name = _spread(item.get(step) for item in items if isinstance(item, dict)), step
    return (_json_row(name, item) for item in items)


def csv_rows(reply: Reply, keys: Keys) -> Iterator[Row]:
    text = _text(reply, keys)
    delimiter = keys["delimiter"].text.replace(r"\t", "\t") if "delimiter" in keys else None
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise QueryError("Expected one character as the delimiter.", keys["delimiter"].at)
    has_header = is_set(keys, "header")
    if has_header and "columns" not in keys:
        yield from (Row("row", record) for record in csv_text.parse_csv(text, delimiter))
        return
    names = dict(enumerate(map(str.strip, keys["columns"].text.split(",")))) if "columns" in keys else {}
    for cells in csv_text.csv_rows(text, delimiter)[has_header:]:
        yield Row("row", {names.get(n) or f"col{n}": cell for n, cell in enumerate(cells)})


def pdf_rows(reply: Reply, keys: Keys) -> Iterator[Row]:
    for number, text in enumerate(pdf_pages(reply.body), 1):
        yield Row("page", {"page": number, "text": text})


def sitemap_rows(reply: Reply, keys: Keys) -> Iterator[Row]:
    for entry in read_sitemap(reply.body, reply.url):
        hints = {"lastmod": entry.lastmod, "changefreq": entry.changefreq, "priority": entry.priority}
        yield Row("sitemap" if entry.is_sitemap else "url", {"loc": entry.url, **hints})


def is_set(keys: Keys, name: str) -> bool:
    return name in keys and flag_of(keys[name])


def _text(reply: Reply, keys: Keys) -> str:
    return decode(reply, keys["charset"].text if "charset" in keys else None)


def _matches(root: Any, keys: Keys, default_xpath: str) -> list[Any]:
    given = keys.get("css") or keys.get("xpath") or Literal(default_xpath)
    try:
        return (compile_css if "css" in keys else compile_xpath)(given.text)(root)
    except (ValueError, RecursionError) as error:
        raise QueryError(str(error), given.at) from None


def _item_path(keys: Keys, root_name: str) -> tuple[str, ...]:
    """YQL's paths start with the root's name, which may be left out here."""
    first, *rest = keys["itemPath"].text.split(".")
    return tuple(filter(None, rest if first == root_name else [first, *rest]))


def _spread(values: Iterable[Any]) -> list[Any]:
    items = (item for value in values for item in (value if isinstance(value, list) else [value]))
    return [item for item in items if item is not None]


def _json_row(name: str, value: Any) -> Row:
    _check_depth(value)
    fields = value if isinstance(value, dict) else {"json" if isinstance(value, list) else CONTENT: value}
    return Row(name, fields, is_json=True)


def _check_depth(value: Any) -> None:
    level = [value]
    for _ in range(MAX_DOCUMENT_NESTING):
        containers = (each for each in level if isinstance(each, dict | list))
        level = [
            inner for each in containers for inner in (each.values() if isinstance(each, dict) else each)
        ]
        if not level:
            return
    raise too_deep()


def match_row(match: Any, *, keep_markup: bool = False) -> Row:
    """For whatever an XPath gives: an element, or a text, an attribute's value, a number or a truth value."""
    if not etree.iselement(match):
        is_whole = isinstance(match, float) and match.is_integer()
        return Row(TEXT_ROW, {CONTENT: int(match) if is_whole else match})
    if not isinstance(match.tag, str):  # a comment
        return Row(TEXT_ROW, {CONTENT: match.text})
    value = _value(match, 0)
    markup = etree.tostring(match, with_tail=False, encoding="utf-8") if keep_markup else None
    return Row(local_name(match), value if isinstance(value, dict) else {CONTENT: value}, markup=markup)


def flat_row(match: Any) -> Row:
    """An element's attributes, and all the text inside it."""
    if not (etree.iselement(match) and isinstance(match.tag, str)):
        return match_row(match)
    return Row(local_name(match), {**_attributes(match), CONTENT: OwnText(text_of(match))})


def _attributes(element: etree._Element) -> dict[str, Attribute]:
    return {name.rpartition("}")[2].rpartition(":")[2]: Attribute(value) for name, value in element.items()}


def _value(element: etree._Element, depth: int) -> Any:
    """Its text if that is all it has. Otherwise attributes and children by name, and its own text."""
    if depth > MAX_DOCUMENT_NESTING:
        raise too_deep()
    found: dict[str, list[Any]] = {name: [value] for name, value in _attributes(element).items()}
    for child in element.iterchildren(etree.Element):
        found.setdefault(local_name(child), []).append(_value(child, depth + 1))
    pieces = (piece.strip() for piece in (element.text, *(child.tail for child in element)) if piece)
    text = " ".join(filter(None, pieces))
    if not found:
        return text or None
    if text:
        found.setdefault(CONTENT, []).append(OwnText(text))
    return {name: values[0] if len(values) == 1 else values for name, values in found.items()}


def too_deep() -> SourceError:
    return SourceError(
        Cause.TOO_LARGE,
        f"A row nests deeper than {MAX_DOCUMENT_NESTING} levels.",
        "Select something inside it.",
    )
