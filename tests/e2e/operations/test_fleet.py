import asyncio
import signal
import time

from benchmarks import faults
from hotspider.fetching.fetcher import running
from hotspider.fetching.runtime import run
from hotspider.spiders.loader import spider_named
from tests.e2e.extending.own_code import install
from tests.fetching.calls import call, gaps, robots
from tests.project import wait_until
from tests.sites.pages import configure, page, stored


def test_a_fleet_loses_nothing_and_stays_polite_through_every_kind_of_fault(tmp_path):
    report = faults.run(tmp_path, hosts=6, pages=1500, kills=3, lease=4, crawl_delay=0.1)
    assert report.faults == {"kill": 3, "freeze": 1, "restart": 1, "fail_over": 1}
    assert (report.lost, report.changes_missed, report.changes_recorded_twice) == (0, 0, 0)
    assert report.early_requests <= 1
    assert (
        report.fetched_twice <= 0.1 * report.pages
    )  # what was in flight counts for more in so short a crawl


def test_workers_share_the_hosts_and_max_pages_holds_for_all(serve, project):
    def site(hit):
        time.sleep(0.03)
        return page(*(f"/{len(hit.path)}-{n}" for n in range(60)))

    sites = [serve({"*": site}) for _ in range(4)]
    configure(project, *sites, max_pages=400)

    async def worker():
        async with running(spider_named("site"), project.options) as crawler:
            while crawler.crawling:
                await asyncio.sleep(0.05)
        return crawler.spider.tally.pages_read

    async def fleet():
        return await asyncio.gather(worker(), worker())

    shares = run(fleet())
    assert sum(shares) == project.db.pages.count_documents({}) == 400
    assert min(shares) > 0
    assert all(len(site.targets()) == len(set(site.targets())) for site in sites)


def test_a_site_crawl_gives_its_host_up_to_a_waiting_fetch(serve, project, fetch):
    site = serve(
        {"/robots.txt": robots("User-agent: *\nCrawl-delay: 0.2"), "*": page(*(f"/{n}" for n in range(900)))}
    )
    configure(project, site)
    crawl = project.start("scrapy", "crawl", "site")
    wait_until(site.targets)
    assert fetch(call(f"{site.url}/urgent")).status == 200
    wait_until(lambda: site.targets()[-1] != "/urgent")
    assert crawl.poll() is None
    assert min(gaps(site)) >= 0.2


def test_after_kill_9_the_next_run_finishes_the_pass(serve, project):
    release = []
    site = serve(
        {
            "/": page("/a", "/b"),
            "/a": page(),
            "/b": lambda hit: wait_until(lambda: release) and page("/c"),
            "/c": page(),
        }
    )
    configure(project, site, concurrency=2)
    project.env["HOTSPIDER_LEASE"] = "2"
    crawl = project.start("scrapy", "crawl", "site")
    wait_until(
        lambda: "/b" in site.targets() and project.db.frontier.count_documents({"outcome": "new"}) == 2
    )
    crawl.kill()
    release.append(True)
    project.crawl_here("site")
    assert sorted(stored(project)) == ["/", "/a", "/b", "/c"]
    assert sorted(site.targets()) == ["/", "/a", "/b", "/b", "/c"]


def test_a_worker_that_wakes_after_its_lease_does_not_bring_an_old_version_back(serve, project):
    texts, to_freeze = ["The office is open."], []

    def home(hit):
        if to_freeze:
            to_freeze.pop().send_signal(signal.SIGSTOP)
        return page(text=texts[-1])

    site = serve({"/": home})
    configure(project, site)
    project.env["HOTSPIDER_LEASE"] = "2"
    project.crawl_here("site")
    to_freeze.append(frozen := project.start("scrapy", "crawl", "site"))
    wait_until(lambda: not to_freeze)
    time.sleep(0.5)  # for the old version to reach its socket
    texts.append("The office is closed until May.")
    project.crawl("site")
    frozen.send_signal(signal.SIGCONT)
    frozen.wait(60)
    assert stored(project, "text") == {"/": texts[-1]}
    assert len(stored(project, "changes")["/"]) == 1


FREEZE_ONCE = """
import os, pathlib, signal

class Freeze:
    def process_request(self, request):
        if request.url.endswith("/") and not (mark := pathlib.Path("frozen")).exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGSTOP)
"""


def test_a_request_that_had_its_turn_before_a_freeze_is_not_sent_after_the_lease(serve, project):
    site = serve({"/": page()})
    configure(project, site)
    install(
        project,
        components=FREEZE_ONCE,
        DOWNLOADER_MIDDLEWARES={"own.components.Freeze": 999},
        SPIDER_MODULES=["hotspider.spiders"],
    )
    project.env["HOTSPIDER_LEASE"] = "2"
    frozen = project.start("scrapy", "crawl", "site")
    wait_until((project.folder / "frozen").exists)
    project.crawl("site")
    frozen.send_signal(signal.SIGCONT)
    frozen.wait(60)
    assert site.targets().count("/") == 1
