"""Whether an entry or a page is what a watch is looking for."""

import logging
import re
from collections.abc import Mapping
from typing import Any

import regex

from hotspider.config.watches import Match
from hotspider.keyword_patterns import whole_word
from hotspider.spelling import fold

logger = logging.getLogger(__name__)

REGEX_SECONDS = 1.0
_EXCERPT = 160
_SENTENCE_END = re.compile(r"\n|(?<=[。！？])|(?<=[.!?]) ")


class Matcher:
    """The conditions of `match` on text and rank. `min_sources` needs the store, so it is not here."""

    def __init__(self, match: Match) -> None:
        self._match = match
        some, every, self._unwanted = (
            [regex.compile(whole_word(word)) for word in words]
            for words in (match.any, match.all, match.none)
        )
        groups = [some, [_expression(one) for one in match.regex], *([keyword] for keyword in every)]
        self._one_of_each = [group for group in groups if group]
        self._too_slow: set[str] = set()

    def matches(self, record: Mapping[str, Any]) -> bool:
        """`record` is a row of a snapshot, or a page. A page has no rank, so `max_rank` leaves it out."""
        limit = self._match.max_rank
        if limit and record.get("rank", limit + 1) > limit:
            return False
        extra = record.get("extra", {})
        values = (record.get(name, extra.get(name)) for name in self._match.fields)
        text = fold("\n".join(str(value) for value in values if value is not None))
        is_wanted = all(self._finds(group, text) for group in self._one_of_each)
        return is_wanted and not self._finds(self._unwanted, text)

    def excerpt(self, text: str) -> str | None:
        """The first sentence that has something wanted in it, as the site wrote it."""
        wanted = [pattern for group in self._one_of_each for pattern in group]
        for sentence in _SENTENCE_END.split(text) if wanted else ():
            if found := self._finds(wanted, fold(sentence)):
                start = max(0, found.start() - _EXCERPT // 2)
                return ("…" if start else "") + sentence[start : start + _EXCERPT].strip()
        return None

    def _finds(self, patterns: list[Any], text: str) -> Any:
        for pattern in patterns:
            try:
                if pattern.pattern not in self._too_slow and (
                    found := pattern.search(text, timeout=REGEX_SECONDS)
                ):
                    return found
            except TimeoutError:
                self._too_slow.add(pattern.pattern)
                logger.error(
                    "The watch regex %s ran for over %g s. Simplify it.", pattern.pattern, REGEX_SECONDS
                )
        return None


def _expression(pattern: re.Pattern[str]) -> Any:
    """The user's regex for folded text. Its syntax and its character classes are left as they are."""

    def fold_literal(part: re.Match[str]) -> str:
        return str(regex.escape(fold(part["text"]))) if part["text"] else part[0]

    source = re.sub(r"\\[ -~]|\[(?:\\.|[^]])*]|\\?(?P<text>[^\x00-\x7f]+)", fold_literal, pattern.pattern)
    return regex.compile(source, regex.IGNORECASE | regex.MULTILINE)
