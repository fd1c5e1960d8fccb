"""The child process of `pdf.py`: a PDF on stdin, its pages' text as JSON on stdout."""

import json
import sys
from contextlib import closing
from typing import Any

import pypdfium2

from hotspider.errors import Cause

MAX_MEMORY = 1024**3


def read(body: bytes, max_pages: int) -> dict[str, Any]:
    try:
        document = pypdfium2.PdfDocument(body)
        if len(document) > max_pages:
            message = f"The PDF has {len(document):,} pages; the limit is {max_pages:,}."
            return {"cause": Cause.TOO_LARGE, "error": message}
        return {"pages": [_text(page) for page in document]}
    except pypdfium2.PdfiumError as error:
        reason = "needs a password" if "password" in str(error) else "is damaged"
        return {"cause": Cause.UNREADABLE, "error": f"The PDF {reason}."}


def _text(page: Any) -> str:
    with closing(page), closing(page.get_textpage()) as characters:
        text: str = characters.get_text_range()
    # PDFium joins a word that is split over two lines, and leaves U+FFFE for the hyphen.
    return text.replace("\r\n", "\n").replace("\ufffe", "")


if __name__ == "__main__":
    if sys.platform == "linux":
        import resource

        if resource.getrlimit(resource.RLIMIT_DATA)[1] == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    json.dump(read(sys.stdin.buffer.read(), int(sys.argv[1])), sys.stdout)
