"""Scrolls and clicks through a page as a reader does, and keeps the views whose rows it then takes away."""

import asyncio
import re
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Protocol

from playwright.async_api import Frame
from scrapy import Request

from hotspider import meta
from hotspider.config.lists import ListSource
from hotspider.config.source import Render
from hotspider.errors import Cause, Notice, SourceError
from hotspider.fetching.browser.document import MOST_DOM_CHARACTERS, PageDocument, as_xpath
from hotspider.fetching.browser.gate import Gate
from hotspider.items import utc_now
from hotspider.messages import Reply
from hotspider.parsing.actions import ACTS, ADVICE, element_acts, is_sent_as_form
from hotspider.parsing.documents import find_rows
from hotspider.parsing.rows import Extractor
from hotspider.parsing.views import RowName, row_names, with_views

_LEADS_ON = re.compile(
    r"next|more|older|forward|pag(er|in)|(arrow|chevron)-right|[>›»→]|下一?[页頁]|更多|换一|換一|次へ|다음"
    r"|suivant|weiter|siguiente",
    re.IGNORECASE,
)
_TAB = re.compile(r"\btabs?\b", re.IGNORECASE)


class RestingPage(Protocol):
    def settle(self, briefly: bool = False, hastily: bool = False) -> Awaitable[None]: ...

    def view(self) -> Awaitable[Reply]: ...


@dataclass(frozen=True)
class _View:
    reply: Reply
    rows: frozenset[RowName]


@dataclass(frozen=True)
class _Button:
    frame: Frame
    index: int
    leads_on: bool
    """Its words say that it brings further rows."""


class _LimitReached(Exception):
    """Its argument ends the sentence "The browser stopped…"."""


class _EnoughRows(Exception):
    """The list has as many as its `limit`."""


