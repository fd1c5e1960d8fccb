"""Times as people type them in a command, a query or an address."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo

from hotspider.config.values import parse_duration
from hotspider.parsing.times import DAYS_AGO, parse_time

_MONTHS_OR_YEARS = re.compile(r"\d\d? ?(months?|years?|个月|個月|年)")
# Every value of a query is tried as a time, and the reader of words is slow to load.
_MAY_BE_TIME = re.compile(
    r"^[\d.]+$|\d[-/.:]\d|\d ?[年月]|[前刚剛]$|^上|(ago|day|now|week|month|year)$|\d ?[ap]m$"
    r"|\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? \d|\d(st|nd|rd|th)? [a-z]{3,9}$",
    re.IGNORECASE,
)


def read_typed_time(text: str, zone: tzinfo, now: datetime) -> datetime | None:
    """Whatever a site's `published` may be, or a duration ago. A day with no hour means its start."""
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or zone)
    with suppress(OverflowError):
        if other := _read_other(text, zone, now):
            return other.astimezone(zone)
    return None


def _read_other(text: str, zone: tzinfo, now: datetime) -> datetime | None:
    with suppress(ValueError):
        return now.astimezone(UTC) - timedelta(seconds=parse_duration(text))
    if text.lower() in DAYS_AGO:
        text += " 0:00"
    elif _MONTHS_OR_YEARS.fullmatch(text):
        text += " ago" if text.isascii() else "前"
    elif not text.endswith("前") and (ago := parse_time(f"{text}前", now, zone, in_words=False)):
        return ago  # 两天
    return parse_time(text, now, zone) if "://" not in text and _MAY_BE_TIME.search(text) else None
