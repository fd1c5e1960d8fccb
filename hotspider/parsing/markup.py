"""HTML and XML trees, and the text of their elements."""

import html
import re
import sys
import time
from collections.abc import Callable, Mapping
from functools import partial
from html.entities import html5
from itertools import count
from typing import Any, TypeAlias

from lxml import etree
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from hotspider import processes
from hotspider.errors import Cause, SourceError
from hotspider.parsing.confinement import within_limits
from hotspider.parsing.decoding import BLOCKS, CELLS, LINE_STARTS, collapse
from hotspider.parsing.urls import resolve

Element: TypeAlias = etree._Element
is_element: Callable[[object], bool] = etree.iselement

MAX_TAGS = 2_000_000
_REHEARSED_FROM = 50_000
"""A longer document is first parsed under limits, since a tree cannot be sent from there to here."""

NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
"""The characters that XML 1.0, 2.2 forbids."""

_BREAKS = BLOCKS | LINE_STARTS | CELLS
_INVISIBLE = ("script", "style")
_UNSEEN_INSIDE = {"rt": "ruby", "rp": "ruby", "rtc": "ruby", "title": "svg", "desc": "svg"}
_XML_DECLARATION = re.compile(r"<\?xml\s[^<>]*>")
_STRAY_IN_XML = re.compile(
    r"<!\[CDATA\[.*?(?:]]>|\Z)|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)(\w+;)?|<(?=[\s\d=])",
    re.DOTALL,
)
_MAX_STRAYS = 200_000
_REFERENCES = re.compile(r"<!\[CDATA\[.*?(?:]]>|\Z)|((?:&#(?:\d{1,20}|x[\da-fA-F]{1,20});)+)", re.DOTALL)
_CUT_SHORT = {"ERR_TAG_NOT_FINISHED", "ERR_CDATA_NOT_FINISHED"}

_HARMLESS_COPYING = 3_000_000
_FORMATTING_TAG = re.compile(
    rb"""<(?:a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)(?=[\s/>])
    (?:(?:[ \t\r\n]++[\w:@.-]++(?:=(?:"[^"<]*+"|'[^'<]*+'|[^\s"'<>]++))?)*+[ \t\r\n/]*+>)?""",
    re.IGNORECASE | re.VERBOSE,
)
"""The whole tag if it is plainly written, and otherwise only its name."""
_MAX_GROWTH = 20
_MAX_UNCLOSED = 10_000
_QUICK_SECONDS = 0.1
_TABLE_PART = re.compile(rb"(?:\s|<!--.{0,1000}?-->)*+<t(?:[rdh]|head|body|foot)[\s>]", re.I | re.DOTALL)
_TBODY = re.compile(rb"<tbody(?=[\s/>])", re.IGNORECASE)
_WRITTEN = "hotspider-written"
_SHIELD = "hotspider-shield"
_CLOSED_EARLY = (
    "a, address, b, big, dd, dir, dl, dt, font, form, h1, h2, h3, h4, h5, h6, i, legend, li, listing, menu,"
    " ol, option, p, pre, s, small, span, strike, tt, u, ul"
)
"""libxml2 ends these when certain children begin, such as <b> at a <p>."""
_ODD_TAG = re.compile(rb"<(?i:(tbody|wbr|source|track|embed|keygen|bgsound))")
"""The others are empty elements that libxml2 does not know to be so."""


def parse_html(text: str, *, adds_tbody: bool = False) -> Element:
    """The tree that the HTML standard gives, as a site's pages have, but in lxml, which has XPath.

    Selectors are written for the page as it was sent, so a <tbody> is implied only with `adds_tbody`.
    """
    _refuse_if_too_many_tags(text, "HTML")
    data = text.replace("\0", "").encode(errors="replace")
    is_harmless = _is_harmless(data)
    for shields in (False, True):
        spell_out = partial(_spelt_out, data, adds_tbody, shields)
        root, is_as_spelt = _html_root(spell_out() if is_harmless else within_limits(spell_out, len(data)))
        if is_as_spelt:
            break
    if shields:
        etree.strip_tags(root, _SHIELD)
    return root


def base_url_of(root: Element, url: str) -> str:
    """What a page's links are relative to. The first <base> counts, wherever it stands."""
    bases = (base for base in root.iter("base") if next(base.iterancestors("template"), None) is None)
    href = next(filter(None, (base.get("href") for base in bases)), None)
    return (href and resolve(href, url)) or url


