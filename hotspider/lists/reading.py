"""One visit to a list: its requests in order, the choice of the browser, and whether it succeeded."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from w3lib.html import get_meta_refresh

from hotspider.config.lists import Follow, ListSource
from hotspider.config.source import Render
from hotspider.config.templates import TemplateContext
from hotspider.errors import Cause, Notice, SourceError
from hotspider.health.responses import WALL_ADVICE, check_row_count, check_status, is_wall
from hotspider.items import Entry, utc_now
from hotspider.lists.requests import ListRequests, RequestRole, details_url
from hotspider.messages import SCRIPT_WALLS, Reply, Validators
from hotspider.parsing.decoding import decode
from hotspider.parsing.rows import DocumentRow, Extraction, Extractor, extract
from hotspider.parsing.urls import resolve

if TYPE_CHECKING:
    from hotspider.fetching.fetcher import Fetches
    from hotspider.lists.details import KnownDetails

T = TypeVar("T")

MAX_FOLLOW_UPS = 500
PAST_THE_END = (404, 410)
"""Statuses of a page after the last."""
_MAX_REFRESHES = 3

_LARGEST_NOTICE = 20_000

_QUICK_SECONDS = 0.02
_threads = ThreadPoolExecutor(thread_name_prefix="lists")


@dataclass(frozen=True, slots=True, kw_only=True)
class ListResult:
    entries: list[Entry] = field(default_factory=list)
    not_modified: bool = False
    validators: Validators | None = None
    needs_browser: bool = False
    explanation: list[str] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)
    """The part of the explanation that tells of lost values."""
    filtered: int = 0
    """How many rows `keep` and `drop` left out."""
    untitled: int = 0
    """How many were left out for want of a title."""


class ReadingError(SourceError):
    """A failure with the response that caused it, its secrets masked."""

    def __init__(self, cause: Cause, message: str, advice: str, reply: Reply) -> None:
        super().__init__(cause, message, advice)
        self.reply = reply


async def read_list(
    source: ListSource,
    fetcher: "Fetches",
    *,
    params: Mapping[str, Any] | None = None,
    validators: Validators | None = None,
    needs_browser: bool = False,
    public_only: bool = False,
    known: Sequence[Entry] = (),
    known_details: "KnownDetails | None" = None,
) -> ListResult:
    """Fetch and extract a list. Raises SourceError, as ReadingError when a response is worth keeping.

    `validators` and `needs_browser` are those of the last good ListResult, and `known` is its entries.
    Without `known_details`, every row's follow-up is fetched.
    """
    given = {name: value for name, value in (params or {}).items() if value is not None}
    requests = ListRequests(source, utc_now(), given, public_only)
    visit = partial(_ListFetching, source, fetcher, requests, known, known_details)
    is_auto = bool(source.render and source.render.auto)
    try:
        rendered = needs_browser if is_auto else bool(source.render)
        return await visit(rendered).read(validators)
    except ReadingError as error:
        is_shell = error.reply.status == 200 and error.cause in (Cause.TOO_FEW_ROWS, Cause.UNREADABLE)
        if not is_auto or needs_browser or not (is_shell or error.reply.status in SCRIPT_WALLS):
            raise
    except SourceError as error:
        if not (is_auto and needs_browser and error.cause == Cause.BROWSER):
            raise
        try:  # the site may no longer need the browser that is failing
            return await visit(rendered=False).read(None)
        except ReadingError:
            raise error from None
    return await visit(rendered=True).read(None)


class ListReader:
    """Reads one visit's responses, whether they come from the site or from the archive."""

    def __init__(self, source: ListSource, now: datetime, context: TemplateContext) -> None:
        self.extractor, self.warnings = Extractor(source, now, context), list[Notice]()
        self._source, self._mask = source, context.mask

    async def read_pages(
        self, asked: str, reply: Reply, next_page: Callable[[int], Awaitable[tuple[str, Reply] | None]]
    ) -> None:
        """`next_page` is told how many were read, and gives the URL that was asked for with its response."""
        extractor, paging, count, following = self.extractor, self._source.paging, 1, None
        while await self._read_page(asked, reply, count) and paging and not extractor.is_full:
            following = extractor.next_page
            if paging.next and not following:
                return
            if count == paging.max_pages:
                if "max_pages" not in paging.model_fields_set and (following or not extractor.is_tailing_off):
                    message = f"Reading stopped after {count} pages, the default `max_pages`, before the end."
                    advice = "Set `max_pages` under `paging`, to read more or to say that this is enough."
                    self.warnings.append(Notice(message, advice))
                return
            if not (page := await next_page(count)):
                return
            asked, reply = page
            if reply.status in PAST_THE_END:
                return
            count += 1
        if (
            count == 2
            and not extractor.is_full
            and _seems_to_ignore_cursor(self._source, following, extractor)
        ):
            message = (
                "The second page only repeats the first, so the site may not read the cursor in the URL."
            )
            advice = "Put `{{ cursor }}` where the request's body takes it."
            self.warnings.append(Notice(message, advice))

    async def read_details(self, row: DocumentRow, asked: str, reply: Reply) -> None:
        """Raises SourceError for a wall, of which the row takes nothing."""
        before, asked = dict(row.values), self._mask(asked)
        await self._parse(reply, self.extractor.add_details, row, reply)
        if is_wall(self._source, reply, asked, gave_values=row.values != before):
            row.values = before
            raise SourceError(Cause.LOGIN, f"{asked} gave a login or block page.", WALL_ADVICE)

    async def finish(self, first: Reply) -> Extraction:
        """`first` is the response that is kept if there are too few rows."""
        extraction = await self._parse(first, self.extractor.finish)
        extraction.warnings += self.warnings
        await self._parse(first, check_row_count, self._source, extraction)
        return extraction

    async def _read_page(self, asked: str, reply: Reply, number: int) -> bool:
        """Whether it had new rows. A wall has none, and would pass for the end of the list."""
        has_rows = await self._parse(reply, self.extractor.add_page, reply)
        if reply.cut_short and not self.extractor.is_full:
            self.warnings.append(reply.cut_short)
        if is_wall(self._source, reply, self._mask(asked), gave_values=has_rows or number == 1):
            message = f"In place of page {number} of the list, the site sent a login or block page."
            self.warnings.append(Notice(message, WALL_ADVICE))
        return has_rows

    async def _parse(self, reply: Reply, function: Callable[..., T], *arguments: Any) -> T:
        """Work on a response, and keep it if that fails."""
        try:
            check_status(reply)
            return await _in_thread(function, *arguments)
        except SourceError as error:
            mask = self._mask
            headers = {name: value for name, value in reply.headers.items() if name != "set-cookie"}
            kept = replace(reply, url=mask(reply.url), body=mask(reply.body), headers=mask(headers))
            raise ReadingError(error.cause, mask(error.message), error.advice, kept) from None


