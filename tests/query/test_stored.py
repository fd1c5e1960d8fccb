from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import cycle

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hotspider.fetching import runtime
from hotspider.items import Entry, Snapshot
from hotspider.query.engine import BUILT_IN_TABLES
from hotspider.query.errors import LimitError
from hotspider.query.limits import HTTP_LIMITS
from hotspider.query.plan import make_plan
from hotspider.query.pushdown import split
from hotspider.query.syntax import ALWAYS
from hotspider.storage.snapshots import Snapshots
from tests.query.rows import conditions_of, parsed, select

SCHEMA = BUILT_IN_TABLES["entries"].schema
DAY = datetime(2026, 1, 1, tzinfo=UTC)
TITLES = [
    "Spurs",
    "spurs\n",
    "马刺 win",
    "7",
    "007",
    "10",
    "",
    "İ",
    "ı",
    "K",
    "\u212a",
    "ß",
    "a.b",
    "$gt",
    "😀",
    "\uffee",
    "a\0b",
]


@pytest.fixture
def records(project):
    heats, urls = cycle([None, 1, 2.5, 1.0, 2**53 + 1, -3, 0]), cycle([None, "http://a/1", "http://b/2"])
    documents = [
        {"_id": f"{n * 7 % 34:02}", "source": "ab"[n % 2], "title": title, "rank": n % 5, "heat": next(heats)}
        | {"url": next(urls), "last_seen": DAY + timedelta(hours=n % 4), "extra": {"n": str(n % 3)}}
        for n, title in enumerate(TITLES * 2)
    ]
    for document in documents[::4]:
        del document["url"]
    project.db.entries.insert_many(documents)
    return [{name: each.get(name) for name in SCHEMA} for each in sorted(documents, key=lambda d: d["_id"])]


OPERATORS = st.sampled_from(["=", "!=", "<", "<=", ">", ">="])
TEXTS = st.sampled_from([*TITLES, "http://a/1", "i", "k", "S", "2026-01-01"])
WORDS = st.sampled_from(["馬刺", "SPUR", "win 马刺", "k", "7", "ss"])
TESTS = st.one_of(
    st.builds("{} {} '{}'".format, st.sampled_from(["title", "url"]), OPERATORS, TEXTS),
    st.builds(
        "{} {} {}".format,
        st.sampled_from(["heat", "rank", "title", "extra.n"]),
        OPERATORS,
        st.sampled_from([1, 7, 2.5, "'1'", 2**53, 2**70]),
    ),
    st.builds("last_seen {} '2026-01-01T01:00:00{}Z'".format, OPERATORS, st.sampled_from(["", ".0005"])),
    st.builds(
        "{} {} '{}'".format,
        st.sampled_from(["title", "url"]),
        st.sampled_from(["like", "not like"]),
        st.lists(TEXTS | st.just("%"), max_size=4).map("".join) | TEXTS.map("%{}%".format),
    ),
    st.sampled_from(["url is null", "heat is not null", "heat not in (1, 0)", "title matches '.*s'"]),
    st.sampled_from(
        ["title matches '(Spurs|马刺).*'", "title matches 'a\\.b|a\0b|😀'", "url not matches '.*/1'"]
    ),
    st.builds("date(last_seen) {} '2026-01-01'".format, OPERATORS),
    st.builds("title {} '{}'".format, st.sampled_from(["contains", "not contains"]), WORDS),
    st.builds("hour(last_seen) {} 2".format, OPERATORS),
)
CONDITIONS = conditions_of(TESTS)
SHAPES = [
    "select * from entries where {}",
    "select title, heat from entries where {} order by heat desc, url limit 9 offset 2",
    "select title from entries where {} order by title desc | unique(field='rank') | tail(3)",
    "select title from entries where {} order by extra.n desc limit 4",
    "select count(*), count(url), count(distinct heat), sum(rank) from entries where {}",
    "select avg(rank), max(title) from entries where {}",
    "select count(*) from entries where {} having count < 9",
    "select url, source, count(*), min(heat), max(last_seen) from entries where {} group by url, source",
    "select title, count(*) as n from entries where {} group by title having n > 1 order by n desc limit 3",
    "select extra.n, sum(rank) from entries where {} group by extra.n",
    "select date(last_seen) as d, hour(last_seen) as h, count(*) from entries where {} group by d, h",
    "select title, hour(last_seen) from entries where {} order by hour(last_seen) desc limit 5",
    "select source, sum(case when {} then rank else 0 end) from entries group by source",
    "select case when {} then 'a' end as c, count(distinct date(last_seen)) from entries group by c",
    "select url, hour(max(last_seen)) as h from entries where {} group by url having h > 1 order by h",
    "select title from entries where {} limit 3 offset 1",
    "select distinct heat from entries where {} limit 4 offset 1",
]


