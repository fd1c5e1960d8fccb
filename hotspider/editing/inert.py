"""A copy of a page to point at: its text and layout, with nothing that runs, loads or leads anywhere."""

import asyncio
import re
from collections.abc import Iterator
from contextlib import suppress
from html import escape
from itertools import islice
from typing import TYPE_CHECKING

from lxml import etree

from hotspider.errors import SourceError
from hotspider.messages import Reply
from hotspider.parsing.decoding import decode
from hotspider.parsing.markup import Element
from hotspider.parsing.urls import resolve

if TYPE_CHECKING:
    from hotspider.fetching.fetcher import Fetches

POLICY = "sandbox allow-same-origin; default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'self'"
"""It would keep the copy inert even if something got through. The same origin lets our page look inside."""

_MOST_SHEETS = 8
_SHEET_BYTES = 2 * 2**20
_SHEET_SECONDS = 5
_KEPT = re.compile(
    "a|abbr|address|article|aside|b|big|blockquote|body|br|button|caption|center|cite|code|dd|del|dfn|div|dl"
    "|dt|em|figcaption|figure|font|footer|h[1-6]|header|hr|html|i|img|ins|kbd|label|li|main|mark|nav|ol|p|pre"
    "|q|s|section|small|span|strong|sub|sup|table|tbody|td|tfoot|th|thead|time|tr|u|ul"
)
_DROPPED = re.compile("head|title|script|style|template|svg|math|iframe|object|video|audio|select|textarea")
_EMPTY = ("br", "hr", "img")
_ATTRIBUTES = (
    "class",
    "id",
    "style",
    "colspan",
    "rowspan",
    "width",
    "height",
    "alt",
    "dir",
    "lang",
    "hidden",
)
# Many pages stay invisible, or fixed to the window, until a script has run.
_OUR_STYLE = """
html, body { display: block !important; visibility: visible !important; opacity: 1 !important;
  height: auto !important; overflow: visible !important }
[data-pointed] { outline: 2px solid #1c5fc0 !important; background: #1c5fc022 !important }
[data-chosen] { outline: 2px solid #c73a14 !important; outline-offset: -1px }
[data-ignored] { outline: 2px dashed #777 !important; opacity: .45; text-decoration: line-through !important }
"""


def numbered(root: Element) -> list[Element]:
    """An element's index here is its `data-n` in the copy."""
    return list(root.iter(etree.Element))


def inert_copy(root: Element, sheets: list[str]) -> str:
    """Written anew from a list of tags and attributes, so that no markup of the page's own is passed on."""
    inline = (style.text or "" for style in root.iter("style"))
    styles = "".join(f"<style data-site>{_as_style(text)}</style>" for text in (*sheets, *inline))
    return f'<!doctype html><meta charset="utf-8">{styles}<style>{_OUR_STYLE}</style>{"".join(_markup(root))}'


async def style_sheets(root: Element, page: Reply, fetcher: "Fetches") -> list[str]:
    """The server fetches them, so the visitor's browser asks nothing of any site."""
    from hotspider.fetching.requests import request_for

    async def sheet(url: str) -> str:
        with suppress(SourceError):
            request = request_for(url, subresource=True, max_size=_SHEET_BYTES, timeout=_SHEET_SECONDS)
            reply = await fetcher.fetch(request)
            return decode(reply) if reply.media_type == "text/css" else ""
        return ""

    base = resolve(root.xpath("string(//base/@href)"), page.url) or page.url
    links = root.xpath("//link[contains(@rel, 'stylesheet')][not(@media = 'print')]/@href")
    urls = filter(None, (resolve(href, base) for href in links))
    return await asyncio.gather(*map(sheet, islice(urls, _MOST_SHEETS)))


def _as_style(text: str) -> str:
    """What it would load is taken out to spare the browser's console. The policy is what forbids it."""
    return re.sub(r"(?i)@import[^;]{0,2000};|url\([^()]*\)", " ", text).replace("</", "<\\/")


def _markup(root: Element) -> Iterator[str]:
    numbers = {element: number for number, element in enumerate(numbered(root))}
    walk = etree.iterwalk(root, events=("start", "end", "comment", "pi"))
    for event, element in walk:
        is_shown = event in ("start", "end") and not _DROPPED.fullmatch(element.tag)
        tag = (
            element.tag
            if is_shown and _KEPT.fullmatch(element.tag)
            else "div"
            if element.tag == "form"
            else "span"
        )
        if event != "start":
            yield f"</{tag}>" if is_shown and tag not in _EMPTY else ""
            yield escape(element.tail or "")
        elif is_shown:
            yield f'<{tag} data-n="{numbers[element]}"{_attributes(element)}>{escape(element.text or "")}'
        else:
            walk.skip_subtree()


def _attributes(element: Element) -> str:
    values = {name: element.get(name) for name in _ATTRIBUTES if name in element.attrib}
    values |= {"style": _as_style(values["style"])} if "style" in values else {}
    values |= {"href": "#"} if element.tag == "a" else {}  # so that it is styled as a link
    return "".join(f' {name}="{escape(value)}"' for name, value in values.items())
