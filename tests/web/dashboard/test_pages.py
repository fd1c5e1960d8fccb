"""The dashboard without a browser: empty states, mistakes, translations and the chart."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from hotspider.trends.history import Point
from hotspider.web.dashboard.console import EXAMPLES
from hotspider.web.dashboard.trends import rank_chart
from tests.web.stocked import OLD_STORY


def test_an_empty_installation_says_what_to_do(empty_server):
    advice = {
        "/": "hotspider crawl trending",
        "/boards": "hotspider crawl trending",
        "/keywords": "hotspider crawl trending",
        "/search": "Type some words",
        "/alerts": "kind: watch",
        "/pages": "kind: site",
        "/sources": "hotspider new",
    }
    assert [path for path, words in advice.items() if words not in empty_server.get(path).text] == []
    assert empty_server.get("/feeds/events.atom").ok and empty_server.get("/metrics").ok


def test_a_date_is_a_local_day(server):
    assert [OLD_STORY in server.get("/", date=f"2024-03-0{day}").text for day in (1, 2)] == [False, True]


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/stories/<b>", 404),
        ("/boards/<b>", 404),
        ("/?date=<b>", 400),
        ("/?date=0001-01-01", 400),
        ("/boards?at=<b>", 400),
    ],
)
def test_a_mistake_gets_a_page(server, path, status):
    response = server.get(path)
    assert response.status_code == status
    assert "<nav" in response.text and "<b>" not in response.text


@pytest.mark.parametrize("statement", [one for one in EXAMPLES.values() if "http" not in one])
def test_the_consoles_examples_give_rows(server, statement):
    assert "<td>" in server.get("/query", q=statement).text


def test_the_console_points_at_a_mistake(server):
    assert "select * form entries\n         ^" in server.get("/query", q="select * form entries").text


def test_a_line_breaks_while_off_the_list_and_ticks_are_local():
    start = datetime(2024, 3, 1, 15, tzinfo=UTC)
    points = [Point(start + timedelta(hours=hour), rank, None) for hour, rank in enumerate([10, 1, None, 1])]
    chart = rank_chart({"a": points}, ZoneInfo("Asia/Shanghai"))
    assert chart.lines["a"] == "M1.92 100.0L33.97 0.0M98.08 0.0"
    assert [label for _, label in chart.times] == ["23:00", "03-02", "01:00", "02:00"]


@pytest.mark.parametrize(
    ("path", "parameters", "said"),
    [
        ("/stories/gone", {}, "没有这个热点"),
        ("/boards/{x}", {}, "没有名为 <code>{x}</code> 的榜单"),
        ("/boards", {"at": "soonish"}, "不是时间"),
        ("/compare", {"subject": "a", "since": "2001-01-01", "last": "2001-01-02"}, "这段时间没有数据"),
        ("/compare", {"subject": "a", "since": "2024-03-02", "last": "2024-03-01"}, "必须早于"),
        ("/compare", {"subject": "-a"}, "没有成功"),
    ],
)
def test_a_mistake_is_told_in_chinese(server, path, parameters, said):
    assert said in server.get(path, lang="zh", **parameters).text
