"""Numbers and times as sites write them."""

import math
import time
from datetime import UTC, datetime, timedelta, timezone
from email.utils import format_datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hotspider.parsing.fields import UnreadableValue
from hotspider.parsing.numbers import parse_number
from hotspider.parsing.times import parse_time
from tests.lists.support import NOW

SHANGHAI = ZoneInfo("Asia/Shanghai")
NUMBERS = {
    "1万2": 12000,
    "450万1小时前": 4500000,
    "1382 万热度": 13_820_000,
    "1.15亿": 115_000_000,
    "1亿2000万": 120_000_000,
    "3千万": 30_000_000,
    "4.1萬": 41_000,
    "10w+": 100_000,
    "综艺 672281": 672_281,
    "3,592 stars today": 3592,
    "200,000+": 200_000,
    "1,23,456": 123_456,
    "1\xa0234\xa0567": 1_234_567,
    "1.234.567": 1_234_567,
    "1.234,5": 1234.5,
    "1,5k": 1500,
    "1.2K views": 1200,
    "2M": 2_000_000,
    "1.5 billion": 1_500_000_000,
    "5 minutes": 5,
    "12 bookmarks": 12,
    "１２，３４５": 12_345,
    "-3 points": -3,
    "(42)": 42,
    "4.5": 4.5,
    "1.2E+06": 1_200_000,
    "0": 0,
    "": None,
    "热": None,
    "#DIV/0!": None,
    "9" * 400: None,
}
TIMES = {
    "1767225600": "2026-01-01 00:00",
    "1767225600000": "2026-01-01 00:00",
    "2026-01-01 08:00": "2026-01-01 00:00",
    "2026-01-01T08:00:00Z": "2026-01-01 08:00",
    "20260101": "2025-12-31 16:00",
    "2026/1/2 8:00": "2026-01-02 00:00",
    "2026年1月2日 08:00": "2026-01-02 00:00",
    "Thu, 01 Jan 2026 08:00:00 -0000": "2026-01-01 08:00",
    "Thu, 01 Jan 2026 08:00:00 EST": "2026-01-01 13:00",
    "Thu, 01 Jan 2026 08:00:00 CST": "2026-01-01 00:00",
    "Thu, 01 Jan 2026 08:00:00": "2026-01-01 00:00",
    "Jan 1, 2026 8:00 PM +0100": "2026-01-01 19:00",
    "5分钟前": "2026-03-10 11:55",
    "3 hours ago": "2026-03-10 09:00",
    "2 days ago": "2026-03-08 12:00",
    "刚刚": "2026-03-10 12:00",
    "昨天 08:30": "2026-03-09 00:30",
    "Tue Mar 10 18:22:41 +0800 2026": "2026-03-10 10:22",
    "Tue Mar 10 2026 18:22:41 GMT+0800 (China Standard Time)": "2026-03-10 10:22",
    "Tue Mar 10 18:22:41 CST 2026": "2026-03-10 10:22",
    "两天前": "2026-03-08 12:00",
    "二十五分钟前": "2026-03-10 11:35",
    "半小时前": "2026-03-10 11:30",
    "3天前发布": "2026-03-07 12:00",
    "Posted 3 hours ago": "2026-03-10 09:00",
    "发布于 2026年3月9日 8:05": "2026-03-09 00:05",
    "昨晚 9:15": "2026-03-09 13:15",
    "今早8:00": "2026-03-10 00:00",
    "昨天下午 3:00": "2026-03-09 07:00",
    "今天 凌晨12:30": "2026-03-09 16:30",
    "Tue, 14 Jul 2026 10:00:00 IST": None,
    "19:00": "2026-03-10 11:00",
    "23:00": "2026-03-09 15:00",
    "03-09 08:00": "2026-03-09 00:00",
    "12月31日": "2025-12-30 16:00",
    "25/02/2026 08:00": "2026-02-25 00:00",
    "03/04/2026": None,
    "0": None,
    "42": None,
    "soon enough": None,
}


@pytest.mark.parametrize(("text", "number"), NUMBERS.items(), ids=lambda value: str(value)[:20])
def test_numbers(text, number):
    assert (parse_number(text), type(parse_number(text))) == (number, type(number))


@given(st.integers(0, 10**15), st.sampled_from(["{}", "{:,}", "热度 {:,} 次", "{}+ points"]))
def test_a_written_number_reads_back(number, style):
    assert parse_number(style.format(number)) == number


@given(st.integers(0, 99_999))
def test_units_are_exact(hundredths):
    assert parse_number(f"{hundredths / 100:.2f}万") == hundredths * 100


@given(st.text("0123456789,. -+e万亿kx") | st.text() | st.floats() | st.integers())
def test_any_value_gives_a_storable_number_or_none(value):
    number = parse_number(value)
    assert number is None or (abs(number) < 2**63 if isinstance(number, int) else math.isfinite(number))


@pytest.fixture(params=["UTC", "America/Los_Angeles"])
def machine_zone(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", request.param)
        time.tzset()
        yield
    time.tzset()


def test_the_sources_zone_applies_only_to_times_without_one(machine_zone):
    read = {text: parse_time(text, NOW, SHANGHAI) for text in TIMES}
    assert {text: moment and f"{moment:%Y-%m-%d %H:%M}" for text, moment in read.items()} == TIMES


@pytest.mark.parametrize(
    ("zone", "name", "hour"),
    [
        ("Asia/Kolkata", "IST", "04:30"),
        ("Europe/Dublin", "IST", "09:00"),
        ("America/Chicago", "CST", "16:00"),
        ("Asia/Manila", "PST", "02:00"),
        ("Asia/Shanghai", "PST", "18:00"),
    ],
)
def test_the_sources_zone_settles_what_a_zone_name_means(zone, name, hour):
    for text in (f"Tue, 14 Jul 2026 10:00:00 {name}", f"2026-07-14 10:00 {name}"):
        assert f"{parse_time(text, NOW, ZoneInfo(zone)):%H:%M}" == hour


def test_a_pattern_settles_an_ambiguous_date():
    assert parse_time("03/04/2026", NOW, UTC, "%d/%m/%Y") == datetime(2026, 4, 3, tzinfo=UTC)


@given(st.integers(10**9, 4 * 10**9), st.integers(-12, 14))
def test_a_written_time_reads_back(seconds, offset):
    moment = datetime.fromtimestamp(seconds, timezone(timedelta(hours=offset)))
    for written in (seconds, seconds * 1000, moment.isoformat(), format_datetime(moment)):
        assert parse_time(written, NOW, SHANGHAI) == moment


@settings(max_examples=50)
@given(st.text("0123456789-/:. TZ+年月日前", max_size=25))
def test_any_text_gives_utc_or_none(text):
    moment = parse_time(text, NOW, SHANGHAI)
    assert moment is None or moment.tzinfo is UTC


@pytest.mark.parametrize(
    "text",
    [
        "Mon, 01 Jan 0001 00:00:00 +0000",
        "Wed, 30 Nov -0001 00:00:00 +0000",
        "Thu, 01 Jan 1970 00:00:00 GMT",
        "0001-01-01T00:00:00Z",
        "0000-00-00 00:00:00",
        "1970-01-01T08:00:00+08:00",
        "0",
    ],
)
def test_a_time_that_was_never_set_is_none_and_no_fault(text):
    assert parse_time(text, NOW) is None
    assert not UnreadableValue("published", text, "time").may_be_ambiguous
