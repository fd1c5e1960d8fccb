"""Times as sites write them: epoch, ISO 8601, RFC 822, relative, and with no zone."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from email.utils import parsedate_to_datetime

_EPOCH = re.compile(r"\d{9,19}(\.\d+)?")
_DIGITS_ONLY = re.compile(r"(?:19|20)\d{6}(?:\d{4}|\d{6})?")
_RFC_822 = re.compile(r"(\w{3}, ?)?\d\d? \w{3} \d{2,4} \d\d?:\d\d(:\d\d)? ([-+]\d{4}|GMT|UTC?|Z|[ECMP][SD]T)")
_DAY_OR_MONTH_FIRST = re.compile(r"(?<![\d/.-])(\d\d?)([/.-])(\d\d?)\2\d{2,4}(?!\d)")
_AGO = re.compile(r"(\d{1,6}) ?(秒|分钟|小时|second|sec|minute|min|hour|hr|[smh])s?(?:前| ago)")
_SECONDS_IN = {"秒": 1, "s": 1, "分": 60, "m": 60, "小": 3600, "h": 3600}
_LANGUAGES = ["en", "zh", "zh-Hant", "ja", "ko", "de", "fr", "es", "pt", "it", "ru"]
_LONGEST_TEXT = 80


def parse_time(
    value: object, now: datetime, zone: tzinfo = UTC, pattern: str | None = None
) -> datetime | None:
    """The moment in UTC, or None. `zone` applies only to a time that has none of its own.

    03/04/2026 could be either of two days, so it is None unless a `strptime` pattern is given.
    """
    try:
        if isinstance(value, datetime):
            moment: datetime | None = value
        else:
            text = " ".join(unicodedata.normalize("NFKC", str(value)).split())
            moment = _by_pattern(text, pattern, now) if pattern else _parse(text, now, zone)
        return moment and moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        return None


def _by_pattern(text: str, pattern: str, now: datetime) -> datetime:
    if "%y" in pattern.lower():
        return datetime.strptime(text, pattern)  # noqa: DTZ007
    moment = datetime.strptime(f"{now.year} {text}", f"%Y {pattern}")  # noqa: DTZ007
    return _not_in_future(moment, now)


def _not_in_future(moment: datetime, now: datetime) -> datetime:
    """For a date with no year: 12-31, read on 1 January, was last year."""
    is_ahead = moment.date() > now.date() + timedelta(days=1)
    return moment.replace(year=moment.year - 1) if is_ahead else moment


def _parse(text: str, now: datetime, zone: tzinfo) -> datetime | None:
    if len(text) > _LONGEST_TEXT:
        return None
    if _DIGITS_ONLY.fullmatch(text):
        return datetime.strptime(text.ljust(14, "0"), "%Y%m%d%H%M%S").replace(tzinfo=zone)
    if _EPOCH.fullmatch(text):
        seconds = float(text)
        while seconds >= 1e11:  # milliseconds, microseconds or nanoseconds
            seconds /= 1000
        return datetime.fromtimestamp(seconds, UTC)
    if re.fullmatch(r"-?\d*\.?\d*", text):
        return None
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if found := _RFC_822.fullmatch(text):
        with suppress(ValueError):
            moment = parsedate_to_datetime(text)
            if found[3] == "CST" and now.astimezone(zone).tzname() == "CST":
                return moment.replace(tzinfo=zone)  # China Standard Time, in a source that is there
            return moment.replace(tzinfo=moment.tzinfo or UTC)  # -0000 is UTC: RFC 5322, 3.3
    if ago := _AGO.fullmatch(text):
        return now.astimezone(UTC) - timedelta(seconds=int(ago[1]) * _SECONDS_IN[ago[2][0]])
    return None if _is_ambiguous(text) else _parse_words(text, now.astimezone(zone))


def _is_ambiguous(text: str) -> bool:
    if not (date := _DAY_OR_MONTH_FIRST.search(text)):
        return False
    first, second, year = date[0].split(date[2])
    return len(year) < 4 or (int(first) != int(second) and max(int(first), int(second)) <= 12)


def _parse_words(text: str, now: datetime) -> datetime | None:
    import dateparser

    if short := re.fullmatch(r"(\d\d?)(?:[-/]|月)(\d\d?)日? ?(\d\d?:\d\d)?", text):
        return _by_pattern(f"{short[1]}-{short[2]} {short[3] or '0:00'}", "%m-%d %H:%M", now)
    if clock := re.fullmatch(r"(\d\d?):(\d\d)(?::(\d\d))?", text):
        hour, minute, second = (int(part or 0) for part in clock.groups())
        moment = now.replace(hour=hour, minute=minute, second=second, microsecond=0)
        return moment - timedelta(days=moment > now + timedelta(minutes=5))
    settings = {
        "RELATIVE_BASE": now.replace(tzinfo=None),
        "PREFER_DATES_FROM": "past",
        "TIMEZONE": "UTC",  # else the machine's zone has a say
        "PARSERS": ["relative-time", "absolute-time"],
    }
    parsed: datetime | None = dateparser.parse(text, languages=_LANGUAGES, settings=settings)
    return parsed
