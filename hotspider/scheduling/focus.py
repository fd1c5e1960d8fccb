"""Focused crawling: how much a page is about the topic, and how much a link promises to be."""

import re
import unicodedata
from collections.abc import Iterable
from urllib.parse import unquote

from hotspider.keyword_patterns import word_stem
from hotspider.parsing.page import ParsedPage
from hotspider.parsing.urls import path_and_query
from hotspider.spelling import spellings

_ANCHOR_WEIGHT, _URL_WEIGHT, _PARENT_WEIGHT = 0.35, 0.35, 0.3
_PASSING_MENTION = 0.2
"""A page less relevant than this lends its links nothing, or they would all go before the site's hubs."""
_TITLE_WEIGHT = 0.3
_HALF_RELEVANT_DENSITY = 1 / 1000
"""Keywords per character at which a text counts as half relevant."""
_SHORTEST_TEXT = 1000
_LONGEST_TEXT = 200_000
_PAGE_EXTENSION = re.compile(r"\.(?:s?html?|php|aspx?|jsp)$")


class Focuser:
    def __init__(self, keywords: Iterable[str]) -> None:
        wanted = {spelling for keyword in keywords for spelling in spellings(_fold(keyword).strip())}
        self._keywords = [re.compile(word_stem(spelling)) for spelling in sorted(wanted) if spelling]

    def relevance(self, page: ParsedPage) -> float:
        """From 0 to 1, by the keywords in the title and their density in the text."""
        text = _fold(page.text[:_LONGEST_TEXT])
        density = sum(len(keyword.findall(text)) for keyword in self._keywords) / max(
            len(text), _SHORTEST_TEXT
        )
        in_text = density / (density + _HALF_RELEVANT_DENSITY)
        return _TITLE_WEIGHT * self._match(page.title) + (1 - _TITLE_WEIGHT) * in_text

    def promise(self, url: str, anchor: str, parent_relevance: float) -> float:
        """From 0 to 1, by the link's words, its URL and the page that it is on."""
        path, query = path_and_query(url)
        in_url = self._match(unquote(f"{_PAGE_EXTENSION.sub('', path)} {query}"))
        inherited = parent_relevance if parent_relevance >= _PASSING_MENTION else 0.0
        return _ANCHOR_WEIGHT * self._match(anchor) + _URL_WEIGHT * in_url + _PARENT_WEIGHT * inherited

    def _match(self, text: str) -> float:
        """0 for no keyword, 0.8 for one, and nearer to 1 with each further one."""
        folded = _fold(text)
        return 1 - 0.2 ** sum(1 for keyword in self._keywords if keyword.search(folded))


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
