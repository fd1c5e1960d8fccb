"""The pages that visitors are pointing at. Each is kept, so that a click means the element that was shown."""

import asyncio
import secrets
from contextlib import suppress
from dataclasses import dataclass

from cachetools import TTLCache

from hotspider.config.lists import ListSource
from hotspider.config.source import Render
from hotspider.content import SCRIPT_WALLS, Content
from hotspider.crawling.list_reader import check_status
from hotspider.crawling.list_requests import ListRequests
from hotspider.discovery.search import MAX_BYTES
from hotspider.editing.fetches import KEPT_BYTES, PreviewFetcher, size_of
from hotspider.editing.inert import inert_copy, style_sheets
from hotspider.editing.refusals import Refused
from hotspider.errors import SourceError
from hotspider.items import utc_now
from hotspider.parsing.markup import Element, parse_html, text_of
from hotspider.parsing.text import decode

_KEPT_SECONDS = 3600
_LEAST_TEXT = 200  # a page with a script and less than this is waiting for the script


@dataclass(frozen=True)
class PageCopy:
    reply: Content
    encoding: str | None

    @property
    def is_html(self) -> bool:
        is_data = self.reply.body[:100].lstrip().startswith((b"{", b"["))  # which many sites call text/html
        return not is_data and self.reply.media_type in ("text/html", "application/xhtml+xml", "")

    def parse(self) -> Element:
        return parse_html(decode(self.reply, self.encoding))


class Copies:
    def __init__(self, fetcher: PreviewFetcher) -> None:
        self._fetcher = fetcher
        self._kept: TTLCache[str, PageCopy] = TTLCache(
            KEPT_BYTES, _KEPT_SECONDS, getsizeof=lambda copy: size_of(copy.reply)
        )

    def __getitem__(self, id: str) -> PageCopy:
        if id not in self._kept:
            raise Refused("The copy of the page has expired. Show the page again.")
        return self._kept[id]

    def get(self, id: str) -> PageCopy | None:
        return self._kept.get(id)

    async def take(self, source: ListSource) -> str:
        """Fetch the source's first page, in the browser if it needs that, and give the copy's id."""
        render = source.render and source.render.model_copy(update={"wait_for": None, "capture": None})
        copy = await self._fetch(source, render)
        if not render and source.http_method == "GET" and await asyncio.to_thread(_needs_scripts, copy):
            with suppress(SourceError):
                copy = await self._fetch(source, Render())
        check_status(copy.reply)
        if len(copy.reply.body) > MAX_BYTES:
            raise Refused("The page is too large to point at.")
        self._kept[id := secrets.token_hex()] = copy
        return id

    async def as_html(self, id: str) -> str:
        copy = self[id]
        root = await asyncio.to_thread(copy.parse)
        return await asyncio.to_thread(inert_copy, root, await style_sheets(root, copy.reply, self._fetcher))

    async def _fetch(self, source: ListSource, render: Render | None) -> PageCopy:
        requests = ListRequests(source, utc_now(), {}, public_only=False)  # the fetcher adds the guard
        for request in requests.warm_ups(render=render and Render()):
            await self._fetcher.fetch(request)
        return PageCopy(await self._fetcher.fetch(requests.page(0, render=render)), source.encoding)


def _needs_scripts(copy: PageCopy) -> bool:
    if not copy.is_html or (root := copy.parse()).find(".//script") is None:
        return False
    return copy.reply.status in SCRIPT_WALLS or len(text_of(root)) < _LEAST_TEXT
