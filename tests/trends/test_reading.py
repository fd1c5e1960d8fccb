import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotspider.errors import UsageError
from hotspider.stories.reading import top_stories, whole_story
from hotspider.trends.history import MAX_POINTS, MAX_SEARCH, histories, search
from hotspider.trends.lists import lists_at
from hotspider.trends.scope import ALL_TIME, Period, typed_time
from tests.trends.samples import BRIDGE, START, at, news, snapshot

MOVES = [snapshot("s", 0, "a", "b", "c", "d"), snapshot("s", 1, "a", "b", "c"), snapshot("s", 2, *"acbde")]


def movements(found):
    return {entry.title: entry.movement for hot_list in found for entry in hot_list.entries}


def test_movement_now_earlier_and_over_a_longer_time(db):
    db.add(*MOVES)
    assert movements(db.call(lists_at)) == {
        "a": "steady",
        "c": "rising",
        "b": "falling",
        "d": "back",
        "e": "new",
    }
    assert movements(db.call(lists_at, at=at(1))) == dict.fromkeys("abc", "steady")
    assert movements(db.call(lists_at, at=at(0.5), limit=2)) == {"a": "new", "b": "new"}
    assert movements(db.call(lists_at, compare=timedelta(minutes=90)))["d"] == "steady"
    assert db.call(lists_at, at=at(-1)) == db.call(lists_at, ["other"]) == []


def test_time_off_the_list_is_not_counted(db):
    db.add(*MOVES, snapshot("s", 5, "d", heat=9), snapshot("s", 6, "a"))
    (entry,) = db.call(histories, [one.id for one in db.call(search, "d")])
    assert [(point.rank, point.heat) for point in entry.points] == [
        (4, None),
        (None, None),
        (4, None),
        (1, 9),
    ]
    assert (entry.seconds_on_board, entry.best_rank, entry.movement) == (3 * 3600, 1, "gone")


def test_a_long_history_is_sampled_and_keeps_its_ends(db):
    db.add(*(snapshot("s", n / 60, "a") for n in range(MAX_POINTS + 2)))
    (entry,) = db.call(histories, [db.call(search, "a")[0].id])
    assert len(entry.points) <= MAX_POINTS
    assert entry.seconds_on_board == (MAX_POINTS + 1) * 60


def test_search_ignores_case_width_and_script_and_takes_text_literally(db):
    titles = ["馬刺大勝", "ＡＩ芯片", "He said the air is fine", "C++ (and .*) rockets"]
    db.add(snapshot("s", 0, *titles))
    for text, expected in {
        "马刺": [0],
        "ai": [1],
        "芯片 AI": [1],
        ".*": [3],
        "c++ Rocket": [3],
        "马 air": [],
    }.items():
        assert [one.title for one in db.call(search, text)] == [titles[n] for n in expected], text
    for text in (" ", "x" * (MAX_SEARCH + 1)):
        with pytest.raises(UsageError, match="at most 200"):
            db.call(search, text)


def test_search_follows_a_changed_title(db):
    renamed = snapshot("s", 1, "before")
    renamed.entries[0].title = "after"
    db.add(snapshot("s", 0, "before"))
    db.add(renamed)
    assert [one.first_seen for one in db.call(search, "after")] == [at(0)]


def test_a_story_tells_how_it_spread(db):
    db.add(*news())
    hottest = db.call(top_stories, ALL_TIME, limit=1)[0]
    assert hottest.title in BRIDGE
    assert (hottest.first_source, hottest.score) == ("north", round(100 + 100 + 1000 / 12, 1))
    assert [(one.source, one.first_seen) for one in hottest.spread] == [
        ("north", at(0)),
        ("south", at(2)),
        ("west", at(9)),
    ]
    ranks = db.call(whole_story, hottest.id).ranks
    assert {source: [point.rank for point in ranks[source]] for source in ranks} == {
        "north": [1, 2],
        "south": [1],
        "west": [3],
    }
    assert db.call(whole_story, "nothing") is None
    assert len(db.call(top_stories, ALL_TIME, min_sources=2)) == 3
    assert len(db.call(top_stories, ALL_TIME, sources=["west"], min_sources=2)) == 2


def test_a_period_holds_only_entries_that_were_on_a_list_in_it(db):
    db.add(*MOVES)
    stories = db.call(top_stories, Period(at(1), at(2)))
    assert [entry.title for story in stories for entry in story.entries] == ["a", "b", "c"]


def test_pages_agree_with_the_whole_list_when_old_fame_has_faded(db):
    chance, titles = (
        random.Random(3),
        [f"topic{'abcdefghij'[n // 10]}{'klmnopqrst'[n % 10]}" for n in range(90)],
    )
    db.add(*(snapshot(f"s{n}", hours, *chance.sample(titles, 30)) for n in range(4) for hours in (0, 20, 30)))
    period = Period(at(25), at(40))
    whole = db.call(top_stories, period)
    assert [story.score for story in whole] == sorted((story.score for story in whole), reverse=True)
    assert [
        e for offset in range(0, 90, 7) for e in db.call(top_stories, period, offset=offset, limit=7)
    ] == whole


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2025-03-01", at(-8)),
        ("2025-03-01 08:00", at(0)),
        ("2025-03-01T01:00Z", at(1)),
        ("2025-03-01T00:00-02:00", at(2)),
        ("90m", at(-1.5)),
        *((text, at(-72)) for text in ("3 days", "3天", "３天前", "三天", "3 Days", "3D", "3 days ago")),
        *((text, at(-32)) for text in ("yesterday", "Yesterday", "昨天", "2025/2/28", "2月28日", "20250228")),
        *((text, at(-32)) for text in ("2025.2.28", "2025年2月28日", "28 Feb 2025", "Feb 28", "2月28号")),
        *((text, at(-8)) for text in ("today", "今天", "2025-03", "2025年3月", "March 2025")),
        *((text, at(-24)) for text in ("2025-2-28 8:00", "2025/02/28　8：00", "昨天 8:00", "yesterday 8:00")),
        *((text, at(-24 * 28)) for text in ("1 month", "1个月", "4 weeks", "4周")),
        ("9999w", datetime(1970, 1, 1, tzinfo=UTC)),
    ],
)
def test_typed_times(text, expected):
    assert typed_time(text, ZoneInfo("Asia/Shanghai"), START) == expected


@given(st.text() | st.from_regex(r"\d{1,30}[smhdw]?", fullmatch=True) | st.datetimes().map(str))
def test_any_text_is_a_time_or_a_usage_error(text):
    try:
        assert typed_time(text, ZoneInfo("Asia/Shanghai"), START).tzinfo == UTC
    except UsageError as error:
        assert "is not a time" in str(error)


def test_a_gap_in_the_crawling_is_not_time_on_the_list(db):
    db.add(*(snapshot("s", hours, "a") for hours in (0, 1, 2, 50, 51)))
    (entry,) = db.call(histories, [db.call(search, "a")[0].id])
    assert entry.seconds_on_board == 3 * 3600
