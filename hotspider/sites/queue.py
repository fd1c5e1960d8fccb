"""A leased host's part of the frontier: reads its URLs ahead, and starts their visits a few at a time."""

import asyncio
import logging
from collections import Counter, deque
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from time import monotonic
from typing import Any, Protocol

from hotspider.errors import Cause, Notice, SourceError
from hotspider.fetching.robots import ASK_AGAIN, Permission
from hotspider.items import utc_now
from hotspider.parsing.urls import origin_of
from hotspider.scheduling.hosts import Host, long_rest
from hotspider.sites.run import SiteRun
from hotspider.storage.frontier import Frontier, Target
from hotspider.storage.store import StoreFailure

logger = logging.getLogger(__name__)

OUTAGE = 20
"""After this many URLs in a row without an answer, the rest of the origin's queue is put off."""
DEAD_LINKS = 100
"""With `max_pages`, new URLs are given up after this many dead ones in a row, or twice `max_pages`."""
_HANDOVER_SECONDS = 5


Spawn = Callable[[Coroutine[Any, Any, Any]], asyncio.Task[Any]]


class Visitor(Protocol):
    run: SiteRun

    def known_permission(self, url: str) -> Permission | None: ...

    async def permission(self, url: str) -> Permission: ...

    async def visit(self, target: Target, queue: "HostQueue") -> bool:
        """True if the visit was handed in to be stored, after which it is settled."""

    def skip(self, target: Target, reason: str | SourceError) -> None: ...


