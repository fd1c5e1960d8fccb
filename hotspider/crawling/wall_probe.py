"""Before a page is replaced by something quite different, asks whether its neighbours give the same."""

from collections.abc import Awaitable, Callable
from itertools import takewhile
from operator import eq

from scrapy.crawler import Crawler

from hotspider.content import Content
from hotspider.crawling.site_requests import site_request
from hotspider.errors import SourceError
from hotspider.fetching.fetcher import Fetcher
from hotspider.fetching.requests import REDIRECT_STATUSES
from hotspider.parsing.page import ParsedPage
from hotspider.parsing.urls import resolve
from hotspider.scheduling.site_run import SiteRun
from hotspider.scheduling.site_walls import Wording, place_of
from hotspider.storage.frontier import Frontier
from hotspider.storage.frontier_records import Target
from hotspider.storage.pages import Pages

_NEIGHBOURS = 2
_SAMPLE = 200


class WallProbe:
    """Its requests are no visits: nothing that they bring is stored, and no spider middleware sees them."""

    def __init__(self, crawler: Crawler, run: SiteRun, parse: Callable[[Content], Awaitable[ParsedPage]]):
        self._fetcher, self._run, self._parse = Fetcher(crawler), run, parse

    async def stored(self, target: Target) -> Wording:
        page = await Pages(self._fetcher.store).get(target.id) or {}
        return Wording(page.get("title", ""), page.get("text", ""))

    async def is_confirmed(self, answer: str, target: Target) -> bool:
        """The page's last visit was doubted too, and no other page is doubted for this answer."""
        pages = Pages(self._fetcher.store)
        was_doubted, is_shared = await pages.doubt(target.id, self._run.source.name, answer)
        return was_doubted and target.failures > 0 and not is_shared

    async def others_redirect_to(self, place: str, target: Target) -> bool:
        async def agrees(other: Target, reply: Content) -> bool:
            url = reply.status in REDIRECT_STATUSES and resolve(reply.headers.get("location", ""), other.url)
            return bool(url) and place_of(str(url)) == place

        return await self._all_agree(target, agrees, apart_from=place)

    async def others_have_become(self, now: Wording, before: Wording, target: Target) -> bool:
        """Only pages count that differed from this one until now."""
        if not now.replaces(before):
            return False

        async def agrees(other: Target, reply: Content) -> bool:
            if not 200 <= reply.status < 300:
                return False
            page = await self._parse(reply)
            is_alike = page.fingerprint != other.fingerprint and now.is_like(Wording(page.title, page.text))
            return is_alike and not before.is_like(await self.stored(other))

        return await self._all_agree(target, agrees)

    async def _all_agree(
        self, target: Target, agrees: Callable[[Target, Content], Awaitable[bool]], apart_from: str = ""
    ) -> bool:
        run = self._run
        others = [
            one
            for one in await Frontier(self._fetcher.store).sample(run.source.name, _SAMPLE)
            if one.share and one.host == target.host and one.id != target.id
            if place_of(one.url) != apart_from and not run.refusal(one)
        ]
        # A wall may stand around one part of a site, and leave its home page open.
        others.sort(
            key=lambda one: (sum(takewhile(bool, map(eq, one.url, target.url))), one.depth), reverse=True
        )
        for other in others[:_NEIGHBOURS]:
            request = site_request(run, other, other.url, render=run.rendering.needs_browser(other))
            try:
                if not await agrees(other, await self._fetcher.fetch(request)):
                    return False
            except SourceError:
                return False
        return bool(others)
