"""From a response's bytes to text, and which HTML elements part the words around them."""

import re

from w3lib.encoding import html_to_unicode

from hotspider.messages import Reply

LINE_STARTS = frozenset({"br", "hr", "li", "dt", "dd", "tr", "option"})
BLOCKS = frozenset(
    """address article aside blockquote caption center details dialog div dl fieldset figcaption figure footer
    form h1 h2 h3 h4 h5 h6 header legend main menu nav ol p pre section select summary table ul""".split()  # noqa: SIM905
)
CELLS = frozenset({"td", "th", "button"})

_NEXT_BYTE = "[\x80-\xbfŒœŠšŸŽžƒˆ˜–-›€™]"  # of a character in UTF-8, as Windows-1252 shows it
_GARBLED = re.compile(f"\ufffd[^\ufffd.…]|\ufffd{{4}}|[à-ï]{_NEXT_BYTE}{{2}}|[ÃÐÑ]{_NEXT_BYTE}")


def decode(reply: Reply, encoding: str | None = None) -> str:
    """Decode as a browser does, with `encoding` in place of the charset that the site declares."""
    content_type = reply.headers.get("content-type", "")
    if reply.rendered:
        content_type = "text/html; charset=utf-8"
    elif encoding:
        content_type = f"text/html; charset={encoding}"
    elif reply.media_type.endswith("json"):  # RFC 8259, 8.1; else a <meta> quoted in the data would count
        content_type += "; charset=utf-8"
    return html_to_unicode(content_type, reply.body)[1]


def collapse(text: str) -> str:
    return " ".join(text.split())


def looks_garbled(text: str) -> bool:
    """Decoded with the wrong encoding. A broken last character is only a site that cuts titles by bytes."""
    if "????" in text and text.count("?") > len(text) / 2:  # what a narrower encoding leaves of a script
        return True
    return not text.isascii() and _GARBLED.search(text) is not None
