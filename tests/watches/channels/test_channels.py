"""Alerts on their way through every channel, to a stand-in that answers as the service does."""

import logging
from collections import Counter
from datetime import timedelta

import pytest

from hotspider.config.catalogue import load_catalogue
from hotspider.items import utc_now
from hotspider.watches.delivery import queue_message
from tests.watches import services
from tests.watches.channels import conftest
from tests.watches.services import DingTalk, Discord, Mail, Program, Slack, Telegram, WeCom

each_service = pytest.mark.parametrize("kind", services.ALL)


def titles(count):
    return [f"第{number:04}条：多地迎来大范围雨雪天气，气象台发布寒潮预警" for number in range(count)]


def is_all_sent(bench):
    return bench.db.alerts.find_one() and not bench.db.alerts.find_one({"unsent": True})


def end_rests(bench):
    bench.db.recipients.update_many({}, {"$set": {"rest_until": None}})


@each_service
def test_a_backlog_arrives_whole_and_once_within_the_limits(bench, start, kind):
    service = start(kind)
    rows = [
        (title, f"https://news.example/a_b/{number}?x=1&y=2") for number, title in enumerate(titles(1000))
    ]
    bench.watch(notify=service.url)
    bench.crawl(bench.snapshot("forum", *rows))
    lines = Counter(line for text in service.texts for line in text.splitlines())
    assert all(lines[title] == 1 for title, _ in rows)
    assert sum(count for line, count in lines.items() if line.endswith("?x=1&y=2")) == 1000
    assert set(service.answers) == {"accepted"} and is_all_sent(bench)


@each_service
def test_a_refusal_is_not_sent_and_gives_the_services_reason(bench, start, kind, caplog):
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.INFO, "pymongo")
    service = start(kind)
    service.refuses = lambda text: True
    bench.watch(notify=service.url)
    bench.crawl(bench.snapshot("forum", "马刺"))
    (channel,) = bench.db.watches.find_one()["channels"].values()
    assert service.reason in channel["error"] and not is_all_sent(bench)
    assert "s3cret" not in caplog.text + str(list(bench.db.recipients.find()))
    service.refuses = lambda text: False
    bench.crawl()
    assert service.count("马刺") == 1 and is_all_sent(bench)


@each_service
def test_what_is_refused_for_its_size_is_split(bench, start, kind):
    service = start(kind)
    service.limit = 600 if kind in (WeCom, Telegram, Slack, Discord) else 1500
    bench.watch(notify=service.url)
    bench.crawl(bench.snapshot("forum", *titles(30)))
    assert [service.count(title) for title in titles(30)] == [1] * 30
    assert 0 < service.answers.count("too_large") < 7


@each_service
def test_too_fast_means_a_rest_that_the_next_crawl_keeps(bench, start, kind):
    service = start(kind)
    service.busy = 1
    bench.watch(notify=service.url)
    bench.crawl(bench.snapshot("forum", "马刺"))
    if not service.texts:  # a rest of a few seconds is sat out
        bench.crawl()
        rest = bench.db.recipients.find_one()["rest_until"] - utc_now()
        assert service.answers == ["too_fast"] and rest > timedelta(seconds=500 if kind is DingTalk else 1)
        end_rests(bench)
        bench.crawl()
    assert service.answers == ["too_fast", "accepted"] and is_all_sent(bench)


@each_service
def test_a_title_arrives_as_it_was_written(bench, start, kind):
    service = start(kind)
    title = "Why <dialog> & <b>R&amp;D</b> win: *a* _b_ ~c~ `d` [e](f) ||g|| 😀"
    bench.watch(notify=service.url)
    bench.crawl(bench.snapshot("forum", title))
    assert service.count(title) == 1


@pytest.mark.parametrize("kind", [Program, services.JsonUrl])
def test_a_program_gets_records(bench, start, kind):
    service = start(kind)
    bench.watch(notify=service.url)
    bench.crawl(bench.snapshot("shop", {"title": "茶", "url": "https://shop.example/1", "price": 20}))
    (alert,) = service.last["alerts"]
    expected = {"watch": "spurs", "source": "shop", "rank": 1, "title": "茶", "fields": {"price": 20}}
    assert alert.items() >= expected.items() and alert["seen_at"].endswith("+00:00")


