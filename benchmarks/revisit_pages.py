"""The simulator for pages: traces of change times, and the policies that visit them."""

import csv
import heapq
import math
import random
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import cycle, islice
from pathlib import Path

from hotspider.config.source import Revisit
from hotspider.scheduling.revisit import DAY
from hotspider.sites.timetable import CHANGED, EARLY_AT_ONCE, NEW, UNCHANGED, Timetable
from hotspider.storage.frontier import Target


@dataclass
class Trace:
    name: str
    duration: float
    pages: list[list[float]]
    """Each page's change times, in order, from 0."""

    @property
    def page_time(self) -> float:
        return self.duration * len(self.pages)


@dataclass
class Outcome:
    """Staleness and age are integrals over time, summed over the pages."""

    fetches: int = 0
    stale: float = 0.0
    age: float = 0.0

    def hold_copy(self, changes: list[float], start: float, end: float) -> float | None:
        """Count the cost of a copy kept from `start` to `end`. Returns the last change in between."""
        self.fetches += 1
        first = bisect_right(changes, start)
        if first == len(changes) or changes[first] > end:
            return None
        self.stale += end - changes[first]
        self.age += (end - changes[first]) ** 2 / 2
        return changes[bisect_right(changes, end) - 1]


def read_trace(pages_file: Path, sample: int | None = None) -> Trace:
    """The pages that were there for the whole of a recording."""
    name = pages_file.name.removesuffix(".pages.tsv")
    with pages_file.open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["full_window"] == "1"]
    start = min(int(row["first_seen"]) for row in rows)
    with pages_file.with_name(f"{name}.tsv").open() as file:
        changes = [
            (row["page_id"], int(row["unix_time"]) - start) for row in csv.DictReader(file, delimiter="\t")
        ]
    pages: dict[str, list[float]] = {row["page_id"]: [] for row in rows}
    for page, time in changes:
        if page in pages:
            pages[page].append(time)
    chosen = random.Random(0).sample(list(pages.values()), min(sample or len(pages), len(pages)))
    return Trace(name, max(time for _, time in changes), [sorted(times) for times in chosen])


def synthetic_traces(size: int) -> Iterator[Trace]:
    """Sites of other shapes. Each function gives one page's changes a day, as a function of the day."""
    chance = random.Random(1)
    days = 1000

    def steady(rate: float) -> Callable[[int], float]:
        return lambda day: rate

    def cooling(born: int) -> Callable[[int], float]:
        return lambda day: 0.001 + (0.3 * math.exp((born - day) / 40) if day >= born else 0)

    def switching(turn: int, before: float, after: float) -> Callable[[int], float]:
        return lambda day: before if day < turn else after

    shapes: dict[str, Callable[[], Callable[[int], float]]] = {
        "equally rare": lambda: steady(1 / 400),
        "equally busy": lambda: steady(1 / 10),
        "log-normal rates": lambda: steady(chance.lognormvariate(math.log(1 / 100), 1.5)),
        "a tenth always changing": lambda: steady(5 if chance.random() < 0.1 else 1 / 100),
        "busy, then cooling": lambda: cooling(chance.randrange(days)),
        "rates that switch": lambda: switching(chance.randrange(days), *chance.sample([0.1, 0.002], 2)),
    }
    for name, shape in shapes.items():
        pages = []
        for rate in (shape() for _ in range(size)):
            times = ((day, day + chance.expovariate(rate(day))) for day in range(days))
            pages.append([time * DAY for day, time in times if time < day + 1])
        yield Trace(f"synthetic, {name}", days * DAY, pages)


