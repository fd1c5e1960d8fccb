"""The text of a PDF, read in a child process."""

import re
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from hotspider.errors import Cause, SourceError
from hotspider.parsing.confinement import confined

T = TypeVar("T")

MAX_PAGES = 1000
MAX_SECONDS = 120

_WORD = re.compile(r"\w+(?:-\w+)*")
_BROKEN_WORD = re.compile(r"\b([^\W\d]{2,}+)[-\u2010\xad] ?\n\s{0,3}([a-zß-öø-ÿа-я]{2,})")
_LONGEST_SYLLABLE = 3


def pdf_pages(body: bytes, timeout: float = MAX_SECONDS) -> list[str]:
    """Each page's text, a line to a line. It blocks, so call it in a thread. Raises SourceError."""
    return _confined(_read, body, timeout)


def pdf_prose(body: bytes) -> str:
    """As `pdf_pages`, but as one text, in which a word that was broken at the end of a line is whole."""
    text = "\n".join(pdf_pages(body))
    words = set(_WORD.findall(_BROKEN_WORD.sub(" ", text).lower()))

    def mended(found: re.Match[str]) -> str:
        """The hyphen is the word's own if the rest of the text spells it so, or has both halves as words."""
        start, end = found[1].lower(), found[2]
        has_halves = min(len(start), len(end)) > _LONGEST_SYLLABLE and {start, end} <= words
        is_compound = start + end not in words and (f"{start}-{end}" in words or has_halves)
        return f"{found[1]}{'-' * is_compound}{end}"

    return _BROKEN_WORD.sub(mended, text)


def pdf_tables(body: bytes) -> list[tuple[str, list[list[str]]]]:
    """As `pdf_pages`, and with each page's text its lines as a reader sees them, each as its cells."""
    return _confined(_read_tables, body, MAX_SECONDS)


def _confined(read: Callable[[bytes], T], body: bytes, timeout: float) -> T:
    if b"%PDF-" not in body[:1024]:
        raise SourceError(Cause.UNREADABLE, "The response is not a PDF.")
    return confined(partial(read, body), what="PDF", timeout=timeout)


def _read(body: bytes) -> list[str]:
    from hotspider.parsing.pdf_text import page_texts  # only the child needs to load pdfminer

    return page_texts(body, MAX_PAGES)


def _read_tables(body: bytes) -> list[tuple[str, list[list[str]]]]:
    from hotspider.parsing.pdf_lines import lines_of
    from hotspider.parsing.pdf_text import laid_out

    return [(text, lines_of(layout)) for text, layout in laid_out(body, MAX_PAGES)]
