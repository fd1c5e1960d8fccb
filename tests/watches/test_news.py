"""What a message tells: ranks, escalations, changed fields and pages, and the watch's own words."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from hotspider.config.catalogue import load_catalogue, parse_source
from hotspider.items import utc_now
from hotspider.storage.watches import WatchState
from hotspider.trends.scope import ALL_TIME
from hotspider.watches.alerts import tell_passages
from hotspider.watches.delivery import next_sending
from hotspider.watches.trials import dry_run
from tests.trends.samples import BRIDGE

STORY = "马刺宣布波波维奇正式退休"


def at_rank(rank, title=STORY):
    return [*(f"{'甲乙丙丁戊己庚辛壬癸子丑'[number] * 3}" for number in range(rank - 1)), title]


def texts(webhook):
    return [message["message"] for message in webhook.messages]


def test_a_digest_leads_with_the_best_placed_as_they_stand_when_it_is_sent(bench, webhook):
    bench.watch(match="马刺", notify=webhook.url, digest="4h")
    bench.crawl()
    bench.crawl(bench.snapshot("douyin", *at_rank(13)), bench.snapshot("baidu", *at_rank(9, "马刺球馆停电")))
    bench.crawl(bench.snapshot("toutiao", *at_rank(7)), bench.snapshot("zhihu", *at_rank(1, "马刺选中新秀")))
    bench.crawl(bench.snapshot("zhihu", *at_rank(4, "马刺选中新秀")))
    (channel,) = bench.db.watches.find_one()["channels"]
    bench.db.watches.update_one(
        {}, {"$set": {f"channels.{channel}.digest_at": utc_now() - timedelta(hours=4)}}
    )
    bench.crawl()
    assert texts(webhook) == [
        f"马刺选中新秀\nzhihu #4 (best #1)\n\n{STORY}\ntoutiao #7, douyin #13\n\n马刺球馆停电\nbaidu #9"
    ]


def test_a_story_escalates_once_for_each_threshold(bench, webhook):
    bench.watch(match="马刺", notify=webhook.url, escalate={"max_rank": [10, 3], "min_sources": 3})
    bench.crawl(bench.snapshot("a", *at_rank(8)))
    bench.crawl(bench.snapshot("a", *at_rank(5)), bench.snapshot("b", *at_rank(6)))
    assert len(webhook.messages) == 1  # it was in the top ten from the start
    bench.crawl(bench.snapshot("c", *at_rank(2)), workers=2)
    bench.crawl(bench.snapshot("c", *at_rank(1)), bench.snapshot("d", *at_rank(1)))
    assert texts(webhook)[1:] == [f"{STORY}\nnow #2 on c, and on 3 platforms: a, b, c\nc #2"]


def test_a_story_escalates_on_a_source_that_is_not_watched(bench, webhook):
    bench.source("a")
    bench.watch(sources="a", match="马刺", notify=webhook.url, escalate={"max_rank": 3, "min_sources": 3})
    for source, rank in (("a", 9), ("b", 3), ("c", 5)):
        bench.crawl(bench.snapshot(source, *at_rank(rank)))
    assert [text.split("\n")[1] for text in texts(webhook)] == [
        "a #9",
        "now #3 on b",
        "now on 3 platforms: a, b, c",
    ]


def test_where_and_changed_tell_the_old_and_the_new_price(bench, webhook):
    bench.watch(
        match={"any": "tea", "where": {"field": "price", "max": 20}}, changed="price", notify=webhook.url
    )
    for price in (25, 18, 18, 15, None, 18, 30, 15):
        bench.crawl(bench.snapshot("shop", {"title": "Tea", "price": price} if price else "Closed"))
    changes = ["price: 25 → 18", "price: 18 → 15", "price: 15 → 18", "price: 30 → 15"]
    assert texts(webhook) == [f"Tea\n{change}\nshop #1" for change in changes]
    assert webhook.messages[-1]["alerts"][0]["changes"] == [{"field": "price", "old": 30, "new": 15}]
    catalogue = load_catalogue(bench.project.config_dir)
    assert [
        one.news for one in bench.call(dry_run, catalogue.watches["spurs"], catalogue, ALL_TIME)
    ] == changes


def test_changes_that_are_read_together_are_each_told_in_order(bench, webhook):
    bench.watch(changed=["stock"], notify=webhook.url)
    rows = [{"title": "Tea", "stock": "sold out"}, {"title": "Tea", "stock": "3 left"}, "Tea"]
    bench.crawl(*(bench.snapshot("shop", row) for row in rows))
    assert texts(webhook) == [
        "Tea\nshop #1\n\nTea\nstock: sold out → 3 left\nshop #1\n\nTea\nstock: 3 left → (none)\nshop #1"
    ]


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{{ title }} (#{{ rank }} on {{ source }}) {{ url }}", "Tea {{ 1 }} (#1 on shop)\nprice: 20 → 18.5"),
        ("{{ title }}: {{ old.price }} to {{ price }}{{ colour }}", "Tea {{ 1 }}: 20 to 18.5"),
        ("{{ title + price }}", "Tea {{ 1 }}\nprice: 20 → 18.5\nshop #1"),
    ],
)
def test_a_watchs_own_message(bench, webhook, template, expected):
    bench.watch(changed="price", message=template, notify=webhook.url)
    for price in (20.0, 18.5):
        bench.crawl(bench.snapshot("shop", {"title": "Tea {{ 1 }}", "price": price}))
    assert texts(webhook)[1] == expected


def test_a_changed_page_says_what_changed(project, serve, webhook):
    site = serve({"/": "<title>Tea</title><p>Open daily. A pot costs 3 yuan.</p>"})
    project.write("shop", f"kind: site\nstart_urls: {site.url}/\ndelay: 0")
    project.write("tea", f"kind: watch\nmatch: pot\nnotify: {webhook.url}")
    project.crawl_here("shop")
    site.routes["/"] = site.routes["/"].replace("3", "4")
    project.crawl_here("shop")
    assert texts(webhook)[1] == f"Tea\n- A pot costs 3 yuan.\n+ A pot costs 4 yuan.\nshop\n{site.url}/"


def test_a_change_late_in_a_long_line_is_not_cut_off():
    passage = {"old": f"{'long ' * 200}3 yuan", "new": f"{'long ' * 200}4 yuan", "is_pushed_off": False}
    old, new = tell_passages({"news": {"passages": [passage]}}, lambda text: False).split("\n")
    assert old.endswith("3 yuan") and new.endswith("4 yuan") and len(new) < 100


@pytest.mark.parametrize(
    ("keys", "now", "expected"),
    [
        ("quiet_hours: 23:00-07:00", "01T22:59", "01T22:59"),
        ("quiet_hours: 23:00-07:00", "01T23:00", "02T07:00"),
        ("quiet_hours: 23：00 ～ 7：00", "02T06:59", "02T07:00"),
        ("quiet_hours: 23:00-07:00", "02T07:00", "02T07:00"),
        ("quiet_hours: 12:00-24:00", "02T13:00", "03T00:00"),
        ("quiet_hours: 23:00-07:00\ndigest: 06:00", "01T12:00", "02T07:00"),
    ],
)
def test_when_quiet_hours_end(keys, now, expected):
    zone = ZoneInfo("Asia/Shanghai")
    now, expected = (
        datetime.fromisoformat(f"2026-01-{text}+08:00").astimezone(UTC) for text in (now, expected)
    )
    watch = parse_source(f"kind: watch\n{keys}", "w")
    assert next_sending(watch, WatchState(now, now), "any", now, zone) == expected


def test_what_is_found_in_quiet_hours_waits(bench, webhook):
    now = utc_now().astimezone(bench.project.options.zone)
    for start, end, sent in ((-1, 1, 0), (-2, -1, 1)):
        hours = "-".join(f"{now + timedelta(hours=one):%H:%M}" for one in (start, end))
        bench.watch(notify=webhook.url, quiet_hours=hours)
        bench.crawl(bench.snapshot("forum", STORY))
        assert webhook.times(STORY) == sent


def replayed(bench):
    catalogue = load_catalogue(bench.project.config_dir)
    return bench.call(dry_run, catalogue.watches["spurs"], catalogue, ALL_TIME)


def test_min_sources_tells_a_story_once_however_it_is_worded(bench, webhook):
    bench.watch(match={"min_sources": 2}, notify=webhook.url)
    bench.crawl(bench.snapshot("a", "春季养生喝什么汤", BRIDGE[0]), bench.snapshot("b", BRIDGE[1]))
    bench.crawl(bench.snapshot("b", BRIDGE[2], BRIDGE[1]), bench.snapshot("c", BRIDGE[2]))
    assert sum(map(webhook.times, BRIDGE)) == 1
    [told] = bench.db.alerts.find({"same_as": None})
    assert {told["source"], *told["also_on"]} == {"a", "b", "c"} and len(told["also_on"]) == 2
    assert len(replayed(bench)) == 1


@pytest.mark.parametrize(("stays", "alerts"), [(True, 1), (False, 0)])
def test_the_dry_run_waits_for_the_story_to_spread(bench, stays, alerts):
    bench.watch(sources="a", match={"min_sources": 3})
    past = [("a", STORY), ("b", STORY), ("a", STORY if stays else "春季养生喝什么汤"), ("c", STORY)]
    snapshots = [bench.snapshot(*one, ago=timedelta(minutes=90 - 20 * n)) for n, one in enumerate(past)]
    bench.store(*snapshots, imported=True)
    times = [one.seen_at for one in replayed(bench)]
    assert len(times) == alerts
    assert all(abs(one - snapshots[-1].taken_at) < timedelta(seconds=1) for one in times)


def test_the_dry_run_replays_escalations_in_order(bench):
    bench.watch(sources="a", match="马刺", escalate={"max_rank": [10, 3], "min_sources": 3})
    for hours, source, rank in ((9, "a", 9), (8, "b", 3), (7, "b", 1), (6, "c", 5)):
        bench.store(bench.snapshot(source, *at_rank(rank), ago=timedelta(hours=hours)), imported=True)
    assert [one.news for one in replayed(bench)] == [None, "now #3 on b", "now on 3 platforms: a, b, c"]
