"""One worker of a site's crawl: its share of the hosts, what it queues, and when it sleeps or ends."""

import asyncio
import logging
import math
import random
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import timedelta
from functools import partial
from time import monotonic

from hotspider.items import utc_now
from hotspider.parsing.content.frame import Frame
from hotspider.scheduling.hosts import Hosts
from hotspider.sites.queue import HostQueue, Spawn, Visitor
from hotspider.sites.run import SiteRun
from hotspider.sites.timetable import EARLY_AT_ONCE
from hotspider.storage.clock import is_ahead
from hotspider.storage.frontier import NEVER, Frontier, Target
from hotspider.storage.leases import Leases, is_cancelled
from hotspider.storage.sites import SiteRecords
from hotspider.storage.sources import SourceStates
from hotspider.storage.store import Store, StoreError, StoreFailure

logger = logging.getLogger(__name__)

MAX_OUTAGE = 300.0
"""How long a crawl that is not `forever` waits for MongoDB to come back."""
_SEARCHED_WHILE_BUSY = 500
_TICK = 0.5
_SHORTEST_TICK = 0.02
_LONGEST_SLEEP = 10.0  # another worker may die and leave its work

MAX_HOSTS = 200
"""For one worker at a time. Beyond that, hosts take turns."""
_STINT = 60.0
_BUFFERED_URLS = 2000


