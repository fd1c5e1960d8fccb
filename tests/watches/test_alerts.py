"""What alerts, and that nothing alerts twice or is lost."""

from datetime import timedelta

import pytest

from hotspider.items import utc_now

GAME, OTHER = "马刺 vs 湖人 全场录像", "今日天气晴朗"
STORY = "马刺宣布波波维奇正式退休"


def test_a_reorder_a_restart_and_midnight_bring_nothing_new(bench, webhook):
    bench.watch(match="马刺", notify=webhook.url)
    bench.crawl(bench.snapshot("forum", GAME, OTHER, ago=timedelta(days=1)))
    bench.crawl(bench.snapshot("forum", OTHER, GAME))
    assert [message["message"] for message in webhook.messages] == [f"{GAME}\nforum #1"]


def test_overlapping_workers_alert_once(bench, webhook):
    bench.watch(match="马刺", notify=webhook.url)
    bench.crawl(bench.snapshot("forum", GAME), workers=3)
    assert webhook.times(GAME) == 1


def test_a_new_watch_alerts_on_the_present_only(bench, webhook):
    bench.store(bench.snapshot("forum", "马刺 旧帖"), bench.snapshot("forum", GAME))
    bench.store(bench.snapshot("abandoned", "马刺 去年", ago=timedelta(days=3)))
    bench.watch(match="马刺", notify=webhook.url)
    bench.crawl()
    assert (webhook.times(GAME), webhook.times("马刺")) == (1, 1)


def test_an_edited_watch_adds_only_its_new_matches(bench, webhook):
    bench.watch(match="马刺", notify=webhook.url)
    bench.crawl(bench.snapshot("forum", GAME, OTHER))
    bench.watch(match=["马刺", "天气"], notify=webhook.url)
    bench.crawl()
    assert (webhook.times(GAME), webhook.times(OTHER)) == (1, 1)


def test_a_watch_that_was_off_does_not_catch_up(bench, webhook):
    for enabled, title in ((True, OTHER), (False, GAME), (False, OTHER), (True, OTHER)):
        bench.watch(match="马刺", notify=webhook.url, enabled=enabled)
        bench.crawl(bench.snapshot("forum", title))
    assert not webhook.messages


def test_a_crash_between_storing_and_alerting_loses_nothing(bench, webhook):
    bench.watch(match="马刺", notify=webhook.url)
    bench.crawl(bench.snapshot("forum", OTHER))
    bench.store(bench.snapshot("forum", GAME))
    bench.crawl(bench.snapshot("forum", OTHER))
    assert webhook.times(GAME) == 1


def test_imported_history_does_not_alert(bench, webhook):
    bench.watch(match="马刺", notify=webhook.url)
    bench.store(bench.snapshot("forum", GAME), imported=True)
    bench.crawl()
    bench.store(bench.snapshot("forum", STORY), imported=True)
    bench.crawl()
    assert not webhook.messages


def test_one_story_on_five_sites_is_one_alert_even_hours_apart(bench, webhook):
    bench.watch(match="马刺", notify=webhook.url)
    bench.crawl(*(bench.snapshot(name, STORY, OTHER, ago=timedelta(hours=3)) for name in "ab"))
    bench.crawl(bench.snapshot("c", "馬刺宣布波波維奇正式退休"), bench.snapshot("d", f"{STORY}！"))
    bench.crawl(bench.snapshot("e", "官方：马刺宣布波波维奇退休"))
    assert len(webhook.messages) == webhook.times("波波") == 1
    assert bench.db.alerts.find_one({"same_as": None})["also_on"] == list("bcde")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Spurs vs Lakers full game replay", "Spurs vs Suns full game replay"),
        ("马刺vs湖人 全场录像回放", "马刺vs太阳 全场录像回放"),
        ("Lakers beat Spurs in overtime", "Spurs beat Lakers in overtime"),
        ("马刺宣布波波维奇退休", "马刺否认波波维奇退休"),
        ("波波维奇不会在本赛季退休", "波波维奇会在本赛季退休"),
        ("Spurs replay, game 1", "Spurs replay, game 2"),
        ("央行宣布降息1.5个百分点", "央行宣布降息15个百分点"),
        ("Learning C++ in a week", "Learning C# in a week"),
        ("求助", "求助"),
    ],
)
def test_a_different_item_is_not_folded(bench, webhook, first, second):
    bench.watch(notify=webhook.url)
    bench.crawl(
        bench.snapshot("a", (first, "http://a.example/")), bench.snapshot("b", (second, "http://a.example/"))
    )
    assert len([alert for message in webhook.messages for alert in message["alerts"]]) == 2


@pytest.mark.parametrize(
    ("title", "link", "alerts"),
    [
        ("Weekly discussion thread", "/t/1", 2),
        ("What are you working on this week?", "/t/1", 2),
        ("Release notes", "/t/1", 2),
        ("每周摄影作品分享讨论帖", "/t/1", 2),
        ("金价大跌", "/search?q=%E9%87%91%E4%BB%B7%E5%A4%A7%E8%B7%8C", 1),
        ("Popovich retires as coach of the Spurs", "/t/1", 1),
    ],
)
def test_a_title_that_any_site_may_use_is_folded_only_by_its_link(bench, webhook, title, link, alerts):
    bench.watch(notify=webhook.url)
    bench.crawl(*(bench.snapshot(name, (title, f"http://{name}.example{link}")) for name in "ab"))
    assert bench.db.alerts.count_documents({"same_as": None}) == alerts


