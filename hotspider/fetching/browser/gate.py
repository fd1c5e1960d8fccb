"""Answers each request of a page, every redirect hop included, through our own downloader.

It also keeps what a browser would from one page to the next: scripts and styles, and cookies.
"""

import asyncio
import base64
import logging
import re
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from cachetools import TLRUCache
from playwright.async_api import CDPSession, Error
from scrapy import Request

from hotspider import meta
from hotspider.errors import Cause, SourceError
from hotspider.fetching.browser.login import leaves_for_login
from hotspider.fetching.domains import is_same_site
from hotspider.fetching.login.session import SignedOut
from hotspider.fetching.requests import (
    MAX_REDIRECTS,
    REDIRECT_STATUSES,
    acting_link,
    first_url,
    request_for,
    secrets_of,
)
from hotspider.messages import Reply
from hotspider.parsing.actions import ActionGuard
from hotspider.parsing.decoding import sniff
from hotspider.parsing.urls import host_of, is_own_host, origin_of, path_and_query, resolve, web_url
from hotspider.scheduling.pace import Pace

logger = logging.getLogger(__name__)

MOST_REQUESTS = 500
MOST_AJAX_KEPT = 30
AJAX_BYTES_KEPT = 8 * 2**20
_REQUESTS_PER_HOST = 6  # as in any browser

_PAGE_LIMITS = (meta.ACCEPTS, "download_maxsize")
_AJAX = {"XHR", "Fetch"}
_ASSETS = {"Script", "Stylesheet"}
_MEDIA_TYPES = ("image/", "audio/", "video/", "font/", "text/event-stream")
# These describe the transfer, which is over, or would make Chromium save the page as a file.
_WITHHELD = {"content-encoding", "content-length", "transfer-encoding", "content-disposition"}

Fetch = Callable[[Request], Awaitable[Reply]]
Paused = dict[str, Any]
"""The parameters of the DevTools event Fetch.requestPaused."""

_ASSET_CACHE_BYTES = 32 * 2**20
_ASSET_CACHE_SECONDS = 600
MOST_COOKIES = 300

Cookie = Any  # Playwright gives one TypedDict and takes another, with the same keys


class AssetCache:
    """Spares a site from sending the same scripts and styles with each of its pages."""

    def __init__(self) -> None:
        self._replies: TLRUCache[tuple[object, ...], Reply] = TLRUCache(
            _ASSET_CACHE_BYTES, lambda _, reply, now: now + _lifetime(reply), getsizeof=_weight
        )

    def get(self, request: Request) -> Reply | None:
        return self._replies.get(_key(request))

    def put(self, request: Request, reply: Reply) -> None:
        if _weight(reply) <= _ASSET_CACHE_BYTES:
            self._replies[_key(request)] = reply


