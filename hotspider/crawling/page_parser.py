"""Decides where a site's pages are parsed: here while they come slowly, and on other cores when that pays."""

import asyncio
import math
import os
from collections import deque
from functools import partial
from time import monotonic

from hotspider.config.sites import SiteSource
from hotspider.content import Content
from hotspider.parsing.confinement import MAX_MEMORY, each, explained
from hotspider.parsing.page import MAX_SECONDS, ParsedPage, is_pdf, needs_confining, parse_page, parse_trusted
from hotspider.processes import WorkerPool

MAX_WORKERS = max(2, min(os.cpu_count() or 1, 4))
BUSY_BYTES, BUSY_SECONDS = 2_000_000, 5.0
"""A crawl that gets this much in this time is worth the start of a process."""
_BATCH_BYTES = 500_000
_LARGE = 500_000  # a larger page could deceive `needs_confining` at great cost
_SLOW_TO_PARSE = 100_000  # lexbor releases the GIL, so a thread keeps the event loop turning

_Job = tuple[Content, asyncio.Future[ParsedPage]]

_pool = WorkerPool(MAX_WORKERS, MAX_MEMORY)


class PageParser:
    def __init__(self, source: SiteSource, agent: str) -> None:
        self._source, self._agent = source, agent
        self._recent_bytes, self._counted_at = 0.0, monotonic()
        self._waiting: deque[_Job] = deque()
        self._waiting_bytes = 0
        self._senders: list[asyncio.Task[None]] = []

    async def parse(self, reply: Content) -> ParsedPage:
        """Raises SourceError if the page is damaged or too costly."""
        if is_pdf(reply):  # it gets a process of its own
            return await asyncio.to_thread(parse_page, reply, self._source, self._agent)
        if self._is_busy_after(len(reply.body)):
            return await self._in_batch(reply)
        if len(reply.body) > _LARGE or needs_confining(reply):
            return (await self._in_worker([reply]))[0]
        if len(reply.body) > _SLOW_TO_PARSE or self._source.article:
            return await asyncio.to_thread(parse_trusted, reply, self._source, self._agent)
        return parse_trusted(reply, self._source, self._agent)

    def _is_busy_after(self, size: int) -> bool:
        now = monotonic()
        self._recent_bytes = self._recent_bytes * math.exp((self._counted_at - now) / BUSY_SECONDS) + size
        self._counted_at = now
        return self._recent_bytes > BUSY_BYTES

    def _in_batch(self, reply: Content) -> asyncio.Future[ParsedPage]:
        """The pages that come while a worker is busy go to it together, which costs far less for each."""
        parsed: asyncio.Future[ParsedPage] = asyncio.Future()
        self._waiting.append((reply, parsed))
        self._waiting_bytes += len(reply.body)
        self._senders = [sender for sender in self._senders if not sender.done()]
        if len(self._senders) < min(1 + self._waiting_bytes // (4 * _BATCH_BYTES), MAX_WORKERS):
            self._senders.append(asyncio.create_task(self._send_all()))
        return parsed

    async def _send_all(self) -> None:
        while self._waiting:
            batch, size = [], 0
            while self._waiting and size < _BATCH_BYTES:
                batch.append(self._waiting.popleft())
                size += len(batch[-1][0].body)
            self._waiting_bytes -= size
            await self._send([job for job in batch if not job[1].cancelled()])

    async def _send(self, batch: list[_Job]) -> None:
        try:
            pages = await self._in_worker([reply for reply, _ in batch]) if batch else []
        except Exception as error:
            if len(batch) > 1:  # only the page that is to blame may fail
                await asyncio.gather(*(self._send([job]) for job in batch))
            elif not batch[0][1].cancelled():
                batch[0][1].set_exception(error)
            return
        for (_, parsed), page in zip(batch, pages, strict=True):
            if not parsed.cancelled():
                parsed.set_result(page)

    async def _in_worker(self, replies: list[Content]) -> list[ParsedPage]:
        jobs = [partial(parse_trusted, reply, self._source, self._agent) for reply in replies]
        with explained("page", MAX_SECONDS):
            return await _pool.run(partial(each, jobs), MAX_SECONDS)
