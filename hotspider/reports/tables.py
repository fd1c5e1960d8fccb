"""The parts of a report as tables of typed values, for a terminal, Markdown and a workbook alike."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from typing import Any

from hotspider.reports.contents import Report
from hotspider.reports.sentences import rise_in_words, unnamed
from hotspider.reports.wording import UNKNOWN, Wording, link_of, percent
from hotspider.text.summaries import shortened
from hotspider.trends.coverage import SourceCoverage
from hotspider.trends.figures import Comparison, Figures, Step, SubjectEntry


class ColumnKind(Enum):
    TEXT = auto()
    COUNT = auto()
    AMOUNT = auto()
    SHARE = auto()
    TIME = auto()
    DAY = auto()
    NUMBER = auto()


TEXT, COUNT, AMOUNT, SHARE, TIME, DAY, NUMBER = ColumnKind
MOST_FORMS = 12
"""Of one subject."""
MEASURES = {
    "share": ("Share", SHARE),
    "entries": ("Entries", COUNT),
    "stories": ("Stories", COUNT),
    "hours": ("Hours on lists", AMOUNT),
    "best_rank": ("Best rank", COUNT),
    "attention": ("Attention", AMOUNT),
}


@dataclass(frozen=True, slots=True)
class LinkCell:
    text: str
    url: str | None


@dataclass(slots=True)
class ReportTable:
    title: str
    columns: list[tuple[str, ColumnKind]]
    rows: list[list[Any]]
    note: str = ""

    def texts(self, words: Wording) -> Iterator[list[str]]:
        for row in self.rows:
            yield [_text(value, kind, words) for value, (_, kind) in zip(row, self.columns, strict=True)]


def _text(value: Any, kind: ColumnKind, words: Wording) -> str:
    if value is None:
        return "" if kind is TEXT else UNKNOWN
    if isinstance(value, datetime):
        return words.time(value, "%Y-%m-%d" if kind is DAY else "%m-%d %H:%M")
    if kind is TEXT:
        return " ".join((value.text if isinstance(value, LinkCell) else value).split())
    return percent(value) if kind is SHARE else f"{value:,.1f}" if kind is AMOUNT else f"{value:,.0f}"


def _table(
    words: Wording, title: str, columns: dict[str, ColumnKind], rows: Iterable[list[Any]], note: str = ""
) -> ReportTable:
    return ReportTable(
        words.say(title), [(words.say(name), kind) for name, kind in columns.items()], list(rows), note
    )


def _with_summaries(table: ReportTable, summaries: Iterable[str | None], words: Wording) -> ReportTable:
    """In a last column, if there are any."""
    if any(cells := list(map(shortened, summaries))):
        table.columns.append((words.say("Summary"), TEXT))
        table.rows = [[*row, cell or None] for row, cell in zip(table.rows, cells, strict=True)]
    return table


def totals(comparison: Comparison, words: Wording, *, in_full: bool = False) -> ReportTable:
    """The period before comes last, and only if something is known of it."""
    now = list(MEASURES)[: None if in_full else -1]
    then = now if in_full else ["share", "entries", "hours"]
    then = then if comparison.subjects[0].before.entries is not None else []
    columns = [
        (words.say("Subject"), TEXT),
        *((words.say(MEASURES[one][0]), MEASURES[one][1]) for one in now),
    ]
    columns += [
        (words.say("{what} before", what=words.say(MEASURES[one][0])), MEASURES[one][1]) for one in then
    ]
    rows = [
        [one.title, *(getattr(one, name) for name in now), *(getattr(one.before, name) for name in then)]
        for one in comparison.subjects
    ]
    return ReportTable(
        words.say("Subjects compared"),
        columns,
        rows,
        " ".join([*unnamed(comparison, words), *words.caveats(comparison)]),
    )


def over_time(comparison: Comparison, words: Wording, *, in_full: bool = False) -> ReportTable:
    steps = list(zip(*(one.series for one in comparison.subjects), strict=True))
    is_daily = comparison.by is Step.DAY
    first = {"Day": DAY} if is_daily else {"Hour": TIME}
    table = _table(words, "By day" if is_daily else "By hour", first, ([row[0].since] for row in steps))
    return _widened(table, steps, comparison, words, in_full=in_full)


def by_source(comparison: Comparison, words: Wording, *, in_full: bool = False) -> ReportTable:
    """Unless `in_full`, without the sources that were crawled and had none of the subjects."""
    every = zip(*(one.sources for one in comparison.subjects), strict=True)
    rows = [row for row in every if in_full or is_eventful(row)]
    table = _table(words, "By platform", {"Platform": TEXT}, ([words.source(row[0].source)] for row in rows))
    return _widened(table, rows, comparison, words, in_full=in_full)


def is_eventful(row: Sequence[Figures]) -> bool:
    """Whether a subject was there, or nothing is known."""
    return any(one.entries != 0 for one in row)


def _widened(
    table: ReportTable,
    rows: Sequence[Sequence[Figures]],
    comparison: Comparison,
    words: Wording,
    *,
    in_full: bool,
) -> ReportTable:
    """Adds a column for each subject or, `in_full`, for each measure of each."""
    titles = [one.title for one in comparison.subjects]
    if in_full:
        table.columns += [
            (f"{words.say(name)}: {one}", kind) for name, kind in MEASURES.values() for one in titles
        ]
    else:
        table.columns += [(title, TEXT) for title in titles]
        table.note = words.say("share · entries · hours on lists · best rank")
    for cells, row in zip(table.rows, rows, strict=True):
        cells += (
            (getattr(one, name) for name in MEASURES for one in row) if in_full else map(words.in_brief, row)
        )
    if in_full or any(row[0].coverage < 1 for row in rows):
        table.columns.append((words.say("Crawled"), SHARE))
        for cells, row in zip(table.rows, rows, strict=True):
            cells.append(row[0].coverage)
    return table


def subject_stories(comparison: Comparison, words: Wording) -> ReportTable:
    columns = {
        "Subject": TEXT,
        "Story": TEXT,
        "Hours on lists": AMOUNT,
        "Best rank": COUNT,
        "Platforms": COUNT,
    }
    rows = (
        [
            subject.title,
            LinkCell(one.title, one.url),
            one.hours,
            one.best_rank,
            len(one.sources),
            words.firsts(one.first_sources),
            one.first_seen,
        ]
        for subject in comparison.subjects
        for one in subject.top_stories
    )
    return _table(words, "Each subject's top stories", columns | {"First on": TEXT, "First seen": TIME}, rows)


def forms(comparison: Comparison, words: Wording) -> ReportTable:
    rows = (
        [
            subject.title,
            words.say(", ").join(f"{one.form} {one.entries}" for one in subject.forms[:MOST_FORMS]),
        ]
        for subject in comparison.subjects
        if subject.forms
    )
    return _table(words, "What the keywords matched", {"Subject": TEXT, "Entries with each word": TEXT}, rows)


def entries(found: Iterable[SubjectEntry], words: Wording) -> ReportTable:
    columns = {"Subject": TEXT, "Title": TEXT, "Platform": TEXT, "Hours on lists": AMOUNT, "Best rank": COUNT}
    rows = (
        [
            one.subject,
            LinkCell(one.title, one.url),
            words.source(one.source),
            one.hours,
            one.best_rank,
            one.first_seen,
            one.last_seen,
        ]
        for one in found
    )
    return _table(words, "Entries", columns | {"First seen": TIME, "Last seen": TIME}, rows)


def missing(sources: Sequence[SourceCoverage], words: Wording) -> ReportTable:
    incomplete = sorted((one for one in sources if one.gaps), key=lambda one: one.coverage)
    rows = ([words.source(one.source), one.coverage, words.gaps(one)] for one in incomplete)
    note = "" if incomplete else words.say("No source had a gap in this period.")
    return _table(words, "Missing data", {"Platform": TEXT, "Crawled": SHARE, "Gaps": TEXT}, rows, note)


def top_threads(report: Report, words: Wording) -> ReportTable:
    """A thread's hottest story has the thread's number and score, and its next ones follow it."""
    columns = {
        "#": COUNT,
        "Story": TEXT,
        "Score": COUNT,
        "Best ranks": TEXT,
        "First on": TEXT,
        "First seen": TIME,
    }
    rows = (
        [
            None if index else place,
            LinkCell(words.headline(one), link_of(one, words.language)),
            None if index else thread.score,
            words.placings(one),
            words.firsts(one.first_sources),
            one.first_seen,
        ]
        for place, thread in enumerate(report.threads, 1)
        for index, one in enumerate(thread.stories[:4])
    )
    summaries = (one.summary_in(words.language) for thread in report.threads for one in thread.stories[:4])
    return _with_summaries(_table(words, "Top stories", columns, rows), summaries, words)


def movers(report: Report, words: Wording) -> ReportTable:
    columns = {"Change": TEXT, "Story": TEXT, "Score": COUNT, "Best ranks": TEXT}
    stories = [
        *((words.say("new"), one, words.placings(one)) for one in report.new),
        *((words.say("rising"), one, rise_in_words(one.rise, words)) for one in report.rising),
    ]
    rows = (
        [change, LinkCell(words.headline(one), link_of(one, words.language)), one.score, placed]
        for change, one, placed in stories
    )
    note = words.say("Since {time}", time=words.time(report.latest.since))
    summaries = (one.summary_in(words.language) for _, one, _ in stories)
    return _with_summaries(_table(words, "New and rising", columns, rows, note), summaries, words)


def keywords(report: Report, words: Wording) -> ReportTable:
    columns = {"Keyword": TEXT, "Titles": COUNT, "Usual": AMOUNT, "For example": TEXT}
    rows = (
        [one.keyword, one.count, one.expected if report.has_past else None, one.example]
        for one in report.keywords
    )
    return _table(words, "Keywords", columns, rows)


def of_comparison(comparison: Comparison, words: Wording) -> list[ReportTable]:
    return [part(comparison, words) for part in (totals, subject_stories, over_time, by_source, forms)]
