"""The part of a page that a site's `changes` compares."""

import html as html_text
from collections.abc import Iterable

import lxml.html
from lxml import etree

from hotspider.config.selectors import compile_selector


def region_html(html: str, within: str | None, ignore: Iterable[str]) -> tuple[str, bool]:
    """What `within` matches, less what `ignore` matches, and whether it matched. If not, the whole page."""
    root = etree.fromstring(
        html.encode(errors="replace"), lxml.html.HTMLParser(encoding="utf-8", huge_tree=True)
    )
    if root is None:
        return "", False
    for selector in ignore:
        for node in compile_selector(selector)(root):
            if isinstance(node, lxml.html.HtmlElement) and node is not root:
                node.clear(keep_tail=True)
    matches = compile_selector(within)(root) if within else []
    return "<br>".join(map(_markup, matches or [root])), bool(matches)


def _markup(match: object) -> str:
    if isinstance(match, lxml.html.HtmlElement):
        return str(lxml.html.tostring(match, encoding="unicode", with_tail=False))
    return html_text.escape(str(match))
