"""The geometry of a chart of rank over time. Every position is a percentage, so that it fits any width."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from itertools import groupby

from hotspider.trends.history import Point

_RANK_TICKS = (1, 3, 5, 10, 20, 30, 50, 100, 200, 500, 1000)
_STEP_MINUTES = (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440)
_MOST_TIME_TICKS = 6
_MOST_ROWS = 48
_DAY = timedelta(days=1)


@dataclass(slots=True)
class Chart:
    lines: dict[str, str]
    """Each source's SVG path."""
    dots: dict[str, str]
    """The path of the points where each line starts or breaks off, which a lone snapshot also needs."""
    ranks: list[tuple[float, int]]
    times: list[tuple[float, str]]
    rows: list[tuple[float, datetime, dict[str, int]]]
    """Its values: a place on the time axis, when that stretch starts, and each source's best rank in it."""


def rank_chart(ranks: Mapping[str, list[Point]], zone: tzinfo) -> Chart | None:
    placed = [point for points in ranks.values() for point in points if point.rank]
    if not placed:
        return None
    first, last = min(point.at for point in placed), max(point.at for point in placed)
    margin = max((last - first) / 50, timedelta(minutes=1))
    first, last = first - margin, last + margin
    worst = max(10, *(point.rank or 0 for point in placed))

    def x(moment: datetime) -> float:
        return round(100 * (moment - first) / (last - first), 2)

    def y(rank: int) -> float:
        """A step near the top means more than one near the bottom, so it gets more room."""
        return round(100 * (math.sqrt(rank) - 1) / (math.sqrt(worst) - 1), 2)

    def stretches(points: list[Point]) -> list[list[str]]:
        """The positions in each stay on the list."""
        runs = (run for is_listed, run in groupby(points, lambda point: bool(point.rank)) if is_listed)
        return [[f"{x(point.at)} {y(point.rank or 0)}" for point in run] for run in runs]

    rows: dict[int, tuple[float, datetime, dict[str, int]]] = {}
    for at, source, rank in sorted(
        (one.at, name, one.rank) for name, own in ranks.items() for one in own if one.rank
    ):
        *_, best = rows.setdefault(int(x(at) * _MOST_ROWS / 100), (x(at), at, {}))
        best[source] = min(rank, best.get(source, rank))

    runs = {source: stretches(points) for source, points in ranks.items()}
    return Chart(
        rows=list(rows.values()),
        lines={source: "".join(f"M{'L'.join(run)}" for run in own) for source, own in runs.items()},
        dots={source: "".join(f"M{run[0]}h0M{run[-1]}h0" for run in own) for source, own in runs.items()},
        ranks=[(y(rank), rank) for rank in _RANK_TICKS if rank <= worst and (rank == 1 or y(rank) > 8)],
        times=[(x(moment), label) for moment, label in _time_ticks(first.astimezone(zone), last)],
    )


def _time_ticks(first: datetime, last: datetime) -> Iterator[tuple[datetime, str]]:
    """Round local times. Midnight is labelled with its date."""
    least = (last - first) / _MOST_TIME_TICKS
    steps = (timedelta(minutes=minutes) for minutes in _STEP_MINUTES)
    step = next((step for step in steps if step >= least), _DAY * math.ceil(least / _DAY))
    moment = first.replace(hour=0, minute=0, second=0, microsecond=0)
    while moment <= last:
        if moment >= first:
            yield moment, moment.strftime("%H:%M" if moment.hour or moment.minute else "%m-%d")
        moment += step
