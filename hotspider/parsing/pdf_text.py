"""Extracts the text of a PDF's pages with pdfminer. `pdf.py` runs this in a child process."""

import io
import re
import unicodedata
from collections.abc import Iterator
from itertools import islice

from pdfminer.converter import TextConverter
from pdfminer.layout import LAParams, LTLayoutContainer
from pdfminer.pdfdocument import PDFEncryptionError
from pdfminer.pdfinterp import PDFPageInterpreter, PDFResourceManager
from pdfminer.pdfpage import PDFPage

from hotspider.errors import Cause, SourceError

_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
# A font has one glyph for a radical and its character, and Chrome's PDFs name the radical.
_RADICALS = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0x2F00, 0x2FD6)}
_SIMPLIFIED_RADICALS = str.maketrans(
    "⺟⺠⻁⻄⻅⻆⻉⻋⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻬⻮⻰⻳",
    "母民虎西见角贝车长门青韦页风飞食马骨鬼鱼鸟卤麦黄齐齿龙龟",
)
_PLAIN = _LIGATURES | _RADICALS | _SIMPLIFIED_RADICALS
_UNKNOWN_GLYPH = re.compile(r"\(cid:\d+\)")


def page_texts(body: bytes, max_pages: int) -> list[str]:
    return [text for text, _ in laid_out(body, max_pages)]


def laid_out(body: bytes, max_pages: int) -> Iterator[tuple[str, LTLayoutContainer]]:
    """Each page's text in reading order, and where its pieces stand."""
    try:
        pages = list(islice(PDFPage.get_pages(io.BytesIO(body)), max_pages + 1))
    except PDFEncryptionError:
        raise SourceError(Cause.UNREADABLE, "The PDF needs a password.") from None
    if len(pages) > max_pages:
        raise SourceError(Cause.TOO_LARGE, f"The PDF has more than {max_pages:,} pages.")
    resources = PDFResourceManager()
    return (_read(page, resources) for page in pages)


def _read(page: PDFPage, resources: PDFResourceManager) -> tuple[str, LTLayoutContainer]:
    output = io.StringIO()
    converter = TextConverter(resources, output, laparams=LAParams(all_texts=True))
    PDFPageInterpreter(resources, converter).process_page(page)
    return legible(output.getvalue()), converter.cur_item


def legible(text: str) -> str:
    return _UNKNOWN_GLYPH.sub("\ufffd", text).translate(_PLAIN).strip()
