from datetime import UTC, datetime, time, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

import pytest
from parsel import Selector

from hotspider.config.catalogue import parse_source
from hotspider.config.watches import Briefing, Slot
from hotspider.errors import HotspiderError
from hotspider.items import utc_now
from hotspider.watches.briefings import slot_times

BRIDGE, PANDA, SOUP, RAIN = "青川大桥深夜坍塌", "大熊猫团团产下双胞胎", "春季养生喝什么汤", "明日全省有暴雨"


def clock(ago):
    return f"{utc_now() - timedelta(minutes=ago):%H:%M}"


def briefed(bench, briefing, **keys):
    """A watch that began two weeks ago."""
    bench.watch("morning", briefing=briefing, **keys)
    long_ago = utc_now() - timedelta(days=14)
    bench.db.watches.update_one(
        {"_id": "morning"}, {"$setOnInsert": {"started_at": long_ago, "read_to": long_ago}}, upsert=True
    )


def test_it_is_ranked_capped_and_sent_once_in_place_of_alerts(bench, webhook):
    briefed(bench, {"at": clock(5), "top": 2}, notify=webhook.url)
    bridge = (BRIDGE, "http://news.example/1")
    bench.crawl(
        bench.snapshot("north", SOUP, RAIN, bridge), bench.snapshot("south", PANDA, bridge, RAIN + "吗")
    )
    bench.crawl(bench.snapshot("east", "另一条新闻"))
    [message] = webhook.messages
    stories = [line for line in message["message"].splitlines() if line[1:2] == "."]
    assert message["title"] == "morning: briefing" and "These are the top 2." in message["message"]
    assert len(stories) == 2 and any(
        f"{BRIDGE} (south #2, north #3) http://news.example/1" in one for one in stories
    )
    assert SOUP not in message["message"]


def test_the_next_one_marks_what_is_new(bench, webhook):
    keys = {"match": ["大桥", "熊猫"], "notify": webhook.url}
    briefed(bench, clock(10), **keys)
    bench.crawl(bench.snapshot("north", SOUP, BRIDGE, ago=timedelta(seconds=1)))
    briefed(bench, {"at": [clock(10), clock(5)], "compare": ["大桥", "熊猫"]}, **keys)  # so another is due
    bench.store(bench.snapshot("north", PANDA, BRIDGE))
    bench.crawl()
    first, second = (message["message"] for message in webhook.messages)
    assert f"1. {BRIDGE} (north #2)" in first and SOUP not in first
    assert f"1. [新] {PANDA} (north #1)\n2. {BRIDGE} (north #2)" in second and "声量份额\n大桥 " in second


def test_a_weekly_one_covers_the_week_and_names_gaps(bench, webhook):
    due = utc_now() - timedelta(minutes=5)
    briefed(bench, [f"{due:%a %H:%M}"], notify=webhook.url)
    bench.crawl(
        *(
            bench.snapshot("north", title, ago=timedelta(days=days))
            for days, title in ((9, SOUP), (5, BRIDGE))
        )
    )
    assert (webhook.times(BRIDGE), webhook.times(SOUP), webhook.times("Crawled only in part: north")) == (
        1,
        0,
        1,
    )


def test_none_is_due_before_the_watch_began(bench, webhook):
    bench.watch("morning", briefing=clock(5), notify=webhook.url)
    bench.crawl(bench.snapshot("north", BRIDGE))
    assert not webhook.messages


def test_an_empty_one_says_so_and_a_changed_field_is_not_lost(bench, webhook, other_webhook):
    briefed(bench, clock(5), match="nothing", notify=webhook.url)
    bench.watch("prices", briefing=clock(5), changed="price", notify=other_webhook.url)
    for price in (10, 8):
        bench.crawl(bench.snapshot("shop", {"title": "Kettle", "price": price}))
    bench.db.watches.update_one({"_id": "prices"}, {"$set": {"started_at": utc_now() - timedelta(days=1)}})
    bench.crawl()
    assert webhook.times("No story in this period.") == 1
    [message] = other_webhook.messages
    assert "Pages and changes\nKettle (price" in message["message"]


def test_mail_gets_html_in_which_sites_text_stays_text(bench, mailbox):
    briefed(bench, clock(5), notify=mailbox.url)
    bench.crawl(
        bench.snapshot("north", (BRIDGE, "http://news.example/1"), ("<img src=x> deal", "javascript:x"))
    )
    [message] = mailbox.messages
    page = Selector(message.get_body(("html",)).get_content())
    assert page.css("ol a::attr(href)").getall() == ["http://news.example/1"] and not page.css("img")
    assert "<img src=x> deal" in "".join(page.css("li ::text").getall())


def test_the_command_shows_one(bench):
    bench.watch("morning", briefing={"at": "08:00", "compare": ",-x"})
    bench.store(bench.snapshot("north", BRIDGE))
    printed = bench.project.hotspider("watch", "morning", "--briefing").stdout
    assert f"1. [new] {BRIDGE} (north #1)" in printed and "has no keyword" in printed


def test_times_as_people_write_them():
    typed = ["8:00", "Mon 09:00", "tues 9:00", "每周日 20：30"]
    slots = [Slot(time(8), None), Slot(time(9), 0), Slot(time(9), 1), Slot(time(20, 30), 6)]
    assert Briefing.model_validate(typed).at == slots
    assert parse_source("kind: watch\nbriefing: 18:00", "a").briefing.at == [Slot(time(18), None)]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("briefing: moon 09:00", "mon 09:00"),
        ("briefing: 4h", "08:00"),
        ("briefing: 8:00\ndigest: 4h", "Keep one"),
    ],
)
def test_mistakes_are_named(keys, message):
    with pytest.raises(HotspiderError, match=message):
        parse_source(f"kind: watch\n{keys}", "a")


def test_a_time_stays_local_when_the_clocks_change():
    now, london = datetime(2026, 3, 29, 12, tzinfo=UTC), ZoneInfo("Europe/London")
    past = islice(slot_times([Slot(time(8), None)], now, london), 2)
    assert [moment.hour for moment in past] == [7, 8]
    assert next(slot_times([Slot(time(9), 0)], now, london, ahead=True)) == datetime(
        2026, 3, 30, 8, tzinfo=UTC
    )
