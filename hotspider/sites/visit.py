"""Visits a site's URLs: asks for each, passes its page through the pipelines, and hands in the result."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import replace

from scrapy.crawler import Crawler

from hotspider import meta, signals
from hotspider.errors import Cause, HotspiderError, SourceError
from hotspider.fetching.requests import content_of, request_for
from hotspider.fetching.robots import Permission, Robots
from hotspider.items import Page, utc_now
from hotspider.logs import SHOWN
from hotspider.parsing.urls import split_login
from hotspider.scheduling.hosts import HostLeft
from hotspider.sites.barren import COPY_WEIGHT
from hotspider.sites.queue import HostQueue
from hotspider.sites.reading import Attempt, PageReader, PageResult
from hotspider.sites.requests import site_request
from hotspider.sites.run import SiteRun
from hotspider.sites.timetable import BARREN, NO_SITEMAP, NOINDEX, UNCHANGED, PageVisit
from hotspider.storage.frontier import Target
from hotspider.storage.store import StoreFailure
from hotspider.visits.arrivals import Arrivals
from hotspider.visits.exchange import Exchange, Exchanges

logger = logging.getLogger(__name__)


class SiteVisitor:
    def __init__(
        self,
        crawler: Crawler,
        run: SiteRun,
        exchanges: Exchanges,
        *,
        exports_unchanged: bool,
        on_visit: Callable[[PageVisit], None],
    ) -> None:
        self._crawler, self._stats, self._robots = crawler, crawler.stats, Robots.of(crawler)
        self._exchanges, self._exports_unchanged = exchanges, exports_unchanged
        self._on_visit = on_visit
        self.use(run)

    def use(self, run: SiteRun) -> None:
        self.run, self._reader = run, PageReader(self._crawler, run)

    def known_permission(self, url: str) -> Permission | None:
        return self._robots.known(url, self.run.source.public_only, self.run.source.proxy)

    async def permission(self, url: str) -> Permission:
        return await self._robots.permission(request_for(url, source=self.run.source))

    def skip(self, target: Target, reason: str | SourceError) -> None:
        visit = PageVisit(target, utc_now())
        if reason == BARREN:  # it may be looked at after all, so it stays due
            self.run.timetable.absent(target, BARREN, visit.at)
        elif isinstance(reason, str):
            self.run.timetable.unwanted(target, reason)
        else:
            self._stats.inc_value("robotstxt/forbidden", not target.is_guess)
            self.run.timetable.absent(target, "forbidden by robots.txt", visit.at)
            visit.error = reason
        self._record(PageResult(visit))

    async def visit(self, target: Target, queue: HostQueue) -> bool:
        """False if it was given up. The URL then stays queued."""
        target.url = split_login(target.url)[0]  # an earlier release queued it with the password
        reader, arrivals = self._reader, Arrivals(Page)
        with Exchange(self._exchanges, arrivals) as exchange:
            try:
                result = await self._read(target, reader, exchange, queue)
                if page := result.page:
                    arrivals.expect(page)
                    if not self._exports_unchanged and result.outcome == UNCHANGED:
                        arrivals.is_news = lambda arrived: arrived.url != target.url
                    await exchange.send([page], lambda: self._conclude(result, reader, arrivals))
                    return True
            except HostLeft:
                return False
            except StoreFailure:
                await asyncio.sleep(1)
                return False
            except Exception as error:
                if isinstance(error, HotspiderError) and not isinstance(error, SourceError):
                    raise  # the trouble is on this machine, such as a full disk
                if not queue.host.is_leased:  # after a freeze, a timeout says nothing of the page
                    return False
                result = PageResult(self._failure(target, error))
        self._record(result)
        return True

    async def _read(
        self, target: Target, reader: PageReader, exchange: Exchange, queue: HostQueue
    ) -> PageResult:
        run = self.run
        step: Attempt | PageResult = Attempt(target, target.url, run.rendering.needs_browser(target))
        is_first_sight = not (target.is_sitemap or target.is_stored)
        while isinstance(step, Attempt):
            request = site_request(run, target, step.url, render=step.render)
            request.meta[meta.MAY_SEND] = lambda: queue.may_send(target.url)
            if is_first_sight and not step.render and run.mime.needs_head(target.url):
                request.meta[meta.HEAD_FIRST] = True
            is_first_sight = False
            try:
                response = await exchange.response(request)
                content = content_of(response)
            except SourceError as error:
                queue.note_answer(target, error)
                raise
            queue.note_answer(target, None)
            if run.secrets:  # links need the URL unmasked
                content = replace(content, url=response.url)
            step = await reader.read(step, content, exchange)
        if not (queue.host.is_leased or queue.is_leaving):
            raise HostLeft  # after a freeze, the next holder may have stored a later version
        return step

    def _conclude(self, result: PageResult, reader: PageReader, arrivals: Arrivals[Page]) -> None:
        target, pages = result.visit.target, arrivals.records
        if error := arrivals.error:
            self._stats.inc_value("items/lost")
            result.visit = self._failure(target, error)
        elif pages:
            ours = max(pages, key=lambda page: (page.url == target.url, len(page.text)))
            reader.accept(result, ours)
            pages = [page for page in pages if page.url != ours.url]
        else:
            self.run.timetable.absent(target, "dropped", result.visit.at)
        for page in pages:
            self._crawler.signals.send_catch_log(signals.item_without_visit, item=page)
        self._record(result)

    def _failure(self, target: Target, error: Exception) -> PageVisit:
        visit, timetable = PageVisit(target, utc_now()), self.run.timetable
        if not isinstance(error, SourceError):
            logger.error("%s could not be read", target.url, exc_info=error)
            error = SourceError(Cause.INTERNAL, f"An unexpected {type(error).__name__}; see the log.")
        if error.cause is Cause.WRONG_TYPE:
            self.run.mime.learn(target.url, accepted=False)
        if error.cause in (Cause.WRONG_TYPE, Cause.TOO_LARGE) and not (target.is_stored or target.is_sitemap):
            timetable.unwanted(target, error.cause.replace("_", " "))
            if error.cause is Cause.TOO_LARGE:
                logger.warning("%s is skipped: %s", target.url, error, extra=SHOWN)
        elif target.is_guess and not target.visited_at:
            timetable.absent(target, NO_SITEMAP, visit.at)
        elif error.cause is Cause.IGNORED:
            timetable.absent(target, "ignored", visit.at)
        else:
            timetable.failed(target, visit.at)
            logger.warning("%s failed: %s", target.url, error, extra=SHOWN)
        visit.error = error
        return visit

    def _record(self, result: PageResult) -> None:
        """Links are found and queued for storage in one step, since each is offered only once."""
        run, visit, target = self.run, result.visit, result.visit.target
        if target.is_guess and not target.visited_at:
            self._on_visit(visit)
            return
        if result.parsed:
            visit.links += run.links.on_page(result.parsed, target.url, target.depth)
            if run.source.max_depth is not None:
                visit.all_links = list(result.parsed.links)
        visit.requeue += run.canonicals.visited(visit) + self._learn_yield(result)
        run.tally.count(target.outcome or "")
        if visit.error:
            run.tally.dead_in_a_row += not target.is_stored and visit.error.cause is Cause.HTTP
            if target.failures or target.is_stored or run.links.is_start(target):
                run.tally.note_error(visit.error, target)
        elif target.share:
            run.tally.note_page(target)
        self._on_visit(visit)

    def _learn_yield(self, result: PageResult) -> list[str]:
        """Returns the ids of the URLs that are worth fetching after all."""
        barren, target, parsed = self.run.barren, result.visit.target, result.parsed
        if result.is_known_copy:
            barren.gave_nothing(target.url, COPY_WEIGHT)
        elif parsed and target.outcome == NOINDEX and not parsed.links:
            barren.gave_nothing(target.url)
        elif parsed or target.is_stored:
            return barren.gave_something(target.url)
        return []
