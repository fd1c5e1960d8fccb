"""Subjects side by side. Every front shows what `compare` and `entries_behind` give."""

import asyncio
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from functools import cache
from itertools import pairwise
from statistics import fmean
from typing import Any

from hotspider.errors import Translatable, UsageError
from hotspider.items import utc_now
from hotspider.storage.entries import Entries
from hotspider.storage.ranks import Positions, Ranks
from hotspider.storage.snapshots import LATEST, Snapshots
from hotspider.storage.store import Store
from hotspider.stories.summary import origins, rank_weight
from hotspider.text.keywords import KeywordSet
from hotspider.text.words import as_headline, has_chinese
from hotspider.trends.coverage import HOUR, Coverage, coverage_of, overlaps
from hotspider.trends.figures import (
    Comparison,
    FiguresInStep,
    FiguresOnSource,
    KeywordForm,
    Step,
    SubjectEntry,
    SubjectFigures,
    SubjectStory,
)
from hotspider.trends.scope import DAY, Period, day_of
from hotspider.trends.subjects import Appearance, Subject, appearances

MAX_STEPS = 2500
TOP_STORIES = 5


@dataclass(slots=True)
class Interval:
    """An appearance, with the time that it stands for."""

    seen: Appearance
    since: datetime
    until: datetime


@dataclass(slots=True)
class _PeriodData:
    period: Period
    coverage: Coverage
    intervals: list[list[Interval]]
    """Of each subject."""

    def keep_possible(self, subjects: Sequence[Subject], chinese: Mapping[str, float]) -> None:
        """A gap in a list on which no subject could appear takes nothing from the figures."""
        possible = {interval.seen.source for own in self.intervals for interval in own} | {
            one.source
            for one in self.coverage.sources
            for subject in subjects
            if subject.covers(one.source) and (subject.language != "zh" or chinese.get(one.source, 1))
        }
        if possible:
            self.coverage.sources = [one for one in self.coverage.sources if one.source in possible]

    def totals(self) -> list[dict[str, Any]]:
        [covered] = self.coverage.shares([self.period.since], self.period.until)
        times = {"since": self.period.since, "until": self.period.until}
        return [one | times for one in side_by_side(self.intervals, covered)]


async def stored_period(store: Store, asked: Period) -> Period:
    """`asked`, from the first day of the history at the earliest. An open end is the last snapshot."""
    first, last = await Positions(store).first_time(), await Snapshots(store).last_time()
    if not (first and last):
        raise UsageError(
            Translatable("Nothing is stored yet. Run `hotspider crawl trending`, or `hotspider import FILE`.")
        )
    zone, after_last = store.options.zone, last + timedelta(milliseconds=1)
    if asked.since > last or asked.until <= first:
        start, end = (f"{moment.astimezone(zone):%Y-%m-%d %H:%M}" for moment in (first, last))
        raise UsageError(
            Translatable(
                "Nothing is stored for that period. The history runs from {first} to {last}.",
                first=start,
                last=end,
            )
        )
    until = after_last if asked.until == LATEST else min(asked.until, max(utc_now(), after_last))
    return Period(max(asked.since, day_of(first, zone).since), until)


async def compare(
    store: Store,
    subjects: Sequence[Subject],
    period: Period,
    *,
    sources: list[str] | None = None,
    step: Step | None = None,
) -> Comparison:
    """Without `step`, by hour for up to two days, and else by day."""
    return (await compare_with_entries(store, subjects, period, sources=sources, step=step))[0]


async def compare_with_entries(
    store: Store, subjects: Sequence[Subject], period: Period, *, sources: list[str] | None, step: Step | None
) -> tuple[Comparison, Iterator[SubjectEntry]]:
    """What `compare` and `entries_behind` give, from one reading."""
    period = await stored_period(store, period)
    length = period.until - period.since
    step = step or (Step.DAY if length > 2 * DAY + HOUR else Step.HOUR)
    starts = _starts(period, step, store.options.zone)
    now, before = await asyncio.gather(
        _read(store, subjects, period, sources),
        _read(store, subjects, Period(period.since - length, period.since), sources),
    )
    listed = [one.source for one in now.coverage.sources]
    chinese = await _chinese_shares(
        store, {*listed, *(one.source for one in before.coverage.sources)}, period
    )
    for data in (now, before):
        data.keep_possible(subjects, chinese)
    forms = await asyncio.to_thread(lambda: list(map(_forms, subjects, now.intervals)))
    series, on_sources = await asyncio.to_thread(lambda: (_series(now, starts), _on_sources(now)))
    totals, earlier = await asyncio.to_thread(lambda: (now.totals(), before.totals()))
    compared = [
        SubjectFigures(
            name=subject.name,
            title=subject.title,
            **totals[index],
            before=FiguresInStep(**earlier[index]),
            series=[row[index] for row in series],
            sources=[row[index] for row in on_sources],
            top_stories=await _top_stories(store, now.intervals[index]),
            forms=forms[index],
            unnamed_in=_unnamed_in(
                subject, [chinese[one] for one in filter(subject.covers, listed) if one in chinese]
            ),
        )
        for index, subject in enumerate(subjects)
    ]
    by_language = defaultdict(list)
    for one in (one for one in now.coverage.sources if one.source in chinese):
        by_language[_language(chinese[one.source])].append(one.coverage)
    comparison = Comparison(
        since=period.since,
        until=period.until,
        by=step,
        subjects=compared,
        sources=now.coverage.sources,
        coverage_by_language={language: round(fmean(own), 3) for language, own in by_language.items()},
    )
    return comparison, _entries(subjects, now.intervals)