def test_watches_and_crawls_share_a_robots_pace_however_its_url_is_written(bench, start, monkeypatch):
    service = start(WeCom)
    service.speed = 20
    monkeypatch.setattr(conftest, "SPEED", 20)
    monkeypatch.setenv("ROBOT", service.url)
    for number in range(25):
        bench.watch(f"w{number}", notify=service.url if number % 2 else "{{ env.ROBOT }}")
    bench.crawl(bench.snapshot("forum", "马刺"), workers=2)
    assert service.answers == ["accepted"] * 25


def test_crawls_share_the_pause_after_a_dead_webhook(bench, webhook):
    webhook.accepts = lambda message: False
    for name in "abc":
        bench.watch(name, notify=webhook.url)
    bench.crawl(bench.snapshot("forum", "马刺"))
    bench.db.recipients.update_one({}, {"$set": {"failures": 8}})
    bench.crawl(workers=4)
    assert len(webhook.site.hits) == 2
    assert all(one["channels"].popitem()[1]["error"] for one in bench.db.watches.find())


@pytest.mark.parametrize("banned", [{0}, {17}, {3, 29}])
def test_a_banned_word_holds_up_no_other_alert(bench, start, banned):
    service, all_titles = start(DingTalk), titles(30)
    service.refuses = lambda text: any(all_titles[number] in text for number in banned)
    bench.watch(notify=service.url)
    bench.crawl(bench.snapshot("forum", *all_titles))
    bench.crawl()
    assert [service.count(title) for title in all_titles] == [number not in banned for number in range(30)]
    assert bench.db.alerts.count_documents({"unsent": True}) == len(banned)


def test_the_banned_words_of_some_watches_hold_up_no_other(bench, start):
    service = start(DingTalk)
    service.refuses = lambda text: "禁词" in text
    for name, keyword in (("a", "禁词"), ("b", "禁词"), ("c", "马刺")):
        bench.watch(name, match=keyword, notify=service.url)
    bench.crawl(bench.snapshot("forum", "禁词"))
    bench.crawl(bench.snapshot("forum", "禁词", "马刺"))
    assert service.count("马刺") == 1


def test_one_chat_that_refuses_brings_no_repeats_to_another(bench, start):
    service = start(Telegram)
    service.refuses = lambda text: service.chat == 22
    bench.watch(notify="tgram://123456789:token/11/22")
    bench.crawl(bench.snapshot("forum", "马刺"))
    bench.crawl()
    assert service.count("马刺") == 1 and not is_all_sent(bench)
    service.refuses = lambda text: False
    bench.crawl()
    assert service.count("马刺") == 2 and is_all_sent(bench)


def test_a_prepared_message_is_fitted_resumed_and_html_in_mail(bench, start):
    robot, mail = start(WeCom), start(Mail)
    bench.watch(match="nothing", notify=[robot.url, mail.url])
    watch, lines = load_catalogue(bench.project.config_dir).watches["spurs"], titles(100)
    robot.refuses = lambda text: len(robot.texts) == 2
    for _ in range(2):
        bench.call(queue_message, watch, "monday", title="早报", text="\n".join(lines), html="<h1>早报</h1>")
        bench.crawl()
        robot.refuses = lambda text: False
    assert [line for text in robot.texts for line in text.splitlines()[1:]] == lines
    assert [(one["Subject"], text.strip()) for one, text in zip(mail.messages, mail.texts, strict=True)] == [
        ("早报", "<h1>早报</h1>")
    ]


def test_each_recipient_of_a_mail_gets_it_once_though_one_is_refused(bench, start):
    mail = start(Mail)
    mail.unknown = {"gone@example.org"}
    url = mail.url.replace("fan@", "ann@example.org,bob@")
    bench.watch(notify=f"{url}&cc=gone@example.org,cat@example.org,ann@example.org&bcc=dan@example.org")
    bench.crawl(bench.snapshot("forum", "马刺"))
    bench.crawl()
    assert sorted(mail.delivered) == [f"{name}@example.org" for name in ("ann", "bob", "cat", "dan")]
    assert all("cat@" in one["Cc"] and "dan@" not in str(one.items()) for one in mail.messages)
    assert "No such user" in str(bench.db.watches.find_one()["channels"])
    mail.unknown = set()
    bench.crawl()
    assert mail.delivered[4:] == ["gone@example.org"] and is_all_sent(bench)
