"""An HTML page parsed once: its elements by name, the text that a reader would see, and its links."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache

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

GAP = "\f"
"""A space of ours, where only a page's style parts two words: <span>Price</span><span>Sold out</span>."""
_INLINE = rb"(?:span|a|strong|b|time|small|label)"
_BEFORE_GAP = re.compile(
    rb"</(?<=[^\\%%][a-z0-9]</)%b>(?=(?:</%b>){0,4}+(?:<%b\b[^<>]*+>){1,4}+[A-Z][a-z])" % ((_INLINE,) * 3)
)

Attributes = dict[str, str | None]

MAX_ANCHOR_LENGTH = 200

_LONGEST_CACHED_HREF = 200
_NEEDS_NO_RESOLVING = re.compile(r"(?:/[\w-][\w.-]*)+/?", re.ASCII).fullmatch
# Not so "", "?page=2" and "http:?page=2", which keep the page's own path. Such links are never cached.
_DEPENDS_ONLY_ON_FOLDER = re.compile(r"(?!https?:(?!/))[^\x00-\x20?][^\x00-\x20]*", re.IGNORECASE).fullmatch
_GOES_TO = re.compile(r"""(?:location(?:\.\w+)?|open)\s*[=(]\s*["']([^"']+)""")
_cached_resolve = lru_cache(maxsize=20_000)(resolve)


class HtmlTree:
    def __init__(self, html: str) -> None:
        data = _MARK_REFERENCE.sub(b" ", html.encode(errors="replace"))
        if any(map(data.__contains__, MARKS.encode())):  # many times quicker than `translate`
            data = data.translate(None, MARKS.encode())
        data = _BEFORE_GAP.sub(rb"\g<0>" + GAP.encode(), data)
        self._tree = LexborHTMLParser(data, options=LexborDocumentOptions.WO_EVENTS)
        # One pass that sorts every element costs less than lexbor's matching of forty tag selectors.
        by_id: defaultdict[int, list[LexborNode]] = defaultdict(list)
        for node in root.traverse() if (root := self._tree.root) else ():
            by_id[node.tag_id].append(node)
        self._elements = {nodes[0].tag: nodes for nodes in by_id.values()}
        self._attributes: dict[str, list[Attributes]] = {}

    def all(self, tag: str) -> list[LexborNode]:
        return self._elements.get(tag, [])

    def attributes(self, tag: str) -> list[Attributes]:
        """Those of `all(tag)`, read once."""
        if tag not in self._attributes:
            self._attributes[tag] = [node.attributes for node in self.all(tag)]
        return self._attributes[tag]

    @cached_property
    def hrefs(self) -> list[str]:
        """Those of `all("a")`."""
        return [attributes.get("href") or "" for attributes in self.attributes("a")]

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
        for node in nodes:
            node.decompose(recursive=False)
        nodes = [node for node in self.css(_HIDDEN) if node.tag not in ("html", "body")]
        openers = self.css(_OPENERS) if any(node.id for node in nodes) else []
        opened = set(" ".join([node.attributes["aria-controls"] or "" for node in openers]).split())
        for node in nodes:
            if not _can_be_opened(node, opened):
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
        self._known: dict[str, str | None] = {"": self._base}

    def resolve(self, href: str) -> str | None:
        address, mark, fragment = href.partition("#")
        if self._keep_routes and fragment.startswith(ROUTE_MARKS):
            return resolve(href, self._base, self._encoding)
        if mark and address[-1:] <= " ":  # a space is dropped only at the very end
            return (resolve(href, self._base, self._encoding) or "").partition("#")[0] or None
        return self._known.get(address) or self._learn(address)

    def absolute(self, href: str) -> str | None:
        """As a reader would follow it: with its fragment, and to an address for mail too."""
        address, mark, fragment = href.partition("#")
        if url := self._known.get(address) or self._learn(address):
            return url + mark + fragment
        return href if href.startswith(("mailto:", "tel:")) else None

    def _learn(self, address: str) -> str | None:
        url: str | None
        path = address.removeprefix(self._root)
        if _NEEDS_NO_RESOLVING(path) and len(self._root) + len(path) <= MAX_URL_LENGTH:
            url = self._root + path
        elif len(address) <= _LONGEST_CACHED_HREF and _DEPENDS_ONLY_ON_FOLDER(address):
            url = _cached_resolve(address, self._folder, self._encoding)
        else:
            url = resolve(address, self._base, self._encoding)
        self._known[address] = url
        return url


def find_links(document: HtmlTree, resolver: LinkResolver, with_anchors: bool) -> dict[str, str]:
    """Each URL that may be followed, with the words of its links if they are wanted."""
    hrefs: dict[str | None, str] = {}
    for tag in ("a", "area"):
        for node, attributes in zip(document.all(tag), document.attributes(tag), strict=True):
            if "rel" not in attributes or "nofollow" not in (attributes["rel"] or "").lower():
                href = attributes.get("href")
                hrefs[href] = _with_words(hrefs.get(href, ""), _anchor(node)) if with_anchors else ""
    for attributes in document.attributes("frame") + document.attributes("iframe"):
        hrefs.setdefault(attributes.get("src"), "")
    for attributes in document.attributes("link"):
        if (attributes.get("rel") or "").lower() in ("next", "prev"):
            hrefs.setdefault(attributes.get("href"), "")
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
        elif element_acts(attributes, _label(node)):
            acting += [href, *_GOES_TO.findall(f"{attributes.get('onclick')} {href}")]
    for attributes in document.attributes("a") + document.attributes("area") if as_form else ():
        if is_sent_as_form(attributes):
            attributes["rel"] = "nofollow"  # another link may lead to the page at this address
    return set(_resolved(((one, "") for one in acting), resolver)), set(
        _resolved(((one, "") for one in as_form), resolver)
    )


def _resolved(hrefs: Iterable[tuple[str | None, str]], resolver: LinkResolver) -> dict[str, str]:
    links: dict[str, str] = {}
    for href, anchor in hrefs:
        if not href or (href[0] == "#" and not href.startswith(ROUTE_MARKS, 1)):
            continue
        if (url := resolver.resolve(href)) and (anchor or url not in links):
            links[url] = _with_words(links[url], anchor) if url in links else anchor
    return links


def _anchor(node: LexborNode) -> str:
    return collapse(f"{_label(node)[:MAX_ANCHOR_LENGTH]} {node.attributes.get('title') or ''}")


def _label(node: LexborNode) -> str:
    return node.text().strip() or (node.css_first("img[alt]") or node).attributes.get("alt") or ""


def _with_words(anchor: str, more: str) -> str:
    return anchor if more in anchor else f"{anchor} {more}".lstrip()[:MAX_ANCHOR_LENGTH]
