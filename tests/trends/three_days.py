"""Three days of two lists, with figures that can be worked out by hand."""

from datetime import UTC, datetime, timedelta

import pytest

from hotspider.items import Entry, Snapshot
from tests.web.server import running_server

START = datetime(2026, 3, 1, tzinfo=UTC)
SINCE = ("--since", "2026-03-01")
PHONE, CHIP, MILK = "小米发布折叠手机", "華為公布新款芯片", "苹果烤奶走红"
HOSTILE = '=1+1 小米 <img src=x onerror=alert(1)> | [a](javascript:x) *b*\n# c "d"'


def snapshot(source, hours, rows):
    """`rows` has titles by rank."""
    moment = START + timedelta(hours=hours)
    entries = [
        Entry(source=source, rank=rank, key=title, title=title, url=_url(title), fetched_at=moment)
        for rank, title in rows.items()
    ]
    return Snapshot(source, moment, entries)


def _url(title):
    return "javascript:alert(1)" if title == HOSTILE else f"http://news.example/({len(title)})"


@pytest.fixture
def history(db):
    """Both lists are fetched every two hours, but not on the second day."""
    hours = [*range(0, 23, 2), *range(48, 71, 2)]
    db.add(
        *(snapshot("north", hour, {1: PHONE if hour < 24 else CHIP, 11: MILK}) for hour in hours),
        *(snapshot("south", hour, {1: "天气转晴", 11: PHONE if hour < 24 else HOSTILE}) for hour in hours),
    )


@pytest.fixture
def server(project, history):
    with running_server(project.options) as server:
        yield server