def replay_hotspider(trace: Trace, spacing: float) -> tuple[Outcome, Outcome]:
    """The true outcome, and what `hotspider status` would say, from the crawl's own timetable."""
    # A short `initial` leaves the pace to the budget.
    limits = Revisit(initial=3600, min=3600, max=90 * DAY, budget=len(trace.pages) * DAY / spacing)
    timetable, chance = Timetable(limits, runs_forever=True), random.Random(0)
    truth, estimate = Outcome(), Outcome()
    targets = [Target(id="", host="", url="", depth=0, order=0) for _ in trace.pages]
    for target in targets:
        timetable.seen(target, NEW, _time(0), comparable=False)
        target.due = _time(spacing * _phase(chance))
    queue = sorted((target.due, page) for page, target in enumerate(targets))
    in_turn = cycle(chance.sample(range(len(targets)), len(targets)))

    def hold(page: int, end: float) -> bool:
        start = targets[page].visited_at.timestamp()
        freshness, age = timetable.estimate(targets[page], _time(chance.uniform(start, end)))
        if start:  # before any revisit, it only repeats `initial`
            estimate.stale += (1 - freshness) * (end - start)
            estimate.age += age * (end - start)
        return truth.hold_copy(trace.pages[page], start, end) is not None

    def visit(page: int, now: datetime) -> None:
        outcome = CHANGED if hold(page, now.timestamp()) else UNCHANGED
        timetable.seen(targets[page], outcome, now, comparable=True)
        heapq.heappush(queue, (targets[page].due, page))

    while (turn := heapq.heappop(queue))[0] < _time(trace.duration):
        now, page = turn
        if now == targets[page].due:
            visit(page, now)
        while began := timetable.burst_began(now):
            waiting = (page for page in islice(in_turn, len(targets)) if targets[page].visited_at < began)
            early = list(islice(waiting, EARLY_AT_ONCE))
            for page in early:  # at the default pace of one request a second
                targets[page].early, now = True, now + timedelta(seconds=1)
                visit(page, now)
            if not early:
                timetable.end_burst()
    for page, target in enumerate(targets):
        hold(page, max(trace.duration, target.visited_at.timestamp()))
    return truth, estimate


def _time(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


Peer = Callable[[float, bool, float, float], tuple[float, float]]
"""(interval, changed, time since the last change, longest interval) -> (new interval, wait)."""


def fixed(interval: float, changed: bool, since_change: float, longest: float) -> tuple[float, float]:
    return longest, longest


def nutch(interval: float, changed: bool, since_change: float, longest: float) -> tuple[float, float]:
    interval = min(max(interval * (0.8 if changed else 1.4), since_change, 60), longest)
    return interval, max(interval - 0.3 * min(since_change, interval), 60)


def stormcrawler(interval: float, changed: bool, since_change: float, longest: float) -> tuple[float, float]:
    interval = (interval + longest / 336) / 2 if changed else min(interval * 1.5, longest)
    return interval, interval


PEERS: dict[str, Peer] = {"fixed": fixed, "Nutch": nutch, "StormCrawler": stormcrawler}


def replay_peer(trace: Trace, peer: Peer, fetches: int) -> Outcome:
    """A peer's outcome, with its longest interval scaled until it makes this many fetches, within 0.5%."""
    spacing = longest = trace.page_time / fetches
    low, high = spacing / 2, spacing * 1000
    for _ in range(30):
        outcome, chance = Outcome(), random.Random(0)
        for changes in trace.pages:
            now, changed_at, interval, wait = 0.0, 0.0, spacing, spacing * _phase(chance)
            while now < trace.duration:
                start, now = now, min(now + wait, trace.duration)
                change = outcome.hold_copy(changes, start, now)
                changed_at = changed_at if change is None else change
                interval, wait = peer(interval, change is not None, now - changed_at, longest)
        if abs(outcome.fetches / fetches - 1) < 0.005:
            break
        low, high = (longest, high) if outcome.fetches > fetches else (low, longest)
        longest = min(math.sqrt(low * high), longest * (outcome.fetches / fetches) ** 2)
        longest = longest if longest > low else math.sqrt(low * high)
    return outcome


def _phase(chance: random.Random) -> float:
    """Spreads the first revisits, so that no policy is lucky or unlucky with a site's weekly rhythm."""
    return chance.uniform(0.5, 1.5)
