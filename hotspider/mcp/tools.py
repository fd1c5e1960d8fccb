"""The tools. Their names, arguments and docstrings are what an assistant sees, and are public.

They answer in short lines. A site's text is quoted as in JSON, so it cannot pass for a line of ours.
"""

import json
import re
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice
from typing import Annotated, Any

from cachetools import TTLCache
from pydantic import Field

from hotspider.errors import UsageError
from hotspider.health.status import Health, source_health
from hotspider.pages.choice import PageChoice
from hotspider.pages.reading import ReadPage, read_page
from hotspider.pages.search import find_pages
from hotspider.query.answers import QueryResult
from hotspider.query.engine import Engine
from hotspider.query.limits import HTTP_LIMITS
from hotspider.query.values import as_text, lookup
from hotspider.reports.sentences import rise_in_words, unnamed
from hotspider.reports.tables import MOST_FORMS, is_eventful
from hotspider.reports.wording import Wording, is_web_url, link_of, percent
from hotspider.storage.pages import Pages
from hotspider.storage.snapshots import Snapshots
from hotspider.stories.reading import BriefStory, find_stories, whole_story
from hotspider.text.summaries import BRIEF, LONGEST, shortened
from hotspider.text.translation import Language
from hotspider.trends import comparison
from hotspider.trends.figures import Comparison, Figures, Step, SubjectEntry
from hotspider.trends.keywords import Keyword, hot_keywords
from hotspider.trends.lists import RankedEntry, lists_at
from hotspider.trends.rising import RisingStory, rising_stories
from hotspider.trends.scope import (
    Period,
    chosen_sources,
    day_of,
    recent_typed_period,
    typed_time,
)
from hotspider.trends.subjects import read_subjects

_TIME = "Such as yesterday, 7d, 6h, 2026-01-31 or 2026-01-31 08:00."
Limit = Annotated[int, Field(ge=1, le=100)]
Offset = Annotated[int, Field(ge=0, le=100_000)]

MAX_BYTES = 7900
_LONGEST_TEXT, _LONGEST_CELL, _LONGEST_URL = 160, 1000, 400
_PIECE = 640  # characters, each of which may take six bytes in JSON
_FOOTER_BYTES = 120
_LINE_BREAKS = {0x85: " ", 0x2028: " ", 0x2029: " "}  # which JSON leaves as they are


@dataclass(frozen=True)
class Scope:
    """A period and some lists. An assistant sees each field as an argument of the tool."""

    since: Annotated[str, Field(description=f"The start. {_TIME}")] = ""
    until: Annotated[str, Field(description="The end, which is left out.")] = ""
    day: Annotated[
        str, Field(description="One whole day, such as yesterday, in place of since and until.")
    ] = ""
    sources: Annotated[
        str, Field(description="Only these lists, with commas between. `status` names them.")
    ] = ""
    tag: Annotated[str, Field(description="Only lists with one of these tags, with commas between.")] = ""


