"""The tools. Their names, arguments and docstrings are what an assistant sees, and are public."""

import re
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter, itemgetter
from typing import Annotated

from pydantic import Field

from hotspider.errors import UsageError
from hotspider.health.status import source_health
from hotspider.mcp.lines import (
    LONGEST_CELL,
    answer_lines,
    comparison_lines,
    entry_line,
    fitted,
    health_line,
    keyword_line,
    link_part,
    quoted,
    ranked_line,
    rising_line,
    story_line,
    story_lines,
)
from hotspider.mcp.paging import Continuations
from hotspider.pages.choice import PageChoice
from hotspider.pages.reading import ReadPage, read_page
from hotspider.pages.search import find_pages
from hotspider.query.engine import Engine
from hotspider.query.limits import HTTP_LIMITS
from hotspider.reports.wording import Wording
from hotspider.storage.pages import Pages
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.store import Document
from hotspider.stories.reading import BriefStory, find_stories, whole_story
from hotspider.text.translation import Language
from hotspider.trends import comparison
from hotspider.trends.figures import Step
from hotspider.trends.keywords import hot_keywords
from hotspider.trends.lists import lists_at
from hotspider.trends.rising import rising_stories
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
_Answer = tuple[str, Iterable[str]]
"""A heading and lines."""

_PIECE = 640  # characters, each of which may take six bytes in JSON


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
        self._going_on = Continuations()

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
        return await self._going_on.of_whole(("story", id), partial(self._story, id), offset)

    async def board(
        self,
        source: Annotated[str, Field(description="A list's name, as `status` gives it.")],
        at: Annotated[str, Field(description=f"A past time. {_TIME}")] = "",
        limit: Limit = 20,
        offset: Offset = 0,
    ) -> str:
        """One list in rank order, now or at a past time, with what is new, rising or falling."""
        return await self._going_on.of_whole(
            ("board", source, at), partial(self._board, source, at), offset, limit
        )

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
        answer = partial(self._compare, subjects, scope, by, entries=entries)
        return await self._going_on.of_whole(("compare", *subjects, scope, by, entries), answer, offset)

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
        heading = "Pages, best first:"

        async def find(start: int, count: int) -> list[Document]:
            nonlocal heading
            found = await find_pages(self.store, text, choice, offset=start, limit=count)
            heading = "Pages, newest first while the index is made:" if found.is_unranked else heading
            return found.pages

        pages = await self._going_on.of_ranking(
            ("pages", text, sources), find, itemgetter("_id"), offset, limit
        )
        lines = (
            f"{place}. {quoted(page['title'])} {page['source']}{'; gone' * page['gone']}; id {page['_id']}"
            f"{link_part(page['url'])} {quoted(page['excerpt'], LONGEST_CELL)}"
            for place, page in enumerate(pages, offset + 1)
        )
        return fitted(heading, lines, offset=offset, limit=limit)

    async def read(
        self,
        url: Annotated[str, Field(description="A public address to fetch, or an id that pages gave.")],
        offset: Offset = 0,
    ) -> str:
        """The main content of one page or PDF, as Markdown. Nothing is stored."""
        return await self._going_on.of_whole(("read", url), partial(self._page, url.strip()), offset)

    async def query(self, statement: str, offset: Offset = 0) -> str:
        """Run a read-only SQL-like statement on stored data, or on any public page, feed or JSON document.

        `show tables` lists the tables, and `desc entries` gives one's fields. For example:
        select date(first_seen) as day, count(*) from entries where title contains '小米' group by day
        select title, link from rss where url='https://example.org/feed.xml' limit 5
        """
        return await self._going_on.of_whole(("query", statement), partial(self._query, statement), offset)

    async def status(self, offset: Offset = 0) -> str:
        """The names of the lists and sites, which of them are failing, and how recent the data is."""
        return await self._going_on.of_whole("status", self._status, offset)

    async def _story(self, id: str) -> _Answer:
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
        return heading, story_lines(story, words)

    async def _board(self, source: str, at: str) -> _Answer:
        await self._refresh()
        moment = typed_time(at or None, self._words.zone)
        chosen = await chosen_sources(self.store, [source], None)
        if not chosen or len(chosen) > 1:
            raise UsageError("Give the name of one list, and call again for each other.")
        if not (found := await lists_at(self.store, chosen, at=moment)):
            raise UsageError(f"No snapshot of {quoted(source)} is stored for that time.")
        heading = f"{found[0].source} at {self._words.time(found[0].taken_at, '%Y-%m-%d %H:%M')}:"
        return heading, map(ranked_line, found[0].entries)

    async def _compare(self, subjects: list[str], scope: Scope, by: Step | None, *, entries: bool) -> _Answer:
        read = read_subjects(subjects, await self._engine.catalogue(), least=1)
        period, chosen = await self._enter(scope)
        heading = await self._heading("Compared", period)
        if entries:
            return heading, map(
                entry_line, await comparison.entries_behind(self.store, read, period, sources=chosen)
            )
        compared = await comparison.compare(self.store, read, period, sources=chosen, step=by)
        return heading, comparison_lines(compared, self._words)

    async def _page(self, url: str) -> _Answer:
        page = await self._read(url)
        published = f"published {page.published.isoformat()}" if page.published else None
        facts = [quoted(page.title), page.author and f"by {quoted(page.author)}", published]
        pieces = re.findall(rf"(?s).{{1,{_PIECE}}}(?:\n|\Z)|.{{1,{_PIECE}}}", page.markdown)
        heading = f"{'; '.join(filter(None, facts))}{link_part(page.url)}\nIts Markdown, in pieces:"
        return heading, (quoted(piece, _PIECE + 1) for piece in pieces)

    async def _query(self, statement: str) -> _Answer:
        answer = await self._engine.run(statement, {}, HTTP_LIMITS, public_only=not self._allow_private)
        if answer.has_only_failures:
            raise UsageError(" ".join(quoted(one, 500) for one in answer.failures[:5]))
        doubts = [*(f"Failed: {quoted(one, 300)}" for one in answer.failures), *map(quoted, answer.notes)]
        columns = ", ".join(quoted(".".join(path)) for path in answer.columns)
        heading = "\n".join([*doubts, f"{len(answer.rows)} rows of {columns}:"])
        return heading, answer_lines(answer, self._words)

    async def _status(self) -> _Answer:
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
        return "\n".join(heading), (health_line(row, self._words) for row in rows)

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

        def find(start: int, count: int) -> Awaitable[list[BriefStory]]:
            return find_stories(self.store, text, period, sources=chosen, offset=start, limit=count)

        found = await self._going_on.of_ranking(
            ("stories", text, scope), find, attrgetter("id"), offset, limit
        )
        listed = (story_line(place, one, self._words) for place, one in enumerate(found, offset + 1))
        return fitted(heading, listed, offset=offset, limit=limit)
