"""Positions over time, date(), hour() and CASE, and the hints for mistyped names."""

import json
from datetime import UTC, datetime, timedelta

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from hotspider.fetching import runtime
from hotspider.items import Entry, Snapshot
from hotspider.query.errors import LimitError, QueryError
from hotspider.query.pushdown import required_texts
from hotspider.storage.snapshots import Snapshots
from tests.query.rows import passing, select

EVENING = datetime(2026, 1, 1, 15, 30, tzinfo=UTC)


@pytest.fixture
def shanghai(project):
    project.env["HOTSPIDER_TIMEZONE"] = "Asia/Shanghai"


@pytest.fixture
def history(shanghai, engine):
    snapshots = []
    for hours, titles in enumerate([["b", "a"], ["a", "c", "b"]]):
        moment = EVENING + timedelta(hours=hours)
        entries = [
            Entry(source="n", rank=n, key=t, title=t, fetched_at=moment) for n, t in enumerate(titles, 1)
        ]
        snapshots.append(Snapshot("n", moment, entries))
    runtime.run(Snapshots(engine.store).save(snapshots))


def test_snapshots_has_a_row_for_each_position(history, rows):
    assert [row["title"] for row in rows("select title from snapshots")] == list("baacb")
    assert [row["title"] for row in rows("select title from snapshots order by source limit 3")] == list(
        "baa"
    )
    assert rows("select taken_at, rank from snapshots where title = 'b' order by rank desc") == [
        {"taken_at": EVENING + timedelta(hours=1), "rank": 3},
        {"taken_at": EVENING, "rank": 1},
    ]


def test_days_and_hours_are_those_of_the_time_zone(history, rows):
    assert rows("select date(taken_at) as d, hour(taken_at) as h, count(*) from snapshots group by d, h") == [
        {"d": "2026-01-01", "h": 23, "count": 2},
        {"d": "2026-01-02", "h": 0, "count": 3},
    ]
    assert rows(
        "select title, date(first_seen) from entries where date(first_seen) = '2026-01-02 09:00'"
    ) == [{"title": "c", "date_first_seen": "2026-01-02"}]


def test_csv_has_times_in_the_zone_as_export_does(history, project):
    printed = project.hotspider("query", "select taken_at from snapshots limit 1", "--csv").stdout
    assert printed.split()[1] == "2026-01-01T23:30:00+08:00"
    assert "2026-01-01T23:30:00+08:00" in project.hotspider("export", "--format", "csv").stdout


def test_a_list_called_snapshots_keeps_its_table(project, serve, rows):
    project.write("snapshots", f"url: {serve({'/': '<li>one</li>'}).url}\nrows: li\nfields: {{title: .}}")
    assert rows("desc snapshots")[0]["meta"]["description"] == "snapshots"


def test_a_documents_times_are_read_and_other_values_are_null():
    values = ["Thu, 01 Jan 2026 20:00:00 GMT", "2026-01-01T20:00", "soon", 7, None, "0001-01-01T00:00+23:00"]
    found = select("select date(a) as d, hour(a) as h from t", [{"a": value} for value in values])
    assert [tuple(row.values()) for row in found] == [
        ("2026-01-02", 4),
        ("2026-01-01", 20),
        *[(None, None)] * 4,
    ]


def test_case_takes_the_first_branch_that_holds():
    records = [{"a": 1, "b": "x"}, {"a": 5, "b": "y"}, {"a": None, "b": "z"}]

    def values(formula):
        return [row["case"] for row in select(f"select {formula} from t", records)]

    assert values("case when a < 2 then 'low' when a < 9 then b else 0 end") == ["low", "y", 0]
    assert values("CASE b WHEN 'x' THEN null WHEN 'y' THEN 2.5 END") == [None, 2.5, None]
    assert values("case when count(*) > 2 then max(b) end") == ["z"]
    assert select("select * from t where case b when 'y' then 1 end = 1", records) == [records[1]]


def test_contains_finds_words_as_a_search_does():
    assert passing("a contains '華為 AI'", ["华为AI芯片", "华为 said", "AI", 7, None]) == ["华为AI芯片"]


def test_fields_may_be_called_as_the_words_of_case_are():
    record = {"case": 1, "end": 2, "when": 3, "date": 4, "null": 5}
    statement = "select case, end, when, date, null from t where case = 1 and end = 2 order by case desc"
    assert select(statement, [record]) == [record]
    assert passing("case when end is null then a end = 3", [3, 4]) == [3]


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("select date(rank) from entries", "takes a time"),
        ("select * from entries where date(first_seen) = 'soon'", "is a date, and 'soon' is not"),
        ("select max(count(*)) from entries", "inside another"),
        ("select date(first_seen), count(*) from entries", "first_seen must be in GROUP BY"),
        ("select case when id in (select id from events) then 1 end from entries", "sub-select"),
        ("select case when titel = 1 then 1 end from entries", "Did you mean title"),
    ],
)
def test_mistakes_are_named(ask, statement, message):
    with pytest.raises(QueryError, match=message):
        ask(statement)


def test_case_cannot_nest_without_end(ask):
    with pytest.raises(LimitError, match="nest deeper"):
        ask(f"select {'case when a=1 then ' * 300} 1 {'end ' * 300} from entries")


def test_a_mistyped_key_or_field_of_a_document_is_named(serve, ask):
    site = serve(
        {"/": "<a href='/1'>one</a>", "/j": json.dumps([{"title": "a", "by": {"name": "b"}, "x": None}])}
    )
    with pytest.raises(QueryError, match=r"xpth\. Did you mean xpath"):
        ask("select * from html where url=@u and xpth='//a'", u=site.url)
    with pytest.raises(QueryError, match="Did you mean url"):
        ask("select * from html where ulr=@u", u=site.url)
    table = f"from json where url='{site.url.rstrip('/')}/j'"
    with pytest.raises(QueryError, match="Did you mean itemPath"):
        ask(f"select * {table} and itempath='by'")
    with pytest.raises(QueryError, match=r"by\.nmae. Did you mean name"):
        ask(f"select by.nmae {table} limit 1")
    assert ask(f"select title, titel {table}").notes == ["No row has the field titel. Did you mean title?"]
    assert ask(f"select * {table} and sold = 1").notes == [
        "No row has the field sold. A row has title, by, x."
    ]
    assert ask(f"select x, by.name {table}").notes == []


@pytest.mark.parametrize(
    ("pattern", "texts"),
    [
        ("Topic 42 .*", {"Topic 42 "}),
        (".*(小米|华为).*", {"小米", "华为"}),
        (r"colou?r\.\d+", {"colo"}),
        ("a|.*", set()),
        ("(?i)abc", set()),
        ("(abc){e<=1}", set()),
        ("[]abc]", set()),
    ],
)
def test_the_text_that_a_regex_needs(pattern, texts):
    assert required_texts(pattern) == texts


PIECES = [
    "a",
    "b",
    "ab",
    ".",
    "*",
    "?",
    "+",
    "|",
    "(",
    "(?:",
    ")",
    "[ab]",
    "[^a]",
    "{0}",
    "{1,2}",
    r"\b",
    r"\.",
]


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(PIECES), max_size=7).map("".join))
def test_every_match_has_the_text_that_its_regex_needs(pattern):
    texts = required_texts(pattern)
    try:
        compiled = regex.compile(pattern)
    except regex.error:
        return
    for value in ("", "a", "b", ".", "aa", "ab", "ba", "bb", "a.", "aab", "abb", "bab", "abab"):
        assert not (texts and compiled.fullmatch(value)) or any(text in value for text in texts)
