"""Three workers, two of them under Scrapyd, through kill -9s, a freeze, a database restart and a failover.

A tenth of the pages is stored beforehand and then changes, so each of those must end with exactly one change.
"""

import argparse
import os
import signal
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from benchmarks.crawls import Installation
from benchmarks.farm import Farm
from benchmarks.replicas import ReplicaSet
from hotspider.config.options import Options
from hotspider.storage.frontier_records import QUEUED
from tests.operations.scrapyd import copy_checkout, deploy, running_scrapyd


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100_020)
    parser.add_argument("--kills", type=int, default=20)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print(run(Path(folder), hosts=30, lease=Options().lease, crawl_delay=0.05, **vars(arguments)))


if __name__ == "__main__":
    main()