class Tools:
    def __init__(
        self, engine: Engine, refresh: Callable[[], Awaitable[None]], *, allow_private: bool
    ) -> None:
        """`refresh` groups new entries into stories."""
        self.store, self._engine, self._refresh = engine.store, engine, refresh
        self._allow_private = allow_private
        self._words = Wording(Language.EN, engine.store.options.zone)
        self._being_read = TTLCache[str, ReadPage](8, ttl=600)

    async def top_stories(self, scope: Scope, limit: Limit = 15, offset: Offset = 0) -> str:
        """The hottest stories across the lists. By default, those of the latest 24 hours that are stored."""
        return await self._stories("", scope, limit, offset)

    async def rising(self, scope: Scope, limit: Limit = 10) -> str:
        """The stories that gained most in lists and rank in the period's last three hours."""
        period, chosen = await self._enter(scope)
        heading = await self._heading("Rising", period)
        if found := await rising_stories(self.store, period, sources=chosen, limit=limit):
            heading = await self._heading("Rising", Period(found[0].rise.since, found[0].rise.until))
        return fitted(heading, (rising_line(place, one, self._words) for place, one in enumerate(found, 1)))

    async def search(
        self,
        text: Annotated[str, Field(min_length=1, description="Words that a title must all have.")],
        scope: Scope,
        limit: Limit = 15,
        offset: Offset = 0,
    ) -> str:
        """Stories by the words in their titles, hottest first. By default, of all time."""
        return await self._stories(text, replace(scope, since=scope.since or "1970-01-01"), limit, offset)

    async def story(self, id: str, offset: Offset = 0) -> str:
        """One story in full: who had it first, and its titles, summaries, ranks and links on each list."""
        await self._refresh()
        if not (story := await whole_story(self.store, id.strip())):
            raise UsageError(f"There is no story {quoted(id)}. Take an id from top_stories or search.")
        words = self._words
        heading = (
            f"{quoted(story.title)} id {story.id}; score {story.score:.0f}; {len(story.entries)} entries; "
            f"{words.period(story.first_seen, story.last_seen)}; "
            f"first on {words.sources(story.first_sources)}; "
            f"reached {', '.join(story.sources)} in that order."
        )
        return fitted(heading, list(story_lines(story, words))[offset:], offset=offset)

    async def board(
        self,
        source: Annotated[str, Field(description="A list's name, as `status` gives it.")],
        at: Annotated[str, Field(description=f"A past time. {_TIME}")] = "",
        limit: Limit = 20,
        offset: Offset = 0,
    ) -> str:
        """One list in rank order, now or at a past time, with what is new, rising or falling."""
        await self._refresh()
        moment = typed_time(at or None, self._words.zone)
        chosen = await chosen_sources(self.store, [source], None)
        if not chosen or len(chosen) > 1:
            raise UsageError("Give the name of one list, and call again for each other.")
        if not (found := await lists_at(self.store, chosen, at=moment)):
            raise UsageError(f"No snapshot of {quoted(source)} is stored for that time.")
        heading = f"{found[0].source} at {self._words.time(found[0].taken_at, '%Y-%m-%d %H:%M')}:"
        return fitted(heading, map(ranked_line, found[0].entries[offset:]), offset=offset, limit=limit)

    async def keywords(self, scope: Scope, limit: Limit = 20) -> str:
        """Words in far more new titles than in the week before. By default, of the latest 24 hours."""
        period, chosen = await self._enter(scope)
        found = await hot_keywords(self.store, period, sources=chosen, limit=limit)
        return fitted(await self._heading("Keywords", period), map(keyword_line, found))

    async def compare(
        self,
        subjects: Annotated[
            list[str],
            Field(description="Each is a watch's name, or keywords with commas between: 苹果,Apple,-烤奶"),
        ],
        scope: Scope,
        by: Step | None = None,
        entries: Annotated[bool, Field(description="List the entries behind the figures instead.")] = False,
        offset: Offset = 0,
    ) -> str:
        """Brands or topics side by side: share of attention, entries, stories, hours on lists, best rank.

        By default, in the latest 24 hours. A keyword with a minus in front leaves titles out.
        """
        read = read_subjects(subjects, await self._engine.catalogue(), least=1)
        period, chosen = await self._enter(scope)
        if entries:
            found = list(
                map(
                    entry_line,
                    await comparison.entries_behind(self.store, read, period, sources=chosen),
                )
            )
        else:
            compared = await comparison.compare(self.store, read, period, sources=chosen, step=by)
            found = list(comparison_lines(compared, self._words))
        return fitted(await self._heading("Compared", period), found[offset:], offset=offset)

    async def pages(
        self,
        text: Annotated[
            str, Field(min_length=1, max_length=200, description="Words that a page must all have.")
        ],
        sources: Annotated[str, Field(description="Only these sources, with commas between.")] = "",
        limit: Limit = 10,
        offset: Offset = 0,
    ) -> str:
        """Search the text of the stored pages, best first. Pass an id to read for the whole page."""
        choice = await PageChoice.of(self.store, await self._engine.catalogue(), [sources])
        found = await find_pages(self.store, text, choice, offset=offset, limit=limit + 1)
        lines = (
            f"{place}. {quoted(page['title'])} {page['source']}{'; gone' * page['gone']}; id {page['_id']}"
            f"{_link(page['url'])} {quoted(page['excerpt'], _LONGEST_CELL)}"
            for place, page in enumerate(found.pages, offset + 1)
        )
        heading = (
            "Pages, newest first while the index is made:" if found.is_unranked else "Pages, best first:"
        )
        return fitted(heading, lines, offset=offset, limit=limit)

    async def read(
        self,
        url: Annotated[str, Field(description="A public address to fetch, or an id that pages gave.")],
        offset: Offset = 0,
    ) -> str:
        """The main content of one page or PDF, as Markdown. Nothing is stored."""
        if not (page := self._being_read.get(url) if offset else None):
            page = self._being_read[url] = await self._read(url.strip())
        published = f"published {page.published.isoformat()}" if page.published else None
        facts = [quoted(page.title), page.author and f"by {quoted(page.author)}", published]
        pieces = re.findall(rf"(?s).{{1,{_PIECE}}}(?:\n|\Z)|.{{1,{_PIECE}}}", page.markdown)
        heading = f"{'; '.join(filter(None, facts))}{_link(page.url)}\nIts Markdown, in pieces:"
        return fitted(heading, (quoted(piece, _PIECE + 1) for piece in pieces[offset:]), offset=offset)

    async def query(self, statement: str, offset: Offset = 0) -> str:
        """Run a read-only SQL-like statement on stored data, or on any public page, feed or JSON document.

        `show tables` lists the tables, and `desc entries` gives one's fields. For example:
        select date(first_seen) as day, count(*) from entries where title contains '小米' group by day
        select title, link from rss where url='https://example.org/feed.xml' limit 5
        """
        answer = await self._engine.run(statement, {}, HTTP_LIMITS, public_only=not self._allow_private)
        if answer.has_only_failures:
            raise UsageError(" ".join(quoted(one, 500) for one in answer.failures[:5]))
        doubts = [*(f"Failed: {quoted(one, 300)}" for one in answer.failures), *map(quoted, answer.notes)]
        columns = ", ".join(quoted(".".join(path)) for path in answer.columns)
        heading = "\n".join([*doubts, f"{len(answer.rows)} rows of {columns}:"])
        return fitted(heading, islice(answer_lines(answer, self._words), offset, None), offset=offset)

    async def status(self, offset: Offset = 0) -> str:
        """The names of the lists and sites, which of them are failing, and how recent the data is."""
        catalogue, stored = await self._engine.catalogue(), await Snapshots(self.store).sources()
        rows = [row for row in await source_health(self.store, catalogue) if row.status != "off"]
        rows.sort(key=lambda row: (row.status == "new", row.status == "ok"))
        tags = sorted({tag for one in catalogue.lists.values() for tag in one.tags})
        last = await Snapshots(self.store).last_time()
        heading = [
            f"The last snapshot is from {self._words.time(last, '%Y-%m-%d %H:%M')}."
            if last
            else "Nothing is stored.",
            *(
                f"{label}: {', '.join(names)}"
                for label, names in (
                    ("Lists with history", stored),
                    ("Tags", tags),
                    ("Watches", catalogue.watches),
                )
                if names
            ),
        ]
        return fitted(
            "\n".join(heading), (health_line(row, self._words) for row in rows[offset:]), offset=offset
        )

    async def _read(self, url: str) -> ReadPage:
        if not re.fullmatch("[0-9a-f]{20,}", url):
            return await read_page(self._engine.fetcher, url, public_only=not self._allow_private)
        if not (page := await Pages(self.store).get(url)):
            raise UsageError(f"There is no page {quoted(url)}. Take an id from pages.")
        return ReadPage(
            **{name: page[name] for name in ("url", "title", "text")},
            published=page.get("published"),
            author=page.get("author"),
            markdown=page.get("markdown") or page["text"],
        )

    async def _enter(self, scope: Scope) -> tuple[Period, list[str] | None]:
        """Its period and its lists, with the stories up to date."""
        zone = self._words.zone
        if day := typed_time(scope.day or None, zone):
            period = day_of(day, zone)
        else:
            period = await recent_typed_period(self.store, scope.since or None, scope.until or None)
        chosen = await chosen_sources(self.store, [scope.sources], [scope.tag])
        await self._refresh()
        return period, chosen

    async def _heading(self, what: str, period: Period) -> str:
        """Raises UsageError if nothing is stored for the period, and says what is."""
        stored = await comparison.stored_period(self.store, period)
        return f"{what}, {self._words.period(stored.since, stored.until)} ({self._words.zone}):"

    async def _stories(self, text: str, scope: Scope, limit: int, offset: int) -> str:
        period, chosen = await self._enter(scope)
        heading = await self._heading("Stories", period)
        found = await find_stories(self.store, text, period, sources=chosen, offset=offset, limit=limit + 1)
        listed = (story_line(place, one, self._words) for place, one in enumerate(found, offset + 1))
        return fitted(heading, listed, offset=offset, limit=limit)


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
    return f"{place}. {quoted(story.title)} {facts}{_link(link_of(story))}{_summary(story.summary)}"


