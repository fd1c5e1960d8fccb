import time
from datetime import timedelta

import pytest

from hotspider.config.source import Source
from hotspider.demo.server import Answer
from hotspider.errors import Cause
from hotspider.fetching.fetcher import open_fetcher
from hotspider.fetching.requests import request_for
from hotspider.fetching.runtime import run
from hotspider.items import utc_now
from tests.fetching.calls import call, in_turn, robots

FORBID = "User-agent: *\nDisallow: /private"


@pytest.mark.parametrize(
    "body",
    [
        FORBID.encode(),
        FORBID.encode("utf-8-sig"),
        f"# 禁止抓取\n{FORBID}".encode("gbk"),
        b"User-agent: *\nDisallow: /\n\nUser-agent: HotSpider\nDisallow: /private",
    ],
    ids=["plain", "bom", "gbk-comment", "own-group"],
)
def test_a_forbidden_url_is_not_requested_and_the_error_says_so(serve, fetch, body):
    site = serve({"/robots.txt": robots(body), "*": "ok"})
    refused, allowed = fetch(call(f"{site.url}/private/a"), call(f"{site.url}/public"))
    assert refused.cause is Cause.ROBOTS
    assert f"robots.txt forbids {site.url}/private/a" in str(refused)
    assert allowed.body == b"ok"
    assert [hit.target for hit in site.hits] == ["/robots.txt", "/public"]


@pytest.mark.parametrize("status", [400, 401, 403, 404])
def test_a_4xx_allows_everything(serve, fetch, status):
    site = serve({"/robots.txt": robots(FORBID, status=status), "*": "ok"})
    assert fetch(call(f"{site.url}/private")).body == b"ok"


def test_a_503_forbids_for_now_and_is_asked_again_in_the_same_run(serve, project, monkeypatch):
    monkeypatch.setattr("hotspider.fetching.robots.ASK_AGAIN", 0)
    site = serve({"/robots.txt": in_turn(robots("", status=503), robots("")), "*": "ok"})

    async def twice():
        async with open_fetcher(project.options) as fetcher:
            with pytest.raises(Exception, match="answers HTTP 503") as refusal:
                await fetcher.fetch(call(f"{site.url}/a"))
            assert refusal.value.cause is Cause.ROBOTS_UNAVAILABLE
            assert site.targets() == []
            return await fetcher.fetch(call(f"{site.url}/a"))

    assert run(twice()).body == b"ok"


def test_a_robots_txt_that_times_out_forbids(serve, fetch):
    site = serve({"/robots.txt": lambda hit: time.sleep(2) or "", "*": "ok"})
    error = fetch(request_for(f"{site.url}/a", source=Source(name="test", revisit=60, delay=0, timeout=0.2)))
    assert error.cause is Cause.ROBOTS_UNAVAILABLE
    assert site.targets() == []


def test_every_redirect_hop_is_checked_against_its_own_host(serve, fetch):
    other = serve({"/robots.txt": robots(FORBID), "*": "secret"})
    site = serve({"/a": Answer.redirect(f"{other.url}/private")})
    assert fetch(call(f"{site.url}/a")).cause is Cause.ROBOTS
    assert other.targets() == []


def test_a_redirected_robots_txt_is_followed(serve, fetch):
    site = serve({"/robots.txt": Answer.redirect("/rules"), "/rules": robots(FORBID), "*": "ok"})
    assert fetch(call(f"{site.url}/private")).cause is Cause.ROBOTS


def test_rules_are_shared_between_runs_until_they_are_old(serve, fetch, project):
    site = serve({"/robots.txt": in_turn(robots(""), robots(FORBID)), "*": "ok"})
    assert [fetch(call(f"{site.url}/private")).status for _ in range(2)] == [200, 200]
    project.db.robots.update_many({}, {"$set": {"fetched_at": utc_now() - timedelta(hours=2)}})
    assert fetch(call(f"{site.url}/private")).cause is Cause.ROBOTS


def test_a_recorded_exception_lifts_the_rules(serve, fetch):
    site = serve({"/robots.txt": robots(FORBID), "*": "ok"})
    assert fetch(call(f"{site.url}/private", robots={"ignore": "a documented API"})).body == b"ok"


def test_an_absurd_crawl_delay_skips_the_host_and_states_the_ceiling(serve, fetch):
    site = serve({"/robots.txt": robots("User-agent: *\nCrawl-delay: 1e9"), "*": "ok"})
    error = fetch(call(f"{site.url}/a"))
    assert error.cause is Cause.CRAWL_DELAY
    assert "ceiling of 600 s" in str(error)
    assert site.targets() == []
