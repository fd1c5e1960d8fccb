"""Reads and remembers each origin's robots.txt, by RFC 9309. Runs and workers share the stored copy."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from time import monotonic
from typing import Self

from cachetools import FIFOCache
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.robotstxt import RobotParser
from scrapy.utils.misc import build_from_crawler, load_object
from scrapy.utils.python import to_unicode

from hotspider import meta
from hotspider.config.source import Source
from hotspider.errors import Cause, SourceError
from hotspider.fetching.fetcher import Fetcher
from hotspider.fetching.requests import request_for
from hotspider.items import utc_now
from hotspider.parsing.robots import RobotsRules, agent_names
from hotspider.parsing.urls import host_of, origin_of
from hotspider.services import Services, Shared, is_chosen
from hotspider.storage.clock import is_ahead
from hotspider.storage.robots import RobotsFiles

KEEP_RULES = 3600.0
_MAX_STORED_BYTES = 2**20
_MAX_ORIGINS_REMEMBERED = 2000

_Route = tuple[str, bool, object]
"""An origin, whether the address guard was on, and the source's proxy. A failure holds for that alone."""

MAX_CRAWL_DELAY = 600.0
ASK_AGAIN = 60.0
"""The seconds after which a robots.txt that could not be read is asked for again."""


class Rfc9309Parser(RobotParser):
    """Our rules behind Scrapy's interface, for the receivers of `robots_parsed`."""

    def __init__(self, body: bytes) -> None:
        self._body = body

    @classmethod
    def from_crawler(cls, crawler: Crawler, robotstxt_body: bytes) -> Self:
        return cls(robotstxt_body)

    def allowed(self, url: str | bytes, user_agent: str | bytes) -> bool:
        return self._rules(user_agent).allows(to_unicode(url))

    def crawl_delay(self, user_agent: str | bytes) -> float | None:
        return self._rules(user_agent).crawl_delay or None

    def _rules(self, user_agent: str | bytes) -> RobotsRules:
        return RobotsRules(self._body, "", agent_names(to_unicode(user_agent)))


@dataclass(frozen=True, kw_only=True)
class Permission:
    """What an origin's robots.txt lets us do."""

    expires: float
    allows: Callable[[str], bool] = bool
    crawl_delay: float = 0.0
    sitemaps: Sequence[str] = ()
    error: SourceError | None = None
    """Why the file could not be read."""

    def refusal(self, url: str, source: Source | None) -> SourceError | None:
        excepted = bool(source and source.robots)
        if error := self.error:
            if excepted and error.cause is Cause.ROBOTS_UNAVAILABLE:
                return None
            return SourceError(error.cause, error.message, error.advice)
        if self.crawl_delay > MAX_CRAWL_DELAY:
            return SourceError(
                Cause.CRAWL_DELAY,
                f"The robots.txt of {host_of(url)} sets a Crawl-delay of {self.crawl_delay:g} s, "
                f"above the ceiling of {MAX_CRAWL_DELAY:g} s, so the host is skipped.",
            )
        if excepted or self.allows(url):
            return None
        return SourceError(
            Cause.ROBOTS,
            f"The site's robots.txt forbids {url}.",
            "Look for a feed or an API that the site does offer, or set `enabled: false`.",
        )


