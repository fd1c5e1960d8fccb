"""Parses a site's pages on other cores, under limits on time and memory."""

import asyncio
import os
from collections import deque
from functools import partial

from hotspider.config.sites import SiteSource
from hotspider.messages import Reply
from hotspider.parsing.confinement import HARMLESS_BYTES, MAX_MEMORY, MAX_SECONDS, each, explained
from hotspider.parsing.page import ParsedPage, ReadingRules, is_pdf, parse_page, parse_trusted
from hotspider.processes import WorkerPool

MAX_WORKERS = max(2, min(os.cpu_count() or 1, 4))
_BATCH_BYTES = 500_000
_QUEUE = 8
"""So many pages wait only if the workers fall behind."""
_BYTES_FOR_A_WORKER = 2_000_000
"""Parsing that much takes about as long as starting one."""

_Job = tuple[Reply, asyncio.Future[ParsedPage]]

_pool = WorkerPool(MAX_WORKERS, MAX_MEMORY)


class PageParser:
    def __init__(self, source: SiteSource, agent: str) -> None:
        self._source, self._agent = source, agent
        self._rules = ReadingRules.of(source, agent)
        self._waiting: deque[_Job] = deque()
        self._waiting_bytes = self._bytes_so_far = 0
        self._senders: list[asyncio.Task[None]] = []

    async def parse(self, reply: Reply) -> ParsedPage:
        """Raises SourceError if the page is damaged or too costly."""
        if is_pdf(reply):  # it gets a process of its own
            return await asyncio.to_thread(parse_page, reply, self._source, self._agent)
        if len(reply.body) > HARMLESS_BYTES:
            return await self._in_batch(reply)
        return parse_trusted(reply, self._rules)

    def _in_batch(self, reply: Reply) -> asyncio.Future[ParsedPage]:
        """The pages that come while a worker is busy go to it together, which costs far less for each."""
        parsed: asyncio.Future[ParsedPage] = asyncio.Future()
        self._waiting.append((reply, parsed))
        self._waiting_bytes += len(reply.body)
        self._bytes_so_far += len(reply.body)
        self._senders = [sender for sender in self._senders if not sender.done()]
        work = self._bytes_so_far if len(self._waiting) % _QUEUE == 0 else self._waiting_bytes
        if len(self._senders) < min(1 + work // _BYTES_FOR_A_WORKER, MAX_WORKERS):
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

    async def _in_worker(self, replies: list[Reply]) -> list[ParsedPage]:
        jobs = [partial(parse_trusted, reply, self._rules) for reply in replies]
        with explained("page", MAX_SECONDS):
            return await _pool.run(partial(each, jobs), MAX_SECONDS)
