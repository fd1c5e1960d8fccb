"""RSS 0.9 to 2.0, Atom and JSON Feed, as items with the same few fields."""

import html
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urljoin

from lxml import etree

from hotspider.errors import Cause, SourceError
from hotspider.parsing.decoding import collapse, sniff
from hotspider.parsing.json_text import parse_json
from hotspider.parsing.markup import Element, local_name, parse_xml, strip_tags, text_of

SUMMARY_LENGTH = 500
_UNTITLED_LENGTH = 120
_PREFIXES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "content": "http://purl.org/rss/1.0/modules/content/",
    "media": "http://search.yahoo.com/mrss/",
}
_HAS_TAGS = re.compile(r"</[a-z]\w*>|<(br|img)\b[^<>]*>", re.IGNORECASE)
_HAS_ELEMENT = re.compile(r"<([a-z]\w*)\b[^<>]*>.{0,500}?</\1>|<img\s[^<>]*src=|\S<br ?/?>", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w+;")


@dataclass(frozen=True, slots=True)
class FeedItem:
    node: Any
    """The item's element, or its object in a JSON Feed."""
    fields: dict[str, str]
    """Those that it has of title, url, id, published, summary, author and enclosure, all as text."""


def parse_feed(text: str, namespaces: Mapping[str, str] | None = None) -> list[FeedItem]:
    """The items in order. One with no title is named by the start of its summary. Raises SourceError."""
    if sniff(text) == "json":
        feed = parse_json(text)
        items = feed.get("items") if isinstance(feed, dict) else None
        if isinstance(items, list):
            return [_item(item, _json_fields(item)) for item in items if isinstance(item, dict)]
    else:
        root = parse_xml(text, {**_PREFIXES, **(namespaces or {})})
        if local_name(root).lower() in ("rss", "rdf", "feed", "channel"):
            # At any depth, since an unclosed tag in one item puts the rest inside it.
            first = next((node for node in root.iter("*") if local_name(node) in ("item", "entry")), None)
            found = () if first is None else root.iter(first.tag)
            return [_item(element, _xml_fields(element)) for element in found]
    message = "The response is not an RSS, Atom or JSON feed; it may be a login or block page."
    raise SourceError(Cause.UNREADABLE, message, "Check `url`.")


def _item(node: Any, fields: dict[str, Any]) -> FeedItem:
    present = {name: collapse(str(value)) for name, value in fields.items() if value is not None}
    summary = present.get("summary", "")
    present["summary"] = _shorten(summary, SUMMARY_LENGTH)
    present["title"] = present.get("title") or _shorten(summary, _UNTITLED_LENGTH) or present.get("url", "")
    return FeedItem(node, {name: value for name, value in present.items() if value})


def _shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def _json_fields(item: dict[str, Any]) -> dict[str, Any]:
    def first(value: Any, key: str) -> Any:
        value = value[0] if isinstance(value, list) and value else value
        return value.get(key) if isinstance(value, dict) else None

    return {
        "title": item.get("title"),
        "url": item.get("url") or item.get("external_url"),
        "id": item.get("id"),
        "published": item.get("date_published") or item.get("date_modified"),
        "summary": item.get("summary")
        or item.get("content_text")
        or strip_tags(str(item.get("content_html") or "")),
        "author": first(item.get("authors") or item.get("author"), "name"),
        "enclosure": first(item.get("attachments"), "url"),
    }


def _xml_fields(item: Element) -> dict[str, Any]:
    own_prefix = item.tag.removesuffix(local_name(item))  # <atom:entry> holds <atom:title>
    children: dict[str, Element] = {}
    links: dict[str, str] = {}
    for child in sorted(item.iterchildren(etree.Element), key=_is_no_page):
        is_link, relation = local_name(child) == "link", child.get("rel") or "alternate"
        if is_link and (child.get("href") or relation != "alternate"):
            if href := child.get("href") or text_of(child):
                links.setdefault(relation, _with_base(child, href))
        elif len(child) or (child.text or "").strip() or child.get("url"):
            children.setdefault(child.tag.removeprefix(own_prefix).lower(), child)

    def first(*names: str) -> Any:
        return next((children[name] for name in names if name in children), None)

    def text(*names: str) -> str | None:
        return None if (child := first(*names)) is None else text_of(child)

    guid, author, enclosure = first("guid", "id"), first("{dc}creator", "author"), first("enclosure")
    identity = text("guid", "id") or item.get("{rdf}about")
    is_permalink = (
        guid is not None and guid.get("isPermaLink") != "false" and text_of(guid).startswith("http")
    )
    link = text("link")
    return {
        "title": _prose(first("title", "{dc}title", "{media}title"), _HAS_ELEMENT),
        "url": _with_base(item, link) if link else links.get("alternate", identity if is_permalink else None),
        "id": identity,
        "published": text("pubdate", "published", "issued", "{dc}date", "updated", "modified"),
        "summary": _prose(first("description", "summary", "{content}encoded", "content")),
        "author": None if author is None else author.findtext(f"{own_prefix}name") or text_of(author),
        "enclosure": links.get("enclosure") if enclosure is None else enclosure.get("url"),
    }


def _is_no_page(child: Element) -> bool:
    """Of several alternates, such as a page and its PDF, the page comes first."""
    return local_name(child) == "link" and "html" not in child.get("type", "html")


def _prose(element: Element | None, markup: re.Pattern[str] = _HAS_TAGS) -> str | None:
    """Atom says whether text is HTML. RSS does not, and a title such as `Vec<T>` must stay whole."""
    if element is None:
        return None
    text, kind = text_of(element), element.get("type", "")
    if "xhtml" in kind or kind == "text":
        return text
    if "html" in kind or markup.search(text) or (element.tag == "description" and "<p>" in text):
        stripped = strip_tags(text[: 40 * SUMMARY_LENGTH])
        return stripped or (text if markup is _HAS_ELEMENT and "<img" not in text else "")
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def _with_base(element: Element, href: str) -> str:
    """Apply xml:base. What is still relative is later resolved against the feed's own URL."""
    try:
        return urljoin(element.base or "", href)
    except ValueError:
        return href
