"""Answers each request of a page, every redirect hop included, through our own downloader."""

import asyncio
import base64
import logging
import re
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from playwright.async_api import CDPSession, Error

from hotspider.content import Content
from hotspider.errors import Cause, SourceError
from hotspider.fetching.browser.memory import AssetCache
from hotspider.messages import Call
from hotspider.middlewares.headers import is_own_host
from hotspider.middlewares.redirects import MAX_REDIRECTS, REDIRECT_STATUSES
from hotspider.parsing.urls import host_of, origin_of, path_and_query, resolve
from hotspider.scheduling.pace import Pace

logger = logging.getLogger(__name__)

MOST_REQUESTS = 500
MOST_AJAX_KEPT = 30
AJAX_BYTES_KEPT = 8 * 2**20
_REQUESTS_PER_HOST = 6  # as in any browser

_AJAX = {"XHR", "Fetch"}
_ASSETS = {"Script", "Stylesheet"}
_MEDIA_TYPES = ("image/", "audio/", "video/", "font/", "text/event-stream")
# These describe the transfer, which is over, or would make Chromium save the page as a file.
_WITHHELD = {"content-encoding", "content-length", "transfer-encoding", "content-disposition"}
_STARTS_AS_JSON = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:\{\s*["}]|\[\s*[]["{\d])')
_STARTS_AS_FEED = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<\?[^>]*>\s*)*<(?:rss|feed|rdf:RDF|urlset|sitemapindex)\b"
)

Fetch = Callable[[Call], Awaitable[Content]]
Paused = dict[str, Any]
"""The parameters of the DevTools event Fetch.requestPaused."""


