"""The text of a PDF, read in a child process."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from hotspider.errors import Cause, SourceError
from hotspider.parsing.confinement import confined

T = TypeVar("T")

MAX_PAGES = 1000
MAX_SECONDS = 120


def pdf_pages(body: bytes, timeout: float = MAX_SECONDS) -> list[str]:
    """Each page's text, a line to a line. It blocks, so call it in a thread. Raises SourceError."""
    return _confined(_read, body, timeout)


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