class Gate:
    """Playwright's own routes do not see redirects, so this speaks the DevTools protocol."""

    def __init__(
        self, request: Request, fetch: Fetch, assets: AssetCache, pace: Pace, is_retry: bool
    ) -> None:
        self._first, self._fetch, self._assets, self._pace = request, fetch, assets, pace
        self._is_retry = is_retry
        self._capture = request.meta[meta.RENDER].capture
        self.stays_on_page = bool(request.meta.get("dont_redirect"))
        source = request.meta.get(meta.SOURCE)
        self.guard = ActionGuard(source) if source and meta.TYPING not in request.meta else None
        """None for a sign-in, which may well pass through /logout or /approve."""
        self._answering: set[asyncio.Task[None]] = set()
        self._endless: set[asyncio.Task[None]] = set()
        self._hosts: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(_REQUESTS_PER_HOST))
        self._requests = self._page_loads = 0
        self._last_answer = time.monotonic()
        self.outcome: asyncio.Future[Reply | Exception] = asyncio.get_running_loop().create_future()
        """Set when the page's DOM no longer matters: by data, a redirect, a capture or a failure."""
        self.document: Reply | None = None
        """The page's response, or None while one is on its way."""
        self.ajax: list[Reply] = []
        self.failed_calls = 0
        """How often the page's own host has failed to give data that a script asked for."""
        self.refusal: SourceError | None = None
        """Why a request or a click was not made, which may explain what the page lacks."""

    async def open(self, session: CDPSession) -> None:
        self._session = session
        self._frame = (await session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        session.on("Fetch.requestPaused", self._on_paused)
        await session.send("Fetch.enable")

    def close(self) -> None:
        self.end(asyncio.InvalidStateError())
        for task in self._answering:
            task.cancel()

    def end(self, outcome: Reply | Exception) -> None:
        if not self.outcome.done():
            self.outcome.set_result(outcome)

    def end_signed_out(self) -> None:
        """The login middleware then signs in again."""
        self.end(Reply(url=self._first.url, body=b"", status=401))

    def quiet_seconds(self) -> float:
        return 0 if self._answering - self._endless else time.monotonic() - self._last_answer

    def expect_page(self) -> None:
        """A click may load another page, which is no redirect of this one."""
        self._page_loads = 1

    def stop_waiting(self) -> None:
        """Take the requests that are still open for long polls, which may never be answered."""
        self._endless = set(self._answering)

    def _on_paused(self, paused: Paused) -> None:
        if not self.outcome.done():
            task = asyncio.create_task(self._answer(paused))
            self._answering.add(task)
            task.add_done_callback(self._answering.discard)

    async def _answer(self, paused: Paused) -> None:
        is_page = paused["resourceType"] == "Document" and paused["frameId"] == self._frame
        try:
            await (self._load_page(paused) if is_page else self._load_part(paused))
        except SignedOut:
            self.end_signed_out()
        except Exception as error:
            self.end(error)

    async def _send(self, paused: Paused, reply: Reply | None) -> None:
        request = {"requestId": paused["requestId"]}
        with suppress(Error):  # the page has moved on
            if reply:
                await self._session.send("Fetch.fulfillRequest", request | _fulfilment(reply))
                self._last_answer = time.monotonic()
            else:
                await self._session.send("Fetch.failRequest", request | {"errorReason": "Aborted"})

    async def _load_page(self, paused: Paused) -> None:
        request = self._request_for(paused)
        if self._page_loads and leaves_for_login(self._first, request.url):
            raise SignedOut
        if self.stays_on_page and self._page_loads and request.url != self._first.url.partition("#")[0]:
            return await self._send(paused, None)
        if self._page_loads and (refusal := self._as_action(request)):
            if not self.document:  # a redirect, which is how some sites end a session
                raise SignedOut if meta.SESSION in self._first.meta else refusal
            self.refusal = self.refusal or refusal
            return await self._send(paused, None)
        self._page_loads += 1
        if self._page_loads > 1 + MAX_REDIRECTS:
            raise SourceError(Cause.REDIRECT, f"The page redirects or reloads over {MAX_REDIRECTS} times.")
        self.document = None
        del request.meta[meta.ACCEPTS]
        request.meta.update({key: self._first.meta[key] for key in _PAGE_LIMITS if key in self._first.meta})
        request.meta[meta.PAGE_LOAD] = self._is_retry or self._page_loads > 1
        try:
            reply = await self._fetch(request)
        except SourceError as error:
            if error.cause is not Cause.RATE_LIMITED:
                raise
            return self.end(Reply(url=request.url, body=b"", status=429))  # the retry middleware takes over
        if self._page_loads == 1:  # it used the render's turn, which began before the browser was ready
            self._pace.last_active = time.monotonic()
        if reply.status in REDIRECT_STATUSES and "location" in reply.headers:
            target = resolve(reply.headers["location"], request.url)
            if not (self.stays_on_page or target):
                raise SourceError(Cause.REDIRECT, "The page redirects to something that is no http(s) URL.")
            if not self.stays_on_page or target == request.url:
                return await self._send(paused, reply)
        elif _is_html(reply):
            self.document = reply
            typed = {"content-type": "text/html", **reply.headers}
            return await self._send(paused, replace(reply, headers=typed))
        # There is nothing to render, but the browser should have the cookies.
        await self._send(paused, replace(reply, status=204, body=b""))
        return self.end(reply)

    async def _load_part(self, paused: Paused) -> None:
        await self._send(paused, await self._part(paused))

    async def _part(self, paused: Paused) -> Reply | None:
        kind, url = paused["resourceType"], paused["request"]["url"]
        if not web_url(url):
            return None
        request = self._request_for(paused)
        if kind == "Other" and path_and_query(request.url)[0].endswith((".js", ".mjs")):
            kind = "Script"  # a worker's
        is_speculative = "sec-purpose" in request.meta.get(meta.HEADERS, ())
        is_frame = kind == "Document" and is_same_site(url, (self.document or self._first).url)
        if not (is_frame or kind in {*_AJAX, *_ASSETS, "Preflight"}) or is_speculative:
            return None
        self._requests += 1
        if self._requests > MOST_REQUESTS:
            raise SourceError(Cause.TOO_LARGE, f"The page made over {MOST_REQUESTS} requests.")
        is_wanted = bool(self._capture and request.method != "OPTIONS" and self._capture.search(request.url))
        if (is_frame or kind in _AJAX) and not is_wanted and (refusal := self._as_action(request)):
            self.refusal = self.refusal or refusal
            return None
        if kind in _ASSETS and not is_wanted and (cached := self._assets.get(request)):
            return cached
        is_own = host_of(request.url) == host_of(self._first.url)
        asks_for_data = is_own and kind in _AJAX and request.method == "GET"
        try:
            async with self._hosts[host_of(request.url)]:
                reply = await self._fetch(request)
        except SourceError as error:
            # After a 429 the page would show a part of its list, which must not pass for the whole.
            if is_wanted or isinstance(error, SignedOut) or (is_own and error.cause is Cause.RATE_LIMITED):
                raise
            self.failed_calls += asks_for_data and error.cause in (Cause.NETWORK, Cause.TIMEOUT)
            logger.debug("A request of a rendered page failed: %s", error)
            if error.cause in (Cause.ROBOTS, Cause.ADDRESS) and (is_own or kind in _AJAX):
                self.refusal = self.refusal or error
            return None
        self.failed_calls += asks_for_data and reply.status >= 500
        if is_wanted and 200 <= reply.status < 300:
            self.end(reply)
        elif is_frame:  # an error page or a file is no part of the page
            return (
                reply
                if reply.status in REDIRECT_STATUSES or (reply.status < 300 and _is_html(reply))
                else None
            )
        elif kind in _ASSETS:
            self._assets.put(request, reply)
        elif request.method == "GET" and reply.status == 200 and sniff(reply.body) == "json":
            size = sum(len(kept.body) for kept in (*self.ajax, reply))
            if len(self.ajax) < MOST_AJAX_KEPT and size <= AJAX_BYTES_KEPT:
                self.ajax.append(reply)
        return reply

    def _as_action(self, request: Request) -> SourceError | None:
        """The refusal of a page's own request, if that may act on the account."""
        guard, url = self.guard, request.url
        if not (guard and guard.applies_to(url)) or url == self._first.url:
            return None
        acts = request.method in ("DELETE", "PUT", "PATCH") or guard.names_action(url)
        return acting_link(url, secrets_of(self._first)) if acts else None

    def _request_for(self, paused: Paused) -> Request:
        asked, first = paused["request"], self._first
        return request_for(
            asked["url"],
            method=asked["method"],
            body=b"".join(
                base64.b64decode(part.get("bytes", "")) for part in asked.get("postDataEntries", [])
            ),
            headers=headers_for(paused, first),
            source=first.meta.get(meta.SOURCE),
            secrets=secrets_of(first),
            public_only=first.meta.get(meta.PUBLIC_ONLY, False),
            subresource=True,
            follow_redirects=False,
            accepts=lambda media_type: not media_type.startswith(_MEDIA_TYPES),
        )


def headers_for(paused: Paused, first: Request) -> dict[str, str]:
    """The browser's headers, and those of the source that asked for `first` if this goes to the same host."""
    headers = {name.lower(): value for name, value in paused["request"]["headers"].items()}
    if is_own_host(paused["request"]["url"], first_url(first)):
        own = {name.lower(): value for name, value in first.meta.get(meta.HEADERS, {}).items()}
        cookies = filter(None, (own.get("cookie"), headers.get("cookie")))
        headers |= own | ({"cookie": "; ".join(cookies)} if "cookie" in own else {})
    elif secrets_of(first) and headers.get("referer"):
        headers["referer"] = origin_of(headers["referer"]) + "/"
    return headers


def _is_html(reply: Reply) -> bool:
    is_data = sniff(reply.body) in ("json", "feed")
    return bool(reply.body) and reply.media_type in ("text/html", "application/xhtml+xml", "") and not is_data


def _fulfilment(reply: Reply) -> dict[str, Any]:
    headers = {name: values for name, values in reply.headers.items() if name not in _WITHHELD}
    lines = (f"{name}: {value}" for name, values in headers.items() for value in values.split("\n"))
    return {
        "responseCode": reply.status,
        "responsePhrase": "-",  # Chromium refuses a status for which it knows no phrase
        "binaryResponseHeaders": base64.b64encode("\0".join(lines).encode(errors="replace")).decode(),
        "body": base64.b64encode(reply.body).decode(),
    }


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


def _key(request: Request) -> tuple[object, ...]:
    # What one source, or a trusted caller, was allowed to fetch is not for the others.
    source = request.meta.get(meta.SOURCE)
    return source and source.name, request.meta.get(meta.PUBLIC_ONLY), request.url


def _weight(reply: Reply) -> int:
    return len(reply.body) + 2000


def _lifetime(reply: Reply) -> float:
    control = reply.headers.get("cache-control", "").lower()
    if reply.status != 200 or "set-cookie" in reply.headers or "no-store" in control or "no-cache" in control:
        return 0
    if max_age := re.search(r"\bmax-age=(\d{1,12})", control):
        return min(int(max_age[1]), _ASSET_CACHE_SECONDS)
    # RFC 9111, 4.2.2 allows a guess for a static file. JSONP is a script too, so it is a short one.
    return 60 if "last-modified" in reply.headers else 0