def test_one_link_under_two_titles_is_folded_unless_a_whole_list_shares_it(bench, webhook):
    bench.watch(notify=webhook.url)
    bench.crawl(
        bench.snapshot("a", (GAME, "https://blog.example/1")),
        bench.snapshot("b", ("Spurs replay", "http://blog.example/1")),
    )
    shared = bench.snapshot("c", "第一条消息", "第二条消息")
    for entry in shared.entries:
        entry.url = "https://blog.example/1"
    bench.crawl(shared)
    assert (webhook.times("a #1, b #1"), webhook.times("Spurs"), webhook.times("条消息")) == (1, 0, 2)


def test_an_alert_of_the_first_release_takes_in_its_repeats(bench, webhook):
    bench.watch(match="马刺", notify=webhook.url)
    bench.crawl(bench.snapshot("a", STORY))
    bench.db.alerts.update_many({}, {"$unset": {"alike": ""}})
    bench.db.watches.update_many({}, {"$unset": {"does": ""}})
    bench.db.meta.update_one({"_id": "format"}, {"$set": {"version": 1}})
    bench.crawl(bench.snapshot("a", STORY), bench.snapshot("b", STORY))
    assert webhook.times(STORY) == 1


def test_similar_posts_on_one_forum_each_alert(bench, webhook):
    bench.watch(match="马刺", notify=webhook.url)
    posts = [(f"{GAME} 第{number}场", f"http://forum.example/{number}") for number in (1, 2)]
    bench.crawl(bench.snapshot("forum", posts[0]), bench.snapshot("mirror", posts[0]))
    bench.crawl(bench.snapshot("forum", *posts))
    assert (webhook.times("第1场"), webhook.times("第2场")) == (1, 1)


def test_min_sources_waits_for_the_story_to_spread(bench, webhook):
    bench.source("a")
    bench.watch(sources="a", match={"min_sources": 3}, notify=webhook.url)
    bench.crawl(bench.snapshot("a", STORY, OTHER), bench.snapshot("b", STORY))
    assert not webhook.messages
    bench.crawl(bench.snapshot("c", STORY))
    assert (webhook.times(STORY), webhook.times(OTHER)) == (1, 0)


def test_an_entry_alerts_when_it_climbs_past_the_threshold(bench, webhook):
    bench.watch(match={"any": "马刺", "max_rank": 1}, notify=webhook.url)
    bench.crawl(bench.snapshot("forum", OTHER, GAME))
    assert not webhook.messages
    bench.crawl(bench.snapshot("forum", GAME, OTHER))
    assert webhook.times(GAME) == 1


def test_each_watch_has_its_own_sources_and_channels(bench, webhook, other_webhook):
    bench.source("forum", tags=["sport"])
    bench.source("news", boards={"local": {}})
    bench.watch("sport", tags="sport", notify=webhook.url)
    bench.watch("local", sources="news", notify=other_webhook.url)
    snapshot = bench.snapshot("news", OTHER)
    snapshot.source = "news.local"
    bench.crawl(bench.snapshot("forum", GAME), snapshot)
    assert [(one.times(GAME), one.times(OTHER)) for one in (webhook, other_webhook)] == [(1, 0), (0, 1)]


def test_a_channel_that_was_down_catches_up_without_repeating_the_other(bench, webhook, other_webhook):
    bench.watch(match="马刺", notify=[webhook.url, other_webhook.url])
    webhook.accepts = lambda message: False
    bench.crawl(bench.snapshot("forum", GAME))
    assert (webhook.times(GAME), other_webhook.times(GAME)) == (0, 1)
    webhook.accepts = lambda message: True
    bench.crawl(bench.snapshot("forum", OTHER))
    assert (webhook.times(GAME), other_webhook.times(GAME)) == (1, 1)
    assert not bench.db.alerts.find_one({"unsent": True})


def test_a_corrected_url_gets_what_waited(bench, webhook):
    bench.watch(match="马刺", notify="jsno://typo")
    bench.crawl(bench.snapshot("forum", GAME))
    bench.watch(match="马刺", notify=webhook.url)
    bench.crawl()
    assert webhook.times(GAME) == 1


def test_a_text_that_is_always_refused_does_not_block_later_ones(bench, webhook):
    bench.watch(notify=webhook.url)
    webhook.accepts = lambda message: GAME not in message["message"]
    bench.crawl(bench.snapshot("forum", GAME))
    bench.db.alerts.update_many(
        {}, {"$set": {f"refusals.{next(iter(bench.db.alerts.find_one()['refusals']))}": 3}}
    )
    bench.crawl(bench.snapshot("forum", OTHER))
    assert webhook.times(OTHER) == 1
    assert bench.db.alerts.find_one({"unsent": True})["title"] == GAME


def test_a_digest_holds_what_is_new_since_the_last_one_delivered(bench, webhook):
    bench.watch(notify=webhook.url, digest="4h")
    bench.crawl(bench.snapshot("forum", "第一条"))
    bench.crawl(bench.snapshot("forum", "第一条", GAME))
    assert len(webhook.messages) == 1

    (channel,) = bench.db.watches.find_one()["channels"]
    bench.db.watches.update_one(
        {}, {"$set": {f"channels.{channel}.digest_at": utc_now() - timedelta(hours=4)}}
    )
    webhook.accepts = lambda message: False
    bench.crawl(bench.snapshot("forum", "第一条"))
    webhook.accepts = lambda message: True
    bench.crawl(bench.snapshot("forum", OTHER))
    assert [message["title"] for message in webhook.messages] == ["spurs", "spurs (2)"]
    assert [webhook.times(title) for title in ("第一条", GAME, OTHER)] == [1, 1, 1]
