"""Three workers, two of them under Scrapyd, through kill -9s, a freeze, a database restart and a failover.

A tenth of the pages is stored beforehand and then changes, so each of those must end with exactly one change.
Then a list is crawled under a watch while its standalone mongod is killed again and again.
"""

import argparse
import json
import os
import random
import signal
import tempfile
import threading
import time
import uuid
from collections import Counter, defaultdict
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from benchmarks.crawls import Installation
from benchmarks.farm import Farm
from benchmarks.replicas import ReplicaSet
from benchmarks.standalone import Standalone
from hotspider.config.options import Options
from hotspider.demo.server import Hit, LocalSite
from hotspider.storage.frontier import QUEUED
from tests.e2e.operations.scrapyd import copy_checkout, deploy, running_scrapyd


@dataclass
class Report:
    pages: int
    faults: dict[str, int]
    lost: int
    changes_missed: int
    changes_recorded_twice: int
    fetched_twice: int
    early_requests: int
    """Gaps under Crawl-delay, on the host that had the most."""
    longest_silence: float
    seconds: float


class ShellWorker:
    def __init__(self, installation: Installation) -> None:
        self._installation, self._process = installation, None

    def pid(self) -> int | None:
        """Starts it again if it has ended."""
        if not self._process or self._process.poll() is not None:
            self._process = self._installation.start_crawl("site", "-a", "mode=due")
        return self._process.pid

    def end(self) -> None:
        self._process.kill()
        self._process.wait()


class ScrapydWorker:
    def __init__(self, node) -> None:
        self._node = node

    def pid(self) -> int | None:
        jobs = self._node.get("listjobs")
        if not (jobs["running"] or jobs["pending"]):
            self._node.post("schedule", spider="site", mode="due")
        return jobs["running"][0]["pid"] if jobs["running"] else None


def inflict(fault: str, pid: int, database: ReplicaSet, lease: float) -> None:
    if fault == "kill":
        os.kill(pid, signal.SIGKILL)
    elif fault == "freeze":
        os.kill(pid, signal.SIGSTOP)
        time.sleep(1.5 * lease)
        os.kill(pid, signal.SIGCONT)
    else:
        getattr(database, fault)()


