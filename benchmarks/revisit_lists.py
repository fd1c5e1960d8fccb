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
class Board:
    times: list[float]
    titles: list[set[str]]


@dataclass
class Outcome:
    fetches: int = 0
    detected: int = 0
    missed: int = 0
    delay: float = 0.0


def read_boards(path: Path) -> list[Board]:
    snapshots = defaultdict(dict)
    with gzip.open(path) as file:
        for line in map(json.loads, file):
            time = datetime.fromisoformat(line["taken_at"]).timestamp()
            snapshots[line["source"]][time] = {entry["title"] for entry in line["entries"]}
    return [Board(sorted(board), [board[time] for time in sorted(board)]) for board in snapshots.values()]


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


def replay(boards: list[Board], new_policy: Callable[[], Policy], spacing: float) -> Outcome:
    outcome = Outcome()
    for board in boards:
        appeared: dict[str, float] = {}
        for time, titles in zip(board.times, board.titles, strict=True):
            appeared = dict.fromkeys(titles, time) | appeared
        for phase in range(1, PHASES + 1):
            policy, last, seen = new_policy(), board.titles[0], set(board.titles[0])
            now, wait = board.times[0], spacing * phase / PHASES
            while (now := now + wait) <= board.times[-1]:
                titles = board.titles[bisect_right(board.times, now) - 1]
                outcome.fetches += 1
                outcome.detected += len(titles - seen)
                outcome.delay += sum(now - appeared[title] for title in titles - seen)
                wait = policy(wait, len(titles - last), len(titles))
                seen |= titles
                last = titles
            outcome.missed += len(appeared) - len(seen)
    return outcome


def at_equal_fetches(boards: list[Board], policy: Callable[[float], Policy], spacing: float) -> Outcome:
    fetches = PHASES * sum(board.times[-1] - board.times[0] for board in boards) / spacing
    scale = spacing
    for _ in range(40):
        outcome = replay(boards, partial(policy, scale), spacing)
        if abs(outcome.fetches / fetches - 1) < 0.01:
            break
        scale *= (outcome.fetches / fetches) ** 0.7
    return outcome


def report_lists(path: Path) -> None:
    boards = read_boards(path)
    spacing = SNAPSHOTS_PER_VISIT * median(
        median(b - a for a, b in pairwise(board.times)) for board in boards
    )
    print(f"\n{path.name}: {len(boards)} lists, one fetch per list in {spacing / 60:.0f} minutes")
    policies = {"hotspider": hotspider_policy} | {
        name: partial(peer_policy, peer) for name, peer in PEERS.items()
    }
    for name, policy in policies.items():
        outcome = at_equal_fetches(boards, policy, spacing)
        print(
            f"  {name:13}{outcome.fetches / PHASES:5.0f} fetches"
            f"  delay {outcome.delay / outcome.detected / 60:5.1f} min"
            f"  missed {outcome.missed / (outcome.missed + outcome.detected):5.1%}"
        )