@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(condition=CONDITIONS, shape=st.sampled_from(SHAPES))
def test_mongodb_gives_the_same_answer_as_local_evaluation(records, rows, condition, shape):
    statement = shape.format(condition)
    assert rows(statement) == select(statement, records, SCHEMA, now=DAY)


def pushed(statement):
    return split(make_plan(parsed(statement), SCHEMA), "entries", {name: name for name in SCHEMA})


def test_filters_groups_order_and_limit_are_pushed_down():
    selection, rest = pushed(
        "select source, count(*) from entries where title like '%a%' and (rank < 3 or last_seen > '1d') "
        "group by source having count > 1 order by count desc limit 5"
    )
    assert (selection.order, selection.limit) == ({"count(*)": True}, 5)
    assert (rest.where, rest.is_grouped, rest.steps) == (ALWAYS, False, ())


def test_a_limit_waits_for_a_filter_that_mongodb_cannot_apply():
    selection, _ = pushed("select url from entries where source='a' and title matches '.' limit 5")
    assert selection.where == {"$and": [{"source": {"$in": ["a"]}}]}
    assert (selection.limit, sorted(selection.columns)) == (None, ["source", "title", "url"])


def test_text_never_becomes_an_operator(records, rows):
    assert rows("select count(*) from entries where title=@t", t={"$ne": None}) == [{"count": 0}]
    assert rows("select distinct title from entries where title='$gt'") == [{"title": "$gt"}]
    assert rows("select title from entries where title like '.*' or extra.`$where` = 1") == []
    assert rows("select count(*) as `$x.y` from entries where title like '%.%'") == [{"$x.y": 2}]


def test_what_a_crawl_stores_can_be_queried(engine, rows):
    entry = Entry(source="a", rank=1, key="k", title="马刺", heat=5, fetched_at=DAY, extra={"by": "me"})
    runtime.run(Snapshots(engine.store).save([Snapshot("a", DAY, [entry])]))
    assert rows("select title, best_rank, first_seen, extra.by as by from entries") == [
        {"title": "马刺", "best_rank": 1, "first_seen": DAY, "by": "me"}
    ]


def test_stories_join_their_entries(project, rows):
    project.db.events.insert_many([{"_id": "e1", "sources": ["a", "b"]}, {"_id": "e2", "sources": ["a"]}])
    project.db.entries.insert_many([{"title": "one", "event": "e1"}, {"title": "two", "event": "e2"}])
    statement = "select title from entries where event in (select id from events where sources = @source)"
    assert rows(statement, source="b") == [{"title": "one"}]
    assert rows(statement, source="none") == []
    assert rows("select id from events order by id desc") == [{"id": "e2"}, {"id": "e1"}]
    assert rows("select id from events(1, 1) limit 5") == [{"id": "e2"}]
    assert rows("select id from events limit 0") == []


def test_row_and_size_limits(project, ask):
    project.db.entries.insert_many({"title": "x" * 300, "rank": n} for n in range(HTTP_LIMITS.rows + 1))
    assert len(ask("select rank from entries where rank > 0").rows) == HTTP_LIMITS.rows
    with pytest.raises(LimitError, match="5,000"):
        ask("select rank from entries")
    small = replace(HTTP_LIMITS, megabytes=1)
    with pytest.raises(LimitError, match="1 MB"):
        ask("select title from entries where rank > 0", small)
    assert ask(
        "select rank from entries where title matches 'x+' and rank matches '5000'", small
    ).records() == [{"rank": 5000}]