class _ListFetching:
    """Makes the requests of one visit, and gives their responses to a reader."""

    def __init__(
        self,
        source: ListSource,
        fetcher: "Fetches",
        requests: ListRequests,
        known: Sequence[Entry],
        known_details: "KnownDetails | None",
        rendered: bool,
    ) -> None:
        self._source, self._fetcher, self._requests, self._rendered = source, fetcher, requests, rendered
        self._render = source.render if rendered else None
        self._known, self._known_details = known, known_details

    async def read(self, validators: Validators | None) -> ListResult:
        source = self._source
        # The browser has its own cookies.
        for request in self._requests.warm_ups(render=Render() if self._rendered else None):
            await self._fetcher.fetch(request)
        is_one_get = source.http_method == "GET" and not (source.paging or source.follow or self._rendered)
        # A validator belongs to one URL, and that of a dated list moves on.
        is_conditional = is_one_get and not self._requests.depends_on_time
        request = self._requests.page(
            0, validators=validators if is_conditional else None, render=self._render
        )
        first = await self._fetcher.fetch(request)
        if first.status == 304 and is_conditional and validators and validators != Validators():
            return ListResult(not_modified=True, validators=validators)
        for _ in range(_MAX_REFRESHES):
            if not (target := await _in_thread(refresh_target, source, first)):
                break
            first = await self._fetcher.fetch(
                self._requests.link(target, RequestRole.FIRST_PAGE, render=self._render)
            )
            is_conditional = False
        reader = ListReader(source, utc_now(), self._requests.context)
        await reader.read_pages(request.url, first, partial(self._next_page, reader))
        if source.follow:
            await self._follow(reader, source.follow)
        extraction, mask = await reader.finish(first), self._requests.context.mask
        return ListResult(
            entries=extraction.entries,
            validators=first.validators if is_conditional and first.validators != Validators() else None,
            needs_browser=self._rendered,
            explanation=mask(extraction.explanation),
            warnings=[Notice(mask(one.message), one.advice) for one in extraction.warnings],
            filtered=extraction.filtered,
            untitled=extraction.untitled,
        )

    async def _next_page(self, reader: ListReader, index: int) -> tuple[str, Reply] | None:
        extractor, paging = reader.extractor, self._source.paging
        if paging and paging.next and not (paging.param or self._source.places_cursor):
            if not (url := resolve(str(extractor.next_page), extractor.base_url, extractor.link_encoding)):
                return None
            if refusal := self._requests.refusal(url, extractor.acting_links):
                reader.warnings.append(Notice(f"Paging stopped. {refusal.message}", refusal.advice))
                return None
            request = self._requests.link(url, render=self._render)
        else:
            request = self._requests.page(index, extractor.next_page, render=self._render)
        return request.url, await self._fetcher.fetch(request)

    async def _follow(self, reader: ListReader, follow: Follow) -> None:
        """A row whose request fails keeps what was known of it, with a warning."""
        rows, known = reader.extractor.rows, self._known_details
        if len(rows) > MAX_FOLLOW_UPS and not follow.refresh:
            message = f"`follow` would make {len(rows):,} requests; the most is {MAX_FOLLOW_UPS}."
            raise SourceError(Cause.TOO_LARGE, message, "Set `limit`, or `refresh` under `follow`.")
        failures: list[SourceError] = []
        waiting = iter(rows)
        if known:
            await known.load(rows, self._requests.context)

        async def work() -> None:
            for row in waiting:
                fetch = partial(self._follow_row, reader, follow, row)
                try:
                    await (known.fill(row, fetch) if known else fetch())
                except SourceError as error:
                    if error.cause == Cause.RATE_LIMITED:
                        raise
                    failures.append(error)
                    reader.extractor.add_known_details(row, self._known)

        try:
            async with asyncio.TaskGroup() as workers:
                for _ in range(min(len(rows), max(self._source.concurrency, 8))):
                    workers.create_task(work())
        except* SourceError as errors:
            raise errors.exceptions[0] from None
        finally:
            if known:
                await known.save()
        if not failures:
            return
        first = failures[0]
        summary = f"{len(failures)} of {len(rows)} follow-ups failed. {first.message}"
        if len(failures) == len(rows):
            raise SourceError(first.cause, self._requests.context.mask(summary), first.advice)
        reader.warnings.append(Notice(summary, "Those entries keep what earlier visits read of them."))

    async def _follow_row(self, reader: ListReader, follow: Follow, row: DocumentRow) -> None:
        url = details_url(follow, row, self._requests.context)
        if refusal := self._requests.refusal(url, reader.extractor.acting_links):
            raise refusal
        await reader.read_details(
            row, url, await self._fetcher.fetch(self._requests.link(url, RequestRole.DETAILS))
        )


