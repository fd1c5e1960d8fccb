"""Works out what a site's answer means for the URL that was asked for: a page, a redirect or a sitemap."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass, field, replace

from cachetools import LRUCache
from scrapy.crawler import Crawler

from hotspider.config.templates import mask
from hotspider.errors import Cause, SourceError
from hotspider.fetching.fetcher import Fetches
from hotspider.fetching.requests import MAX_REDIRECTS, REDIRECT_STATUSES
from hotspider.fetching.robots import Robots
from hotspider.health.sites import ENCODING, findings
from hotspider.health.walls import SiteWalls, WallProbe, leads_to_login
from hotspider.items import Page, utc_now
from hotspider.messages import SCRIPT_WALLS, Reply, Validators
from hotspider.parsing.decoding import looks_garbled
from hotspider.parsing.page import ParsedPage
from hotspider.parsing.pdf import pdf_prose
from hotspider.parsing.urls import host_of, resolve
from hotspider.services import Services
from hotspider.sites.copies import Sameness
from hotspider.sites.page_parser import PageParser
from hotspider.sites.requests import attachment_request, site_request
from hotspider.sites.run import SiteRun
from hotspider.sites.sitemaps import MAX_NESTING, queue_sitemap
from hotspider.sites.timetable import (
    CHANGED,
    GONE,
    NEW,
    NOINDEX,
    NOT_CANONICAL,
    REDIRECT,
    TO_LOGIN,
    UNCHANGED,
    PageVisit,
)
from hotspider.storage.frontier import Frontier, Target
from hotspider.storage.page_changes import Judgement, PageVersion
from hotspider.storage.pages import Pages, whole_text
from hotspider.storage.values import storable

logger = logging.getLogger(__name__)

_MAX_REFRESH_TEXT = 500
_NO_PAGE_STATUSES = (204, 205, 404, 410)

_PASSING_CAUSES = (Cause.NETWORK, Cause.TIMEOUT, Cause.RATE_LIMITED, Cause.ROBOTS_UNAVAILABLE)

_MAX_ALIASES = 20_000
_LONGEST_ALIAS_CIRCLE = 20


@dataclass(frozen=True)
class Attempt:
    """One of the requests that a visit can take."""

    target: Target
    url: str
    render: bool
    bounces: int = 0
    """How often the URL has redirected to itself."""
    plain: ParsedPage | None = None
    """What plain HTTP gave, when this is a second try in the browser."""


@dataclass
class PageResult:
    visit: PageVisit
    parsed: ParsedPage | None = None
    """The page whose links are to be followed."""
    page: Page | None = None
    """To go through the pipelines. Only then is the visit's target changed, by `PageReader.accept`."""
    outcome: str = ""
    validators: Validators = field(default_factory=Validators)
    is_known_copy: bool = False


