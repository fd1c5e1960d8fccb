"""Scrapy's settings, signals and stats hold for a list, for a site and for a spider of one's own."""

import json
import time

import pytest
from scrapy import signals
from scrapy.settings import Settings, default_settings

from hotspider.addon import Addon
from hotspider.demo.server import Answer
from tests.e2e.extending.own_code import install, three_pages
from tests.fetching.calls import gaps, in_turn, robots
from tests.sites.pages import page, stored

each_kind = pytest.mark.parametrize("kind", ["list", "site", "mine"])

RECORDER = """
    import json
    from collections import Counter
    from pathlib import Path

    from scrapy import signals


    class Recorder:
        @classmethod
        def from_crawler(cls, crawler):
            self = cls()
            self.crawler, self.counts = crawler, Counter()
            self.names = {one: name for name, one in vars(signals).items() if type(one) is object}
            for signal in self.names:
                crawler.signals.connect(self.count, signal)
            return self

        def count(self, signal):
            self.counts[self.names[signal]] += 1
            if signal is signals.engine_stopped:
                seen = [self.counts, self.crawler.stats.get_stats()]
                Path("seen.json").write_text(json.dumps(seen, default=str))
"""


@each_kind
def test_a_user_agent_obeys_its_own_group_in_robots_txt(project, serve, kind):
    rules = robots(
        "User-agent: mybot\nAllow: /\nCrawl-delay: 0.3\n\nUser-agent: hotspider\nUser-agent: *\nDisallow: /"
    )
    site, crawl = three_pages(project, serve, kind, {"/robots.txt": rules})
    install(project, USER_AGENT="mybot/2.0", DOWNLOAD_DELAY=0)
    project.crawl(*crawl)
    assert len(site.targets()) == 3
    assert {hit.headers["user-agent"] for hit in site.hits} == {"mybot/2.0"}
    assert min(gaps(site)) >= 0.3


def test_a_user_agent_obeys_the_directives_that_pages_give_it(project, serve):
    routes = {
        "/": page("/a", "/b", head='<meta name="hotspider" content="none">'),
        "/a": page(head='<meta name="MyBot" content="noindex">'),
        "/b": Answer(page(), headers={"X-Robots-Tag": "mybot: noindex"}),
    }
    site, crawl = three_pages(project, serve, "site", routes)
    project.crawl(*crawl, "-s", "USER_AGENT=mybot/2.0")
    assert (len(site.targets()), list(stored(project))) == (3, ["/"])


@each_kind
def test_download_delay_is_the_least_gap(project, serve, kind):
    site, crawl = three_pages(project, serve, kind)
    install(project)
    project.crawl(*crawl, "-s", "DOWNLOAD_DELAY=0.4")
    assert len(site.targets()) == 3
    assert min(gaps(site)) >= 0.4


@each_kind
def test_autothrottle_leaves_a_slow_site_more_time(project, serve, kind):
    site, crawl = three_pages(project, serve, kind)
    answer = site.answer
    site.answer = lambda hit: time.sleep(0.1) or answer(hit)
    throttle = {"ENABLED": True, "START_DELAY": 0, "TARGET_CONCURRENCY": 0.15}  # a gap of 0.1 / 0.15 s
    throttle = {f"AUTOTHROTTLE_{name}": value for name, value in throttle.items()}
    install(project, DOWNLOAD_DELAY=0, DOWNLOAD_DELAY_JITTER=0, CONCURRENT_REQUESTS_PER_DOMAIN=1, **throttle)
    project.crawl(*crawl)
    assert len(site.targets()) == 3
    assert min(gaps(site)) >= 0.4


@each_kind
def test_the_usual_signals_fire_and_the_usual_stats_are_kept(project, serve, kind):
    site, crawl = three_pages(project, serve, kind, {"/robots.txt": robots("User-agent: *\nAllow: /")})
    install(project, components=RECORDER, EXTENSIONS={"own.components.Recorder": 0}, DOWNLOAD_DELAY=0)
    project.crawl(*crawl, "-O", "items.jsonl")
    counts, stats = json.loads((project.folder / "seen.json").read_text())
    of_mishaps = {"spider_error", "item_error", "item_dropped", "request_dropped", "memusage_warning_reached"}
    assert counts.keys() == {name for name, one in vars(signals).items() if type(one) is object} - of_mishaps
    of_each_request = (
        "request_reached_downloader headers_received response_downloaded request_left_downloader"
    )
    assert (
        {counts[name] for name in [*of_each_request.split(), "response_received"]} == {len(site.hits)} == {4}
    )
    assert (counts["robots_parsed"], counts["request_scheduled"], counts["item_scraped"]) == (1, 3, 3)
    expected = {
        "downloader/request_count": 4,
        "downloader/request_method_count/GET": 4,
        "downloader/response_status_count/200": 4,
        "response_received_count": 4,
        "robotstxt/request_count": 1,
        "robotstxt/response_status_count/200": 1,
        "scheduler/enqueued": 3,
        "scheduler/dequeued": 3,
        "item_scraped_count": 3,
        "finish_reason": "finished",
    }
    assert {name: stats.get(name) for name in expected} == expected
    assert stats["downloader/response_bytes"] > 0


@pytest.mark.parametrize(
    "settings",
    [
        {"ROBOTSTXT_OBEY": False, "RETRY_ENABLED": False},
        {
            "DOWNLOADER_MIDDLEWARES": {
                "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware": None,
                "scrapy.downloadermiddlewares.retry.RetryMiddleware": None,
            }
        },
        {
            "DOWNLOADER_MIDDLEWARES": {
                "hotspider.middlewares.robots.RobotsMiddleware": None,
                "hotspider.middlewares.retries.RetryMiddleware": None,
            }
        },
    ],
    ids=["by-setting", "by-scrapys-path", "by-our-path"],
)
@each_kind
def test_a_middleware_can_be_turned_off(project, serve, kind, settings):
    routes = {"/robots.txt": robots("User-agent: *\nDisallow: /"), "/": in_turn(Answer(status=500), page())}
    site, crawl = three_pages(project, serve, kind, routes)
    install(project, DOWNLOAD_DELAY=0, **settings)
    project.crawl(*crawl, status=0 if kind == "mine" else 1)
    assert len(site.targets()) == 1


def test_the_add_on_leaves_every_base_setting_whole():
    settings = Settings()
    Addon.update_pre_crawler_settings(settings)
    Addon().update_settings(settings)
    bases = {name: value for name, value in vars(default_settings).items() if name.endswith("_BASE")}
    assert "DOWNLOADER_MIDDLEWARES_BASE" in bases
    assert {name: settings.getdict(name) for name in bases} == bases
