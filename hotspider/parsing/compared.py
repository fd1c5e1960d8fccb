"""What a revisit compares: the text of a page or of its chosen part, its links to files, and its fields."""

import html as html_text
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any

from hotspider.parsing.decoding import collapse
from hotspider.parsing.html_tree import HtmlTree
from hotspider.parsing.urls import resolve

BEFORE_FIELDS = "\x1f"

_ENDING = r"\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|csv|epub|ics|zip|rar|7z|gz|xz|exe|msi|dmg|apk|deb|iso)(?=\?|$)"
_FILE = re.compile(
    rf"[^?]*{_ENDING}|[^?]*(?:download|attachment|getfile)[^?]*\?(?:file|a|doc)?_?id=\w+", re.IGNORECASE
)
_HAS_ENDING = re.compile(_ENDING, re.IGNORECASE).search
"""Far quicker than `_FILE`, as it starts with a fixed character."""
_ONE_NUMBER = re.compile(r"\D{0,40}\d[\d.,' ]*\D{0,40}")


def region_html(html: str, within: str | None, ignore: Iterable[str]) -> tuple[str, bool]:
    """What `within` matches, less what `ignore` matches, and whether it matched. If not, the whole page."""
    from lxml import etree

    from hotspider.config.selectors import compile_selector
    from hotspider.parsing.markup import is_element, parse_html

    def markup(match: object) -> str:
        if is_element(match):
            return str(etree.tostring(match, method="html", encoding="unicode", with_tail=False))
        return html_text.escape(str(match))

    root = parse_html(html)
    for selector in ignore:
        for node in compile_selector(selector)(root):
            if is_element(node) and node is not root:
                node.clear(keep_tail=True)
    matches = compile_selector(within)(root) if within else []
    return "<br>".join(map(markup, matches or [root])), bool(matches)


def file_lines(document: HtmlTree, url: str) -> list[str]:
    """ "Current fees" may lead to another file. Its query is left out, since that often holds a signature."""
    files = {
        href: _FILE.match(address)
        for href in set(document.hrefs)
        if "?" in (address := href.partition("#")[0]) or _HAS_ENDING(address)
    }
    links = zip(document.all("a"), map(files.get, document.hrefs), strict=True) if files else ()
    return [
        *{f"{collapse(node.text())} → {resolve(file[0], url)}".strip(): 0 for node, file in links if file}
    ]


def region_number(html: str) -> dict[str, Any]:
    """A part that is only a price gives `price`, and one that is only a number gives `value`."""
    from hotspider.parsing.markup import parse_html
    from hotspider.parsing.prices import PRICE, price_text, read_price

    text = price_text(parse_html(html))
    number = read_price(text) if _ONE_NUMBER.fullmatch(text) else None
    return {} if number is None else {"price" if PRICE.search(text) else "value": number}


def field_lines(extra: Mapping[str, Any]) -> Iterator[str]:
    """A time that was read from "2 hours ago" is never the same twice. The text shows if it has changed."""
    return (f"{name}: {value}" for name, value in extra.items() if not isinstance(value, datetime))
