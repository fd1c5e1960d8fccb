"""Mends a site's stored pages from its archive. That is no change of the site's, so no diff is kept."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from hotspider.archive.reparse import Outcome, Reparse, ThroughPipelines, is_same_time
from hotspider.archive.warc import each_record
from hotspider.config.sites import SiteSource
from hotspider.errors import Cause, SourceError
from hotspider.items import Page
from hotspider.messages import Reply
from hotspider.parsing.content.frame import Frame
from hotspider.parsing.page import parse_page
from hotspider.sites.links import LinkFinder
from hotspider.storage.frontier import Frontier
from hotspider.storage.pages import MAX_TITLE, Pages
from hotspider.storage.repairs import Repairs
from hotspider.storage.sites import SiteRecords
from hotspider.storage.store import Document, Store
from hotspider.storage.values import storable
from hotspider.trends.scope import Period

_LONGEST_VISIT = timedelta(minutes=10)


class SiteReparse(Reparse):
    def __init__(self, source: SiteSource, files: list[Path], period: Period, *, dry_run: bool) -> None:
        super().__init__(files, period, dry_run=dry_run)
        self._source, self._id_of = source, LinkFinder(source, Counter()).id_of
        self._frame = Frame()

    async def run(self, store: Store, through_pipelines: ThroughPipelines) -> None:
        lives = await Repairs(store).page_times(self._source.name)
        if self._source.article:
            self._frame = Frame((await SiteRecords(store).get(self._source.name)).frame)
        chosen = await asyncio.to_thread(self._choose, lives)
        replies = (one for number, one in enumerate(self._replies()) if number in chosen)
        while found := await asyncio.to_thread(next, replies, None):
            page_id, moment, reply = found
            try:
                outcome = await self._mend(store, page_id, reply, through_pipelines)
                self.outcomes.append(replace(outcome, taken_at=moment))
            except SourceError as error:
                problem = error.message
                self.outcomes.append(
                    Outcome(taken_at=moment, outcome="unreadable", problem=problem, example=reply.url)
                )

    def _replies(self) -> Iterator[tuple[str, datetime, Reply]]:
        self.damaged.clear()
        for record in each_record(self.files, self.damaged.append):
            if record.kind == "response" and record.reply.status == 200:
                yield self._id_of(record.reply.url), record.date, record.reply

    def _choose(self, lives: dict[str, tuple[datetime, datetime]]) -> set[int]:
        """For each page, the last response from between its last change and its last good visit."""
        latest: dict[str, tuple[datetime, int]] = {}
        for number, (page_id, moment, _) in enumerate(self._replies()):
            if page_id in lives and lives[page_id][0] - _LONGEST_VISIT <= moment <= lives[page_id][1]:
                latest[page_id] = max(latest.get(page_id, (moment, number)), (moment, number))
        return {
            number for moment, number in latest.values() if self.period.since <= moment < self.period.until
        }

    async def _mend(
        self, store: Store, page_id: str, reply: Reply, through_pipelines: ThroughPipelines
    ) -> Outcome:
        source, stored = self._source, await Pages(store).get(page_id) or {}
        if source.render and (
            not source.render.auto or getattr(await Frontier(store).get(page_id), "rendered", True)
        ):
            raise SourceError(
                Cause.BROWSER, "It was rendered, and the archive has it from before its scripts ran."
            )
        parsed = await asyncio.to_thread(parse_page, reply, source)
        parsed.text, parsed.markdown = self._frame.strip(parsed.text, parsed.markdown)
        read = replace(
            parsed.as_item(source.name, stored["url"], stored["depth"], reply.status),
            fetched_at=stored["fetched_at"],
        )
        pages: list[Page] = await through_pipelines([read])
        changes = next((_changes(page, stored) for page in pages if page.url == read.url), {})
        if changes and not self.dry_run:
            await Repairs(store).mend_page(stored, changes)
        names = [name for name in changes if name != "extra"]
        names += [
            name for name, value in changes.get("extra", {}).items() if value != stored["extra"].get(name)
        ]
        return Outcome(
            taken_at=read.fetched_at,
            outcome="mended" if changes else "unchanged",
            rows=1,
            fields=dict.fromkeys(names, 1),
            example=read.url,
        )


def _changes(page: Page, stored: Document) -> dict[str, Any]:
    """A value that today's config does not find stays as it is."""
    old = stored["extra"]
    found = {
        name: value for name, value in storable(page.extra).items() if not is_same_time(value, old.get(name))
    }
    values = storable({"text": page.text, "markdown": page.markdown, "author": page.author})
    values |= {"title": storable(page.title[:MAX_TITLE]), "published": page.published, "extra": old | found}
    return {name: value for name, value in values.items() if value and value != stored.get(name)}
