import asyncio
import math
import time
from datetime import UTC, datetime
from email.utils import formatdate

import pytest

from hotspider.demo.server import Answer
from hotspider.errors import Cause
from hotspider.fetching.fetcher import open_fetcher
from hotspider.fetching.runtime import run
from hotspider.parsing.robots import RobotsRules
from hotspider.scheduling.pace import Pace, parse_retry_after
from tests.fetching.calls import call, gaps, in_turn, robots


def delayed(seconds):
    return {"/robots.txt": robots(f"User-agent: *\nCrawl-delay: {seconds}"), "*": "ok"}


def test_crawl_delay_is_a_floor_across_sources_from_robots_txt_on(serve, fetch):
    site = serve(delayed(0.35))
    fetch(*(call(f"{site.url}/{n}", name=f"source{n}", concurrency=4) for n in range(4)))
    assert len(site.hits) == 5
    assert min(gaps(site)) >= 0.35


@pytest.mark.parametrize(("delay", "crawl_delay", "gap"), [(0, 0.35, 0.35), (0.2, 0.35, 0.35), (2, 0.35, 2)])
def test_the_gap_is_the_longer_of_the_two_delays_and_is_not_rounded_up(delay, crawl_delay, gap):
    pace = Pace()
    pace.crawl_delay = RobotsRules(f"User-agent: *\nCrawl-delay: {crawl_delay}".encode(), "").crawl_delay
    pace.start(100, delay)
    pace.end(100)
    assert pace.ready_at(delay, concurrency=1) == pytest.approx(100 + gap)


def test_crawl_delay_holds_across_runs(serve, fetch):
    site = serve(delayed(1))
    fetch(call(f"{site.url}/a"))
    fetch(call(f"{site.url}/b"))
    assert site.targets() == ["/a", "/b"]
    assert min(gaps(site)) >= 1


def test_two_busy_workers_take_turns_at_a_host_and_keep_its_pace(serve, project):
    site = serve(delayed(0.3))

    async def worker(name):
        async with open_fetcher(project.options) as fetcher:
            await asyncio.gather(*(fetcher.fetch(call(f"{site.url}/{name}{n}")) for n in range(7)))

    async def both():
        await asyncio.gather(worker("a"), worker("b"))

    run(both())
    order = "".join(target[1] for target in site.targets())
    assert sorted(order) == list("aaaaaaabbbbbbb")
    assert order not in ("aaaaaaabbbbbbb", "bbbbbbbaaaaaaa")
    assert min(gaps(site)[1:]) >= 0.3


def test_requests_that_wait_on_a_slow_host_delay_no_other(serve, project):
    slow, quick = serve(delayed(30)), serve({"*": "ok"})

    async def crawl():
        async with open_fetcher(project.options) as fetcher:
            waiting = [asyncio.create_task(fetcher.fetch(call(f"{slow.url}/{n}"))) for n in range(100)]
            replies = [await fetcher.fetch(call(f"{quick.url}/{n}")) for n in range(10)]
            for task in waiting:
                task.cancel()
            return replies

    assert [reply.status for reply in run(crawl())] == [200] * 10
    assert slow.targets() == []


@pytest.mark.parametrize("status", [429, 503])
def test_retry_after_rests_the_whole_host_and_the_url_is_fetched_afterwards(serve, fetch, status):
    site = serve({"/a": in_turn(Answer(status=status, headers={"Retry-After": "1"}), "a"), "/b": "b"})
    replies = fetch(call(f"{site.url}/a"), call(f"{site.url}/b", name="other"))
    assert [reply.body for reply in replies] == [b"a", b"b"]
    assert gaps(site)[1] >= 1


def test_a_long_rest_fails_at_once_and_holds_in_the_next_run(serve, fetch):
    later = formatdate(time.time() + 3600, usegmt=True)
    site = serve({"/a": Answer(status=429, headers={"Retry-After": later}), "/b": "b"})
    assert fetch(call(f"{site.url}/a")).cause is Cause.RATE_LIMITED
    assert "rests for 60 more minutes" in str(fetch(call(f"{site.url}/b")))
    assert site.targets() == ["/a"]


def test_a_bare_429_backs_off_and_recovers_slowly():
    pace = Pace()
    assert [pace.overloaded(now, None) for now in (0, 0.1, 10, 20)] == [1, 1, 2, 4]
    pace.answered()
    assert 2 < pace.backoff < 4
    for _ in range(20):
        pace.answered()
    assert pace.backoff == 0


def test_concurrency_is_one_under_a_crawl_delay():
    pace = Pace()
    pace.start(0, 0)
    assert pace.ready_at(0, concurrency=2) == 0
    pace.crawl_delay = 1
    assert pace.ready_at(0, concurrency=2) == math.inf


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("7", 7), ("Thu, 01 Jan 2026 00:00:30 GMT", 30), ("-5", 0), ("soon", None), ("nan", None), ("", None)],
)
def test_retry_after_forms(header, seconds):
    assert parse_retry_after(header, datetime(2026, 1, 1, tzinfo=UTC)) == seconds