class Robots(Shared):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        settings = crawler.settings
        self._user_agent = settings["ROBOTSTXT_USER_AGENT"] or settings["USER_AGENT"] or ""
        self.agent = agent_names(self._user_agent)
        self.is_obeyed = False  # until the middleware says so: it may be turned off
        self._parser = (
            load_object(settings["ROBOTSTXT_PARSER"]) if is_chosen(settings, "ROBOTSTXT_PARSER") else None
        )
        self._known: FIFOCache[_Route, Permission] = FIFOCache(_MAX_ORIGINS_REMEMBERED)
        self._loading: dict[_Route, asyncio.Task[Permission]] = {}

    def known(self, url: str, public_only: bool = False, proxy: object = None) -> Permission | None:
        permission = self._known.get((origin_of(url), public_only, proxy))
        return permission if permission and permission.expires > monotonic() else None

    async def permission(self, request: Request) -> Permission:
        source = request.meta.get(meta.SOURCE)
        key = (origin_of(request.url), bool(request.meta.get(meta.PUBLIC_ONLY)), source and source.proxy)
        if permission := self.known(*key):
            return permission
        if key not in self._loading:
            self._loading[key] = asyncio.create_task(self._load(key, request))
            self._loading[key].add_done_callback(lambda _: self._loading.pop(key))
        return await asyncio.shield(self._loading[key])

    async def _load(self, key: _Route, request: Request) -> Permission:
        try:
            permission = await self._read(key[0], request)
        except SourceError as error:
            permission = Permission(expires=monotonic() + ASK_AGAIN, error=_unavailable(error))
        if not self.is_obeyed:  # a site crawl still reads it, for its sitemaps
            permission = Permission(expires=permission.expires, sitemaps=permission.sitemaps)
        self._known[key] = permission
        return permission

    async def _read(self, origin: str, request: Request) -> Permission:
        store, signal = Services.of(self.crawler).optional_store, self.crawler.signals
        body, left = b"", 0.0
        if copy := await store.attempt(RobotsFiles, lambda files: files.get(origin)):
            body, left = copy[0], KEEP_RULES - (utc_now() - copy[1]).total_seconds()
        if left <= 0 or (copy and is_ahead(copy[1])):
            self._apply(origin, body)  # even an old copy says how long to wait before asking for a new one
            body, left = await self._download(origin, request), KEEP_RULES
        permission = replace(self._apply(origin, body), expires=monotonic() + left)
        if left == KEEP_RULES:
            await store.attempt(RobotsFiles, lambda files: files.put(origin, body, utc_now()))
        parser = build_from_crawler(self._parser or Rfc9309Parser, self.crawler, body)
        await signal.send_catch_log_async(signals.robots_parsed, robotparser=parser, request=request)
        if self._parser:
            return replace(permission, allows=lambda url: parser.allowed(url, self._user_agent))
        return permission

    async def _download(self, origin: str, request: Request) -> bytes:
        stats = self.crawler.stats
        stats.inc_value("robotstxt/request_count")
        asking = request_for(
            f"{origin}/robots.txt",
            source=request.meta.get(meta.SOURCE),
            public_only=request.meta.get(meta.PUBLIC_ONLY, False),
            subresource=request.meta.get(meta.SUBRESOURCE, False),
        )
        asking.meta.update(dont_obey_robotstxt=True, dont_retry=True)
        try:
            reply = await Fetcher(self.crawler).fetch(asking)
        except SourceError as error:
            if error.cause is Cause.REDIRECT:  # section 2.3.1.2: as if there were none
                return b""
            raise
        stats.inc_value("robotstxt/response_count")
        stats.inc_value(f"robotstxt/response_status_count/{reply.status}")
        if reply.status >= 500:
            raise SourceError(Cause.HTTP, f"{asking.url} answers HTTP {reply.status}.")
        return reply.body[:_MAX_STORED_BYTES] if reply.status < 300 else b""

    def _apply(self, origin: str, body: bytes) -> Permission:
        rules = RobotsRules(body, f"{origin}/robots.txt", self.agent)
        if self.is_obeyed and rules.crawl_delay <= MAX_CRAWL_DELAY:
            Services.of(self.crawler).hosts[host_of(origin)].set_crawl_delay(origin, rules.crawl_delay)
        return Permission(
            expires=0, allows=rules.allows, crawl_delay=rules.crawl_delay, sitemaps=rules.sitemaps
        )


def _unavailable(error: SourceError) -> SourceError:
    if error.cause in (Cause.ADDRESS, Cause.RATE_LIMITED, Cause.PROXY, Cause.CONFIG):
        return error
    return SourceError(
        Cause.ROBOTS_UNAVAILABLE,
        error.message,
        "Nothing is fetched from a site until its robots.txt can be read; try again later.",
    )
