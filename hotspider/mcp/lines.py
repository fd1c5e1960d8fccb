"""Answers as short lines. A site's text is quoted as in JSON, so it cannot pass for a line of ours."""

import json
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

from hotspider.health.status import Health
from hotspider.query.answers import QueryResult
from hotspider.query.values import as_text, lookup
from hotspider.reports.sentences import rise_in_words, unnamed
from hotspider.reports.tables import MOST_FORMS, is_eventful
from hotspider.reports.wording import Wording, is_web_url, link_of, percent
from hotspider.stories.reading import BriefStory
from hotspider.text.summaries import BRIEF, LONGEST, shortened
from hotspider.text.translation import Language
from hotspider.trends.figures import Comparison, Figures, SubjectEntry
from hotspider.trends.keywords import Keyword
from hotspider.trends.lists import RankedEntry
from hotspider.trends.rising import RisingStory

MAX_BYTES = 7900
_LONGEST_TEXT, LONGEST_CELL, _LONGEST_URL = 160, 1000, 400
_FOOTER_BYTES = 120
_LINE_BREAKS = {0x85: " ", 0x2028: " ", 0x2029: " "}  # which JSON leaves as they are


def fitted(heading: str, lines: Iterable[str], *, offset: int | None = None, limit: int | None = None) -> str:
    """As many lines as fit, up to `limit`. If any are left, it says how to get them."""
    kept = [_cut(heading, MAX_BYTES // 3)]
    size = len(kept[0].encode()) + _FOOTER_BYTES
    for line in (_cut(line, MAX_BYTES // 2) for line in lines):
        size += len(line.encode()) + 1
        if size > MAX_BYTES or len(kept) - 1 == limit:
            more = (
                "narrow the question"
                if offset is None
                else f"call again with offset={offset + len(kept) - 1}"
            )
            return "\n".join([*kept, f"There is more: {more}."])
        kept.append(line)
    return "\n".join(kept if len(kept) > 1 else [*kept, "Nothing was found."])


def quoted(text: str, longest: int = _LONGEST_TEXT) -> str:
    short = text if len(text) <= longest else text[:longest] + "…"
    return json.dumps(short, ensure_ascii=False).translate(_LINE_BREAKS)


def story_line(place: int, story: BriefStory, words: Wording) -> str:
    began = f"first on {words.firsts(story.first_sources)} at {words.time(story.first_seen)}"
    facts = f"score {story.score:.0f}; {words.placings(story)}; {began}; id {story.id}"
    return f"{place}. {quoted(story.title)} {facts}{link_part(link_of(story))}{_summary(story.summary)}"


def rising_line(place: int, story: RisingStory, words: Wording) -> str:
    facts = f"{rise_in_words(story.rise, words)}; now on {', '.join(story.rise.now)}; id {story.id}"
    return f"{place}. {quoted(story.title)} {facts}{link_part(link_of(story))}{_summary(story.summary)}"


def story_lines(story: BriefStory, words: Wording) -> Iterator[str]:
    for translation in filter(None, map(story.translation, Language)):
        yield f"Its headline, translated by a model: {quoted(translation, 300)}"
    if account := story.account:
        cited = ", ".join(one.source for one in account.written_from)
        yield f"Written by a model, from {cited}: {quoted(account.texts[words.language], LONGEST_CELL)}"
    for entry in sorted(story.entries, key=lambda entry: entry.best_rank):
        stay = f"{words.time(entry.first_seen)} to {words.time(entry.last_seen)}"
        told = f"{quoted(entry.title)}{link_part(entry.url)}{_summary(entry.summary, LONGEST)}"
        yield f"{entry.source} #{entry.best_rank}, {stay}: {told}"


def ranked_line(entry: RankedEntry) -> str:
    heat = "" if entry.heat is None else f"; heat {entry.heat:,.0f}"
    facts = f"{entry.movement}{heat}; id {entry.event or entry.id}"
    return f"{entry.rank}. {quoted(entry.title)} {facts}{link_part(entry.url)}{_summary(entry.summary)}"


def keyword_line(one: Keyword) -> str:
    return f"{quoted(one.keyword)} in {one.count} titles, usually {one.expected:g}: {quoted(one.example)}"


def entry_line(entry: SubjectEntry) -> str:
    facts = f"{entry.source} #{entry.best_rank}; {entry.hours:.1f} h; id {entry.event}"
    return f"{quoted(entry.subject)}: {quoted(entry.title)} {facts}"


def comparison_lines(comparison: Comparison, words: Wording) -> Iterator[str]:
    """The longest part comes last, so that only it is ever cut."""

    def in_full(one: Figures) -> str:
        if one.entries is None:
            return "no data"
        counts = f"{one.entries} entries, {one.stories} stories, {one.hours:.1f} hours on lists"
        return f"share {percent(one.share)}, {counts}, best rank {one.best_rank or 'none'}"

    def row(label: str, figures: Sequence[Figures]) -> str:
        crawled = f" ({percent(figures[0].coverage)} crawled)" if 0 < figures[0].coverage < 1 else ""
        return f"{label}{crawled}: {' | '.join(map(words.in_brief, figures))}"

    subjects = comparison.subjects
    for subject in subjects:
        yield f"{quoted(subject.name)}: {in_full(subject)}. Period before: {in_full(subject.before)}."
    yield from (*unnamed(comparison, words), *words.caveats(comparison))
    for subject in (one for one in subjects if len(one.forms) > 1):
        forms = ", ".join(f"{quoted(one.form)} {one.entries}" for one in subject.forms[:MOST_FORMS])
        yield f"{quoted(subject.title)} was found as {forms}"
    for subject in subjects:
        for story in subject.top_stories[:3]:
            facts = f"{story.hours:.1f} h; #{story.best_rank}; first on {words.firsts(story.first_sources)}"
            yield f"Story on {quoted(subject.title)}: {quoted(story.title)} {facts}; id {story.id}"
    yield "By list and over time, each subject in turn has share · entries · hours · best rank:"
    for on_source in filter(is_eventful, zip(*(one.sources for one in subjects), strict=True)):
        yield row(on_source[0].source, on_source)
    for in_step in zip(*(one.series for one in subjects), strict=True):
        yield row(words.step(in_step[0].since, comparison.by), in_step)


def answer_lines(answer: QueryResult, words: Wording) -> Iterator[str]:
    def cell(value: Any) -> str:
        if isinstance(value, datetime) and 1 < value.year < 9999:
            return words.time(value, "%Y-%m-%d %H:%M:%S")
        is_bare = value is None or isinstance(value, int | float)
        return as_text(value) if is_bare else quoted(as_text(value), LONGEST_CELL)

    for row in answer.rows:
        yield ", ".join(cell(lookup(row.fields, path)) for path in answer.columns)


def health_line(row: Health, words: Wording) -> str:
    last = words.time(row.last_success, "%Y-%m-%d %H:%M") if row.last_success else "never"
    problems = (quoted(one, 300) for one in (row.message, *(w.message for w in row.warnings)) if one)
    return " ".join(
        [f"{row.source} {quoted(row.title)} ({row.kind}): {row.status}; last success {last}", *problems]
    )


def _summary(text: str | None, size: int = BRIEF) -> str:
    return f" summary {quoted(shortened(text, size), size + 1)}" if text else ""


def link_part(url: str | None) -> str:
    is_usable = url and is_web_url(url) and len(url) <= _LONGEST_URL and url.isprintable()
    return f" {url.replace(' ', '%20')}" if url and is_usable else ""


def _cut(text: str, size: int) -> str:
    encoded = text.encode(errors="replace")
    return encoded[:size].decode(errors="ignore") + ("…" if len(encoded) > size else "")
