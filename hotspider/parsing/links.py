"""The links of a page, resolved quickly: most were already met on the site's other pages."""

import re
from collections.abc import Iterable
from functools import lru_cache

from selectolax.lexbor import LexborNode

from hotspider.parsing.actions import element_acts, is_sent_as_form
from hotspider.parsing.html_tree import HtmlTree
from hotspider.parsing.text import collapse
from hotspider.parsing.urls import MAX_URL_LENGTH, ROUTE_MARKS, resolve

MAX_ANCHOR_LENGTH = 200

_LONGEST_CACHED_HREF = 200
_NEEDS_NO_RESOLVING = re.compile(r"(?:/[\w-][\w.-]*)+/?", re.ASCII).fullmatch
# Not so "", "?page=2" and "http:?page=2", which keep the page's own path. Such links are never cached.
_DEPENDS_ONLY_ON_FOLDER = re.compile(r"(?!https?:(?!/))[^\x00-\x20?][^\x00-\x20]*", re.IGNORECASE).fullmatch
_GOES_TO = re.compile(r"""(?:location(?:\.\w+)?|open)\s*[=(]\s*["']([^"']+)""")
_cached_resolve = lru_cache(maxsize=20_000)(resolve)


class LinkResolver:
    """Resolves the links of one page, dropping their fragments."""

    def __init__(self, base: str, encoding: str, keep_routes: bool) -> None:
        self._base, self._encoding, self._keep_routes = base.partition("#")[0], encoding, keep_routes
        self._root = "/".join(base.split("/", 3)[:3])
        self._folder = self._base.partition("?")[0].rpartition("/")[0] + "/"

    def resolve(self, href: str) -> str | None:
        if _NEEDS_NO_RESOLVING(href) and len(url := self._root + href) <= MAX_URL_LENGTH:
            return url
        address, _, fragment = href.partition("#")
        if self._keep_routes and fragment.startswith(ROUTE_MARKS):
            return resolve(href, self._base, self._encoding)
        if len(address) > _LONGEST_CACHED_HREF or not _DEPENDS_ONLY_ON_FOLDER(address):
            joined = resolve(href, self._base, self._encoding)
            return joined and joined.partition("#")[0]
        return _cached_resolve(address, self._folder, self._encoding)


def find_links(document: HtmlTree, resolver: LinkResolver, with_anchors: bool) -> dict[str, str]:
    """Each URL that may be followed, with the words of its links if they are wanted."""
    hrefs: dict[str | None, str] = {}
    for node in document.all("a") + document.all("area"):
        attributes = node.attributes
        if "rel" in attributes and "nofollow" in (attributes["rel"] or "").lower():
            continue
        href = attributes.get("href")
        hrefs[href] = _with_words(hrefs.get(href, ""), _anchor(node)) if with_anchors else ""
    for node in document.all("frame") + document.all("iframe"):
        hrefs.setdefault(node.attributes.get("src"), "")
    for node in document.all("link"):
        if (node.attributes.get("rel") or "").lower() in ("next", "prev"):
            hrefs.setdefault(node.attributes.get("href"), "")
    return _resolved(hrefs.items(), resolver)


def find_acting_links(document: HtmlTree, resolver: LinkResolver) -> tuple[set[str], set[str]]:
    """The URLs that the markup shows to act, and those that only a script sends as a form."""
    acting: list[str] = []
    as_form: list[str] = []
    for node in document.css("a[href], area[href], [onclick]"):
        attributes = node.attributes
        href = attributes.get("href") or ""
        if is_sent_as_form(attributes):
            as_form.append(href)
            node.attrs["rel"] = "nofollow"  # another link may lead to the page at this address
        elif element_acts(attributes, _label(node)):
            acting += [href, *_GOES_TO.findall(f"{attributes.get('onclick')} {href}")]
    return set(_resolved(((one, "") for one in acting), resolver)), set(
        _resolved(((one, "") for one in as_form), resolver)
    )


def _resolved(hrefs: Iterable[tuple[str | None, str]], resolver: LinkResolver) -> dict[str, str]:
    links: dict[str, str] = {}
    for href, anchor in hrefs:
        if not href or (href[0] == "#" and not href.startswith(ROUTE_MARKS, 1)):
            continue
        if url := resolver.resolve(href):
            links[url] = _with_words(links[url], anchor) if url in links else anchor
    return links


def _anchor(node: LexborNode) -> str:
    return collapse(f"{_label(node)[:MAX_ANCHOR_LENGTH]} {node.attributes.get('title') or ''}")


def _label(node: LexborNode) -> str:
    return node.text().strip() or (node.css_first("img[alt]") or node).attributes.get("alt") or ""


def _with_words(anchor: str, more: str) -> str:
    return anchor if more in anchor else f"{anchor} {more}".lstrip()[:MAX_ANCHOR_LENGTH]