def _is_harmless(data: bytes) -> bool:
    """Sure to be quick, which saves starting a child process.

    At worst, HTML5 copies at each tag all the formatting that is open: one link, and three of each other tag.
    """
    if len(data) >= _REHEARSED_FROM:
        return False
    most = _HARMLESS_COPYING / (data.count(b"<") + 1)
    if len(data) < most:
        return True
    tags = set(_FORMATTING_TAG.findall(data))
    links = {tag for tag in tags if tag[1:2] in b"aA"}
    copied = 3 * sum(map(len, tags - links)) + max(map(len, links), default=0) + 500
    return all(tag.endswith(b">") for tag in tags) and copied < most


def _spelt_out(data: bytes, adds_tbody: bool, shields: bool) -> bytes:
    """The page as lexbor reads it, written with every tag in its place, so that libxml2 need not guess."""
    began = time.thread_time()
    if _may_be_too_deep(data):
        _html_root(data)  # libxml2 refuses that at once, where lexbor would use up its time
    odd = {tag.lower().decode() for tag in _ODD_TAG.findall(data)}
    marked = _TBODY.sub(rb"\g<0> " + _WRITTEN.encode(), data) if "tbody" in odd else data
    if _TABLE_PART.match(data):  # rows that a script would put into a table lose their tags outside one
        marked = b"<table>" + marked
    tree = LexborHTMLParser(marked, options=LexborDocumentOptions.WO_EVENTS)
    for body in () if adds_tbody else tree.tags("tbody"):
        if _WRITTEN not in body.attributes:
            body.unwrap()
    # A page has no NUL, so one stands for the `<`, and two for the `>`, of a tag that is not in the tree.
    for node in tree.css(_CLOSED_EARLY) if shields else ():
        if child := node.first_child:
            child.insert_before(f"\0{_SHIELD}\0\0")
    for tag in odd - {"tbody"}:
        for node in tree.tags(tag):
            node.insert_after(f"\0/{tag}\0\0")
    spelt = (tree.html or "").encode().replace(b"\0\0\0", b"><").replace(b"\0\0", b">").replace(b"\0", b"<")
    if "tbody" in odd:
        spelt = spelt.replace(f' {_WRITTEN}=""'.encode(), b"").replace(f" {_WRITTEN}".encode(), b"")
    if len(spelt) > _MAX_GROWTH * len(data) + 1000:
        raise SourceError(Cause.TOO_LARGE, "The HTML is nested too deeply, or expands too much.")
    if processes.is_worker and time.thread_time() - began > _QUICK_SECONDS:
        del tree
        _html_root(spelt)  # what was costly here is first tried under the limits
    return spelt


def _may_be_too_deep(data: bytes) -> bool:
    """Some stretch of it opens far more elements than it closes."""
    stretches = ((start, start + 200_000) for start in range(0, len(data), 200_000))
    return any(data.count(b"<", *one) - 2 * data.count(b"</", *one) > _MAX_UNCLOSED for one in stretches)


def _html_root(data: bytes) -> tuple[Element, bool]:
    """The tree, and whether every element in it ended at its own end tag."""
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, collect_ids=False)
    root = etree.fromstring(data, parser)
    _refuse_if_over_limit(parser, "HTML")
    return root, not any(error.type_name == "ERR_TAG_NAME_MISMATCH" for error in parser.error_log)


def _rehearse_xml(text: str, namespaces: Mapping[str, str] | None) -> None:
    parse_xml(text, namespaces)