class HostQueue:
    def __init__(self, host: Host, visitor: Visitor, frontier: Frontier, spawn: Spawn) -> None:
        self.host, self._visitor, self._frontier, self._spawn = host, visitor, frontier, spawn
        self.opened_at = monotonic()
        self.size = 32
        """How many URLs to read at a time."""
        self.slots = 1
        """Its share of CONCURRENT_REQUESTS."""
        self.is_held = False
        self.is_leaving = False
        self.has_progressed = False
        self._buffer: deque[Target] = deque()
        self._visits: dict[asyncio.Task[bool], Target] = {}
        self._asking: set[str] = set()
        """The ids whose visits have had no answer yet."""
        self._out: set[str] = set()
        """The ids that have left the buffer, and whose visits are not yet stored."""
        self._sitemap_out: str | None = None
        self._surveyed: set[str] = set()
        self._to_survey: str | None = None
        self._to_postpone: set[str] = set()
        self._postponed: set[str] = set()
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

    def start_visits(self) -> None:
        """The pacing middleware then makes each of their requests wait for its turn."""
        run = self._visitor.run
        while self._buffer and len(self._asking) < min(run.source.concurrency, self.slots):
            if self.is_held or self._to_survey or not self.host.is_leased:
                return
            if run.links.bounds.guard.is_on and self._may_learn_of(self._buffer[0]):
                break
            url = self._buffer[0].url
            origin, permission = origin_of(url), self._visitor.known_permission(url)
            if error := long_rest(self.host):
                self._postpone(origin, error)
            elif not permission or origin not in self._surveyed:
                self._to_survey = url
            elif (refusal := permission.refusal(url, run.source)) and refusal.cause is not Cause.ROBOTS:
                if run.refusal(self._buffer[0]):  # such as a start URL that has since been corrected
                    self._start_visit(self._buffer.popleft(), None)
                else:
                    self._postpone(origin, refusal)
            else:
                self._start_visit(self._buffer.popleft(), refusal)
        if self._to_survey or self._wanted():
            self._attention.set()

    def _may_learn_of(self, target: Target) -> bool:
        """Whether a page that is still being read could show that this URL acts."""
        return len(self._visits) >= self._visitor.run.source.concurrency or any(
            one.depth < target.depth or one.order < 0 <= target.order for one in self._visits.values()
        )

    def may_send(self, url: str) -> bool:
        is_ours = self.host.is_leased and not self.is_leaving
        return is_ours and not long_rest(self.host) and origin_of(url) not in self._postponed

    def note_answer(self, target: Target, error: SourceError | None) -> None:
        origin = origin_of(target.url)
        if error and error.cause in (
            Cause.NETWORK,
            Cause.TIMEOUT,
            Cause.RATE_LIMITED,
            Cause.PROXY,
            Cause.LOGIN,
        ):
            self._unanswered[origin] += 1
            if self._unanswered[origin] >= OUTAGE:
                self._postpone(origin, error)
        elif self._unanswered:
            self._unanswered.pop(origin, None)
        self._asking.discard(target.id)
        self.start_visits()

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
        self.host.changed.set()
        if not self.host.is_leased:  # another worker may be making the same visits by now
            for visit in self._visits:
                visit.cancel()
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
            self.leave()
            self.host.pinned = False

    async def _fill_until_done(self) -> None:
        while not self.is_leaving:
            self._attention.clear()
            if self._to_postpone:
                wait = max(self.host.rests_for(), 5 * ASK_AGAIN)
                until = self._visitor.run.timetable.retry_time(utc_now(), wait)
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
            self.start_visits()

    def _start_visit(self, target: Target, refusal: SourceError | None) -> None:
        self._out.add(target.id)
        if reason := self._visitor.run.refusal(target) or refusal:
            self._visitor.skip(target, reason)
            return
        if target.is_sitemap:
            self._sitemap_out = target.id
        self._asking.add(target.id)
        self._postponed.discard(origin_of(target.url))
        visit = self._spawn(self._visitor.visit(target, self))
        self._visits[visit] = target
        visit.add_done_callback(partial(self._visit_ended, target))

    def _visit_ended(self, target: Target, visit: asyncio.Task[bool]) -> None:
        del self._visits[visit]
        if visit.cancelled() or visit.exception() or not visit.result():
            self.settle(target)
        if target.id in self._asking or self._visitor.run.links.bounds.guard.is_on:
            self._asking.discard(target.id)
            self.start_visits()

    def _wanted(self) -> int:
        """How many URLs to read now."""
        source, size = self._visitor.run.source, self.size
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
        elif max_pages := self._visitor.run.source.max_pages:
            targets = await self._admit(targets, max_pages, busy)
        if not self.is_leaving:
            self._buffer.extend(targets)

    async def _admit(self, targets: list[Target], max_pages: int, busy: set[str]) -> list[Target]:
        run = self._visitor.run  # what is out of bounds will only be skipped, and needs no room
        new = [
            one
            for one in targets
            if not (one.is_stored or (run.links.bounds.refusal(one.url) and run.refusal(one)))
        ]
        if not new:
            return targets
        free = {target.id for target in targets} - {target.id for target in new}
        tally = run.tally
        if tally.dead_in_a_row >= max(DEAD_LINKS, 2 * max_pages):
            await self._give_up_new(busy | free)
            return [target for target in targets if target.id in free]
        admitted, is_full = await self._frontier.admit(self._name, new, max_pages)
        kept = free | {target.id for target in admitted}
        if is_full:
            left = await self._frontier.leave_new(self._name, self.host.name, "max_pages", busy | kept)
            tally.skipped["max_pages"] += left
        self._may_have_more = is_full or (self._may_have_more and len(admitted) == len(new))
        return [target for target in targets if target.id in kept]

    async def _give_up_new(self, busy: set[str]) -> None:
        """Dead links take no room in the store, so `max_pages` alone would never end them."""
        tally, reason = self._visitor.run.tally, "after too many dead links"
        tally.skipped[reason] += await self._frontier.leave_new(self._name, self.host.name, reason, busy)
        message = f"{tally.dead_in_a_row} links in a row were dead, so no more new ones are tried."
        tally.gave_up = Notice(message, "Its sitemap may be out of date: leave them out with `deny`.")
        self._may_have_more = True

    async def _withdraw_admissions(self) -> None:
        if self._visitor.run.source.max_pages:
            await self._frontier.withdraw(self._name, {"host": self.host.name})

    async def _survey(self, url: str) -> None:
        """Read the origin's robots.txt, and queue its sitemaps."""
        permission = await self._visitor.permission(url)
        sitemaps = self._visitor.run.links.sitemaps_of(origin_of(url), permission.sitemaps)
        if await self._frontier.add(self._name, sitemaps):
            self._buffer.clear()
            await self._withdraw_admissions()
            self.look_again()
        self._surveyed.add(origin_of(url))
        self._to_survey = None

    def _postpone(self, origin: str, error: SourceError) -> None:
        if origin not in self._to_postpone:
            logger.warning("%s is put off: %s", origin, error)
        self._visitor.run.tally.note_outage(error, self.host.name)
        self._to_postpone.add(origin)
        self._unanswered.pop(origin, None)
        self._buffer = deque(target for target in self._buffer if origin_of(target.url) != origin)
        self._postponed.add(origin)
        self.host.changed.set()
        self.look_again()

    @property
    def _name(self) -> str:
        return self._visitor.run.source.name