class Gathering:
    def __init__(self, request: Request, page: RestingPage, document: PageDocument, gate: Gate) -> None:
        self._page, self._document, self._gate = page, document, gate
        self._render: Render = request.meta[meta.RENDER]
        source = request.meta.get(meta.SOURCE)
        self._list = source if isinstance(source, ListSource) and not self._render.capture else None
        self._stopped: Notice | None = None
        self._failed_calls = 0
        """How many had failed when rows last came."""
        self._recycles = False
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._views: list[_View] = []
        self._latest: _View | None = None
        self._seen: set[RowName] = set()
        self._scrolls = 0
        self._counter = Extractor(self._list, utc_now()) if self._list and self._list.limit else None

    async def run(self, deadline: float) -> None:
        """`deadline` is by the loop's clock."""
        try:
            async with asyncio.timeout_at(deadline):
                selector = self._render.click
                button = await self._button(selector) if selector else None
                # A tab must not wait for the end of a list that may have none.
                await self._read_screens(is_once=bool(button and not button.leads_on))
                if selector:
                    await self._click_through(selector)
            if self._list and self._gate.failed_calls > self._failed_calls:
                self._stopped = Notice(
                    "The site failed when its page asked for more rows.", "Try again later."
                )
        except TimeoutError:
            self._stopped = _stopped(f"at `timeout`, which is {self._render.timeout:g}s")
        except _LimitReached as limit:
            self._stopped = _stopped(str(limit))
        except _EnoughRows:
            pass

    async def whole(self, last: Reply) -> Reply:
        """The last view, with the earlier ones if it lacks any of their rows."""
        if not self._seen <= (await self._named(last)).rows:
            last = with_views(last, (view.reply for view in self._views))
        return replace(last, cut_short=self._stopped)

    async def _click_through(self, selector: str) -> None:
        clicks, most = 0, self._render.max_clicks
        while button := await self._button(selector):
            # What replaces the rows once, stays, and is not called "Next" is a tab: it chooses the list.
            may_be_tab = clicks == 1 and len(self._views) > 1 and not button.leads_on
            if clicks == most and not may_be_tab:
                raise _LimitReached(f"at `max_clicks`, which is {most}")
            if clicks == most or not await self._click(button):
                if may_be_tab:
                    self._start_afresh()
                    await self._go_to_top()
                    await self._read_screens()
                return
            clicks += 1

    async def _click(self, button: _Button) -> bool:
        """Whether that brought anything."""
        size, seen = await self._document.call_all("size"), len(self._seen)
        self._gate.expect_page()
        await self._document.call_all("expectChange")
        await self._document.call(button.frame, "click", button.index)
        await self._page.settle()
        has_grown = await self._document.call_all("size") != size
        if self._latest and not self._latest.rows <= (await self._look()).rows:
            await self._go_to_top()
        await self._read_screens(may_be_enough=button.leads_on)
        return len(self._seen) > seen or (has_grown and not seen)

    async def _go_to_top(self) -> None:
        if self._render.scroll:
            await self._document.call_all("scrollToTop")
            await self._page.settle(briefly=True)

    async def _button(self, selector: str) -> _Button | None:
        guard = self._gate.guard
        for frame in list(self._document.frames()):
            found = await self._document.call(frame, "buttons", as_xpath(selector))
            for index, (attributes, text, url) in enumerate(found or ()):
                if not (
                    guard
                    and guard.applies_to(url)
                    and (element_acts(attributes, text) or is_sent_as_form(attributes))
                ):
                    words = " ".join([text, *attributes.values()])
                    return _Button(frame, index, bool(_LEADS_ON.search(words) and not _TAB.search(words)))
                message = f"`{selector}` matches a button that is not clicked: it {ACTS}."
                self._gate.refusal = SourceError(Cause.ADDRESS, message, ADVICE)
        return None

    async def _read_screens(self, may_be_enough: bool = False, is_once: bool = False) -> None:
        """Take what is shown. With `scroll`, go down to the bottom for as long as that moves away."""
        await self._keep(await self._look(), may_be_enough)
        while self._render.scroll:
            size, seen = await self._document.call_all("size"), len(self._seen)
            await self._scroll_to_bottom()
            has_rows, has_grown = len(self._seen) > seen, await self._document.call_all("size") != size
            if is_once or not (has_rows or has_grown):
                return
            is_at_end = all(await self._document.call_all("isAtBottom"))
            if is_at_end and not has_grown:
                return  # it showed other rows in the same room, and that has ended
            self._scrolls += 1
            if self._scrolls >= self._render.max_scrolls:
                if not is_at_end and (has_rows or not seen):
                    raise _LimitReached(f"at `max_scrolls`, which is {self._render.max_scrolls}")
                return

    async def _scroll_to_bottom(self) -> None:
        """A screen at a time. It hurries until the page is seen to take rows away."""
        await self._document.call_all("aimAtBottom")
        has_more = True
        while has_more:
            await self._document.call_all("expectChange")
            has_more = any(await self._document.call_all("scrollOn"))
            is_hasty = has_more and not self._recycles
            await self._page.settle(briefly=is_hasty, hastily=is_hasty)
            if is_hasty and self._latest and (await self._look()).rows == self._latest.rows:
                continue
            if is_hasty:
                await self._page.settle()
            view = await self._look()
            if not self._recycles and self._latest and not self._latest.rows <= view.rows:
                self._recycles = has_more = True  # haste may have passed over some rows
                await self._document.call_all("scrollBack")
                await self._page.settle(briefly=True)
                view = await self._look()
            await self._keep(view, may_be_enough=not self._render.click)
            await self._document.call_all("keepPlace")

    async def _look(self) -> _View:
        if not self._list:
            return _View(Reply(url="", body=b""), frozenset())
        return await self._named(await self._page.view())

    async def _named(self, reply: Reply) -> _View:
        if self._latest and self._latest.reply.body == reply.body:
            return self._latest
        rows = frozenset[RowName]()
        if source := self._list:
            with suppress(SourceError):  # whoever reads the reply reports that
                rows = await asyncio.to_thread(lambda: frozenset(row_names(find_rows(source, reply).nodes)))
        return _View(reply, rows)

    async def _keep(self, view: _View, may_be_enough: bool) -> None:
        self._latest = view
        if view.rows <= self._seen:
            return
        if self._views and self._views[-1].rows <= view.rows:
            self._views.pop()
        if sum(len(one.reply.body) for one in (*self._views, view)) > MOST_DOM_CHARACTERS:
            raise _LimitReached(f"when it had kept {MOST_DOM_CHARACTERS >> 20} MB of the page")
        self._views.append(view)
        self._seen |= view.rows
        self._failed_calls = self._gate.failed_calls
        if self._counter:
            with suppress(SourceError):
                await asyncio.to_thread(self._counter.add_page, view.reply)
            if self._counter.is_full and may_be_enough:
                raise _EnoughRows


def _stopped(where: str) -> Notice:
    advice = "Set `limit` to say how many rows are enough, or allow more under `render`."
    return Notice(f"The browser stopped {where}, before the end of the list.", advice)
