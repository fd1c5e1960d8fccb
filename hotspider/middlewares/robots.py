"""robots.txt, by RFC 9309, on every hop of every fetch."""

import asyncio
from dataclasses import dataclass
from time import monotonic
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler

from hotspider.config.source import Source
from hotspider.config.templates import mask
from hotspider.errors import Cause, SourceError
from hotspider.fetching.requests import call_of, fetch
from hotspider.items import utc_now
from hotspider.messages import Call
from hotspider.parsing.robots import RobotsRules
from hotspider.parsing.urls import host_of, origin_of
from hotspider.services import services_of
from hotspider.storage.robots import RobotsFiles

MAX_CRAWL_DELAY = 600.0
KEEP_RULES = 3600.0
ASK_AGAIN = 60.0
_MAX_STORED = 2**20
_MAX_REMEMBERED = 2000


@dataclass(frozen=True)
class Permission:
    """What an origin's robots.txt says, or why it could not be read."""

    rules: RobotsRules | SourceError
    expires: float

    def refusal(self, url: str, source: Source | None) -> SourceError | None:
        excepted = bool(source and source.robots)
        if isinstance(self.rules, SourceError):
            error = self.rules
            if excepted and error.cause is Cause.ROBOTS_UNAVAILABLE:
                return None
            return SourceError(error.cause, error.message, error.advice)
        if self.rules.crawl_delay > MAX_CRAWL_DELAY:
            return SourceError(
                Cause.CRAWL_DELAY,
                f"The robots.txt of {host_of(url)} sets a Crawl-delay of {self.rules.crawl_delay:g} s, "
                f"above the ceiling of {MAX_CRAWL_DELAY:g} s, so the host is skipped.",
            )
        if excepted or self.rules.allows(url):
            return None
        return SourceError(
            Cause.ROBOTS,
            f"The site's robots.txt forbids {url}.",
            "Look for a feed or an API that the site does offer, or set `enabled: false`.",
        )


class RobotsMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._services = services_of(crawler)
        # By origin, and by whether the address guard was on: its refusals hold for guarded fetches only.
        self._known: dict[tuple[str, bool], Permission] = {}
        self._loading: dict[tuple[str, bool], asyncio.Task[Permission]] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> None:
        # A request that comes with its turn was checked by the scheduler an instant ago.
        if "turn" in request.meta or request.meta.get("dont_obey_robotstxt"):
            return
        call = call_of(request)
        permission = self.known(request.url, call.public_only) or await self.load(request.url, call)
        if refusal := permission.refusal(request.url, call.source):
            self._crawler.stats.inc_value("robotstxt/forbidden")
            raise SourceError(refusal.cause, mask(refusal.message, call.secrets), refusal.advice)

    def known(self, url: str, public_only: bool = False) -> Permission | None:
        permission = self._known.get((origin_of(url), public_only))
        return permission if permission and permission.expires > monotonic() else None

    async def load(self, url: str, call: Call) -> Permission:
        key = (origin_of(url), call.public_only)
        if key not in self._loading:
            self._loading[key] = asyncio.create_task(self._load(key[0], call))
            self._loading[key].add_done_callback(lambda _: self._loading.pop(key))
        return await asyncio.shield(self._loading[key])

    async def _load(self, origin: str, call: Call) -> Permission:
        try:
            permission = await self._read(origin, call)
        except SourceError as error:
            permission = Permission(_unavailable(error), monotonic() + ASK_AGAIN)
        if len(self._known) >= _MAX_REMEMBERED:
            del self._known[next(iter(self._known))]
        self._known[origin, call.public_only] = permission
        return permission

    async def _read(self, origin: str, call: Call) -> Permission:
        store = self._services.optional_store
        if copy := await store.attempt(RobotsFiles, lambda files: files.get(origin)):
            # Even an old copy says how long to wait before asking for a new one.
            rules = self._apply(origin, copy[0])
            if (left := KEEP_RULES - (utc_now() - copy[1]).total_seconds()) > 0:
                return Permission(rules, monotonic() + left)
        body = await self._download(origin, call)
        permission = Permission(self._apply(origin, body), monotonic() + KEEP_RULES)
        await store.attempt(RobotsFiles, lambda files: files.put(origin, body, utc_now()))
        return permission

    async def _download(self, origin: str, call: Call) -> bytes:
        self._crawler.stats.inc_value("robotstxt/request_count")
        asking = Call(
            url=f"{origin}/robots.txt",
            source=call.source,
            public_only=call.public_only,
            subresource=call.subresource,
        )
        try:
            reply = await fetch(self._crawler, asking, {"dont_obey_robotstxt": True, "dont_retry": True})
        except SourceError as error:
            if error.cause is Cause.REDIRECT:  # section 2.3.1.2: as if there were none
                return b""
            raise
        if reply.status >= 500:
            raise SourceError(Cause.HTTP, f"{asking.url} answers HTTP {reply.status}.")
        return reply.body[:_MAX_STORED] if reply.status < 300 else b""

    def _apply(self, origin: str, body: bytes) -> RobotsRules:
        rules = RobotsRules(body, f"{origin}/robots.txt")
        if rules.crawl_delay <= MAX_CRAWL_DELAY:
            self._services.hosts[host_of(origin)].set_crawl_delay(origin, rules.crawl_delay)
        return rules


def _unavailable(error: SourceError) -> SourceError:
    if error.cause in (Cause.ADDRESS, Cause.RATE_LIMITED):
        return error
    return SourceError(
        Cause.ROBOTS_UNAVAILABLE,
        error.message,
        "Nothing is fetched from a site until its robots.txt can be read; try again later.",
    )