async def entries_behind(
    store: Store,
    subjects: Sequence[Subject],
    period: Period,
    *,
    sources: list[str] | None = None,
    hour: datetime | None = None,
) -> list[SubjectEntry]:
    """The entries that `compare` counts, subject by subject, those with the most attention first.

    For those of a day, give the day as the period. An hour may have no snapshot of its own, so for those
    give the whole period, and the `hour` at which that step starts.
    """
    period = await stored_period(store, period)
    intervals = (await _read(store, subjects, period, sources)).intervals
    if hour:
        starts = _starts(period, Step.HOUR, store.options.zone)
        index = max(0, bisect_right(starts, hour) - 1)
        intervals = [intervals_by_step(own, starts)[index] for own in intervals]
    return list(_entries(subjects, intervals))


def _entries(subjects: Sequence[Subject], intervals: list[list[Interval]]) -> Iterator[SubjectEntry]:
    for subject, all_own in zip(subjects, intervals, strict=True):
        for own in _most_attended(all_own, lambda interval: interval.seen.entry):
            yield _entry(subject, own)


async def _read(
    store: Store, subjects: Sequence[Subject], period: Period, sources: list[str] | None
) -> _PeriodData:
    # In this order, a snapshot that is stored in between cannot have appearances and no span.
    found = await appearances(store, subjects, period, sources)
    coverage = await coverage_of(store, period, sources)
    span = cache(coverage.span)
    intervals = await asyncio.to_thread(
        lambda: [[Interval(one, *span(one.source, one.taken_at)) for one in own] for own in found]
    )
    return _PeriodData(period, coverage, intervals)


async def _chinese_shares(store: Store, sources: Iterable[str], period: Period) -> dict[str, float]:
    """By source, the part of its last snapshot's titles that are in Chinese."""
    snapshots = await Ranks(store).at(sources, period.until)
    return {
        one.source: fmean(has_chinese(row.title) for row in one.entries) for one in snapshots if one.entries
    }


def _language(chinese_share: float) -> str:
    return "zh" if chinese_share >= 0.5 else "en"


def _unnamed_in(subject: Subject, chinese_shares: Iterable[float]) -> str | None:
    languages = set(map(_language, chinese_shares))
    return (languages - {subject.language}).pop() if subject.language and len(languages) > 1 else None


def _forms(subject: Subject, intervals: list[Interval]) -> list[KeywordForm]:
    """The commonest first. Those that differ only in capitals are one."""
    keywords = KeywordSet(subject.keywords or ())
    entries, spellings = defaultdict[tuple[str, str], set[str]](set), defaultdict[str, Counter[str]](Counter)
    for entry, title in sorted({(interval.seen.entry, interval.seen.title) for interval in intervals}):
        for keyword in keywords.found_in(title):
            for form in keyword.forms_in(title):
                entries[keyword.text, form.casefold()].add(entry)
                spellings[form.casefold()][form] += 1
    forms = (
        KeywordForm(keyword=keyword, form=spellings[form].most_common(1)[0][0], entries=len(own))
        for (keyword, form), own in entries.items()
    )
    return sorted(forms, key=lambda one: (-one.entries, one.form, one.keyword))


def _starts(period: Period, step: Step, zone: tzinfo) -> list[datetime]:
    """Of each local day or hour. The first and the last may be parts of one."""
    if (period.until - period.since) / (DAY if step is Step.DAY else HOUR) > MAX_STEPS:
        raise UsageError(
            Translatable("The period has over {n:,} days. Choose a shorter one.", n=MAX_STEPS)
            if step is Step.DAY
            else Translatable(
                "The period has over {n:,} hours. Choose a shorter one, or go by day.", n=MAX_STEPS
            )
        )
    starts, moment = [period.since], day_of(period.since, zone).since
    while moment < period.until:
        if moment > period.since:
            starts.append(moment)
        moment = moment + HOUR if step is Step.HOUR else day_of(moment, zone).until
    return starts


