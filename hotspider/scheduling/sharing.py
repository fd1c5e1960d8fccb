"""Divides a site's hosts among its workers. There is no coordinator: each takes its fair share of leases."""

import asyncio
import math
import random
from collections.abc import Callable
from time import monotonic

from hotspider.middlewares.robots import RobotsMiddleware
from hotspider.scheduling.host_queue import HostQueue, QueueClient
from hotspider.scheduling.hosts import Hosts
from hotspider.scheduling.scheduler import FrontierScheduler
from hotspider.storage.frontier import Frontier

MAX_HOSTS = 200
"""For one worker at a time. Beyond that, hosts take turns."""
_STINT = 60.0
_BUFFERED_URLS = 2000


class Share:
    """The hosts that this worker has a queue open for."""

    def __init__(
        self,
        client: QueueClient,
        scheduler: FrontierScheduler,
        hosts: Hosts,
        frontier: Frontier,
        robots: RobotsMiddleware,
        on_change: Callable[[], None],
    ) -> None:
        self._client, self._scheduler, self._hosts = client, scheduler, hosts
        self._frontier, self._robots, self._on_change = frontier, robots, on_change
        self._queues = scheduler.queues
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._left_at: dict[str, float] = {}

    async def balance(self, busy_hosts: list[str], workers: int) -> None:
        """Give up what must go, and take free hosts up to our share of those that have work."""
        self._remove_finished()
        share = min(math.ceil(len(busy_hosts) / max(workers, 1)), MAX_HOSTS)
        crowded = len(busy_hosts) > MAX_HOSTS * workers
        kept = 0
        for queue in list(self._queues.values()):
            host = queue.host
            had_its_turn = crowded and monotonic() - queue.opened_at > _STINT
            if not host.is_leased or (host.wanted and host.served) or had_its_turn or kept >= max(share, 1):
                queue.leave()
            elif not queue.is_leaving:
                kept += 1
                queue.look_again()  # other workers add links too
        free = [name for name in busy_hosts if name not in self._queues]
        random.shuffle(free)
        for name in sorted(free, key=lambda name: self._left_at.get(name, 0))[: 2 * MAX_HOSTS]:
            if kept >= share:
                break
            if await self._hosts.lease(self._hosts[name], team=self._client.run.source.name):
                self._open(name)
                kept += 1
        self._scheduler.concurrency = self._client.run.source.concurrency
        for queue in self._queues.values():
            queue.size = max(16, min(256, _BUFFERED_URLS // len(self._queues)))
        self._scheduler.wake()

    @property
    def is_active(self) -> bool:
        return bool(self._queues)

    def leave(self) -> None:
        for queue in self._queues.values():
            queue.leave()

    def close(self) -> None:
        self.leave()
        for task in self._tasks.values():
            task.cancel()

    def _open(self, name: str) -> None:
        queue = HostQueue(self._hosts[name], self._client, self._frontier, self._robots, self._scheduler.wake)
        self._queues[name] = queue
        self._tasks[name] = asyncio.create_task(self._work(queue))

    async def _work(self, queue: HostQueue) -> None:
        await queue.work()
        host = queue.host
        if not (host.pace.in_flight or host.waiting):
            await self._hosts.release([host])
        self._left_at[host.name] = monotonic()
        if queue.has_progressed:  # else it would be opened and closed again without pause
            asyncio.get_running_loop().call_soon(self._on_change)

    def _remove_finished(self) -> None:
        for name, task in list(self._tasks.items()):
            if task.done() and not self._queues[name].has_visits_out:
                del self._tasks[name], self._queues[name]
                task.result()
