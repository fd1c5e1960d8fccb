"""From a response's bytes to text, what kind of text it is, and which HTML elements part words."""

import re
from typing import Literal

from w3lib.encoding import html_body_declared_encoding, html_to_unicode

from hotspider.messages import Reply

LINE_STARTS = frozenset({"br", "hr", "li", "dt", "dd", "tr", "option"})
BLOCKS = frozenset(
    """address article aside blockquote caption center details dialog div dl fieldset figcaption figure footer
    form h1 h2 h3 h4 h5 h6 header legend main menu nav ol p pre section select summary table ul""".split()  # noqa: SIM905
)
CELLS = frozenset({"td", "th", "button"})

_SNIFFED = 16_384
_JSON_START = re.compile(r'\{\s*["}]|\[\s*(?:[]["{\d-]|true|false|null)')
_FEED_START = re.compile(
    r"(?:<\?[^>]*>|<!--.*?-->|\s)*+<(?:rss|feed|rdf:RDF|urlset|sitemapindex)\b", re.DOTALL
)

_CONTROL_CODES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0e-\x1b\x7f]")

_NEXT_BYTE = "[\x80-\xbfŒœŠšŸŽžƒˆ˜–-›€™]"  # of a character in UTF-8, as Windows-1252 shows it
_GARBLED = re.compile(f"\ufffd[^\ufffd.…]|\ufffd{{4}}|[à-ï]{_NEXT_BYTE}{{2}}|[ÃÐÑ]{_NEXT_BYTE}")


def decode(reply: Reply, encoding: str | None = None) -> str:
    """Decode as a browser does, with `encoding` in place of the charset that the site declares."""
    return decode_page(reply, encoding)[0]


def decode_page(reply: Reply, encoding: str | None = None) -> tuple[str, str]:
    """The text, and the encoding in which a browser writes the page's queries and forms."""
    content_type = reply.headers.get("content-type", "")
    if reply.rendered:
        content_type = "text/html; charset=utf-8"
    elif encoding:
        content_type = f"text/html; charset={encoding}"
    elif reply.media_type.endswith("json"):  # RFC 8259, 8.1; else a <meta> quoted in the data would count
        content_type += "; charset=utf-8"
    used, text = html_to_unicode(content_type, reply.body)
    if reply.rendered:  # the browser hands over UTF-8, but read the page as its <meta> says
        used = html_body_declared_encoding(reply.body) or used
    return text, "utf-8" if used.startswith("utf") else used


def sniff(content: str | bytes) -> Literal["json", "feed", "xml"] | None:
    """What the content starts as, since sites mislabel it. A sitemap counts as a feed; a page is None."""
    start = content[:_SNIFFED]
    text = (start if isinstance(start, str) else start.decode(errors="replace")).lstrip("\ufeff \t\r\n")
    if _JSON_START.match(text):
        return "json"
    if _FEED_START.match(text):
        return "feed"
    return "xml" if text.startswith("<?xml") else None


def collapse(text: str) -> str:
    return " ".join(text.split())


def without_codes(text: str) -> str:
    """Less a terminal's colours, and the control codes that nothing shows."""
    return text if text.isprintable() else _CONTROL_CODES.sub("", text)


def looks_garbled(text: str) -> bool:
    """Decoded with the wrong encoding. A broken last character is only a site that cuts titles by bytes."""
    if "????" in text and text.count("?") > len(text) / 2:  # what a narrower encoding leaves of a script
        return True
    return not text.isascii() and _GARBLED.search(text) is not None
