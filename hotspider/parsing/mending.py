"""HTML that libxml2 reads otherwise than a browser does, written again as a browser understands it."""

import re

from lxml import etree

from hotspider.errors import Cause, SourceError

_AFTER_THE_END = re.compile(rb"</html\s*>(?:\s|<!--.{0,1000}?-->){0,100}+[^\s]", re.IGNORECASE | re.DOTALL)
_LEFT_OPEN = etree.XPath(
    "boolean(//a[ancestor::a] | //li[ancestor::*[self::li or self::ul or self::ol][1][self::li]]"
    " | //dd[parent::dd])"
)
_TBODY = re.compile(rb"</?tbody\b[^<>]*>", re.IGNORECASE)
_MAX_GROWTH = 20


def is_misread(data: bytes, root: etree._Element) -> bool:
    """libxml2 drops what follows </html>, and nests rows that are left open."""
    has_open_tags = any(
        data.count(b"<%b>" % tag) + data.count(b"<%b " % tag) > data.count(b"</%b>" % tag)
        for tag in (b"li", b"a", b"dd")
    )
    if not (_AFTER_THE_END.search(data) or (has_open_tags and _LEFT_OPEN(root))):
        return False
    is_part_of_table = b"<tr" in data and b"<table" not in data  # a browser would drop its tags
    return not is_part_of_table


def as_a_browser_reads(data: bytes) -> bytes:
    from selectolax.lexbor import LexborHTMLParser

    mended = (LexborHTMLParser(data).html or "").encode()
    if len(mended) > _MAX_GROWTH * len(data):
        raise SourceError(Cause.TOO_LARGE, "The HTML is nested too deeply, or expands too much.")
    # A browser adds these, and selectors are written for the page as it was sent.
    return mended if _TBODY.search(data) else _TBODY.sub(b"", mended)
