"""The hosts that this worker is using. Each is leased, so that its pace holds across runs and workers."""

import asyncio
import math
import time
import uuid
from collections.abc import Callable, Iterable
from contextlib import suppress
from time import monotonic

from hotspider.errors import Cause, SourceError
from hotspider.scheduling.pace import MAX_BACKOFF, Pace
from hotspider.storage.leases import Grant, Leases
from hotspider.storage.outage import OptionalStore
from hotspider.storage.store import Store, StoreFailure

PATIENCE = 120.0
"""A fetch fails rather than wait for a host that rests longer than this."""

_ASK_EVERY = 0.15
_TRUSTED_SHARE = 0.8  # of a lease; the rest allows for clocks that run at different rates
_MAX_REMEMBERED = 10_000


class Host:
    def __init__(self, name: str) -> None:
        self.name = name
        self.lease_name = f"host:{name}"
        self.pace = Pace()
        self.line = asyncio.Lock()
        self.changed = asyncio.Event()
        """Wakes the first request in the line."""
        self.waiting = 0
        self.turns: dict[object, tuple[str | None, float]] = {}
        """The source and the start of each request in flight."""
        self.pinned = False
        """A site crawl works through this host's URLs, and must settle them before the lease can go."""
        self.wanted = False
        """Another worker is asking for it."""
        self.served = False
        """It has answered us during this lease."""
        self._trusted_until = (-math.inf, -math.inf)
        self._crawl_delays: dict[str, float] = {}

    def set_crawl_delay(self, origin: str, seconds: float) -> None:
        """Its http and https origins each have a robots.txt, and the stricter one holds."""
        self._crawl_delays[origin] = seconds
        self.pace.crawl_delay = max(self._crawl_delays.values())

    @property
    def is_leased(self) -> bool:
        # The monotonic clock stops while the machine sleeps, and the wall clock can be set back.
        return monotonic() < self._trusted_until[0] and time.time() < self._trusted_until[1]

    def trust(self, asked_at: tuple[float, float], seconds: float) -> None:
        self._trusted_until = (asked_at[0] + seconds, asked_at[1] + seconds)

    def distrust(self) -> None:
        self._trusted_until = (-math.inf, -math.inf)
        self.wanted = self.served = False

    @property
    def must_be_handed_over(self) -> bool:
        return self.wanted and self.served and not self.pinned

    def ready_at(self, delay: float, concurrency: int, list_name: str | None) -> float:
        """A list does not wait to the end for another source's request that hangs."""
        ready_at = self.pace.ready_at(delay, concurrency)
        if ready_at < math.inf or not list_name:
            return ready_at
        others = [began for name, began in self.turns.values() if name != list_name]
        return self.pace.passes_at(delay, concurrency, others)

    def rests_for(self) -> float:
        return max(self.pace.rest_until - monotonic(), 0.0)


class HostLeft(Exception):
    """A request was not sent, or its answer not used, because its site crawl no longer has the host."""


class Resting(SourceError):
    def __init__(self, host: str, seconds: float) -> None:
        message = f"{host} asked us to stay away, and rests for {math.ceil(seconds / 60)} more minutes."
        advice = "Try again then, and consider a longer `delay` or `revisit`."
        super().__init__(Cause.RATE_LIMITED, message, advice)
        self.seconds = seconds


