"""Keeps a site's row in `sources` up to date from a crawl's tally and a sample of its pages."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from time import monotonic

from scrapy.crawler import Crawler

from hotspider import signals
from hotspider.errors import Notice, SourceError
from hotspider.items import utc_now
from hotspider.parsing.urls import host_of
from hotspider.scheduling.page_visits import CHANGED, NEW
from hotspider.scheduling.site_checks import Survey, losing_outcomes
from hotspider.scheduling.site_run import SiteRun
from hotspider.services import Services
from hotspider.storage.frontier import Frontier
from hotspider.storage.notices import Notices
from hotspider.storage.sources import SourceStates

_EVERY = 5.0
_SAMPLE = 500
_FAILURES_IN_A_ROW = 5
_REST_PER_SURVEY = 200
"""A crawl spends one part in this many of its time on sampling."""


class SiteStatus:
    """A stretch of crawling fails if it had mostly errors, and they are the site's and not one link's."""

    def __init__(
        self, crawler: Crawler, run: Callable[[], SiteRun], written: Callable[[], Awaitable[None]]
    ) -> None:
        self._crawler, self._store = crawler, Services.of(crawler).store
        self._run, self._written = run, written
        self._reported = (0, 0, 0)
        self._reported_at = self._next_survey = monotonic()
        self._survey: Survey | None = None
        self._is_stale = False
        self._gave_up: Notice | None = None
        self.error: SourceError | None = None
        """Why the site is failing."""
        self.warnings: list[Notice] = []

    async def report_now_and_then(self) -> None:
        if monotonic() - self._reported_at > _EVERY:
            await self.report(is_last=False)

    async def report(self, *, is_last: bool = True) -> None:
        run = self._run()
        tally, name = run.tally, run.source.name
        counts = tally.pages_read, tally.visited[NEW] + tally.visited[CHANGED], tally.errors
        read, changed, errors = (now - before for now, before in zip(counts, self._reported, strict=True))
        may_survey = is_last or errors > read or monotonic() >= self._next_survey
        if not (read or errors or (self._is_stale and may_survey) or tally.gave_up is not self._gave_up):
            return
        if may_survey or not self._survey:
            self._survey = await self._take_survey(run)
        self._is_stale = not may_survey
        states = SourceStates(self._store)
        state = await states.get(name)
        await self._keep_notice(run, was_edited=state.extraction_id != run.config_id)
        warnings = self._survey.warnings()
        warnings += [Notice(error.message, error.advice) for error in tally.outages.values()]
        self.warnings = [*warnings, *filter(None, [tally.gave_up])]
        if tally.error and errors > read and self._is_down(run, self._survey):
            self.error = tally.error
            state = replace(state.failed(utc_now(), tally.error), warnings=[])
        elif read:
            state, self.error = state.succeeded(utc_now(), changed=changed > 0, warnings=warnings), None
        elif not state.failures:
            state = state.warned(utc_now(), warnings)
        await states.save([replace(state, extraction_id=run.config_id)])
        if state.failures or state.warnings:
            await self._crawler.signals.send_catch_log_async(signals.sources_failed, names=[name])
        self._reported, self._reported_at = counts, monotonic()

    def _is_down(self, run: SiteRun, survey: Survey) -> bool:
        hosts = set(map(host_of, run.links.start_urls))
        is_out = hosts <= set(run.tally.outages)
        return is_out or survey.is_broken or run.tally.failures_in_a_row >= _FAILURES_IN_A_ROW

    async def _take_survey(self, run: SiteRun) -> Survey:
        await self._written()
        frontier, began = Frontier(self._store), monotonic()
        pages = await frontier.sample(run.source.name, _SAMPLE)
        last_id = pages[-1].id if len(pages) == _SAMPLE else None
        unread = await frontier.never_stored(run.source.name, losing_outcomes(run.source), last_id, _SAMPLE)
        ids = [run.links.id_of(url) for url in list(run.links.start_urls)[:20]]
        ids += [sitemap.id for sitemap in run.links.named_sitemaps()[:20]]
        starts = [await frontier.get(one) for one in ids]
        self._next_survey = monotonic() + min((monotonic() - began) * _REST_PER_SURVEY, 600)
        return Survey(run.source, pages, list(filter(None, starts)), unread)

    async def _keep_notice(self, run: SiteRun, *, was_edited: bool) -> None:
        """URLs that were given up stay so until the file is edited, and so does the warning."""
        self._gave_up = run.tally.gave_up
        if run.tally.gave_up:
            await Notices(self._store).put(run.source.name, "dead links", run.tally.gave_up)
        elif was_edited:
            await Notices(self._store).clear(run.source.name, "dead links")
