"""Whether an entry or a page is what a watch is looking for."""

import logging
import re
from collections.abc import Callable, Mapping
from collections.abc import Set as AbstractSet
from functools import cached_property
from typing import Any

from hotspider.config.fields import Condition
from hotspider.config.templates import TemplateContext
from hotspider.config.watches import Match
from hotspider.errors import SourceError
from hotspider.items import utc_now
from hotspider.text.keywords import KeywordPattern, KeywordSet
from hotspider.text.spelling import SEAM, plain, simplified

logger = logging.getLogger(__name__)

REGEX_SECONDS = 1.0
_EXCERPT = 160
SENTENCE_END = re.compile(r"\n|(?<=[。！？])|(?<=[.!?]) ")

Record = Mapping[str, Any]
"""A row of a snapshot, or a page."""


def field_of(record: Record, name: str) -> Any:
    return record.get(name, record.get("extra", {}).get(name))


class Matcher:
    """The conditions of `match` on one record. `min_sources` needs the store, so it is not here."""

    def __init__(self, match: Match) -> None:
        self.match = match
        self._any, self._all, self._none = (
            {KeywordPattern(word, match.case) for word in words}
            for words in (match.any, match.all, match.none)
        )
        self.wanted = self._any | self._all
        """If there are any, a record that has none of them cannot match."""
        self.keywords = self.wanted | self._none
        self._expressions = [_Expression(one.pattern, case=match.case) for one in match.regex]

    def text_of(self, record: Record) -> str:
        values = (field_of(record, name) for name in self.match.fields)
        return "\n".join(str(value) for value in values if value is not None)

    def matches(self, record: Record, found: AbstractSet[KeywordPattern] | None = None) -> bool:
        """`found` has the keywords in its `text_of`, if the caller has looked for many watches at once."""
        limit = self.match.max_rank
        if limit and record.get("rank", limit + 1) > limit:  # a page has no rank
            return False
        if found is None:
            found = self._keyword_set.found_in(self.text_of(record))
        if (self._any and not self._any & found) or not self._all <= found or self._none & found:
            return False
        if self._expressions and self._regex_place(self.text_of(record)) is None:
            return False
        return all(_holds(condition, record) for condition in self.match.where)

    def has_wanted(self, text: str) -> bool:
        return self.excerpt(text) is not None

    def excerpt(self, text: str) -> str | None:
        """The first sentence that has something wanted in it, as the site wrote it."""
        for sentence in SENTENCE_END.split(text) if self.wanted or self._expressions else ():
            found = self._keyword_set.found_in(sentence) & self.wanted
            places = [*(one.place_in(plain(sentence)) for one in found), self._regex_place(sentence)]
            if (first := min((place for place in places if place is not None), default=None)) is not None:
                start = max(0, first - _EXCERPT // 2)
                return ("…" if start else "") + sentence[start : start + _EXCERPT].strip()
        return None

    @cached_property
    def _keyword_set(self) -> KeywordSet:
        return KeywordSet(self.keywords)

    def _regex_place(self, text: str) -> int | None:
        places = (expression.place_in(text) for expression in self._expressions)
        return next((place for place in places if place is not None), None)


def _holds(condition: Condition, record: Record) -> bool:
    from hotspider.parsing.fields import FieldReader  # with the parsers, which most watches never need

    values = {**record.get("extra", {}), **record}
    try:
        return FieldReader("json", "", TemplateContext(), utc_now()).passes(condition, values, values)
    except SourceError as error:
        logger.error("The watch condition %s counts as not met. %s", condition, error)
        return False


class _Expression:
    """A user's regex. It is tried on the text with its accents and punctuation, and then without."""

    def __init__(self, source: str, *, case: bool) -> None:
        import regex

        flags = regex.MULTILINE | (0 if case else regex.IGNORECASE | regex.FULLCASE)
        self._source = source
        self._readings = [
            (respell, regex.compile(_respelt(source, respell), flags))
            for respell in (simplified, _plain_lines)
        ]

    def place_in(self, text: str) -> int | None:
        try:
            for respell, pattern in self._readings:
                if found := pattern.search(respell(text), timeout=REGEX_SECONDS):
                    return int(found.start())
        except TimeoutError:
            self._readings = []
            logger.error("The watch regex %s ran for over %g s. Simplify it.", self._source, REGEX_SECONDS)
        return None


def _plain_lines(text: str) -> str:
    return "\n".join(map(plain, text.split("\n"))).replace(SEAM, "")


def _respelt(source: str, respell: Callable[[str], str]) -> str:
    """A regex's literal text is respelt. Its syntax and its character classes are left as they are."""

    def literal(part: re.Match[str]) -> str:
        return (re.escape(respell(part["text"])) or part[0]) if part["text"] else part[0]

    return re.sub(r"\\[ -~]|\[(?:\\.|[^]])*]|\\?(?P<text>[^\x00-\x7f]+)", literal, source)
