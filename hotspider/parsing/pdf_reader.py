"""The child process of `pdf.py`: a PDF on stdin, its pages' text as JSON on stdout."""

import io
import json
import re
import sys
from itertools import islice
from typing import Any

from pdfminer.converter import TextConverter
from pdfminer.layout import LAParams
from pdfminer.pdfdocument import PDFEncryptionError
from pdfminer.pdfinterp import PDFPageInterpreter, PDFResourceManager
from pdfminer.pdfpage import PDFPage

from hotspider.errors import Cause

MAX_MEMORY = 1024**3
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
_UNKNOWN_GLYPH = re.compile(r"\(cid:\d+\)")


def read(body: bytes, max_pages: int) -> dict[str, Any]:
    try:
        pages = list(islice(PDFPage.get_pages(io.BytesIO(body)), max_pages + 1))
    except PDFEncryptionError:
        return {"cause": Cause.UNREADABLE, "error": "The PDF needs a password."}
    if len(pages) > max_pages:
        return {"cause": Cause.TOO_LARGE, "error": f"The PDF has more than {max_pages:,} pages."}
    resources = PDFResourceManager()
    return {"pages": [_text(page, resources) for page in pages]}


def _text(page: PDFPage, resources: PDFResourceManager) -> str:
    output = io.StringIO()
    converter = TextConverter(resources, output, laparams=LAParams(all_texts=True))
    PDFPageInterpreter(resources, converter).process_page(page)
    return _UNKNOWN_GLYPH.sub("\ufffd", output.getvalue()).translate(_LIGATURES).strip()


if __name__ == "__main__":
    if sys.platform == "linux":
        import resource

        if resource.getrlimit(resource.RLIMIT_DATA)[1] == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    json.dump(read(sys.stdin.buffer.read(), int(sys.argv[1])), sys.stdout)