class PageReader:
    def __init__(self, crawler: Crawler, run: SiteRun) -> None:
        self._store = Services.of(crawler).store
        self._run, self._frontier = run, Frontier(self._store)
        self._pages = Pages(Services.of(crawler).store)
        self._parser = PageParser(run.source, Robots.of(crawler).agent)
        self._aliases, self._walls = Aliases(), SiteWalls(WallProbe(crawler, run, self.parse))
        self._fields_warned_of: set[str] = set()

    async def read(self, attempt: Attempt, reply: Reply, fetcher: Fetches) -> PageResult | Attempt:
        """The visit's result, or the next request to make for it. Raises SourceError when it failed."""
        target, status = attempt.target, reply.status
        if status in REDIRECT_STATUSES and "location" in reply.headers:
            return await self._redirect(attempt, resolve(reply.headers["location"], attempt.url), status)
        if status in _NO_PAGE_STATUSES:
            result = self._absent(target, GONE if target.is_stored else "not found", status)
            result.visit.error = _http_error(reply)
            return result
        if status == 304 and self._run.validators(target) and not attempt.render:
            return self._not_modified(target)
        may_be_wall = status in SCRIPT_WALLS and self._run.source.render and not attempt.render
        if not (200 <= status < 300 or may_be_wall):
            raise _http_error(reply)
        if target.is_sitemap:
            return await self._sitemap(target, reply)
        self._run.mime.learn(target.url, accepted=True)
        parsed = await self.parse(reply)
        if not attempt.render and self._run.rendering.should_try_browser(attempt.url, parsed):
            return replace(attempt, render=True, plain=parsed)
        if may_be_wall:
            raise _http_error(reply)
        if (
            parsed.refresh
            and len(parsed.whole_text) < _MAX_REFRESH_TEXT
            and not self._is(target, parsed.refresh)
        ):
            return await self._redirect(attempt, parsed.refresh, status)
        if attempt.render:
            target.rendered = not attempt.plain or self._run.rendering.learn(
                attempt.url, attempt.plain, parsed
            )
        return await self._page(target, reply, parsed, fetcher)

    def accept(self, result: PageResult, page: Page) -> None:
        """Complete the visit with its page as that left the pipelines."""
        run, visit, target, parsed = self._run, result.visit, result.visit.target, result.parsed
        assert parsed
        run.timetable.seen(target, result.outcome, visit.at, comparable=self._is_comparable(target))
        found = (
            {**parsed.found, ENCODING: False}
            if looks_garbled(parsed.title or parsed.text[:200])
            else parsed.found
        )
        if found or target.findings:
            target.findings = findings(target.findings if self._is_comparable(target) else None, found)
        target.is_stored, target.fingerprint, target.content_id = True, parsed.fingerprint, run.content_id
        self._keep_validators(target, result.validators)
        visit.page = replace(page, source=run.source.name, fetched_at=visit.at)
        # What a pipeline took out of the text must not be stored in a diff either.
        is_as_read = page.title == parsed.title and page.text == parsed.text
        visit.compared_text = parsed.compared_text if is_as_read else whole_text(page.title, page.text)
        visit.judgement = visit.judgement if is_as_read else None
        target.is_unsettled = bool(visit.judgement and visit.judgement.is_unsettled)

    async def parse(self, reply: Reply) -> ParsedPage:
        parsed = await self._parser.parse(reply)
        parsed.hide(self._run.secrets)
        if parsed.links_left_out:
            logger.warning("%s has too many links. The last %d are left.", reply.url, parsed.links_left_out)
        for name in parsed.field_warnings.keys() - self._fields_warned_of:
            logger.warning("%s: %s", reply.url, parsed.field_warnings[name])
            self._fields_warned_of.add(name)
        return parsed

    async def _page(self, target: Target, reply: Reply, parsed: ParsedPage, fetcher: Fetches) -> PageResult:
        run = self._run
        if not target.visited_at:
            run.traps.learn(target.url, parsed)
        differs = self._is_comparable(target) and parsed.fingerprint != target.fingerprint
        # Also after an edit of the file, which may be a new cookie that does not work either.
        if target.share and parsed.fingerprint != target.fingerprint:
            is_whole = differs and not run.source.changes.within
            await self._walls.check_change(target, parsed, is_whole=is_whole, site_works=self._site_works)
        if run.source.is_one_page:  # it was asked for by its address, and is not being indexed
            parsed.noindex, parsed.canonical, parsed.links = False, None, {}
        if parsed.noindex:
            visit = self._absent(target, NOINDEX, reply.status).visit
            if target.is_stored:
                visit.error = SourceError(Cause.UNREADABLE, f"{target.url} now says `noindex`.")
            return PageResult(visit, parsed)
        if not target.is_stored:
            self._walls.check_new(target, parsed, site_works=self._site_works)
        if parsed.canonical and (copy := await self._as_copy(target, reply, parsed, parsed.canonical)):
            return copy
        self._aliases.forget(target.id)
        is_compared = differs or run.source.is_one_page or target.is_unsettled
        judgement = await self._compare(target, reply, parsed, fetcher) if is_compared else None
        outcome = (
            CHANGED
            if (judgement.is_change if judgement else differs)
            else UNCHANGED
            if target.is_stored
            else NEW
        )
        if run.source.article:
            run.frame.learn(target.id, parsed.markdown)
            parsed.text, parsed.markdown = run.frame.strip(parsed.text, parsed.markdown)
        page, is_whole = parsed.as_item(run.source.name, target.url, target.depth, reply.status), True
        if parsed.pdf_url:
            parsed.links.pop(parsed.pdf_url, None)
            pdf, is_whole = await read_linked_pdf(run, fetcher, parsed.pdf_url)
            page.extra |= mask(pdf, run.secrets)
        is_whole = is_whole and not (judgement and judgement.is_unsettled)
        validators = (
            reply.validators if is_whole else Validators()
        )  # a 304 would leave the PDF unread, or a restless line that has settled untold
        return PageResult(
            PageVisit(target, page.fetched_at, judgement=judgement), parsed, page, outcome, validators
        )

    async def _compare(
        self, target: Target, reply: Reply, parsed: ParsedPage, fetcher: Fetches
    ) -> Judgement | None:
        """None if the difference is not in its text, as that of an image."""
        from hotspider.sites.comparing import compare

        async def look_again() -> ParsedPage | None:
            with suppress(SourceError):
                again = await fetcher.fetch(site_request(self._run, target, reply.url, render=reply.rendered))
                return await self.parse(again) if again.status == 200 else None
            return None

        before = await self._pages.version(target.id)
        if not self._is_comparable(target):
            before = PageVersion(storable(parsed.compared_text), before.at, before.noise)
        elif before.text == storable(parsed.compared_text) and parsed.fingerprint != target.fingerprint:
            return None
        return await compare(before, parsed, reply, self._run.source, utc_now(), look_again)

    @property
    def _site_works(self) -> bool:
        """Its login page alone does not count."""
        return self._run.tally.pages_read > 1

    def _is_comparable(self, target: Target) -> bool:
        return target.is_stored and target.content_id == self._run.content_id

    async def _sitemap(self, target: Target, reply: Reply) -> PageResult:
        await queue_sitemap(self._run, self._frontier, target, reply)
        self._keep_validators(target, reply.validators)
        return self._not_modified(target)

    def _not_modified(self, target: Target) -> PageResult:
        now = utc_now()
        if target.is_sitemap:
            self._run.timetable.sitemap_read(target, now)
        else:
            self._run.timetable.seen(target, UNCHANGED, now, comparable=True)
        return PageResult(PageVisit(target, now, 304))

    def _absent(self, target: Target, outcome: str, status: int) -> PageResult:
        now = utc_now()
        self._run.timetable.absent(target, outcome, now)
        return PageResult(PageVisit(target, now, status))

    async def _redirect(self, attempt: Attempt, url: str | None, status: int) -> PageResult | Attempt:
        """The new URL goes through the frontier like any link, so it is checked and fetched only once."""
        target, links = attempt.target, self._run.links
        if not url:
            raise SourceError(
                Cause.REDIRECT,
                f"{target.url} redirects to something that is not an http(s) URL, or is too long.",
            )
        if target.hops + attempt.bounces >= (MAX_NESTING if target.is_sitemap else MAX_REDIRECTS):
            raise SourceError(Cause.REDIRECT, f"{target.url} redirects in a loop, or too many times.")
        if url == target.url or self._is(target, url):  # to set a cookie or a session parameter
            return replace(attempt, url=url, bounces=attempt.bounces + 1)
        if target.is_sitemap:
            result = self._absent(target, REDIRECT, status)
            if not target.is_guess or host_of(url) in links.bounds.hosts:
                result.visit.links.append(links.sitemap(url, target.hops + 1, is_guess=target.is_guess))
            return result
        if target.share or links.is_start(target):
            await self._walls.check_redirect(target, url, status, site_works=self._site_works)
        reason = TO_LOGIN if leads_to_login(target, url, status) else links.bounds.refusal(url)
        if self._run.source.is_one_page and reason in (None, "off-site"):  # wherever it leads is the page
            return replace(attempt, url=url, bounces=attempt.bounces + 1)
        if reason:
            result = self._absent(target, f"{REDIRECT}: {reason}", status)
            shown = mask(url, self._run.secrets)
            result.visit.error = SourceError(Cause.REDIRECT, f"{target.url} redirects to {shown} ({reason}).")
            return result
        link = links.instead_of(target, url)
        closes_circle = self._aliases.leads(link.id, target.id)
        if closes_circle and not self._aliases.may_retry(link.id):
            raise SourceError(Cause.REDIRECT, f"{target.url} redirects in a loop.")
        self._aliases.add(target.id, link.id)
        result = self._absent(target, REDIRECT, status)
        result.visit.links.append(link)
        result.visit.requeue = [link.id] if closes_circle else []
        return result

    async def _as_copy(
        self, target: Target, reply: Reply, parsed: ParsedPage, canonical: str
    ) -> PageResult | None:
        """None if it is a page of its own, or the canonical URL is one that we would not store."""
        links = self._run.links
        other = links.id_of(canonical)
        if other == target.id or links.bounds.refusal(canonical):
            return None
        if target.hops >= MAX_REDIRECTS or "#" in target.url:  # every hash route has its shell's <head>
            return None
        run = self._run
        text = run.frame.strip(parsed.text, parsed.markdown)[0] if run.source.article else parsed.text
        sameness = await run.canonicals.compare(self._store, target, parsed.title, text, other)
        if sameness is Sameness.OWN_PAGE:
            return None
        visit = self._absent(target, NOT_CANONICAL, reply.status).visit
        visit.links.append(links.instead_of(target, canonical))
        visit.requeue = [other] if sameness is Sameness.OUTDATED else []
        return PageResult(visit, parsed, is_known_copy=sameness is Sameness.COPY)

    def _is(self, target: Target, url: str) -> bool:
        return self._run.links.id_of(url) == target.id

    def _keep_validators(self, target: Target, validators: Validators) -> None:
        target.etag, target.last_modified = validators.etag, validators.last_modified
        target.extraction_id = self._run.extraction_id


