import re
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotspider.query import QueryError
from hotspider.query.errors import LimitError
from hotspider.query.plan import Kind
from tests.query.rows import conditions_of, passing, select

MARCH = datetime(2026, 3, 1, tzinfo=UTC)
OLD_ITEM, NEW_ITEM = "Wed, 31 Dec 2025 10:00:00 GMT", "Fri, 02 Jan 2026 10:00:00 +0800"


@pytest.mark.parametrize(
    ("condition", "values", "expected"),
    [
        ("a = 7", [7, "7", "007", "7.0", "seven", None, True], [7, "7", "007", "7.0"]),
        ("a = '007'", ["007", "7", 7], ["007", 7]),
        ("a = 9007199254740993", ["9007199254740992", "9007199254740993"], ["9007199254740993"]),
        ("a > '9'", ["10", "9", "x", 10], ["10", 10]),
        ("a > 9", ["1,200", "１２", " 1e2 ", "12,5", "12%"], ["1,200", "１２", " 1e2 "]),
        ("a >= 'b'", ["a", "b", "c", 5], ["b", "c"]),
        ("a = true", [True, "true", False, 1], [True, "true"]),
        ("a != 'x'", ["x", "y", None, ["x", "y"]], ["y"]),
        (
            "a = 'x'",
            [["y", "x"], {"href": "h", "content": "x"}, "X"],
            [["y", "x"], {"href": "h", "content": "x"}],
        ),
        ("a is null", [None, [], "", 0], [None, []]),
        ("a like 'É%_1'", ["école_1", "écolex1", "é_1\n"], ["école_1"]),
        (r"a like '%5\%'", ["up 5%", "up 50"], ["up 5%"]),
        ("a like '%(a.%'", ["x\n(A.)", "(ab"], ["x\n(A.)"]),
        (r"a matches '\d+'", ["12", "a12", 12], ["12", 12]),
        (r"a not matches '.*\p{Han}.*'", ["a\n马刺", "spurs", None], ["spurs"]),
        ("a = '2026-03-01 08:00'", [MARCH, MARCH.replace(hour=8)], [MARCH]),
        ("a > '5h'", [MARCH, MARCH.replace(day=28, month=2)], [MARCH]),
        ("a > '2026-01-01'", [OLD_ITEM, NEW_ITEM], [NEW_ITEM]),
        (
            "a >= '2026-01-01'",
            ["2025-12-31T20:00:00Z", "2025-12-31", "2026-01-01"],
            ["2025-12-31T20:00:00Z", "2026-01-01"],
        ),
        ("a = 1 or a = 2 and a = 3", [1, 2, 3], [1]),
    ],
)
def test_filters(condition, values, expected):
    assert passing(condition, values) == expected


def test_a_list_variable_fills_in():
    assert passing("a in (@some, 4)", [1, 2, 3, 4], some=[1, 3]) == [1, 3, 4]


def test_projection_keeps_the_nesting_and_an_alias_lifts_a_value_out():
    row = {"a": {"b": 1, "c": 2, "d": 3}, "tags": [{"n": "x", "m": 1}, {"n": "y"}], "title": "plain"}
    assert select("select a.b, a.c, tags.n, gone from t", [row]) == [
        {"a": {"b": 1, "c": 2}, "tags": [{"n": "x"}, {"n": "y"}], "gone": None}
    ]
    assert select("select tags.1.n as last, title.content as text from t", [row]) == [
        {"last": "y", "text": "plain"}
    ]


@pytest.mark.parametrize(
    ("tail", "expected"),
    [
        ("order by a limit 2", [None, "2"]),
        ("limit 2 | sort(field='a')", ["9", "10"]),
        ("| sort(field='a', descending='true') LIMIT 2 OFFSET 1", ["9", "2"]),
        ("| unique(field='a') | reverse()", [None, "2", "9", "10"]),
        ("| unique(field='a') | sort(field='yahoo:repeatcount', descending='true') | truncate(1)", ["2"]),
        ("| tail(count=2)", ["2", None]),
        ("| tail(0)", []),
        ("limit 0", []),
    ],
)
def test_order_limit_and_pipes(tail, expected):
    rows = [{"a": value} for value in ("10", "9", "2", "2", None)]
    assert [row["a"] for row in select(f"select a from t {tail}", rows)] == expected


def test_feed_dates_sort_as_times_and_a_text_column_as_text():
    assert select("select a from t order by a", [{"a": NEW_ITEM}, {"a": OLD_ITEM}])[0]["a"] == OLD_ITEM
    assert select("select a from t order by a", [{"a": "9"}, {"a": "10"}], {"a": Kind.TEXT})[0]["a"] == "10"


def test_aggregates_read_numbers_in_text_and_are_named_after_their_field():
    rows = [{"g": {"k": "x"}, "n": n} for n in ("10", "9", None, "9")]
    statement = "select g.k, count(*), count(distinct n), sum(n), max(n) from t group by g.k order by count"
    assert select(statement, rows) == [
        {"g": {"k": "x"}, "count": 4, "count_n": 2, "sum_n": 28, "max_n": "10"}
    ]
    with pytest.raises(QueryError, match="'12,5', which is not a number"):
        select("select sum(n) from t", [{"n": "1"}, {"n": ""}, {"n": "12,5"}])
    assert select("select count(*), avg(n) from t", []) == [{"count": 0, "avg_n": None}]
    assert select("select distinct n from t", rows) == [{"n": None}, {"n": "9"}, {"n": "10"}]


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("select titel from t", "no field titel. Did you mean title?"),
        ("select * from t where rank > 'high'", "rank is a number"),
        ("select * from t where seen > 'soonish'", "seen is a time"),
        ("select * from t where title matches '('", "not valid"),
    ],
)
def test_what_could_never_match_is_an_error(statement, message):
    with pytest.raises(QueryError, match=re.escape(message)):
        select(statement, [], {"title": Kind.TEXT, "rank": Kind.NUMBER, "seen": Kind.TIME})


def test_a_slow_regex_is_refused_and_like_is_never_slow():
    with pytest.raises(LimitError, match="too slow"):
        passing("a matches '(a|aa)+'", ["a" * 80 + "!"])
    assert passing(f"a like '{'%a' * 40}%b'", ["a" * 100_000]) == []


TESTS = st.one_of(
    st.builds("n {} {}".format, st.sampled_from(["=", "!=", "<", "<=", ">", ">="]), st.integers(-2, 2)),
    st.builds(
        "s {} '{}'".format, st.sampled_from(["=", "<>", "<", "like", "not like"]), st.text("aB%", max_size=4)
    ),
    st.builds("n {} (0, 1)".format, st.sampled_from(["in", "not in"])),
    st.sampled_from(["s is null", "n is not null"]),
)
CONDITIONS = conditions_of(TESTS)
SHAPES = [
    "select s, n from t where {} order by n desc, s limit 4 offset 1",
    "select s, count(*) as c, min(n) as lo, avg(n) as av from t where {} group by s having c < 3 order by s",
]


@given(
    st.lists(st.tuples(st.none() | st.text("aAbB", max_size=3), st.none() | st.integers(-2, 2)), min_size=6),
    CONDITIONS,
    st.sampled_from(SHAPES),
)
def test_answers_agree_with_sqlite(rows, condition, shape):
    statement = shape.format(condition)
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("create table t (s text, n integer)")
        db.executemany("insert into t values (?, ?)", rows)
        expected = db.execute(statement).fetchall()
    answer = select(statement, [{"s": s, "n": n} for s, n in rows])
    assert [tuple(row.values()) for row in answer] == expected