class Gate:
    """Playwright's own routes do not see redirects, so this speaks the DevTools protocol."""

    def __init__(self, call: Call, fetch: Fetch, assets: AssetCache, pace: Pace) -> None:
        self._call, self._fetch, self._assets, self._pace = call, fetch, assets, pace
        self._capture = call.render.capture if call.render else None
        self._answering: set[asyncio.Task[None]] = set()
        self._endless: set[asyncio.Task[None]] = set()
        self._hosts: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(_REQUESTS_PER_HOST))
        self._requests = self._page_loads = 0
        self._last_answer = time.monotonic()
        self.outcome: asyncio.Future[Content | Exception] = asyncio.get_running_loop().create_future()
        """Set when the page's DOM no longer matters: by data, a redirect, a capture or a failure."""
        self.document: Content | None = None
        """The page's response, or None while one is on its way."""
        self.ajax: list[Content] = []
        self.refusal: SourceError | None = None
        """Why an Ajax call was not made, which may explain what the page lacks."""

    async def open(self, session: CDPSession) -> None:
        self._session = session
        self._frame = (await session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        session.on("Fetch.requestPaused", self._on_paused)
        await session.send("Fetch.enable")

    def close(self) -> None:
        self.end(asyncio.InvalidStateError())
        for task in self._answering:
            task.cancel()

    def end(self, outcome: Content | Exception) -> None:
        if not self.outcome.done():
            self.outcome.set_result(outcome)

    def quiet_seconds(self) -> float:
        return 0 if self._answering - self._endless else time.monotonic() - self._last_answer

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
        except Exception as error:
            self.end(error)

    async def _send(self, paused: Paused, reply: Content | None) -> None:
        request = {"requestId": paused["requestId"]}
        with suppress(Error):  # the page has moved on
            if reply:
                await self._session.send("Fetch.fulfillRequest", request | _fulfilment(reply))
                self._last_answer = time.monotonic()
            else:
                await self._session.send("Fetch.failRequest", request | {"errorReason": "Aborted"})

    async def _load_page(self, paused: Paused) -> None:
        first = self._call
        call = replace(self._call_for(paused), max_size=first.max_size, accepts=first.accepts)
        if not first.follow_redirects and self._page_loads and call.url != first.url.partition("#")[0]:
            return await self._send(paused, None)
        self._page_loads += 1
        if self._page_loads > 1 + MAX_REDIRECTS:
            raise SourceError(Cause.REDIRECT, f"The page redirects or reloads over {MAX_REDIRECTS} times.")
        self.document = None
        try:
            reply = await self._fetch(replace(call, page_load=first.page_load or self._page_loads > 1))
        except SourceError as error:
            if error.cause is not Cause.RATE_LIMITED:
                raise
            return self.end(Content(url=call.url, body=b"", status=429))  # the retry middleware takes over
        if self._page_loads == 1:  # it used the render's turn, which began before the browser was ready
            self._pace.last_active = time.monotonic()
        if reply.status in REDIRECT_STATUSES and "location" in reply.headers:
            target = resolve(reply.headers["location"], call.url)
            if first.follow_redirects and not target:
                raise SourceError(Cause.REDIRECT, "The page redirects to something that is no http(s) URL.")
            if first.follow_redirects or target == call.url:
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

    async def _part(self, paused: Paused) -> Content | None:
        kind, call = paused["resourceType"], self._call_for(paused)
        if kind == "Other" and path_and_query(call.url)[0].endswith((".js", ".mjs")):
            kind = "Script"  # a worker's
        is_speculative = "sec-purpose" in call.headers
        if kind not in {*_AJAX, *_ASSETS, "Preflight"} or is_speculative or not resolve(call.url, call.url):
            return None
        self._requests += 1
        if self._requests > MOST_REQUESTS:
            raise SourceError(Cause.TOO_LARGE, f"The page made over {MOST_REQUESTS} requests.")
        is_wanted = bool(self._capture and call.method != "OPTIONS" and self._capture.search(call.url))
        if kind in _ASSETS and not is_wanted and (cached := self._assets.get(call)):
            return cached
        try:
            async with self._hosts[host_of(call.url)]:
                reply = await self._fetch(call)
        except SourceError as error:
            is_own = host_of(call.url) == host_of(self._call.url)
            # After a 429 the page would show a part of its list, which must not pass for the whole.
            if is_wanted or (is_own and error.cause is Cause.RATE_LIMITED):
                raise
            logger.debug("A request of a rendered page failed: %s", error)
            if error.cause in (Cause.ROBOTS, Cause.ADDRESS) and (is_own or kind in _AJAX):
                self.refusal = self.refusal or error
            return None
        if is_wanted and 200 <= reply.status < 300:
            self.end(reply)
        elif kind in _ASSETS:
            self._assets.put(call, reply)
        elif call.method == "GET" and reply.status == 200 and _STARTS_AS_JSON.match(reply.body):
            size = sum(len(kept.body) for kept in (*self.ajax, reply))
            if len(self.ajax) < MOST_AJAX_KEPT and size <= AJAX_BYTES_KEPT:
                self.ajax.append(reply)
        return reply

    def _call_for(self, paused: Paused) -> Call:
        request, first = paused["request"], self._call
        headers = {name.lower(): value for name, value in request["headers"].items()}
        if is_own_host(request["url"], first.url):
            own = {name.lower(): value for name, value in first.headers.items()}
            cookies = filter(None, (own.get("cookie"), headers.get("cookie")))
            headers |= own | ({"cookie": "; ".join(cookies)} if "cookie" in own else {})
        elif first.secrets and headers.get("referer"):
            headers["referer"] = origin_of(headers["referer"]) + "/"
        return Call(
            url=request["url"],
            method=request["method"],
            body=b"".join(
                base64.b64decode(part.get("bytes", "")) for part in request.get("postDataEntries", [])
            ),
            headers=headers,
            source=first.source,
            secrets=first.secrets,
            public_only=first.public_only,
            subresource=True,
            follow_redirects=False,
            accepts=lambda media_type: not media_type.startswith(_MEDIA_TYPES),
        )


def _is_html(reply: Content) -> bool:
    is_data = _STARTS_AS_JSON.match(reply.body) or _STARTS_AS_FEED.match(reply.body)
    return bool(reply.body) and reply.media_type in ("text/html", "application/xhtml+xml", "") and not is_data


def _fulfilment(reply: Content) -> dict[str, Any]:
    headers = {name: values for name, values in reply.headers.items() if name not in _WITHHELD}
    lines = (f"{name}: {value}" for name, values in headers.items() for value in values.split("\n"))
    return {
        "responseCode": reply.status,
        "responsePhrase": "-",  # Chromium refuses a status for which it knows no phrase
        "binaryResponseHeaders": base64.b64encode("\0".join(lines).encode(errors="replace")).decode(),
        "body": base64.b64encode(reply.body).decode(),
    }
