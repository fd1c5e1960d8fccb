"""Notices the parts of a site that make up URLs without end.

Size is never a reason. URLs of a suspect shape are put in families, and a family is closed once its pages
have long shown nothing new.
"""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple
from urllib.parse import unquote_plus

from cachetools import LRUCache

from hotspider.items import utc_now
from hotspider.parsing.page import ParsedPage
from hotspider.parsing.urls import host_of, path_and_query

CALENDAR, REPEATING_PATH, PARAMETERS = "endless calendar", "repeating path", "parameter explosion"

PATIENCE = 100
"""A family is closed after this many pages in a row with nothing new."""
MAX_SEGMENTS = 30
MAX_PARAMETERS = 30
MAX_REPEATS = 4
MAX_FAMILIES = 10_000
MAX_REMEMBERED = 100_000

_FIRST_PROBE = 16
_OLDEST_ARCHIVE = (1990, 1)
_NESTED_ESCAPES = "%252525"
_DIGITS = re.compile(r"\d+")
_WORD = re.compile(r"[^\W_]+")
_SEGMENT_NAME = re.compile(r"/(?!\d+(?:/|$))([^/]{2,})")  # numbers and single letters repeat in honest paths
_PAGE_NUMBER = re.compile(r"/page[/_-]?\d")
_NO_RESULTS = re.compile(
    r"\b(?:no|0) (?:more )?(?:results|posts|items|entries|products)|nothing (?:found|here)"
    r"|暂无|没有找到|没有更多",
    re.IGNORECASE,
)

CALENDAR_WORD = re.compile(r"calendar|kalender|agenda|\bcal\b|\brili\b", re.IGNORECASE)

_YEAR = r"(?P<year>1[6-9]\d\d|2[0-4]\d\d)"
_MONTH = r"(?P<month>1[0-2]|0?[1-9])"
_DAY = r"(?:[0-2]?\d|3[01])"
_DATES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        # A date that names the whole page: one followed by a title is an article's.
        rf"(?<!\d){_YEAR}[-/_]{_MONTH}(?:[-/_]{_DAY})?(?:\.\w+|/)?(?:[?&]|$)",
        rf"(?:\b(?:date|day|week|month|m|ym)=|/(?:day|month|archives?)/){_YEAR}(?P<month>0[1-9]|1[0-2])(?:\d\d)?\b",
        rf"\b(?:year|yr)={_YEAR}\b",
        rf"\by={_YEAR}&m={_MONTH}\b",
    )
]
_COUNTED_DATE = re.compile(
    rf"(?:[?&](?:date|week|month|year)=|(?:{CALENDAR_WORD.pattern})(?:\.\w+)?(?:/|/?\?(?!\w*id=)\w+=))(?=-?\d)",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"\d+")
_DATE_WORDS = re.compile(
    r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\b"
    r"|(?:星期|周|週)[一二三四五六日天]|[一二三四五六七八九十]{1,2}月"
    r"|\d+(?:[.:]\d+)+|\b[0-9a-f]{16,}\b"  # clocks, timings and tokens differ on every page
    r"|(?<!\d)(?:[12]\d{3}|[0-4]?\d|5[0-3])(?!\d)(?:st|nd|rd|th)?|[^\w\n]+",
    re.IGNORECASE,
)


class _Family(NamedTuple):
    reason: str
    place: str
    part: str = ""


@dataclass(slots=True)
class _PatternCounts:
    barren: int = 0
    refused: int = 0


