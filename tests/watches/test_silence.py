"""A watch whose sources cannot be read says so, and its messages use the words that people chose."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from hotspider.config.catalogue import load_catalogue
from hotspider.config.watches import Watch
from hotspider.storage.alerts import Alert
from hotspider.storage.sources import SourceState, SourceStates
from hotspider.watches.messages import describe


@pytest.mark.parametrize(
    ("keys", "failures", "told"),
    [
        ({"sources": ["a", "b"]}, {"a": 3, "b": 0}, ["Board A is failing (3 in a row)"]),
        ({"sources": ["a"]}, {"a": 2, "b": 3}, []),
        ({"sources": ["a"], "failures": 0}, {"a": 9, "b": 0}, []),
        ({}, {"a": 3, "b": 0}, []),
        ({}, {"a": 3, "b": 4}, ["Board A is failing (3 in a row)"]),
    ],
)
def test_a_failing_source_is_told_if_the_watch_depends_on_it(bench, keys, failures, told):
    for name in failures:
        bench.source(name, title=f"Board {name.upper()}")
    bench.watch(match="tea", **keys)
    states = [SourceState(name=name, failures=count, message="Down.") for name, count in failures.items()]
    bench.call(lambda store: SourceStates(store).save(states))
    bench.crawl()
    bench.crawl()
    assert [alert["title"] for alert in bench.db.alerts.find()] == told


def test_a_message_has_the_lists_title_and_its_columns(project):
    fields = "{title: a, id: u, published: i, office: b, price: s}"
    project.write(
        "town", f"title: Our town\nurl: http://127.0.0.1/\nrows: li\nfields: {fields}\ntimezone: Asia/Tokyo"
    )
    day = datetime(2026, 3, 2, tzinfo=ZoneInfo("Asia/Tokyo")).astimezone(UTC)
    values = {"id": "7", "published": day, "office": "Parks\nand roads", "price": None}
    alert = Alert(id="1", watch="w", kind="entry", source="town", title="Fair", rank=2, fields=values)
    assert describe(alert, load_catalogue(project.config_dir), Watch(name="w")).split("\n") == [
        "Fair",
        "published: 2026-03-02 · office: Parks and roads",
        "Our town #2",
    ]


def test_keywords_with_a_semicolon_between_are_not_taken_for_one(project):
    project.write("school", "kind: watch\nmatch: 小学；停车")
    assert "several keywords go in brackets" in str(load_catalogue(project.config_dir).problems)


@pytest.mark.parametrize(
    ("keys", "told"),
    [
        ({}, "Town is failing.\nThere is no page at this address."),
        ({"lang": "zh"}, "Town 持续抓取失败。"),
        ({"title": "小学"}, "Town 持续抓取失败。"),
    ],
)
def test_a_failure_is_told_in_plain_words_and_in_the_watchs_language(bench, webhook, keys, told):
    bench.source("a", title="Town")
    bench.watch(match="tea", notify=webhook.url, **keys)
    state = SourceState(name="a", failures=3, message="It answered 404.", advice="Run `hotspider repair a`.")
    bench.call(lambda store: SourceStates(store).save([state]))
    bench.crawl()
    [sent] = webhook.messages
    assert sent["message"].startswith(told) and "`" not in sent["message"]
    assert "hotspider repair a" in sent["alerts"][0]["excerpt"]