def _seems_to_ignore_cursor(source: ListSource, sent: object, extractor: Extractor) -> bool:
    is_in_url = source.paging and source.paging.param and not source.places_cursor
    return bool(is_in_url and source.http_method != "GET" and sent and extractor.next_page)


async def _in_thread(function: Callable[..., T], *arguments: Any) -> T:
    """The event loop stands still while the work may yet prove quick, and goes on beside it after that.

    lxml gives up the interpreter at each selector, so a busy loop would make a list three times as costly.
    """
    work = _threads.submit(function, *arguments)
    wait([work], _QUICK_SECONDS)
    return work.result() if work.done() else await asyncio.wrap_future(work)


def refresh_target(source: ListSource, reply: Reply) -> str | None:
    """None if the page has rows of its own: many a list reloads itself by a refresh."""
    if reply.status != 200 or len(reply.body) > _LARGEST_NOTICE:
        return None
    if header := reply.headers.get("refresh"):
        markup = f'<meta http-equiv="refresh" content="{header}">'
    elif b"refresh" in reply.body.lower():
        markup = decode(reply, source.encoding)
    else:
        return None
    with suppress(ValueError):
        target = resolve(get_meta_refresh(markup, reply.url)[1] or "", reply.url)
        return target if target != reply.url and not _has_rows(source, reply, target) else None
    return None


def _has_rows(source: ListSource, reply: Reply, target: str | None) -> bool:
    """Apart from the link that says "click here if nothing happens"."""
    try:
        return any(entry.url != target for entry in extract(source, reply, utc_now()).entries)
    except SourceError:
        return False
