"""An HTML page parsed once: its elements by name, the text that a reader would see, and its links."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from hotspider.parsing.actions import element_acts, is_sent_as_form
from hotspider.parsing.decoding import collapse
from hotspider.parsing.urls import MAX_URL_LENGTH, ROUTE_MARKS, resolve

_UNSEEN = frozenset(
    {"script", "style", "iframe", "noframes", "noembed", "title", "desc", "datalist", "rp", "rt"}
)
# React streams a page's real content in hidden elements whose ids start with "S:".
_HIDDEN = '[hidden]:not([id^="S:"],[hidden=until-found]),[style*="display:none"],[style*="display: none"]'
_LONGEST_NOSCRIPT_NOTICE = 300
_OPENERS = "[aria-controls]:not([aria-haspopup])"
_PANEL = re.compile(r"\btabs?[-_]*(?:pane|content)|accordion|faq[-_]*answer")
_POPS_UP = re.compile(r"dialog|modal|alert|menu|listbox|tooltip")

MARKS = "".join(map(chr, range(0x0E, 0x1B)))
"""Control characters that are taken out of every page, so that our own can be put into its text."""
_MARK_REFERENCE = re.compile(rb"&#(?:0*(?:1[4-9]|2[0-6])(?!\d)|[xX]0*(?:[eEfF]|1[\daA])(?![\da-fA-F]));?")

MAX_ANCHOR_LENGTH = 200

_LONGEST_CACHED_HREF = 200
_NEEDS_NO_RESOLVING = re.compile(r"(?:/[\w-][\w.-]*)+/?", re.ASCII).fullmatch
# Not so "", "?page=2" and "http:?page=2", which keep the page's own path. Such links are never cached.
_DEPENDS_ONLY_ON_FOLDER = re.compile(r"(?!https?:(?!/))[^\x00-\x20?][^\x00-\x20]*", re.IGNORECASE).fullmatch
_GOES_TO = re.compile(r"""(?:location(?:\.\w+)?|open)\s*[=(]\s*["']([^"']+)""")
_cached_resolve = lru_cache(maxsize=20_000)(resolve)


class HtmlTree:
    def __init__(self, html: str) -> None:
        data = _MARK_REFERENCE.sub(b" ", html.encode(errors="replace").translate(None, MARKS.encode()))
        self._tree = LexborHTMLParser(data, options=LexborDocumentOptions.WO_EVENTS)
        # One pass that sorts every element costs less than lexbor's matching of forty tag selectors.
        # Spans and the strokes of icons never matter, and are half of all elements on many pages.
        elements: defaultdict[str | None, list[LexborNode]] = defaultdict(list)
        for node in self._tree.css(":not(span,path)"):
            elements[node.tag].append(node)
        self._elements = elements

    def all(self, tag: str) -> list[LexborNode]:
        return self._elements.get(tag, [])

    def css(self, css: str) -> list[LexborNode]:
        return self._tree.css(css)

    def has(self, css: str) -> bool:
        return self._tree.css_first(css) is not None

    @property
    def title(self) -> str:
        titles = [node for node in self.all("title") if not is_child_of(node, "svg")] or self.all("h1")
        return collapse(titles[0].text()) if titles else ""

    @property
    def body(self) -> LexborNode | None:
        return self._tree.body

    def drop_unseen(self) -> None:
        """Takes out of the tree what a reader neither sees nor can open, as one opens a tab."""
        nodes = [node for tag in _UNSEEN.intersection(self._elements) for node in self._elements[tag]]
        # Some forums serve their whole content in <noscript>; a short one only asks for JavaScript.
        nodes += [node for node in self.all("noscript") if len(node.text()) <= _LONGEST_NOSCRIPT_NOTICE]
        if hidden := [node for node in self.css(_HIDDEN) if node.tag not in ("html", "body")]:
            controls = (node.attributes["aria-controls"] or "" for node in self.css(_OPENERS))
            opened = set(" ".join(controls).split())
            nodes += [node for node in hidden if not _can_be_opened(node, opened)]
        for node in nodes:
            node.decompose(recursive=False)


def _can_be_opened(node: LexborNode, opened: set[str]) -> bool:
    attributes = node.attributes
    kind = f"{attributes.get('role')} {attributes.get('class')}".lower()
    return not _POPS_UP.search(kind) and (attributes.get("id") in opened or bool(_PANEL.search(kind)))


def is_child_of(node: LexborNode, tag: str) -> bool:
    return node.parent is not None and node.parent.tag == tag


class LinkResolver:
    """Resolves the links of one page without their fragments, and quickly: most were met on other pages."""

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

    def absolute(self, href: str) -> str | None:
        """As a reader would follow it: with its fragment, and to an address for mail too."""
        if href.startswith(("mailto:", "tel:")):
            return href
        address, mark, fragment = href.partition("#")
        url = self.resolve(address) if address else self._base
        return url and url + mark + fragment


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
