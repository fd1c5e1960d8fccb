import asyncio
import json
import signal
import time
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

import pytest

from hotspider.config.catalogue import load_catalogue
from hotspider.demo.server import Answer
from hotspider.errors import HotspiderError
from hotspider.health.status import list_health
from hotspider.items import utc_now
from hotspider.lists.visit import ListVisitor
from hotspider.storage.sources import SourceState
from tests.fetching.calls import in_turn
from tests.lists.crawls import configure, hot_list, snapshots
from tests.project import wait_until


def make_due(project):
    project.db.sources.update_many({}, {"$set": {"last_attempt": utc_now() - timedelta(days=1)}})


def exported(spider):
    return spider.crawler.stats.get_value("item_scraped_count", 0)


def test_a_304_extends_the_time_on_the_list_and_an_edit_discards_the_validators(serve, project):
    site = serve(
        {
            "/": lambda hit: (
                Answer(status=304)
                if "if-none-match" in hit.headers
                else hot_list("One", headers={"ETag": "1"})
            )
        }
    )
    configure(project, "a", site.url)
    assert [exported(project.crawl_here()) for _ in range(2)] == [1, 1]
    entry = project.db.entries.find_one()
    assert entry["last_seen"] > entry["first_seen"]
    configure(project, "a", site.url, fields="{title: title}")
    project.crawl_here(mode="due")
    assert ["if-none-match" in hit.headers for hit in site.hits[1:]] == [False, True, False]
    assert project.db.sources.find_one()["last_change"] == entry["first_seen"]


def test_due_waits_for_the_interval_and_exports_only_what_changed(serve, project):
    site = serve({"/": in_turn(hot_list("One", "Two"), hot_list("One", "Three"))})
    configure(project, "a", site.url)

    def titles_exported():
        output = project.crawl("trending", "-a", "mode=due", "-o", "-:jsonl").stdout
        return [json.loads(line)["title"] for line in output.splitlines()]

    assert titles_exported() == ["One", "Two"]
    assert (titles_exported(), len(site.targets())) == ([], 1)
    make_due(project)
    assert titles_exported() == ["Three"]
    assert snapshots(project, "a") == [["One", "Two"], ["One", "Three"]]


def test_turnover_shortens_the_interval_and_a_reorder_does_not(serve, project):
    busy = serve({"/": lambda hit: hot_list(str(time.time()), str(time.monotonic()))})
    shuffled = serve({"/": in_turn(hot_list("A", "B"), hot_list("B", "A"), hot_list("A", "B"))})
    for name, site in (("busy", busy), ("shuffled", shuffled)):
        configure(project, name, site.url)
    spiders = [project.crawl_here() for _ in range(3)]
    assert spiders[-1].visits["shuffled"].new == 0
    intervals = {state["_id"]: state["interval"] for state in project.db.sources.find()}
    assert intervals["busy"] == 120 < intervals["shuffled"]


def test_a_failure_is_due_in_the_next_run_and_then_backs_off(serve, project):
    site = serve()
    configure(project, "a", site.url)
    for _ in range(3):
        project.crawl_here(mode="due")
    assert len(site.targets()) == 2


def test_a_list_that_has_not_changed_for_days_is_suspicious(project):
    configure(project, "a", "http://127.0.0.1:1/")
    source, now = load_catalogue(project.config_dir).lists["a"], utc_now()
    state = SourceState(name="a").succeeded(now, changed=True)
    assert list_health(source, state, now).status == "ok"
    health = list_health(source, replace(state, last_change=now - timedelta(days=5)), now)
    assert (health.status, health.message, health.last_success) == (
        "unchanged",
        "It has not changed for 5 days.",
        now,
    )


def test_a_visitor_stops_even_if_the_driver_swallows_its_cancellation(serve, project, monkeypatch):
    site = serve({"*": hot_list("One")})
    configure(project, "a", site.url, revisit=0.05)

    visit = ListVisitor.visit_if_due

    async def swallow(visitor):
        await visit(visitor)
        visitor._crawl.spawn(stop_soon(visitor._crawl))
        asyncio.current_task().cancel()
        with suppress(asyncio.CancelledError):
            await asyncio.sleep(1)

    async def stop_soon(spider):
        await asyncio.sleep(0.5)
        spider.fail(HotspiderError("Enough."))

    monkeypatch.setattr(ListVisitor, "visit_if_due", swallow)
    project.crawl_here(mode="forever")
    assert site.targets() == ["/"]


def test_forever_follows_added_edited_broken_and_removed_files(serve, project):
    site = serve({"*": hot_list("One")})
    path = configure(project, "a", f"{site.url}/first", revisit=0.3)
    crawl = project.start("scrapy", "crawl", "trending", "-a", "mode=forever")
    wait_until(lambda: site.targets().count("/first") >= 2)
    configure(project, "a", f"{site.url}/edited", revisit=0.3)
    configure(project, "b", f"{site.url}/added", revisit=0.3)
    wait_until(lambda: {"/edited", "/added"} <= set(site.targets()))
    path.write_text("url: [")
    (project.config_dir / "b.yaml").unlink()
    wait_until(lambda: "a.yaml:" in crawl.log.read_text())
    wait_until(lambda: site.targets()[-6:] == ["/edited"] * 6)
    crawl.terminate()
    assert crawl.wait(20) == 0
    assert "Traceback" not in crawl.log.read_text()


@pytest.mark.parametrize(("spider", "stop"), [("a", signal.SIGINT), ("site", signal.SIGTERM)])
def test_a_signal_ends_a_crawl_with_a_stuck_download_and_frees_its_leases(serve, project, spider, stop):
    site = serve({"/": lambda hit: time.sleep(60) or ""})
    configure(project, "a", site.url, timeout=100)
    project.write("site", f"{{kind: site, start_urls: '{site.url}', delay: 0, timeout: 100}}")
    crawl = project.start("scrapy", "crawl", spider, "-a", "mode=forever")
    wait_until(site.targets)
    crawl.send_signal(stop)
    assert crawl.wait(20) == 0
    assert "Traceback" not in crawl.log.read_text()
    assert project.db.leases.count_documents({"owner": {"$ne": None}}) == 0
