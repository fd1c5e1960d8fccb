import threading
from datetime import timedelta

import pytest

from hotspider.items import utc_now
from tests.llm.endpoint import refusal
from tests.project import wait_until

CUT, FIRE, RAIN = "Carmaker cuts its prices again", "Carmaker's plant catches fire", "Rain all week"


@pytest.fixture(autouse=True)
def watch(bench, webhook, endpoint):
    endpoint.think = lambda item: {"reason": "A price\ncut.", "matches": "prices" in item["title"]}
    bench.watch("cars", match={"any": "carmaker", "about": "price wars"}, notify=webhook.url)


def test_only_what_meets_the_other_conditions_is_judged_and_the_reason_is_told(bench, webhook, endpoint):
    for _ in range(2):
        bench.crawl(bench.snapshot("news", CUT, FIRE, RAIN), bench.snapshot("more", CUT))
    _trial, asked = endpoint.batches
    assert sorted(item["title"] for item in asked) == [CUT, FIRE]
    assert [webhook.times(text) for text in (CUT, "Language model: A price cut.", FIRE)] == [1, 1, 0]
    assert bench.db.unjudged.count_documents({}) == 0


def test_an_alert_waits_for_a_model_that_is_away_and_is_sent_in_the_end(bench, webhook, endpoint):
    endpoint.reply = lambda *_: refusal(503, "Loading model")
    bench.watch("rain", match="rain", notify=webhook.url)
    bench.crawl(bench.snapshot("news", FIRE, RAIN))
    assert [webhook.times(text) for text in (FIRE, RAIN)] == [0, 1]

    bench.db.unjudged.update_many({}, {"$set": {"at": utc_now() - timedelta(hours=1)}})
    bench.crawl()
    assert [webhook.times(text) for text in (FIRE, "Not judged by the language model", RAIN)] == [1, 1, 1]


def test_a_model_that_fails_the_trial_holds_no_alert_back(bench, webhook, endpoint, cli):
    endpoint.is_fit = False
    bench.crawl(bench.snapshot("news", CUT, FIRE))
    assert [webhook.times(text) for text in (CUT, FIRE, "Not judged", "A price cut")] == [1, 1, 2, 0]
    assert not endpoint.has_seen(CUT) and "easy pairs" in cli("status").out


def test_a_source_that_signs_in_is_sent_only_if_its_file_says_so(bench, webhook, endpoint):
    bench.source("members", headers={"Cookie": "id=1"})
    bench.source("allowed", headers={"Cookie": "id=1"}, send_to_llm=True)
    bench.crawl(bench.snapshot("members", FIRE), bench.snapshot("allowed", CUT))
    assert endpoint.batches[1:] == [[{"title": CUT}]]
    assert [webhook.times(text) for text in (FIRE, "Not judged", CUT)] == [1, 1, 1]


def test_a_dry_run_and_a_briefing_have_only_what_the_model_accepts(bench, cli):
    bench.crawl(bench.snapshot("news", CUT, FIRE))
    assert [(one["title"], one["news"]) for one in cli("watch", "cars", "--json")] == [
        (CUT, "Language model: A price cut.")
    ]
    [briefing] = cli("watch", "cars", "--briefing", "--json")
    assert CUT in briefing["text"] and FIRE not in briefing["text"]


def test_such_a_watch_is_no_subject_of_a_comparison(cli):
    assert "judged for alerts only" in cli("compare", "cars", status=2).err


def test_a_crawl_ends_without_a_slow_model_and_its_alert_follows(project, serve, webhook, endpoint):
    may_answer, usual = threading.Event(), endpoint.reply
    endpoint.reply = lambda *given: may_answer.wait(200) and usual(*given)
    site = serve({"/": f"<li><a href=/1>{CUT}</a><li><a href=/2>{FIRE}</a>"})
    project.write("news", f"url: {site.url}/\nrows: li\nfields: {{title: a}}\n")
    project.crawl("news")
    assert project.db.unjudged.count_documents({}) == 2 and not webhook.messages
    may_answer.set()
    wait_until(lambda: webhook.messages and not project.db.alerts.count_documents({"unsent": True}), 120)
    assert [webhook.times(text) for text in (CUT, "Language model: A price cut.", FIRE)] == [1, 1, 0]