class Hosts:
    def __init__(self, store: Store, optional: OptionalStore, max_requests: int) -> None:
        self._store, self._optional = store, optional
        self._seconds = store.options.lease
        self._owner = uuid.uuid4().hex
        self._slots = asyncio.Semaphore(max_requests or 10_000)
        self._hosts: dict[str, Host] = {}
        self._held: set[Host] = set()
        self._turns: dict[object, Host] = {}
        self._releasing = asyncio.Lock()
        self._keeper: asyncio.Task[None] | None = None

    def __getitem__(self, name: str) -> Host:
        if name not in self._hosts:
            if len(self._hosts) >= _MAX_REMEMBERED:
                self._forget_idle()
            self._hosts[name] = Host(name)
        return self._hosts[name]

    async def take_turn(
        self,
        request: object,
        host: Host,
        delay: float,
        concurrency: int,
        may_send: Callable[[], bool] | None = None,
        source: str | None = None,
    ) -> None:
        """Wait, first come first served, until a request to the host may start. `end_turn` must follow.

        A site crawl leases its hosts itself, and says through `may_send` whether it still has this one.
        """
        list_name = None if may_send else source
        host.waiting += 1
        try:
            async with host.line:
                while True:
                    if may_send and not may_send():
                        raise HostLeft
                    leased = bool(may_send) or await self._lease_or_go_alone(host)
                    if error := long_rest(host):
                        raise error
                    wait = host.ready_at(delay, concurrency, list_name) - monotonic()
                    if wait > 0:
                        host.changed.clear()
                        with suppress(TimeoutError):
                            async with asyncio.timeout(None if wait == math.inf else wait):
                                await host.changed.wait()
                        continue
                    await self._slots.acquire()
                    is_ready = host.ready_at(delay, concurrency, list_name) <= monotonic()
                    if is_ready and (host.is_leased or not leased):
                        break
                    self._slots.release()
        finally:
            host.waiting -= 1
        host.pace.start(monotonic(), delay)
        self._turns[request], host.turns[request] = host, (source, host.pace.last_active)

    def end_turn(self, request: object) -> None:
        if host := self._turns.pop(request, None):
            host.pace.end(monotonic())
            del host.turns[request]
            host.served = True
            host.changed.set()
            self._slots.release()

    async def lease(self, host: Host, *, team: str | None = None) -> bool:
        """Try once to take the host's lease. The workers of one site are a team, and share hosts by count."""
        async with self._releasing:  # a release that is on its way must not undo this lease
            asked_at = (monotonic(), time.time())
        leases = Leases(self._store)
        grant = await leases.take(host.lease_name, self._owner, self._seconds, team=team)
        if not grant:
            return False
        pace, now = host.pace, monotonic()
        pace.last_active = max(pace.last_active, now - grant.idle)
        pace.last_delay = max(pace.last_delay, grant.gap)
        pace.rest_until = max(pace.rest_until, now + grant.rest)
        pace.backoff = max(pace.backoff, grant.backoff) if grant.idle < 2 * MAX_BACKOFF else 0.0
        host.trust(asked_at, self._seconds * _TRUSTED_SHARE)
        self._held.add(host)
        if not self._keeper or self._keeper.done():
            self._keeper = asyncio.create_task(self._keep_leases())
        return True

    async def rest(self, host: Host, retry_after: float | None) -> None:
        seconds = host.pace.overloaded(monotonic(), retry_after)
        await self._optional.attempt(Leases, lambda leases: leases.rest(host.lease_name, seconds))

    async def release(self, hosts: Iterable[Host]) -> None:
        leaving = [host for host in hosts if host in self._held]
        if not leaving:
            return
        left = {host.lease_name: _left_behind(host) for host in leaving}
        for host in leaving:
            host.distrust()
            self._held.discard(host)
        async with self._releasing:
            await self._optional.attempt(Leases, lambda leases: leases.release(self._owner, left))

    async def close(self) -> None:
        if self._keeper:
            self._keeper.cancel()
        await self.release(self._held)

    async def _lease_or_go_alone(self, host: Host) -> bool:
        """False when MongoDB is away: the pace then holds within this process only."""
        while host.must_be_handed_over or not host.is_leased:
            if host.must_be_handed_over:
                if not host.pace.in_flight:
                    await self.release([host])
            else:
                taken = await self._optional.attempt(Leases, lambda _: self.lease(host))
                if taken is None:
                    return False
                if taken:
                    continue
            await asyncio.sleep(_ASK_EVERY)
        return True

    async def _keep_leases(self) -> None:
        while self._held:
            await asyncio.sleep(min(1.0, self._seconds / 5))
            await self.release([host for host in self._held if _can_go(host)])
            with suppress(StoreFailure):  # the leases lapse, and nothing more is fetched under them
                await self._renew(list(self._held))

    async def _renew(self, hosts: list[Host]) -> None:
        if not hosts:
            return
        asked_at = (monotonic(), time.time())
        leases = Leases(self._store)
        kept = await leases.renew([host.lease_name for host in hosts], self._owner, self._seconds)
        for host in self._held.intersection(hosts):
            if host.lease_name in kept:
                host.trust(asked_at, self._seconds * _TRUSTED_SHARE)
                host.wanted = kept[host.lease_name]
            else:
                host.distrust()
                self._held.discard(host)

    def _forget_idle(self) -> None:
        now = monotonic()
        for name, host in list(self._hosts.items()):
            is_idle = host not in self._held and _can_go(host) and host.pace.gap_ends_at(60) < now
            if is_idle and not host.pace.crawl_delay:
                del self._hosts[name]


def _left_behind(host: Host) -> Grant:
    pace = host.pace
    idle = 0 if pace.in_flight else monotonic() - pace.last_active
    return Grant(idle, host.rests_for(), pace.backoff, gap=max(pace.last_delay, pace.crawl_delay))


def _can_go(host: Host) -> bool:
    return not (host.pinned or host.pace.in_flight) and (not host.waiting or host.must_be_handed_over)


def long_rest(host: Host) -> SourceError | None:
    if (rest := host.rests_for()) <= PATIENCE:
        return None
    return Resting(host.name, rest)
