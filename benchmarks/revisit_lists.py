"""The simulator for hot lists. A visit sees the latest recorded snapshot."""

import gzip
import json
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median

from benchmarks.revisit_pages import PEERS, Peer
from hotspider.config.source import Revisit
from hotspider.scheduling.revisit import History, next_list_interval, observe_list

SNAPSHOTS_PER_VISIT = 3
"""A recording can only judge visits that are rarer than its own snapshots."""
PHASES = 8

Policy = Callable[[float, int, int], float]
"""(time since the last visit, new entries, size) -> wait."""


@dataclass
class RecordedList:
    times: list[float]
    titles: list[set[str]]


@dataclass
class Outcome:
    fetches: int = 0
    detected: int = 0
    missed: int = 0
    delay: float = 0.0


def read_lists(path: Path) -> list[RecordedList]:
    snapshots = defaultdict(dict)
    with gzip.open(path) as file:
        for line in map(json.loads, file):
            time = datetime.fromisoformat(line["taken_at"]).timestamp()
            snapshots[line["source"]][time] = {entry["title"] for entry in line["entries"]}
    return [
        RecordedList(sorted(hot_list), [hot_list[time] for time in sorted(hot_list)])
        for hot_list in snapshots.values()
    ]


def hotspider_policy(scale: float) -> Policy:
    """The proportions of the default limits: 10m, 2m, 2h."""
    limits, history = Revisit(initial=round(scale), min=round(scale / 5), max=round(scale * 12)), History()

    def wait(elapsed: float, new_entries: int, size: int) -> float:
        nonlocal history
        history = observe_list(history, elapsed, new_entries, size)
        return next_list_interval(history, limits)

    return wait


def peer_policy(peer: Peer, scale: float) -> Policy:
    interval, since_change = scale, 0.0

    def wait(elapsed: float, new_entries: int, size: int) -> float:
        nonlocal interval, since_change
        since_change = 0 if new_entries else since_change + elapsed
        interval, wait = peer(interval, bool(new_entries), since_change, scale)
        return wait

    return wait


def replay(lists: list[RecordedList], new_policy: Callable[[], Policy], spacing: float) -> Outcome:
    outcome = Outcome()
    for hot_list in lists:
        appeared: dict[str, float] = {}
        for time, titles in zip(hot_list.times, hot_list.titles, strict=True):
            appeared = dict.fromkeys(titles, time) | appeared
        for phase in range(1, PHASES + 1):
            policy, last, seen = new_policy(), hot_list.titles[0], set(hot_list.titles[0])
            now, wait = hot_list.times[0], spacing * phase / PHASES
            while (now := now + wait) <= hot_list.times[-1]:
                titles = hot_list.titles[bisect_right(hot_list.times, now) - 1]
                outcome.fetches += 1
                outcome.detected += len(titles - seen)
                outcome.delay += sum(now - appeared[title] for title in titles - seen)
                wait = policy(wait, len(titles - last), len(titles))
                seen |= titles
                last = titles
            outcome.missed += len(appeared) - len(seen)
    return outcome


def at_equal_fetches(lists: list[RecordedList], policy: Callable[[float], Policy], spacing: float) -> Outcome:
    fetches = PHASES * sum(hot_list.times[-1] - hot_list.times[0] for hot_list in lists) / spacing
    scale = spacing
    for _ in range(40):
        outcome = replay(lists, partial(policy, scale), spacing)
        if abs(outcome.fetches / fetches - 1) < 0.01:
            break
        scale *= (outcome.fetches / fetches) ** 0.7
    return outcome


def report_lists(path: Path) -> None:
    lists = read_lists(path)
    spacing = SNAPSHOTS_PER_VISIT * median(
        median(b - a for a, b in pairwise(hot_list.times)) for hot_list in lists
    )
    print(f"\n{path.name}: {len(lists)} lists, one fetch per list in {spacing / 60:.0f} minutes")
    policies = {"hotspider": hotspider_policy} | {
        name: partial(peer_policy, peer) for name, peer in PEERS.items()
    }
    for name, policy in policies.items():
        outcome = at_equal_fetches(lists, policy, spacing)
        print(
            f"  {name:13}{outcome.fetches / PHASES:5.0f} fetches"
            f"  delay {outcome.delay / outcome.detected / 60:5.1f} min"
            f"  missed {outcome.missed / (outcome.missed + outcome.detected):5.1%}"
        )
