"""Why a response gave no entries: what is there instead of what the config expects."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from hotspider.config.lists import ListSource
from hotspider.parsing.documents import Rows
from hotspider.parsing.markup import Element, is_element, text_of

_SHELL_TEXT_LENGTH = 200
_ARRAY_SEARCH_DEPTH = 8


def hints_for(source: ListSource, rows: Rows) -> list[str]:
    if rows.nodes:
        return [f"The first row is {_describe(rows.nodes[0])}."]
    if source.format == "pdf":
        return ["If the PDF is a scan, it has no text to read."]
    hints = [f"`rows` ({' or '.join(map(str, source.rows))}) matched nothing."] if source.rows else []
    if rows.document.language == "html":
        hints += _page_hints(source, rows.document.root)
    elif rows.document.language == "json" and rows.document.root is not None:
        arrays = ", ".join(islice(_arrays(rows.document.root, "", _ARRAY_SEARCH_DEPTH), 5))
        hints.append(
            f"The JSON has arrays at {arrays}." if arrays else f"The JSON is {_describe(rows.document.root)}."
        )
    return hints


def _page_hints(source: ListSource, root: Element) -> Iterator[str]:
    text = text_of(root)
    if text.startswith(("{", "[")):
        yield "The response looks like JSON: set `format: json`."
    elif next(root.iter("rss", "feed"), None) is not None:
        yield "The response looks like a feed: set `format: feed`."
    else:
        if title := " ".join((root.findtext(".//title") or "").split()):
            yield f"The page's title is “{title[:80]}”."
        if any("tbody" in str(rows) for rows in source.rows) and root.find(".//tbody") is None:
            yield "Browsers add `tbody`, but the page itself has none: take it out of the selector."
        elif len(text) < _SHELL_TEXT_LENGTH and root.find(".//script") is not None and not source.render:
            yield "The page is little but scripts: try `render: auto`."


def _arrays(value: Any, path: str, depth: int) -> Iterator[str]:
    if isinstance(value, list) and value and isinstance(value[0], dict):
        yield f"`{path or '@'}` ({len(value)})"
        yield from _arrays(value[0], f"{path}[0]", depth - 1)
    elif isinstance(value, dict) and depth > 0:
        for key, item in value.items():
            yield from _arrays(item, f"{path}.{key[:40]}".lstrip("."), depth - 1)


def _describe(value: Any) -> str:
    if is_element(value):
        tags = dict.fromkeys(
            ".".join([child.tag, *child.get("class", "").split()[:1]])
            for child in islice(value.iterdescendants("*"), 50)
        )
        return f"a <{value.tag}> that holds {', '.join(list(tags)[:12]) or 'only text (select it with `.`)'}"
    if isinstance(value, dict) and len(repr(value)) > 150:
        return f"a record with the keys {', '.join(str(key)[:40] for key in islice(value, 25))}"
    return repr(value)[:150]
