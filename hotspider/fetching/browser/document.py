"""A page as one document, with its open shadow roots and the frames of its own site."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from parsel import css2xpath
from playwright.async_api import Error, Frame, Page

from hotspider.config.selectors import is_xpath
from hotspider.errors import Cause, SourceError
from hotspider.fetching.domains import is_same_site

MOST_DOM_CHARACTERS = 32 * 2**20
_FRAME_PLACE = re.compile(r"<!--hotspider-frame (\d+)-->")
_GONE = re.compile("Execution context was destroyed|[Ff]rame (was|has been|got) detached")


class PageDocument:
    def __init__(self, page: Page) -> None:
        self._page = page

    def frames(self, top: Frame | None = None) -> Iterator[Frame]:
        yield (top := top or self._page.main_frame)
        for child in self._children(top):
            yield from self.frames(child)

    async def call(self, frame: Frame, method: str, *arguments: Any) -> Any:
        """Call a method of observer.js. None if the frame's page is being replaced."""
        try:
            return await frame.evaluate(f"given => window.__hotspider?.{method}(...given)", list(arguments))
        except Error as error:
            if _GONE.search(error.message):
                return None
            raise

    async def call_all(self, method: str, *arguments: Any) -> list[Any]:
        return [await self.call(frame, method, *arguments) for frame in list(self.frames())]

    async def matches(self, selector: str) -> bool:
        return any(await self.call_all("matches", as_xpath(selector)))

    async def html(self, in_view_order: bool, frame: Frame | None = None) -> str | None:
        """None if the page is being replaced. `in_view_order` sorts rows that a script has positioned."""
        frame, inner = frame or self._page.main_frame, dict[str, str]()
        for number, child in enumerate(self._children(frame)):
            with suppress(Error):  # it has been removed meanwhile
                owner = await child.frame_element()
                if await owner.evaluate("(owner, n) => window.__hotspider.number(owner, n)", number):
                    inner[str(number)] = await self.html(in_view_order, child) or ""
        html: str | None = await self.call(frame, "html", MOST_DOM_CHARACTERS + 1, in_view_order)
        if html and len(html) + sum(map(len, inner.values())) > MOST_DOM_CHARACTERS:
            raise SourceError(Cause.TOO_LARGE, f"The rendered page is over {MOST_DOM_CHARACTERS >> 20} MB.")
        return html and _FRAME_PLACE.sub(lambda place: inner.pop(place[1], ""), html)

    def _children(self, frame: Frame) -> list[Frame]:
        return [
            child
            for child in frame.child_frames
            if not child.is_detached()
            and (child.url == "about:srcdoc" or is_same_site(child.url, self._page.url))
        ]


def as_xpath(selector: str) -> str:
    """So that CSS means what it does in `rows`, `:contains()` included."""
    return selector if is_xpath(selector) else css2xpath(selector)
