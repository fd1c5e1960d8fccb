"""The pages that visitors are pointing at. Each is kept, so that a click means the element that was shown."""

import asyncio
import re
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from cachetools import TTLCache

from hotspider import meta
from hotspider.config.catalogue import Catalogue
from hotspider.config.lists import ListSource
from hotspider.config.sites import SiteSource
from hotspider.config.source import Render
from hotspider.discovery.search import MAX_BYTES
from hotspider.editing.inert import inert_copy, style_sheets
from hotspider.editing.refusals import EditRefused
from hotspider.errors import SourceError
from hotspider.fetching.runtime import LazyFetcher
from hotspider.fetching.sharing import SharedFetches, was_crawled_since
from hotspider.health.responses import check_status
from hotspider.items import utc_now
from hotspider.lists.requests import ListRequests
from hotspider.messages import Reply
from hotspider.parsing.decoding import decode
from hotspider.parsing.markup import Element, parse_html, text_of
from hotspider.storage.store import Store

if TYPE_CHECKING:
    from scrapy import Request

_KEPT_SECONDS = 3600

KEPT_BYTES = 64 * 2**20


@dataclass(frozen=True)
class PageCopy:
    reply: Reply
    encoding: str | None
    without_scripts: "PageCopy | None" = None
    """If scripts were run that the source does not ask for."""

    @property
    def is_html(self) -> bool:
        is_data = self.reply.body[:100].lstrip().startswith((b"{", b"["))  # which many sites call text/html
        return not is_data and self.reply.media_type in ("text/html", "application/xhtml+xml", "")

    def parse(self) -> Element:
        return parse_html(decode(self.reply, self.encoding))

    def needs_scripts_for(self, text: str) -> bool:
        plain = self.without_scripts
        if not plain:
            return False
        known = set(re.findall(r"\w+", text_of(plain.parse()).casefold()))
        return not known.issuperset(re.findall(r"\w+", text.casefold()))


class PreviewFetcher:
    """Fetches under the address guard, and once for all the attempts at one page."""

    def __init__(
        self, store: Store, catalogue: Callable[[], Awaitable[Catalogue]], *, allow_private: bool
    ) -> None:
        self._fetcher, self._allow_private = LazyFetcher(store), allow_private
        self._shared, self._was_crawled_since = SharedFetches(), partial(was_crawled_since, store, catalogue)

    async def fetch(self, request: "Request") -> Reply:
        keys = request.meta
        if not self._allow_private:
            keys[meta.PUBLIC_ONLY] = True
        manner = repr([keys.get(name) for name in (meta.HEADERS, meta.RENDER, meta.PUBLIC_ONLY)])
        key = (request.method, request.url, request.body, manner)

        async def download() -> tuple[Reply, int]:
            reply = await self._fetcher.fetch(request)
            return reply, size_of(reply)

        # A failure or a refusal is not kept: the next edit may mend it, say with a `warm_up`.
        try:
            reply, _ = await self._shared.fetch(key, download, partial(self._was_crawled_since, request.url))
        except SourceError:
            self._shared.forget(key)
            raise
        if reply.status != 200:
            self._shared.forget(key)
        return reply

    def forget(self) -> None:
        """For when a page may have changed since it was fetched."""
        self._shared.clear()

    async def close(self) -> None:
        await self._fetcher.close()


class Copies:
    def __init__(self, fetcher: PreviewFetcher) -> None:
        self._fetcher = fetcher
        self._kept: TTLCache[str, PageCopy] = TTLCache(KEPT_BYTES, _KEPT_SECONDS, getsizeof=_size_of_copy)

    def __getitem__(self, id: str) -> PageCopy:
        if id not in self._kept:
            raise EditRefused("The copy of the page has expired. Show the page again.")
        return self._kept[id]

    def get(self, id: str) -> PageCopy | None:
        return self._kept.get(id)

    async def take(self, source: ListSource | SiteSource) -> str:
        """Fetch the source's first page, in the browser if its scripts add text, and give the copy's id."""
        render = source.render and source.render.model_copy(update={"wait_for": None, "capture": None})
        copy = await self._fetch(source, render)
        is_get = isinstance(source, SiteSource) or source.http_method == "GET"
        if not render and is_get and await asyncio.to_thread(_has_scripts, copy):
            with suppress(SourceError):
                scripted = replace(await self._fetch(source, Render()), without_scripts=copy)
                copy = scripted if await asyncio.to_thread(_shows_more, scripted) else copy
        check_status(copy.reply)
        if len(copy.reply.body) > MAX_BYTES:
            raise EditRefused("The page is too large to point at.")
        self._kept[id := secrets.token_hex()] = copy
        return id

    async def as_html(self, id: str) -> str:
        copy = self[id]
        root = await asyncio.to_thread(copy.parse)
        return await asyncio.to_thread(inert_copy, root, await style_sheets(root, copy.reply, self._fetcher))

    async def _fetch(self, source: ListSource | SiteSource, render: Render | None) -> PageCopy:
        if isinstance(source, SiteSource):
            from hotspider.sites.requests import first_page_request

            request = first_page_request(source.model_copy(update={"render": render}))
            return PageCopy(await self._fetcher.fetch(request), source.encoding)
        requests = ListRequests(source, utc_now(), {}, public_only=False)  # the fetcher adds the guard
        for request in requests.warm_ups(render=render and Render()):
            await self._fetcher.fetch(request)
        return PageCopy(await self._fetcher.fetch(requests.page(0, render=render)), source.encoding)


def _has_scripts(copy: PageCopy) -> bool:
    return copy.is_html and copy.parse().find(".//script") is not None


def _shows_more(scripted: PageCopy) -> bool:
    return scripted.reply.status == 200 and scripted.needs_scripts_for(text_of(scripted.parse()))


def _size_of_copy(copy: PageCopy) -> int:
    return min(KEPT_BYTES, sum(size_of(one.reply) for one in (copy, copy.without_scripts) if one))


def size_of(reply: Reply) -> int:
    """As a cache counts it. No reply is too large to keep: it then pushes out all the others."""
    return min(KEPT_BYTES, 1000 + sum(len(one.body) for one in (reply, *reply.ajax)))
