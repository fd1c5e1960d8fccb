"""What a browser would remember from one page to the next: cookies, and scripts and styles."""

import re
from collections.abc import Iterable
from typing import Any

from cachetools import TLRUCache
from scrapy import Request

from hotspider import meta
from hotspider.content import Content

CACHE_BYTES = 32 * 2**20
CACHE_SECONDS = 600
MOST_COOKIES = 300

Cookie = Any  # Playwright gives one TypedDict and takes another, with the same keys


class CookieJar:
    """One source's cookies. Renders overlap, so each gives back only what it changed."""

    def __init__(self) -> None:
        self._cookies: dict[tuple[str, ...], Cookie] = {}

    def all(self) -> list[Cookie]:
        return list(self._cookies.values())

    def update(self, before: Iterable[Cookie], after: Iterable[Cookie]) -> None:
        old, new = _by_identity(before), _by_identity(after)
        for identity in old.keys() - new.keys():
            self._cookies.pop(identity, None)
        self._cookies.update({identity: each for identity, each in new.items() if each != old.get(identity)})
        for identity in list(self._cookies)[:-MOST_COOKIES]:
            del self._cookies[identity]


def _by_identity(cookies: Iterable[Cookie]) -> dict[tuple[str, ...], Cookie]:
    return {(cookie["domain"], cookie["path"], cookie["name"]): cookie for cookie in cookies}


class AssetCache:
    """Spares a site from sending the same scripts and styles with each of its pages."""

    def __init__(self) -> None:
        self._replies: TLRUCache[tuple[object, ...], Content] = TLRUCache(
            CACHE_BYTES, lambda _, reply, now: now + _lifetime(reply), getsizeof=_weight
        )

    def get(self, request: Request) -> Content | None:
        return self._replies.get(_key(request))

    def put(self, request: Request, reply: Content) -> None:
        if _weight(reply) <= CACHE_BYTES:
            self._replies[_key(request)] = reply


def _key(request: Request) -> tuple[object, ...]:
    # What one source, or a trusted caller, was allowed to fetch is not for the others.
    source = request.meta.get(meta.SOURCE)
    return source and source.name, request.meta.get(meta.PUBLIC_ONLY), request.url


def _weight(reply: Content) -> int:
    return len(reply.body) + 2000


def _lifetime(reply: Content) -> float:
    control = reply.headers.get("cache-control", "").lower()
    if reply.status != 200 or "set-cookie" in reply.headers or "no-store" in control or "no-cache" in control:
        return 0
    if max_age := re.search(r"\bmax-age=(\d{1,12})", control):
        return min(int(max_age[1]), CACHE_SECONDS)
    # RFC 9111, 4.2.2 allows a guess for a static file. JSONP is a script too, so it is a short one.
    return 60 if "last-modified" in reply.headers else 0
