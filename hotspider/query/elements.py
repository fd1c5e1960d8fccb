"""XML and HTML elements as rows, the way YQL turned them into JSON."""

from typing import Any

from lxml import etree

from hotspider.errors import Cause, SourceError
from hotspider.parsing.markup import local_name, text_of
from hotspider.query.limits import MAX_DOCUMENT_NESTING
from hotspider.query.values import CONTENT, Attribute, OwnText, Row

TEXT_ROW = "result"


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
