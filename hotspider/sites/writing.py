"""Stores a site's visits in the order that survives a crash: links, then pages, then the frontier."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from time import monotonic

from scrapy.crawler import Crawler

from hotspider.services import Services
from hotspider.sites.timetable import PageVisit
from hotspider.sites.worker import MAX_OUTAGE, Share
from hotspider.storage.batches import Batches
from hotspider.storage.frontier import Frontier
from hotspider.storage.pages import PageContent, Pages
from hotspider.storage.sites import SiteRecords
from hotspider.storage.store import StoreFailure

logger = logging.getLogger(__name__)

SavePages = Callable[[list[PageContent], int], Awaitable[None]]

_SLOW_WRITE = 0.2
_FIRST_PAGES = 300


class VisitWriter:
    def __init__(
        self, crawler: Crawler, share: Share, save_pages: SavePages | None, fail: Callable[[Exception], None]
    ) -> None:
        self._stats, self._store = crawler.stats, Services.of(crawler).store
        self._share, self._save_pages, self._fail = share, save_pages, fail
        self._batches = Batches(self._write_until_done, size=250, linger=0.1)
        self._is_closing = False
        self._first_pages: list[str] = []
        self._frame_taken_out = frozenset[int]()
        self._latest: asyncio.Event | None = None

    def add(self, visit: PageVisit) -> None:
        queue = self._share.queues.get(visit.target.host)
        self._latest = self._batches.add(visit, hurry=not queue or queue.is_hungry)

    async def written(self) -> None:
        """Wait for the visits that were added so far."""
        if self._latest:
            await self._latest.wait()

    async def close(self) -> None:
        self._is_closing = True
        await self._batches.drain()

    async def _write_until_done(self, visits: list[PageVisit]) -> None:
        # Whatever is fetched and not yet stored must be fetched again after a crash, so keep that little.
        brake = asyncio.get_running_loop().call_later(_SLOW_WRITE, self._share.hold, True)
        try:
            await self._keep_trying(visits)
        except Exception as error:
            self._fail(error)
        brake.cancel()
        for visit in visits:
            self._share.settle(visit.target)
        self._share.hold(False)

    async def _keep_trying(self, visits: list[PageVisit]) -> None:
        """Each step of a write can be repeated."""
        began, has_warned = monotonic(), False
        while not self._stats.get_value("pages/unsaved"):
            try:
                await self._write(visits)
                return
            except StoreFailure as error:
                has_waited_enough = (
                    monotonic() - began > MAX_OUTAGE and not self._share.run.timetable.runs_forever
                )
                if self._is_closing or has_waited_enough:
                    # They are still queued, and the next run fetches them again.
                    self._stats.inc_value("pages/unsaved", len(visits))
                    raise
                if not has_warned:
                    logger.warning("%s Pages wait to be stored.", self._store.explain(error))
                    has_warned = True
                await asyncio.sleep(0.5)

    async def _write(self, visits: list[PageVisit]) -> None:
        frontier, run = Frontier(self._store), self._share.run
        await frontier.add(run.source.name, (link for visit in visits for link in visit.links))
        self._share.links_stored({link.host for visit in visits for link in visit.links})
        if self._save_pages:
            contents = [PageContent(v.target, v.page, v.compared_text, v.judgement) for v in visits if v.page]
            await self._save_pages(contents, run.source.changes.keep)
            await self._keep_up_with_frame([content.target.id for content in contents])
        checked = [(v.target, v.at, v.status) for v in visits if v.status and v.target.is_stored]
        await Pages(self._store).mark(checked, run.source.changes.keep)
        await frontier.finish((visit.target, visit.all_links) for visit in visits)
        await frontier.requeue([one for visit in visits for one in visit.requeue])
        if amounts := run.timetable.take_unsaved():
            run.timetable.load((await SiteRecords(self._store).add(run.source.name, amounts)).sums)

    async def _keep_up_with_frame(self, saved: list[str]) -> None:
        """A crawl's first pages are read before the site's frame is known, so they lose it afterwards."""
        run = self._share.run
        frame, first = run.frame, self._first_pages
        if not frame.is_saved:
            frame.is_saved = True
            await SiteRecords(self._store).set_frame(run.source.name, frame.sample)
        if len(first) < _FIRST_PAGES:
            lines = frame.lines
            due = first + saved if lines - self._frame_taken_out else saved
            if lines:
                await Pages(self._store).rewrite(due, frame.strip)
            self._first_pages, self._frame_taken_out = first + saved, lines