def crawl_through_faults(
    ours: Installation, farm: Farm, workers, database, kills: int, lease: float
) -> Counter:
    plan = ["kill"] * kills
    for quarter, fault in enumerate(("freeze", "restart", "fail_over"), 1):
        plan.insert(quarter * len(plan) // 4, fault)
    done: Counter[str] = Counter()
    total, earlier = farm.hosts * farm.pages, len(farm.hits())
    while True:
        time.sleep(0.5)
        pids = [worker.pid() for worker in workers]
        step, fetched = done.total(), farm.log.read_bytes().count(b"\n") - earlier
        if step < len(plan) and fetched > 0.9 * total * (step + 1) / (len(plan) + 1):
            if pid := pids[step % len(pids)]:
                with suppress(ProcessLookupError):
                    inflict(plan[step], pid, database, lease)
                    done[plan[step]] += 1
        elif fetched > total / 2 and not ours.db.frontier.distinct("host", {"source": "site", "due": QUEUED}):
            return done


def run(folder: Path, *, hosts: int, pages: int, kills: int, lease: float, crawl_delay: float) -> Report:
    with ExitStack() as stack:
        farm = stack.enter_context(
            Farm(hosts, folder / "hits", pages // hosts, crawl_delay=crawl_delay).running()
        )
        database = stack.enter_context(ReplicaSet(folder))
        ours = Installation(Options(data_dir=folder, mongo_uri=database.uri))
        stack.callback(ours.db.client.close)
        ours.environment["HOTSPIDER_LEASE"] = str(lease)
        ours.write("site", farm.site(max_pages=pages // 10))
        ours.crawl("site")
        changed, earlier = set(ours.db.pages.distinct("_id")), len(farm.hits())
        farm.change_every_page()
        ours.write("site", farm.site())
        nodes = [stack.enter_context(running_scrapyd(folder / f"node{n}", ours.environment)) for n in (1, 2)]
        deploy(copy_checkout(folder / "checkout"), nodes)
        workers = [shell := ShellWorker(ours), *map(ScrapydWorker, nodes)]
        stack.callback(shell.end)
        began = time.monotonic()
        faults = crawl_through_faults(ours, farm, workers, database, kills, lease)
        seconds = time.monotonic() - began
        changes = {page["_id"]: len(page.get("changes", [])) for page in ours.db.pages.find({}, ["changes"])}
        hits = farm.hits()[earlier:]
    times = defaultdict(list)
    for at, host, _ in hits:
        times[host].append(at)
    gaps = [[later - earlier for earlier, later in pairwise(one)] for one in times.values()]
    return Report(
        pages=hosts * farm.pages,
        faults=dict(faults),
        lost=hosts * farm.pages - len(changes),
        changes_missed=sum(changes[page] == 0 for page in changed),
        changes_recorded_twice=sum(count > (page in changed) for page, count in changes.items()),
        fetched_twice=sum(count > 1 for count in Counter(hit[1:] for hit in hits).values()),
        early_requests=max(sum(gap < crawl_delay for gap in one) for one in gaps),
        longest_silence=round(max(map(max, gaps)), 1),
        seconds=round(seconds),
    )


@dataclass
class WatchReport:
    kills: int
    titles: int
    lost: int
    told_twice: int


class Board:
    """A list that shows each title only once, so that a lost snapshot is lost for good, and its webhook."""

    def __init__(self) -> None:
        self.shown: list[str] = []
        self.told: Counter[str] = Counter()
        self.is_changing = True
        self.fetched, self.delivered = threading.Event(), threading.Event()
        self.site = LocalSite({"/": self._show, "/hook": self._take})

    def _show(self, hit: Hit) -> str:
        if self.is_changing:
            self.shown += [f"news {uuid.uuid4().hex}" for _ in range(2)]
        self.fetched.set()
        return "".join(f"<li>{title}</li>" for title in self.shown[-2:])

    def _take(self, hit: Hit) -> str:
        self.told.update(alert["title"] for alert in json.loads(hit.body)["alerts"])
        self.delivered.set()
        return "ok"


def wait_for_next(event: threading.Event) -> None:
    event.clear()
    if not event.wait(120):
        raise TimeoutError("the crawl has stopped")


def run_under_watch(folder: Path, *, kills: int, lease: float) -> WatchReport:
    """Each kill comes up to 80 ms after a fetch or, in turn, a delivery."""
    board, chance = Board(), random.Random(1)
    with ExitStack() as stack:
        stack.callback(board.site.close)
        database = stack.enter_context(Standalone(folder / "standalone"))
        ours = Installation(Options(data_dir=folder, mongo_uri=database.uri))
        stack.callback(ours.db.client.close)
        ours.environment |= {"HOTSPIDER_LEASE": str(lease), "HOTSPIDER_MODEL": "off"}
        url = board.site.url
        ours.write("board", f"url: {url}/\nrows: li\nfields: {{title: .}}\ndelay: 0\nrevisit: 0.5s")
        ours.write("news", f"kind: watch\nmatch: news\nnotify: ['{url}/hook']")
        crawl = stack.enter_context(ours.start_crawl("trending", "-a", "mode=forever"))
        stack.callback(crawl.kill)
        for number in range(kills):
            wait_for_next(board.delivered)
            wait_for_next(board.delivered if number % 2 else board.fetched)
            time.sleep(chance.uniform(0, 0.08))
            database.kill()
            database.start()
        wait_for_next(board.delivered)
        board.is_changing = False
        deadline = time.monotonic() + 90
        while time.monotonic() < deadline and (
            {*board.shown} - {*board.told} or ours.db.alerts.find_one({"unsent": True})
        ):
            time.sleep(0.2)
    return WatchReport(
        kills=kills,
        titles=len(board.shown),
        lost=len({*board.shown} - {*board.told}),
        told_twice=sum(count > 1 for count in board.told.values()),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100_020)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--only", choices=["fleet", "watch"])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        common = {"kills": arguments.kills, "lease": Options().lease}
        if arguments.only != "watch":
            print(run(Path(folder), hosts=30, pages=arguments.pages, crawl_delay=0.05, **common))
        if arguments.only != "fleet":
            print(run_under_watch(Path(folder), **common))


if __name__ == "__main__":
    main()
