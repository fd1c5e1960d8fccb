"""A leased host's part of the frontier, buffered so that the engine can be served without waiting."""

import asyncio
import logging
import math
from collections import Counter, deque
from collections.abc import Callable
from contextlib import suppress
from time import monotonic
from typing import Protocol

from scrapy import Request

from hotspider.errors import Cause, SourceError
from hotspider.items import utc_now
from hotspider.messages import Call
from hotspider.middlewares.robots import ASK_AGAIN, RobotsMiddleware
from hotspider.parsing.urls import origin_of
from hotspider.scheduling.hosts import Host, Turn, refuse_long_rest
from hotspider.scheduling.site_run import SiteRun
from hotspider.storage.frontier import Frontier
from hotspider.storage.frontier_records import Target
from hotspider.storage.store import StoreFailure

logger = logging.getLogger(__name__)

OUTAGE = 20
"""After this many URLs in a row without an answer, the rest of the origin's queue is put off."""
_HANDOVER_SECONDS = 5


class QueueClient(Protocol):
    """The spider, as a queue sees it."""

    run: SiteRun

    def request_for(self, target: Target) -> Request: ...

    def skip(self, target: Target, reason: str | SourceError) -> None: ...


class HostQueue:
    def __init__(
        self,
        host: Host,
        client: QueueClient,
        frontier: Frontier,
        robots: RobotsMiddleware,
        wake: Callable[[], None],
    ) -> None:
        self.host, self._client, self._frontier, self._robots, self._wake = (
            host,
            client,
            frontier,
            robots,
            wake,
        )
        self.opened_at = monotonic()
        self.size = 32
        """How many URLs to read at a time."""
        self.is_leaving = False
        self.has_progressed = False
        self._buffer: deque[Target] = deque()
        self._again: deque[Request] = deque()
        self._out: set[str] = set()
        """The ids that have left the buffer, and whose visits are not yet stored."""
        self._sitemap_out: str | None = None
        self._surveyed: set[str] = set()
        self._to_survey: str | None = None
        self._to_postpone: set[str] = set()
        self._unanswered: Counter[str] = Counter()
        self._may_have_more = True
        self._attention = asyncio.Event()

    @property
    def is_hungry(self) -> bool:
        """It will have nothing to fetch until more links are stored."""
        return not self._buffer

    @property
    def has_visits_out(self) -> bool:
        return bool(self._out)

    def ready_at(self, concurrency: int) -> float:
        if (
            not (self._buffer or self._again)
            or self._to_survey
            or self.host.waiting
            or not self.host.is_leased
        ):
            return math.inf
        try:
            refuse_long_rest(self.host)
        except SourceError as error:
            self._postpone(origin_of(self._next_url()), error)
            return math.inf
        return self.host.pace.ready_at(self._client.run.source.delay, concurrency)

    def take(self) -> Request | None:
        """The next request, holding its turn. Call it only when the host is ready."""
        run = self._client.run
        while self._buffer or self._again:
            url = self._next_url()
            permission = self._robots.known(url)
            if not permission or origin_of(url) not in self._surveyed:
                self._to_survey = url
                break
            refusal = permission.refusal(url, run.source)
            if refusal and refusal.cause is not Cause.ROBOTS:
                self._postpone(origin_of(url), refusal)
                continue
            request = self._again.popleft() if self._again else None
            target: Target = request.meta["target"] if request else self._buffer.popleft()
            self._out.add(target.id)
            if reason := (None if request else run.refusal(target)) or refusal:
                self._client.skip(target, reason)
                continue
            request = request or self._client.request_for(target)
            request.meta["turn"] = Turn(self.host, run.source.delay)
            if target.is_sitemap:
                self._sitemap_out = target.id
            if self._wanted():
                self._attention.set()
            return request
        self._attention.set()
        return None

    def again(self, request: Request) -> None:
        """A retry, or the GET after a HEAD."""
        if self.is_leaving:
            self.settle(request.meta["target"])
        else:
            self._again.append(request)

    def note_answer(self, url: str, error: SourceError | None) -> None:
        if error and error.cause in (Cause.NETWORK, Cause.TIMEOUT, Cause.RATE_LIMITED):
            self._unanswered[origin_of(url)] += 1
            if self._unanswered[origin_of(url)] >= OUTAGE:
                self._postpone(origin_of(url), error)
        elif self._unanswered:
            self._unanswered.pop(origin_of(url), None)

    def settle(self, target: Target) -> None:
        """Its visit is stored, or was given up."""
        self._out.discard(target.id)
        self.has_progressed = True
        if target.id == self._sitemap_out:
            self._sitemap_out = None
        self.look_again()

    def look_again(self) -> None:
        self._may_have_more = True
        self._attention.set()

    def leave(self) -> None:
        self.is_leaving = True
        self._buffer.clear()
        while self._again:
            self.settle(self._again.pop().meta["target"])
        self._attention.set()

    async def work(self) -> None:
        """Keep the buffer filled until there is nothing left or the host must go."""
        self.host.pinned = True
        try:
            with suppress(StoreFailure):  # whatever is unfinished is still queued in the store
                await self._withdraw_admissions()
                await self._fill_until_done()
            self.leave()
            # What was fetched is stored before the host goes, or its next holder would fetch it again.
            with suppress(TimeoutError, StoreFailure):
                async with asyncio.timeout(_HANDOVER_SECONDS):
                    while self._out:
                        self._attention.clear()
                        await self._attention.wait()
                await self._withdraw_admissions()
        finally:
            self.host.pinned = False

    async def _fill_until_done(self) -> None:
        while not self.is_leaving:
            self._attention.clear()
            if self._to_postpone:
                wait = max(self.host.rests_for(), 5 * ASK_AGAIN)
                until = self._client.run.timetable.retry_time(utc_now(), wait)
                await self._frontier.postpone(
                    self._name, self.host.name, self._to_postpone.pop(), until, self._out
                )
            elif self._to_survey:
                await self._survey(self._to_survey)
            elif self._may_have_more and (count := self._wanted()):
                await self._fill(count)
            elif not (self._buffer or self._out):
                return
            else:
                await self._attention.wait()
                continue
            self._wake()

    def _wanted(self) -> int:
        """How many URLs to read now."""
        source, size = self._client.run.source, self.size
        # A sitemap decides the order of what follows it.
        if self._sitemap_out or (self._buffer and self._buffer[0].is_sitemap):
            return 0
        if source.focus:  # each page can change what is most promising
            return max(0, source.concurrency - len(self._buffer) - len(self._out))
        return (
            size if len(self._buffer) <= size // 2 and len(self._out) <= 2 * size + source.concurrency else 0
        )

    async def _fill(self, count: int) -> None:
        self._may_have_more = False
        busy = self._out | {target.id for target in self._buffer}
        targets = await self._frontier.queued(self._name, self.host.name, count, busy)
        self._may_have_more |= len(targets) == count
        if targets and targets[0].is_sitemap:
            self._buffer.clear()
            targets = targets[:1]
        elif max_pages := self._client.run.source.max_pages:
            targets = await self._admit(targets, max_pages, busy)
        if not self.is_leaving:
            self._buffer.extend(targets)

    async def _admit(self, targets: list[Target], max_pages: int, busy: set[str]) -> list[Target]:
        new = [target for target in targets if not target.is_stored]
        if not new:
            return targets
        admitted, is_full = await self._frontier.admit(self._name, new, max_pages)
        kept = {target.id for target in admitted}
        if is_full:
            left = await self._frontier.leave_new(self._name, self.host.name, "max_pages", busy | kept)
            self._client.run.tally.skipped["max_pages"] += left
        self._may_have_more = is_full or (self._may_have_more and len(admitted) == len(new))
        return [target for target in targets if target.is_stored or target.id in kept]

    async def _withdraw_admissions(self) -> None:
        if self._client.run.source.max_pages:
            await self._frontier.withdraw(self._name, {"host": self.host.name})

    async def _survey(self, url: str) -> None:
        """Read the origin's robots.txt, and queue the sitemaps that it names."""
        run = self._client.run
        permission = self._robots.known(url) or await self._robots.load(url, Call(url=url, source=run.source))
        is_ours = run.source.sitemaps is True and self.host.name in run.links.bounds.hosts
        sitemaps = (
            permission.rules.sitemaps if is_ours and not isinstance(permission.rules, SourceError) else []
        )
        if await self._frontier.add(self._name, map(run.links.sitemap, sitemaps)):
            self._buffer.clear()
            await self._withdraw_admissions()
            self.look_again()
        self._surveyed.add(origin_of(url))
        self._to_survey = None

    def _postpone(self, origin: str, error: SourceError) -> None:
        if origin not in self._to_postpone:
            logger.warning("%s is put off: %s", origin, error)
        self._client.run.tally.error = error
        self._to_postpone.add(origin)
        self._unanswered.pop(origin, None)
        self._buffer = deque(target for target in self._buffer if origin_of(target.url) != origin)
        while self._again:
            self.settle(self._again.pop().meta["target"])
        self.look_again()

    def _next_url(self) -> str:
        return self._again[0].url if self._again else self._buffer[0].url

    @property
    def _name(self) -> str:
        return self._client.run.source.name