def _series(reading: _PeriodData, starts: list[datetime]) -> list[list[FiguresInStep]]:
    until = reading.period.until
    steps = zip(*(intervals_by_step(own, starts) for own in reading.intervals), strict=True)
    return [
        [FiguresInStep(since=start, until=end, **one) for one in side_by_side(intervals, covered)]
        for (start, end), intervals, covered in zip(
            pairwise([*starts, until]), steps, reading.coverage.shares(starts, until), strict=True
        )
    ]


def _on_sources(reading: _PeriodData) -> list[list[FiguresOnSource]]:
    """The source on which the subjects got most attention comes first."""
    groups = [by(own, lambda interval: interval.seen.source) for own in reading.intervals]
    rows = [
        [
            FiguresOnSource(source=one.source, **figures)
            for figures in side_by_side(
                [own[one.source] for own in groups], one.coverage if one.snapshots else None
            )
        ]
        for one in reading.coverage.sources
    ]
    return sorted(rows, key=lambda row: -sum(one.attention or 0 for one in row))


def _most_attended(intervals: Iterable[Interval], key: Callable[[Interval], str]) -> list[list[Interval]]:
    return sorted(by(intervals, key).values(), key=lambda own: (-attention(own), best_rank(own), key(own[0])))


async def _top_stories(store: Store, intervals: list[Interval]) -> list[SubjectStory]:
    top = _most_attended(intervals, lambda interval: interval.seen.story)[:TOP_STORIES]
    members = await Entries(store).of_stories(own[0].seen.story for own in top)
    began = await origins(store, members)
    summaries = {entry.id: entry.summary for own in members.values() for entry in own}

    def story(own: list[Interval]) -> SubjectStory:
        entries, first = _most_attended(own, lambda interval: interval.seen.entry), own[0].seen
        origin = began.get(first.story)  # None until it has been grouped
        return SubjectStory(
            id=first.story,
            title=as_headline(entries[0][-1].seen.title),
            url=entries[0][-1].seen.url,
            entries=len(entries),
            hours=hours(own),
            best_rank=best_rank(own),
            sources=list(by(own, lambda interval: interval.seen.source)),
            first_seen=origin.first_seen if origin else first.taken_at,
            first_sources=origin.first_sources if origin else [first.source],
            summary=summaries.get(entries[0][-1].seen.entry),
        )

    return list(map(story, top))


def _entry(subject: Subject, intervals: list[Interval]) -> SubjectEntry:
    first, last = intervals[0].seen, intervals[-1].seen
    return SubjectEntry(
        subject=subject.name,
        id=last.entry,
        source=last.source,
        title=last.title,
        url=last.url,
        event=last.story,
        hours=hours(intervals),
        attention=round(attention(intervals), 2),
        best_rank=best_rank(intervals),
        first_seen=first.taken_at,
        last_seen=last.taken_at,
    )


def hours(intervals: Iterable[Interval]) -> float:
    return round(sum((interval.until - interval.since) / HOUR for interval in intervals), 2)


def attention(intervals: Iterable[Interval]) -> float:
    return sum(
        (interval.until - interval.since) / HOUR * rank_weight(interval.seen.rank) for interval in intervals
    )


def best_rank(intervals: Iterable[Interval]) -> int:
    return min(interval.seen.rank for interval in intervals)


def by(intervals: Iterable[Interval], key: Callable[[Interval], str]) -> defaultdict[str, list[Interval]]:
    groups = defaultdict(list)
    for interval in intervals:
        groups[key(interval)].append(interval)
    return groups


def intervals_by_step(intervals: Iterable[Interval], starts: Sequence[datetime]) -> list[list[Interval]]:
    """Each is cut where a step ends, so the steps add up to the whole."""
    steps: list[list[Interval]] = [[] for _ in starts]
    for interval in intervals:
        for index, length in overlaps(starts, (interval.since, interval.until), interval.seen.taken_at):
            since = max(interval.since, starts[index])
            steps[index].append(Interval(interval.seen, since, since + length))
    return steps


def side_by_side(subjects: Sequence[Sequence[Interval]], coverage: float | None) -> list[dict[str, Any]]:
    """The fields of each subject's `Figures`. Without coverage there are none: unknown is not zero."""
    if coverage is None:
        return [{} for _ in subjects]
    attentions = weights = [attention(own) for own in subjects]
    if not any(weights):  # lone snapshots span no time, but still have ranks
        weights = [sum(rank_weight(interval.seen.rank) for interval in own) for own in subjects]
    return [
        {
            "entries": len({interval.seen.entry for interval in own}),
            "stories": len({interval.seen.story for interval in own}),
            "hours": hours(own),
            "best_rank": best_rank(own) if own else None,
            "attention": round(own_attention, 2),
            "share": weight / sum(weights) if any(weights) else None,
            "coverage": coverage,
        }
        for own, own_attention, weight in zip(subjects, attentions, weights, strict=True)
    ]
