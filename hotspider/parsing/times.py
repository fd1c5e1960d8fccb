"""Times as sites write them, and as people type them in a command, a query or an address."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from email.utils import parsedate_to_datetime

from hotspider.config.values import UNIT_SECONDS, parse_duration

DAYS_AGO = {"today": 0, "yesterday": 1, "今天": 0, "今日": 0, "昨天": 1, "昨日": 1, "前天": 2}

NO_TIME = re.compile(
    r"^0$|^000[01]-|\b[A-Z][a-z]{2} -?0001\b|^(1970-01-01|(Thu, )?0?1 Jan 1970)[T ]00:00"
    r"|^1970-01-01[T ](\d\d:\d\d):00 ?\+\3"
)
"""What programs print for a time that is not set."""

_EPOCH = re.compile(r"\d{9,19}(\.\d+)?")
_DIGITS_ONLY = re.compile(r"(?:19|20)\d{6}(?:\d{4}|\d{6})?")
_RFC_822 = re.compile(r"(\w{3}, ?)?\d\d? \w{3} \d{2,4} \d\d?:\d\d(:\d\d)? ([-+]\d{4}|GMT|UTC?|Z|[ECMP][SD]T)")
_DAY_OR_MONTH_FIRST = re.compile(r"(?<![\d/.-])(\d\d?)([/.-])(\d\d?)\2\d{2,4}(?!\d)")
_YEAR_LAST = re.compile(r"\w{3} \w{3} \d\d \d\d:\d\d:\d\d [-+]\d{4} \d{4}")
_YEAR_FIRST = re.compile(
    r"(\d{4}) ?[-/.年] ?(\d\d?) ?(?:月|(?:[-/.月] ?(\d\d?) ?[日号]?))?(?: ?(\d\d?):(\d\d))?"
)
_AGO = re.compile(
    rf"(\d{{1,6}}|半|[一二两兩三四五六七八九十]{{1,3}}) ?({'|'.join(UNIT_SECONDS)})(?:[之以]?前| ago)"
)
_DAY_AND_CLOCK = re.compile(
    r"(today|yesterday|[今昨前][天日]?) ?(凌晨|早上?|上午|中午|下午|傍晚|晚上?)? ?"
    r"(\d\d?):(\d\d)(?::(\d\d))?",
    re.I,
)
_LABEL = re.compile(
    r"^(?:(?:发布|發布|發佈|发表|發表|更新|编辑)(?:于|於|时间|時間)?"
    r"|(?:posted|published|updated)(?: on| at)?):? ?"
    r"| ?(?:发布|發布|發佈|发表|發表|更新)$",
    re.IGNORECASE,
)
_ZONE_NAME = re.compile(r" \(?([A-Z]{3,4})\)?(?= \d{4}$|$)")
_NUMERALS = {"两": 2, "兩": 2, **{numeral: value for value, numeral in enumerate("一二三四五六七八九", 1)}}
_LANGUAGES = ["en", "zh", "zh-Hant", "ja", "ko", "de", "fr", "es", "pt", "it", "ru"]
_LONGEST_TEXT = 80

_MONTHS_OR_YEARS = re.compile(r"\d\d? ?(months?|years?|个月|個月|年)")
# Every value of a query is tried as a time, and the reader of words is slow to load.
_MAY_BE_TIME = re.compile(
    r"^[\d.]+$|\d[-/.:]\d|\d ?[年月]|[前刚剛]$|^上|(ago|day|now|week|month|year)$|\d ?[ap]m$"
    r"|\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? \d|\d(st|nd|rd|th)? [a-z]{3,9}$",
    re.IGNORECASE,
)


def parse_time(
    value: object, now: datetime, zone: tzinfo = UTC, pattern: str | None = None, *, in_words: bool = True
) -> datetime | None:
    """The moment in UTC, or None. `zone` applies only to a time that has none of its own.

    03/04/2026 could be either of two days, so it is None unless a `strptime` pattern is given.
    Without `in_words`, the slow reader of month names and other languages is not asked.
    """
    try:
        if isinstance(value, datetime):
            moment: datetime | None = value
        else:
            text = " ".join(unicodedata.normalize("NFKC", str(value)).split())
            moment = _by_pattern(text, pattern, now) if pattern else _parse(text, now, zone, in_words)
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


def _parse(text: str, now: datetime, zone: tzinfo, in_words: bool) -> datetime | None:
    if len(text) > _LONGEST_TEXT or NO_TIME.search(text):
        return None
    text = _LABEL.sub("", text)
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
    if named := _ZONE_NAME.search(text):
        # CST is in China or in Chicago, and IST in India, Ireland or Israel: the source's zone settles it.
        if own := _zone_called(named[1], zone, now.year):
            moment = _parse(_ZONE_NAME.sub("", text), now, own, in_words)
            return moment and moment.replace(tzinfo=moment.tzinfo or own)
        if named[1] == "IST":
            return None
    if _RFC_822.fullmatch(text) or _YEAR_LAST.fullmatch(text):
        with suppress(ValueError):
            moment = parsedate_to_datetime(text)
            return moment.replace(tzinfo=moment.tzinfo or UTC)  # -0000 is UTC: RFC 5322, 3.3
    if ago := _AGO.fullmatch(text):
        return now.astimezone(UTC) - timedelta(seconds=_count(ago[1]) * UNIT_SECONDS[ago[2]])
    if _is_ambiguous(text):
        return None
    local = now.astimezone(zone)
    return _parse_local(text, local) or (_parse_words(text, local) if in_words else None)


def _zone_called(name: str, zone: tzinfo, year: int) -> tzinfo | None:
    """The offset that `zone` has, in winter or in summer, under this name."""
    seasons = (datetime(year, month, 1, tzinfo=zone) for month in (1, 7))
    return next((timezone(day.utcoffset() or timedelta()) for day in seasons if day.tzname() == name), None)


def _count(text: str) -> float:
    if text.isdigit() or text == "半":
        return 0.5 if text == "半" else int(text)
    tens, ten, ones = text.rpartition("十")
    if not {tens, ones} <= {"", *_NUMERALS}:
        raise ValueError(text)
    return (10 * _NUMERALS.get(tens, 1) if ten else 0) + _NUMERALS.get(ones, 0)


def _is_ambiguous(text: str) -> bool:
    if not (date := _DAY_OR_MONTH_FIRST.search(text)):
        return False
    first, second, year = date[0].split(date[2])
    return len(year) < 4 or (int(first) != int(second) and max(int(first), int(second)) <= 12)


def _parse_local(text: str, now: datetime) -> datetime | None:
    if date := _YEAR_FIRST.fullmatch(text):
        year, month, day, hour, minute = (int(part or 0) for part in date.groups())
        return datetime(year, month, day if date[3] else 1, hour, minute, tzinfo=now.tzinfo)
    if told := _DAY_AND_CLOCK.fullmatch(text):
        days = DAYS_AGO.get(told[1].lower(), "今昨前".find(told[1]))
        hour, minute, second = (int(part or 0) for part in told.groups()[2:])
        return (now - timedelta(days)).replace(
            hour=0, minute=minute, second=second, microsecond=0
        ) + timedelta(hours=_hour_of_day(hour, told[2] or ""))
    if short := re.fullmatch(r"(\d\d?)(?:[-/]|月)(\d\d?)[日号]? ?(\d\d?:\d\d)?", text):
        return _by_pattern(f"{short[1]}-{short[2]} {short[3] or '0:00'}", "%m-%d %H:%M", now)
    if clock := re.fullmatch(r"(\d\d?):(\d\d)(?::(\d\d))?", text):
        hour, minute, second = (int(part or 0) for part in clock.groups())
        moment = now.replace(hour=hour, minute=minute, second=second, microsecond=0)
        return moment - timedelta(days=moment > now + timedelta(minutes=5))
    return None


def _hour_of_day(hour: int, part: str) -> int:
    if hour > 23:
        raise ValueError(hour)
    if hour == 12:  # midnight, at either end of the day
        return 0 if part == "凌晨" else 24 if part.startswith("晚") else 12
    is_late = part in ("下午", "傍晚", "晚", "晚上") or (part == "中午" and hour < 3)
    return hour + 12 if is_late and hour < 12 else hour


def _parse_words(text: str, now: datetime) -> datetime | None:
    import dateparser

    settings = {
        "RELATIVE_BASE": now.replace(tzinfo=None),
        "PREFER_DATES_FROM": "past",
        "PREFER_DAY_OF_MONTH": "first",
        "PREFER_MONTH_OF_YEAR": "first",
        "TIMEZONE": "UTC",  # else the machine's zone has a say
        "PARSERS": ["relative-time", "absolute-time"],
    }
    parsed: datetime | None = dateparser.parse(text, languages=_LANGUAGES, settings=settings)
    return parsed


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
