"""What counts as an entry's summary, and how it is cut to a size."""

import re

LONGEST = 500
BRIEF = 200
"""Bytes, so that Chinese, which says more in a character, gets fewer."""

_LEAST_BYTES = 20
_SENTENCE_END = re.compile(r"[。！？][”」』]?|(?<=[\w)]{3})(?<!Mrs)[.!?][”\"’]?(?= [^a-z]|$)")
# What feeds put around a summary, or in its place.
_FILLER = re.compile(
    r"submitted by /u/\S+.*|The post .* (?:appeared first|first appeared) on .*|^Article URL: .*"
    r"|^arXiv:\S+ Announce Type: \S+ Abstract:"
    r"|(?:Discussion \| Link|Continue reading|Read more|[阅閱][读讀]全文|查看全文)\W*$"
)


def as_summary(value: object, title: str) -> str | None:
    """None unless it is text that says more than the title."""
    if not isinstance(value, str):
        return None
    text = _FILLER.sub("", " ".join(value[: 2 * LONGEST].split())).strip()
    headline = title.rpartition(" - ")[0] or title  # an aggregator's has the publisher after it
    if len(text.encode(errors="replace")) < _LEAST_BYTES or text.rstrip("…. ") in title:
        return None
    if headline != title and text.startswith(f"{headline} {title[len(headline) + 3 :]}"):
        return None
    return text if len(text) <= LONGEST else f"{text[: LONGEST - 1]}…"


def shortened(text: str | None, size: int = BRIEF) -> str:
    """At most `size` bytes and an ellipsis. It ends with a sentence if that keeps half, else with a word."""
    encoded = (text or "").encode(errors="replace")
    if not text or len(encoded) <= size:
        return text or ""
    kept = encoded[:size].decode(errors="ignore")
    ends = [found.end() for found in _SENTENCE_END.finditer(text, 0, len(kept) + 2)]
    if (end := max((one for one in ends if one <= len(kept)), default=0)) > len(kept) / 2:
        return kept[:end]
    return re.sub(r" [!-~]{0,20}$", "", kept).rstrip(" ,;:，、；：") + "…"