class Share:
    """The hosts that this worker has a queue open for."""

    def __init__(self, visitor: Visitor, hosts: Hosts, frontier: Frontier, spawn: Spawn, slots: int) -> None:
        self._visitor, self._hosts, self._frontier, self._spawn = visitor, hosts, frontier, spawn
        self._slots = slots or 10_000
        self.queues: dict[str, HostQueue] = {}
        self.changed = asyncio.Event()
        """Set when it is time to balance again."""
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._left_at: dict[str, float] = {}
        self._is_held = False

    @property
    def run(self) -> SiteRun:
        return self._visitor.run

    async def balance(self, busy_hosts: list[str], workers: int) -> None:
        """Give up what must go, and take free hosts up to our share of those that have work."""
        self._remove_finished()
        share = min(math.ceil(len(busy_hosts) / max(workers, 1)), MAX_HOSTS)
        crowded = len(busy_hosts) > MAX_HOSTS * workers
        kept = 0
        for queue in list(self.queues.values()):
            host = queue.host
            had_its_turn = crowded and monotonic() - queue.opened_at > _STINT
            if not host.is_leased or (host.wanted and host.served) or had_its_turn or kept >= max(share, 1):
                queue.leave()
            elif not queue.is_leaving:
                kept += 1
                queue.look_again()  # other workers add links too
        free = [name for name in busy_hosts if name not in self.queues]
        random.shuffle(free)
        for name in sorted(free, key=lambda name: self._left_at.get(name, 0))[: 2 * MAX_HOSTS]:
            if kept >= share:
                break
            if await self._hosts.lease(self._hosts[name], team=self.run.source.name):
                self._open(name)
                kept += 1
        for queue in self.queues.values():
            queue.size = max(16, min(256, _BUFFERED_URLS // len(self.queues)))
            # No host may fill every slot while others have work, however slowly it answers.
            queue.slots = max(1, self._slots // len(self.queues))

    def hold(self, is_held: bool) -> None:
        """While it is held, no visit starts."""
        if is_held != self._is_held:
            self._is_held = is_held
            for queue in self.queues.values():
                queue.is_held = is_held
                queue.start_visits()

    def settle(self, target: Target) -> None:
        if queue := self.queues.get(target.host):
            queue.settle(target)

    def links_stored(self, hosts: set[str]) -> None:
        for host in hosts:
            if queue := self.queues.get(host):
                queue.look_again()
            else:
                self.changed.set()

    def leave(self) -> None:
        for queue in self.queues.values():
            queue.leave()

    def _open(self, name: str) -> None:
        queue = self.queues[name] = HostQueue(self._hosts[name], self._visitor, self._frontier, self._spawn)
        queue.is_held = self._is_held
        self._tasks[name] = self._spawn(self._work(queue))

    async def _work(self, queue: HostQueue) -> None:
        await queue.work()
        host = queue.host
        if not (host.pace.in_flight or host.waiting):
            await self._hosts.release([host])
        self._left_at[host.name] = monotonic()
        if queue.has_progressed:  # else it would be opened and closed again without pause
            asyncio.get_running_loop().call_soon(self.changed.set)

    def _remove_finished(self) -> None:
        for name, task in list(self._tasks.items()):
            if task.done() and not self.queues[name].has_visits_out:
                del self._tasks[name], self.queues[name]


class Worker:
    def __init__(self, share: Share, store: Store, mode: str) -> None:
        self._share, self._store, self._mode = share, store, mode
        self._name = share.run.source.name
        self._config_id: str | None = None
        self._is_paused = False
        self._last_early_id = ""
        self._last_round = utc_now()
        self._has_visits_ahead = False
        """Visits that began before the clock went back may still be out."""

    def pause(self, is_paused: bool) -> None:
        self._is_paused = is_paused
        self._share.changed.set()

    async def run(self, report: Callable[[], Awaitable[None]]) -> None:
        """Until the frontier has no more work for any worker, or for ever."""
        leases = Leases(self._store)
        await self._begin(leases)
        # This lease only counts the workers, so the work does not depend on it.
        async with leases.hold(f"{self._workers}{uuid.uuid4().hex}", self._store.options.lease, guards=False):
            last_good = monotonic()
            while not is_cancelled():
                self._share.changed.clear()
                try:
                    pause = await self._round(leases, report)
                    last_good = monotonic()
                except StoreFailure as error:
                    if self._mode != "forever" and monotonic() - last_good > MAX_OUTAGE:
                        raise StoreError(self._store.explain(error)) from None
                    logger.warning("%s The crawl waits for it.", self._store.explain(error))
                    pause = 2.0
                if pause is None:
                    return
                with suppress(TimeoutError):
                    async with asyncio.timeout(pause):  # in Python 3.11, wait_for can swallow a cancellation
                        await self._share.changed.wait()

    @property
    def _workers(self) -> str:
        return f"worker:{self._name}:"

    async def _begin(self, leases: Leases) -> None:
        frontier = Frontier(self._store)
        async with leases.wait_for(f"start:{self._name}"):
            state = await SourceStates(self._store).get(self._name)
            if is_ahead(state.last_attempt):
                await frontier.queue_ahead(self._name, utc_now())
            if self._mode == "due":
                await frontier.queue_due(self._name, utc_now())
            # What is still queued is a pass that was interrupted, or that others are working on.
            elif self._mode == "once" and not await frontier.busy_hosts(self._name):
                await frontier.queue_due(self._name, NEVER - timedelta(seconds=1))
            await self._apply_config(frontier)

    async def _apply_config(self, frontier: Frontier) -> None:
        """An edit can make any URL wanted, so all are looked at again."""
        run, records = self._share.run, SiteRecords(self._store)
        record = await records.get(self._name)
        run.timetable.load(record.sums)
        run.frame = Frame(record.frame | run.frame.sample if run.source.article else {})
        if record.config_id != run.config_id:
            await frontier.queue_due(self._name, NEVER)
            await records.set_config(self._name, run.config_id)
        await frontier.add(self._name, run.links.seeds())
        self._config_id = run.config_id

    async def _round(self, leases: Leases, report: Callable[[], Awaitable[None]]) -> float | None:
        """How long to pause before the next round, or None when the crawl is over."""
        frontier, share = Frontier(self._store), self._share
        if self._is_paused:
            share.leave()
            return _LONGEST_SLEEP
        if self._config_id != self._share.run.config_id:
            await self._apply_config(frontier)
        if self._mode == "forever":
            await self._queue_due(frontier)
        deepened = await self._follow_shorter_paths(frontier)
        busy_hosts = await frontier.busy_hosts(self._name)
        if self._mode != "once" and await self._follow_burst(frontier, busy_hosts):
            busy_hosts = await frontier.busy_hosts(self._name)
        await share.balance(busy_hosts, await leases.holders(self._workers))
        await report()
        if deepened:
            return _SHORTEST_TICK
        if busy_hosts or share.queues:
            return _TICK
        if await self._follow_shorter_paths(frontier):
            return _SHORTEST_TICK
        if self._mode != "forever":
            return None
        due = await frontier.next_due(self._name)
        if not due:  # its data may have been forgotten, and then it begins again
            await self._apply_config(frontier)
        return (
            max(_SHORTEST_TICK, min((due - utc_now()).total_seconds(), _LONGEST_SLEEP))
            if due
            else _LONGEST_SLEEP
        )

    async def _queue_due(self, frontier: Frontier) -> None:
        now, was_set_back = utc_now(), is_ahead(self._last_round)
        if was_set_back or (self._has_visits_ahead and not await frontier.busy_hosts(self._name)):
            await frontier.queue_ahead(self._name, now)
            self._has_visits_ahead = was_set_back
        self._last_round = now
        await frontier.queue_due(self._name, now)

    async def _follow_burst(self, frontier: Frontier, busy_hosts: list[str]) -> bool:
        """Queue a few more pages early, on the hosts that have time. Their visits tell whether to go on."""
        timetable = self._share.run.timetable
        if not (began := timetable.burst_began(utc_now())):
            return False
        queue_early = partial(frontier.queue_early, self._name, began, EARLY_AT_ONCE)
        if busy_hosts:  # there may be no page to find, and this runs at every tick
            end = await frontier.id_after(self._name, self._last_early_id, _SEARCHED_WHILE_BUSY)
            ids = await queue_early(self._last_early_id, end, busy_hosts)
            self._last_early_id = ids[-1] if ids else end or ""
        elif ids := await queue_early(self._last_early_id) or await queue_early(""):
            self._last_early_id = ids[-1]
        else:
            timetable.end_burst()
            timetable.load((await SiteRecords(self._store).add(self._name, timetable.take_unsaved())).sums)
        return bool(ids)

    async def _follow_shorter_paths(self, frontier: Frontier) -> bool:
        """A page that proves nearer to the start brings its links nearer too, with no new fetch."""
        pages = await frontier.shallower(self._name)
        if pages:
            finder = self._share.run.links
            links = [link for page, urls in pages for link in finder.again(urls, page.depth + 1)]
            await frontier.add(self._name, links)
            await frontier.settle_depths([page for page, _ in pages])
        return bool(pages)
