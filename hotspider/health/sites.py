"""Keeps a site's row in `sources` up to date from a crawl's tally and a sample of its pages."""

from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from time import monotonic

from scrapy.crawler import Crawler

from hotspider import signals
from hotspider.config.sites import SiteSource
from hotspider.errors import Notice, SourceError
from hotspider.items import utc_now
from hotspider.parsing.page import WITHIN
from hotspider.parsing.urls import host_of
from hotspider.services import Services
from hotspider.sites.run import SiteRun
from hotspider.sites.timetable import CHANGED, FAILED, GONE, NEW, NOINDEX, NOT_CANONICAL, REDIRECT
from hotspider.storage.frontier import LOSING_OUTCOMES, Frontier, Target
from hotspider.storage.sources import Notices, SourceStates

_REPORT_EVERY = 5.0
_PAGES_SAMPLED = 500
_FAILURES_IN_A_ROW = 5
_REST_PER_SURVEY = 200
"""A crawl spends one part in this many of its time on sampling."""

ENCODING = "(encoding)"
_FOUND, _ABSENT, _LOST = "found", "absent", "lost"
_NO_START_OUTCOMES = (FAILED, GONE, "not found")
_FEWEST_UNREAD = 5
_AWAY_OUTCOMES = (GONE, REDIRECT, NOINDEX, NOT_CANONICAL)


@dataclass(frozen=True)
class PageSample:
    """What a sample of a site's stored pages says of the site."""

    source: SiteSource
    pages: list[Target]
    starts: list[Target]
    """With the sitemaps that the file names."""
    unread: list[Target]
    """The links that have never given a page, by `losing_outcomes`, in the same sample as `pages`."""

    @property
    def is_broken(self) -> bool:
        """Most of what worked no longer does, or nothing ever has."""
        good, bad = len(self._good), len(self._failing) + len(self._just_gone)
        return not good or bad > 2 * good

    def warnings(self) -> list[Notice]:
        return [*self._unread(), *self._unmatched()]

    @property
    def _good(self) -> list[Target]:
        return [page for page in self.pages if page.share and not page.failures]

    @property
    def _failing(self) -> list[Target]:
        return [page for page in self.pages if page.share and page.failures]

    @property
    def _just_gone(self) -> list[Target]:
        """A page that stays away has its interval doubled at each visit."""
        first = self.source.revisit.initial
        away = (page for page in self.pages if (page.outcome or "").startswith(_AWAY_OUTCOMES))
        return [page for page in away if (page.interval or 0) <= first]

    def _unread(self) -> Iterator[Notice]:
        good, failing, gone = self._good, self._failing, self._just_gone
        if len(failing) > len(good) / 20:
            share = len(failing) / (len(failing) + len(good))
            message = f"{share:.0%} of its stored pages could not be read again, such as {failing[0].url}."
            yield Notice(message, "They are kept, and tried again. The crawl's log has each cause.")
        if len(gone) > max(len(good), 2):
            yield Notice(f"Most of its pages have just gone, such as {gone[0].url}.", "Check the site.")
        if len(self.unread) >= max(_FEWEST_UNREAD, len(good) / 4):
            message = f"Many of its links have never been read, such as {self.unread[0].url}."
            yield Notice(message, "The crawl's log has each cause. If you do not want them, `deny` them.")
        for start in self.starts:
            if start.outcome in _NO_START_OUTCOMES and start.id not in {page.id for page in failing}:
                kind, key = ("sitemap", "sitemaps") if start.is_sitemap else ("start URL", "start_urls")
                yield Notice(f"The {kind} {start.url} cannot be read.", f"Check `{key}`.")

    def _unmatched(self) -> Iterator[Notice]:
        pages = [page.findings or {} for page in self._good]
        advice = f"The site may have changed: see `hotspider try {self.source.name}`."
        within = [WITHIN] if self.source.changes.within else []
        for name in (*self.source.fields, *self.source.awaited, *within):
            states = Counter(page.get(name) for page in pages)
            if (states[_ABSENT] or states[_LOST]) and not states[_FOUND]:
                yield Notice(f"`{name}` gives nothing on any page.", advice)
            elif states[_LOST] >= max(3, states[_FOUND] / 10):
                yield Notice(f"`{name}` no longer matches on many pages that had it.", advice)
        if sum(ENCODING in page for page in pages) > len(pages) / 5:
            advice = "Set `encoding` to the one that the site uses, such as gbk, big5 or utf-8."
            yield Notice("Its pages are garbled, so the `encoding` is wrong.", advice)


class SiteStatus:
    """A stretch of crawling fails if it had mostly errors, and they are the site's and not one link's."""

    def __init__(
        self, crawler: Crawler, run: Callable[[], SiteRun], written: Callable[[], Awaitable[None]]
    ) -> None:
        self._crawler, self._store = crawler, Services.of(crawler).store
        self._run, self._written = run, written
        self._reported = (0, 0, 0)
        self._reported_at = self._next_survey = monotonic()
        self._survey: PageSample | None = None
        self._is_stale = False
        self._gave_up: Notice | None = None
        self.error: SourceError | None = None
        """Why the site is failing."""
        self.warnings: list[Notice] = []

    async def report_now_and_then(self) -> None:
        if monotonic() - self._reported_at > _REPORT_EVERY:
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

    def _is_down(self, run: SiteRun, survey: PageSample) -> bool:
        hosts = set(map(host_of, run.links.start_urls))
        is_out = hosts <= set(run.tally.outages)
        return is_out or survey.is_broken or run.tally.failures_in_a_row >= _FAILURES_IN_A_ROW

    async def _take_survey(self, run: SiteRun) -> PageSample:
        await self._written()
        frontier, began = Frontier(self._store), monotonic()
        pages = await frontier.sample(run.source.name, _PAGES_SAMPLED)
        last_id = pages[-1].id if len(pages) == _PAGES_SAMPLED else None
        unread = await frontier.never_stored(
            run.source.name, losing_outcomes(run.source), last_id, _PAGES_SAMPLED
        )
        ids = [run.links.id_of(url) for url in list(run.links.start_urls)[:20]]
        ids += [sitemap.id for sitemap in run.links.named_sitemaps()[:20]]
        starts = [await frontier.get(one) for one in ids]
        self._next_survey = monotonic() + min((monotonic() - began) * _REST_PER_SURVEY, 600)
        return PageSample(run.source, pages, list(filter(None, starts)), unread)

    async def _keep_notice(self, run: SiteRun, *, was_edited: bool) -> None:
        """URLs that were given up stay so until the file is edited, and so does the warning."""
        self._gave_up = run.tally.gave_up
        if run.tally.gave_up:
            await Notices(self._store).put(run.source.name, "dead links", run.tally.gave_up)
        elif was_edited:
            await Notices(self._store).clear(run.source.name, "dead links")


def findings(before: Mapping[str, str] | None, found: Mapping[str, bool]) -> dict[str, str]:
    """For each thing that the file looks for: whether the page has it, never had it, or has lost it."""
    had = {name for name, state in (before or {}).items() if state != _ABSENT}
    return {name: _FOUND if has else _LOST if name in had else _ABSENT for name, has in found.items()}


def losing_outcomes(source: SiteSource) -> list[str]:
    """Those that keep a page from us. A visitor who is not signed in must expect links to a login page."""
    is_member = source.login or {"cookie", "authorization"} & {name.lower() for name in source.headers}
    return LOSING_OUTCOMES if is_member else [FAILED]