def _http_error(reply: Reply) -> SourceError:
    return SourceError(Cause.HTTP, f"{reply.url} answers HTTP {reply.status}.")


async def read_linked_pdf(run: SiteRun, fetcher: Fetches, url: str) -> tuple[dict[str, str], bool]:
    """The fields that it adds to the article, and False if a later try may do better."""
    if run.links.bounds.refusal(url) == "denied":
        return {"pdf_url": url}, True
    try:
        reply = await fetcher.fetch(attachment_request(run, url))
        if reply.status != 200:
            return {"pdf_url": url, "pdf_error": _http_error(reply).message}, reply.status < 500
        text = await asyncio.to_thread(pdf_prose, reply.body)
    except SourceError as error:
        return {"pdf_url": url, "pdf_error": error.message}, error.cause not in _PASSING_CAUSES
    return {"pdf_url": url, "pdf_text": text}, True


class Aliases:
    """URLs are given by their ids."""

    def __init__(self) -> None:
        self._points_to = LRUCache[str, str](_MAX_ALIASES)
        self._retried = LRUCache[str, bool](_MAX_ALIASES)

    def add(self, alias: str, target: str) -> None:
        self._points_to[alias] = target

    def forget(self, page: str) -> None:
        self._points_to.pop(page, None)
        self._retried.pop(page, None)

    def leads(self, start: str, end: str) -> bool:
        for _ in range(_LONGEST_ALIAS_CIRCLE):
            start = self._points_to.get(start, "")
            if start in (end, ""):
                break
        return start == end

    def may_retry(self, alias: str) -> bool:
        """True once: a cookie may have been set on the way round."""
        is_first = alias not in self._retried
        self._retried[alias] = True
        return is_first
