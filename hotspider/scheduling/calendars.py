"""Dates in URLs and in text, as far as telling an empty calendar page from a full one needs them."""

import re

from hotspider.parsing.urls import host_of, path_and_query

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
