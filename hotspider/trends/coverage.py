"""How much time each snapshot stands for, and where the crawling of a list has gaps."""

import asyncio
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta, tzinfo
from itertools import pairwise
from operator import itemgetter
from statistics import median_low

from hotspider.storage.ranks import Positions
from hotspider.storage.sources import SourceStates
from hotspider.storage.store import Store
from hotspider.trends.scope import DAY, Period, day_of

HOUR = timedelta(hours=1)
SHORTEST_GAP, LONGEST_WAIT = HOUR, 36 * HOUR
TIMES_USUAL = 4
"""A wait this many times as long as those around it is a gap."""

_NEIGHBOURS = 5
_CONTEXT = 3 * DAY

Span = tuple[datetime, datetime]


@dataclass(slots=True)
class Gap:
    since: datetime
    until: datetime


@dataclass(slots=True, kw_only=True)
class SourceCoverage:
    source: str
    snapshots: int
    coverage: float
    """The share of the period that is not in a gap."""
    gaps: list[Gap]


@dataclass(slots=True)
class Coverage:
    """Of one period."""

    period: Period
    zone: tzinfo
    sources: list[SourceCoverage] = field(default_factory=list)
    stretches: dict[str, list[list[datetime]]] = field(default_factory=dict)
    """By source, the times of its snapshots in and around the period, parted at the gaps."""

    def span(self, source: str, moment: datetime) -> Span:
        """The part of the period that a snapshot stands for."""
        stretches = self.stretches[source]
        times = stretches[bisect_right(stretches, moment, key=itemgetter(0)) - 1]
        place = bisect_left(times, moment)
        return (
            self._handover(times[place - 1], moment) if place else moment,
            self._handover(moment, times[place + 1]) if place + 1 < len(times) else moment,
        )

    def shares(self, starts: Sequence[datetime], until: datetime) -> list[float | None]:
        """How much of each stretch the sources cover. None where no snapshot tells anything of it."""
        lengths = [end - start for start, end in pairwise([*starts, until])]
        lost, is_known = [timedelta()] * len(starts), [False] * len(starts)
        for gap in (gap for source in self.sources for gap in source.gaps):
            for index, length in overlaps(starts, (gap.since, gap.until)):
                lost[index] += length
        for source in (one.source for one in self.sources):
            for times in filter(None, (_inside(one, self.period) for one in self.stretches[source])):
                whole = self.span(source, times[0])[0], self.span(source, times[-1])[1]
                for index, _length in overlaps(starts, whole, times[-1]):
                    is_known[index] = True
        return [
            round(1 - missing / length / len(self.sources), 3) if known else None
            for missing, length, known in zip(lost, lengths, is_known, strict=True)
        ]

    def _handover(self, earlier: datetime, later: datetime) -> datetime:
        """Halfway, or at midnight or an end of the period, so that a day counts only its own snapshots."""
        for edge in (self.period.since, self.period.until):
            if earlier < edge <= later:
                return edge
        is_one_day = earlier.astimezone(self.zone).date() == later.astimezone(self.zone).date()
        return earlier + (later - earlier) / 2 if is_one_day else day_of(later, self.zone).since


def overlaps(
    starts: Sequence[datetime], span: Span, moment: datetime | None = None
) -> Iterator[tuple[int, timedelta]]:
    """The stretches that begin at `starts` and share time with `span` or hold `moment`, and that time."""
    first, last = span
    for index in range(max(0, bisect_right(starts, first) - 1), len(starts)):
        if starts[index] >= last and starts[index] != moment and starts[index] > first:
            break
        end = starts[index + 1] if index + 1 < len(starts) else last
        yield index, min(end, last) - max(starts[index], first)


async def coverage_of(store: Store, period: Period, sources: list[str] | None) -> Coverage:
    """Of the sources that were chosen, or else those fetched or tried in the period or shortly before."""
    times = await Positions(store).fetch_times(period.since - _CONTEXT, period.until + _CONTEXT, sources)
    expected = sources
    if expected is None:
        states = (await SourceStates(store).all()).values()
        tried = (
            one.name for one in states if one.failures and one.last_attempt and one.last_attempt in period
        )
        expected = sorted({*tried, *(name for name, own in times.items() if own[0] < period.until)})
    return await asyncio.to_thread(
        cover, {name: times.get(name, []) for name in expected}, period, store.options.zone
    )


def cover(times: dict[str, list[datetime]], period: Period, zone: tzinfo) -> Coverage:
    """`times` are those of each source's snapshots, in order, with some from around the period."""
    coverage = Coverage(period, zone)
    for source, own in times.items():
        inside = _inside(own, period)
        waits = [later - earlier for earlier, later in pairwise(own)]
        resumed = [
            at + 1
            for at, wait in enumerate(waits)
            if wait > SHORTEST_GAP
            and _is_gap(wait, waits[max(0, at - _NEIGHBOURS) : at], waits[at + 1 : at + 1 + _NEIGHBOURS])
        ]
        coverage.stretches[source] = [own[start:end] for start, end in pairwise([0, *resumed, len(own)])]
        gaps = [(own[at - 1], own[at]) for at in resumed]
        if not inside:
            gaps = [(period.since, period.until)]
        else:
            if _is_gap(own[0] - period.since, [], waits[:_NEIGHBOURS]):
                gaps.insert(0, (period.since, own[0]))
            if _is_gap(period.until - own[-1], waits[-_NEIGHBOURS:], []):
                gaps.append((own[-1], period.until))
        cut = (Gap(max(since, period.since), min(until, period.until)) for since, until in gaps)
        within = [gap for gap in cut if gap.since < gap.until]
        lost = sum((gap.until - gap.since for gap in within), timedelta()) / (period.until - period.since)
        coverage.sources.append(
            SourceCoverage(source=source, snapshots=len(inside), coverage=round(1 - lost, 3), gaps=within)
        )
    return coverage


def _inside(times: list[datetime], period: Period) -> list[datetime]:
    return times[bisect_left(times, period.since) : bisect_left(times, period.until)]


def _is_gap(wait: timedelta, before: list[timedelta], after: list[timedelta]) -> bool:
    """A list's pace adapts through the day, so a wait is judged by those on either side of it."""
    if wait <= SHORTEST_GAP:
        return False
    usual = max((median_low(side) for side in (before, after) if side), default=HOUR)
    return wait > min(TIMES_USUAL * usual, LONGEST_WAIT)