def rising_line(place: int, story: RisingStory, words: Wording) -> str:
    facts = f"{rise_in_words(story.rise, words)}; now on {', '.join(story.rise.now)}; id {story.id}"
    return f"{place}. {quoted(story.title)} {facts}{_link(link_of(story))}{_summary(story.summary)}"


def story_lines(story: BriefStory, words: Wording) -> Iterator[str]:
    for entry in sorted(story.entries, key=lambda entry: entry.best_rank):
        stay = f"{words.time(entry.first_seen)} to {words.time(entry.last_seen)}"
        told = f"{quoted(entry.title)}{_link(entry.url)}{_summary(entry.summary, LONGEST)}"
        yield f"{entry.source} #{entry.best_rank}, {stay}: {told}"


def ranked_line(entry: RankedEntry) -> str:
    heat = "" if entry.heat is None else f"; heat {entry.heat:,.0f}"
    facts = f"{entry.movement}{heat}; id {entry.event or entry.id}"
    return f"{entry.rank}. {quoted(entry.title)} {facts}{_link(entry.url)}{_summary(entry.summary)}"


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
        return as_text(value) if is_bare else quoted(as_text(value), _LONGEST_CELL)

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


def _link(url: str | None) -> str:
    is_usable = url and is_web_url(url) and len(url) <= _LONGEST_URL and url.isprintable()
    return f" {url.replace(' ', '%20')}" if url and is_usable else ""


def _cut(text: str, size: int) -> str:
    encoded = text.encode(errors="replace")
    return encoded[:size].decode(errors="ignore") + ("…" if len(encoded) > size else "")
