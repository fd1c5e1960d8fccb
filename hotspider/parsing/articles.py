"""Whether the page behind an entry is its article, and how that opens. In doubt, it is none."""

import re
from urllib.parse import parse_qsl, urlsplit

from hotspider.errors import Cause, SourceError
from hotspider.parsing.content.reading import Content
from hotspider.parsing.walls import has_wall_words
from hotspider.text.spelling import fold
from hotspider.text.summaries import LONGEST, shortened
from hotspider.text.words import stem, without_publisher, words

_SEARCH_URL = re.compile(
    r"//(search|s|so)\.[^/]+\.[^/]+/.*\?|/(search|results|hashtag|tags?)(\.\w+)?(/|\?|$)"
    r"|[?&](q|wd|query|keywords?|search(_query)?)=[^&]"
)
_VIDEO_URL = re.compile(r"/(videos?|shorts|reels?)/|/watch\?|//(youtu\.be|vimeo\.com|v\.[^/]+\.[^/]+)/")
_SEARCH_TITLE = re.compile(
    r"search results|results for\b|^search\b\s*(:|$)|搜[索尋][结結]果|[_-]\s*\w*搜索$", re.I
)
_SENTENCE = re.compile(r"[。！？]|[.!?][”\"’)]?(\[\w+])*$|[a-z]{3}[.!?] [A-Z]")
_ASIDE = re.compile(
    r"\b(cookies|javascript|subscribe|subscription|newsletter|affiliate|all rights reserved|getty images)\b"
    r"|\b(photo(graph)?|image|credit):|^(by|updated|published|posted)\b"
    r"|\bmay (earn|receive)\b.{0,20}commission"
    r"|©|[图圖]源|[图圖]片[来來]源|[资資]料[图圖]|[版][权權]|免[责責][声聲]明|[点點][击擊]|[扫掃][码碼]|^原[标標][题題]",
    re.IGNORECASE,
)
_LEAST_PARAGRAPH, _ENOUGH = 60, 200  # bytes
_FIRST_LINES, _FIRST_CHARACTERS = 25, 600
_LONGEST_WALL = 1500
_OF_THE_TITLE = 0.5


def check_link(url: str, title: str) -> None:
    """Raises SourceError if the address already shows that it is no article."""
    asked = (fold(value) for _, value in parse_qsl(urlsplit(url).query))
    if _SEARCH_URL.search(url) or fold(title) in asked:
        raise SourceError(Cause.UNREADABLE, "The link leads to a search.")
    if _VIDEO_URL.search(url):
        raise SourceError(Cause.UNREADABLE, "The link leads to a video.")


def opening_of(page: Content, title: str) -> str:
    """Its first sentences. Raises SourceError unless it is an article about the entry's `title`."""
    if "searchresultspage" in page.kinds or _SEARCH_TITLE.search(page.title[:LONGEST]):
        raise SourceError(Cause.UNREADABLE, "The link leads to a search.")
    if "video" in page.kinds and not re.search("article|posting", page.kinds):
        raise SourceError(Cause.UNREADABLE, "The link leads to a video.")
    is_wall = len(page.text) < _LONGEST_WALL and has_wall_words(page.title) and not has_wall_words(title)
    if is_wall or not (opening := _first_sentences(page)):
        raise SourceError(Cause.UNREADABLE, "The page shows no article.")
    wanted, found = _terms(without_publisher(title)), _terms(page.title) | _terms(opening)
    if len(wanted & found) < _OF_THE_TITLE * len(wanted):
        raise SourceError(Cause.UNREADABLE, "The page does not tell of the entry's title.")
    return opening


def _first_sentences(page: Content) -> str:
    opening = ""
    for line in page.text.split("\n", _FIRST_LINES)[:_FIRST_LINES]:
        line = " ".join(line[:_FIRST_CHARACTERS].split())
        is_long = opening or len(line.encode(errors="replace")) >= _LEAST_PARAGRAPH
        if is_long and _SENTENCE.search(line) and not (_ASIDE.search(line) or line in page.title):
            opening += line if not opening or opening[-1] in "。！？" else f" {line}"
        if len(opening.encode(errors="replace")) >= _ENOUGH:
            break
    return shortened(opening, LONGEST - 1)


def _terms(text: str) -> set[str]:
    return {stem(word.text) for word in words(fold(text)) if not word.is_grammar}
