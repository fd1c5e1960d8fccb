"""The text of a PDF, read in a child process."""

from functools import partial

from hotspider.errors import Cause, SourceError
from hotspider.parsing.confinement import confined

MAX_PAGES = 1000
MAX_SECONDS = 120


def pdf_pages(body: bytes, timeout: float = MAX_SECONDS) -> list[str]:
    """Each page's text, a line to a line. It blocks, so call it in a thread. Raises SourceError."""
    if b"%PDF-" not in body[:1024]:
        raise SourceError(Cause.UNREADABLE, "The response is not a PDF.")
    return confined(partial(_read, body), what="PDF", timeout=timeout)


def _read(body: bytes) -> list[str]:
    from hotspider.parsing.pdf_text import page_texts  # only the child needs to load pdfminer

    return page_texts(body, MAX_PAGES)
