"""Divides a site's hosts among its workers. There is no coordinator: each takes its fair share of leases."""

import asyncio
import math
import random
from time import monotonic

from hotspider.scheduling.host_queue import HostQueue, Spawn, Visitor
from hotspider.scheduling.hosts import Hosts
from hotspider.scheduling.site_run import SiteRun
from hotspider.storage.frontier import Frontier
from hotspider.storage.frontier_records import Target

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