class Traps:
    def __init__(self, today: date | None = None) -> None:
        self._today = today
        self._records = LRUCache[_Family, _PatternCounts](MAX_FAMILIES)
        self._recent: set[int] = set()
        self._older: set[int] = set()

    def refusal(self, url: str) -> str | None:
        """The kind of trap that a URL, not fetched before, belongs to."""
        path, query = path_and_query(url)
        if path.count("/") > MAX_SEGMENTS or _repeats(_SEGMENT_NAME.findall(path)) > MAX_REPEATS:
            return REPEATING_PATH
        if query and _is_runaway(query):
            return PARAMETERS
        for family in self._families(url) if self._records else ():
            record = self._records.get(family)
            if record and record.barren >= PATIENCE:
                record.refused += 1
                # Ever fewer URLs are let through, so that a family that was only dull for a while reopens.
                if record.refused < _FIRST_PROBE or record.refused.bit_count() > 1:
                    return family.reason
        return None

    def learn(self, url: str, page: ParsedPage) -> None:
        """Note what a fetched page showed."""
        if page.looks_like_shell or not (page.text or page.links):
            return
        families = list(self._families(url))
        # A revisit shows nothing new either, but says nothing about the family.
        if not families or not self._remember("learnt", [url]):
            return
        for family in families:
            record = self._records.setdefault(family, _PatternCounts())
            if self._shows_news(family, url, page):
                record.barren = record.refused = 0
            else:
                record.barren += 1
        if query := path_and_query(url)[1]:
            self._remember(_handler(url), query.split("&"))

    def _families(self, url: str) -> Iterator[_Family]:
        path, query = path_and_query(url)
        if _repeats(path.strip("/").split("/")) > 1:
            yield _Family(REPEATING_PATH, host_of(url))
        if calendar := self._calendar(url):
            yield calendar
        if query or _PAGE_NUMBER.search(path):
            handler, pairs = _handler(url), query.split("&")
            names = {_DIGITS.sub("0", pair.partition("=")[0]) for pair in pairs}
            yield _Family(PARAMETERS, handler, "?" + "&".join(sorted(names)))
            if len(pairs) > 1 and all(self._knows(hash((handler, pair))) for pair in pairs):
                yield _Family(PARAMETERS, handler, "combinations")

    def _calendar(self, url: str) -> _Family | None:
        found = calendar_place(url)
        if not found:
            return None
        place, month = found
        today = self._today or utc_now()
        future = _Family(CALENDAR, place, "future")
        if month is None or month > (today.year, today.month):
            return future
        # The recent past is finite, and may be an archive. A calendar says so, or has a future too.
        has_future = future in self._records and self._records[future].barren >= PATIENCE // 4
        if has_future or month < _OLDEST_ARCHIVE or CALENDAR_WORD.search(place):
            return _Family(CALENDAR, place, "past")
        return None

    def _shows_news(self, family: _Family, url: str, page: ParsedPage) -> bool:
        text = f"{page.title}\n{page.whole_text or page.text}"
        if family.part.startswith("?"):
            # A copy of another page is harmless unless it leads to yet more URLs.
            is_new = self._remember(family, [_DIGITS.sub("", text) if _says_no_results(text) else text])
            leads_on = self._remember(family, [frozenset(page.links)])
            return is_new or not leads_on or self._remember(family, _links_elsewhere(url, page))
        if family.reason == CALENDAR:
            lines: Iterable[Hashable] = (
                "".join(line.split()) for line in without_dates(text, url).splitlines()
            )
            links = [link for link in page.links if not calendar_place(link)]
        else:
            echoed = set(_WORD.findall(unquote_plus(url).lower()))
            if family.reason == REPEATING_PATH or url.count("&") < 2:
                echoed = {word for word in echoed if len(word) > 1 and word.isalpha()}  # the rest may be ids
            lines = (
                tuple(word for word in _WORD.findall(line) if word not in echoed)
                for line in text.lower().splitlines()
            )
            links = [] if family.reason == REPEATING_PATH else _links_elsewhere(url, page)
        return self._remember(family, [*lines, *links])

    def _remember(self, owner: Hashable, things: Iterable[Hashable]) -> bool:
        """Whether any of the things is new to its owner."""
        hashes = {hash((owner, thing)) for thing in things}
        has_new = bool(hashes - self._recent - self._older)
        self._recent |= hashes
        if len(self._recent) > MAX_REMEMBERED:
            self._recent, self._older = set(), self._recent
        return has_new

    def _knows(self, thing_hash: int) -> bool:
        return thing_hash in self._recent or thing_hash in self._older


def _repeats(segments: list[str]) -> int:
    """How often the commonest segment occurs."""
    return 1 if len(set(segments)) == len(segments) else max(Counter(segments).values())


def _is_runaway(query: str) -> bool:
    pairs = list(filter(None, query.split("&")))
    return (
        len(pairs) > MAX_PARAMETERS or len(pairs) - len(set(pairs)) >= MAX_REPEATS or _NESTED_ESCAPES in query
    )


def _handler(url: str) -> str:
    return host_of(url) + _PAGE_NUMBER.split(path_and_query(url)[0])[0]


def _links_elsewhere(url: str, page: ParsedPage) -> list[str]:
    """The other pages that this one links to, each by its path and numeric ids: the rest may be echoes."""
    handler, pairs = _handler(url), set(path_and_query(url)[1].split("&"))
    found = []
    for link in page.links:
        if (target := _handler(link)) != handler:
            own_pairs = (pair for pair in path_and_query(link)[1].split("&") if pair not in pairs)
            found.append(
                target + "&".join(pair for pair in own_pairs if _DIGITS.fullmatch(pair.partition("=")[2]))
            )
    return found


def _says_no_results(text: str) -> bool:
    return len(text) < 5000 and bool(_NO_RESULTS.search(text))


def calendar_place(url: str) -> tuple[str, tuple[int, int] | None] | None:
    """For a URL that names a date: what comes before it, and its year and month if they can be read."""
    path, query = path_and_query(url)
    target = f"{path}?{query}" if query else path
    for pattern in _DATES:
        if match := pattern.search(target):
            month = int(match["year"]), int(match.groupdict().get("month") or 1)
            return host_of(url) + path[: match.start()], month
    if match := _COUNTED_DATE.search(target):
        return host_of(url) + path[: match.end()], None
    return None


def without_dates(text: str, url: str) -> str:
    """The text less its years, days, names of months and weekdays, and the numbers of its URL."""
    echoed = set(_NUMBER.findall("?".join(path_and_query(url))))
    return _NUMBER.sub(lambda number: "" if number[0] in echoed else number[0], _DATE_WORDS.sub(" ", text))