def parse_xml(text: str, namespaces: Mapping[str, str] | None = None) -> Element:
    """Read XML, forgiving the usual mistakes. External entities are never loaded.

    Each namespace's URI is replaced by its prefix (that in `namespaces`, else the document's), and the
    default one by none. So selectors spell names as the document does, and can be compiled ahead of it.
    """
    _refuse_if_too_many_tags(text, "XML")
    if len(text) >= _REHEARSED_FROM and not processes.is_worker:
        within_limits(partial(_rehearse_xml, text, namespaces), len(text))
    text = NOT_IN_XML.sub("", _XML_DECLARATION.sub("", text, count=1))
    text = text[max(text.find("<"), 0) :]
    if "&#" in text:
        text = _REFERENCES.sub(_legal_references, text)
    declared = set(re.findall(r"<!ENTITY\s+(\w+)", text))

    strays = count()

    def mend(stray: re.Match[str]) -> str:
        if stray[0].startswith("<!") or (stray[1] or "")[:-1] in declared:
            return stray[0]
        if next(strays) == _MAX_STRAYS:
            raise SourceError(Cause.TOO_LARGE, f"The XML has more than {_MAX_STRAYS:,} stray `&` or `<`.")
        return html.escape(html5.get(stray[1] or "", stray[0]))

    parser = etree.XMLParser(encoding="utf-8", recover=True, resolve_entities="internal", no_network=True)
    try:
        root = etree.fromstring(_STRAY_IN_XML.sub(mend, text).encode(errors="replace"), parser)
    except etree.XMLSyntaxError:
        root = None
    _refuse_if_over_limit(parser, "XML")
    if root is None:
        raise SourceError(
            Cause.UNREADABLE,
            "The response is not XML; it may be a login or block page.",
            "Check `format` and `url`.",
        )
    is_cut = any(error.type_name in _CUT_SHORT for error in parser.error_log)
    if is_cut and root.tag != "html" and not re.search(rf"</(\w+:)?{re.escape(local_name(root))}\s*>", text):
        raise SourceError(Cause.UNREADABLE, "The XML is cut short: it ends inside an element.")
    _name_by_prefix(root, {uri: prefix for prefix, uri in (namespaces or {}).items()})
    return root


def _legal_references(run: re.Match[str]) -> str:
    """Joins the halves of an emoji that was escaped as UTF-16, and drops what XML does not allow."""
    if not run[1]:
        return run[0]
    codes = (int(code[1:], 16) if code[0] == "x" else int(code) for code in run[1][2:-1].split(";&#"))
    halves = "".join(chr(code) if code <= sys.maxunicode else "\ufffd" for code in codes)
    whole = halves.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return "".join(f"&#{ord(character)};" for character in NOT_IN_XML.sub("", whole))


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2].rpartition(":")[2]


def _refuse_if_too_many_tags(text: str, kind: str) -> None:
    if text.count("<") > MAX_TAGS:
        raise SourceError(Cause.TOO_LARGE, f"The {kind} has more than {MAX_TAGS:,} tags.")


def _refuse_if_over_limit(parser: Any, kind: str) -> None:
    for error in parser.error_log:
        if error.type_name in ("ERR_RESOURCE_LIMIT", "ERR_ENTITY_LOOP") or "Excessive depth" in error.message:
            raise SourceError(Cause.TOO_LARGE, f"The {kind} is nested too deeply, or expands too much.")


def _name_by_prefix(root: Element, prefixes: Mapping[str, str]) -> None:
    def rename(name: str, own_prefix: str | None) -> str:
        uri, _, local = name.lstrip("{").rpartition("}")
        if not uri:  # a prefix that the document forgot to declare
            own_prefix, _, local = name.rpartition(":")
        prefix = prefixes.get(uri, own_prefix)
        return f"{{{prefix}}}{local}" if prefix else local

    for element in root.iter(etree.Element):
        with_prefix = [name for name in element.attrib if ":" in name and "/XML/1998/" not in name]
        try:
            for name in with_prefix:
                spelt = next(
                    (key for key, uri in element.nsmap.items() if key and f"{{{uri}}}" in name), None
                )
                element.set(rename(name, spelt), element.attrib.pop(name))
            if ":" in element.tag or "}" in element.tag:
                element.tag = rename(element.tag, element.prefix)
        except ValueError:  # a name that only the forgiving parser accepts
            continue


def text_of(element: Element) -> str:
    """The text that a reader sees, with whitespace collapsed. A script's own text is left as it is."""
    if element.tag in _INVISIBLE:
        return element.text or ""
    if not len(element):
        return collapse(element.text or "")
    parts = []
    walk = etree.iterwalk(element, events=("start", "end", "comment", "pi"))
    for event, inner in walk:
        if inner.tag in _BREAKS:
            parts.append(" ")
        if event == "start" and inner is not element and _is_unseen(inner):
            walk.skip_subtree()
        elif event == "start":
            parts.append(inner.text or "")
        elif inner is not element:
            parts.append(inner.tail or "")
    return collapse("".join(parts))


def _is_unseen(element: Element) -> bool:
    """Code, the readings over Japanese words, and an icon's label."""
    if holder := _UNSEEN_INSIDE.get(element.tag):
        return next(element.iterancestors(holder), None) is not None
    return element.tag in _INVISIBLE


def strip_tags(text: str) -> str:
    """The text of a piece of HTML."""
    return text_of(parse_html(text)) if "<" in text else collapse(html.unescape(text))
