"""Runs a catalogue's watches: one chore finds alerts, and one for each channel and watch acts on them."""

import asyncio
from collections.abc import Iterator
from functools import partial

from hotspider.config.catalogue import Catalogue
from hotspider.fetching.fetcher import Fetcher
from hotspider.storage.watches import WatchStates
from hotspider.watches.channels import Channel
from hotspider.watches.chore import Chore, Step
from hotspider.watches.courier import deliver
from hotspider.watches.errands import Errands
from hotspider.watches.scanner import Scanner

# Lists that are stored this close together share one message.
GATHER_SECONDS = 1.0
# Signals wake the watches. This only picks up after another worker that died.
_LOOK_ANYWAY = 120


class Watcher:
    def __init__(self, fetcher: Fetcher, catalogue: Catalogue, *, forever: bool) -> None:
        self._store, self._errands = fetcher.store, Errands(fetcher)
        self._forever, self._is_finishing = forever, False
        self._couriers: dict[str, Chore] = {}
        self._runners: dict[str, Chore] = {}
        self._finding = Chore(self._store, "watches", self._find, gather=GATHER_SECONDS)
        self._catalogue, self._scanner = catalogue, Scanner(self._store, catalogue)

    async def follow(self, catalogue: Catalogue) -> None:
        """Begin, or go on with a config folder that was edited. Work under way is not disturbed."""
        self._catalogue, self._scanner = catalogue, Scanner(self._store, catalogue)
        self._keep(self._couriers, dict(self._courier_steps()))
        self._keep(self._runners, dict(self._runner_steps()))
        self.wake()
        states, watches = WatchStates(self._store), catalogue.watches.values()
        # Turned on again, a watch starts from the present rather than report all that it missed.
        await states.forget([watch.name for watch in watches if not watch.enabled])
        await states.begin(watch.name for watch in watches if watch.enabled)

    def wake(self) -> None:
        self._finding.ask()

    async def finish(self, *, errands: bool) -> None:
        self._is_finishing = True
        await self._finding.finish()
        chores = [*self._couriers.values(), *(self._runners.values() if errands else ())]
        await asyncio.gather(*(chore.finish() for chore in chores))

    def cancel(self) -> list[asyncio.Task[None]]:
        chores = [self._finding, *self._couriers.values(), *self._runners.values()]
        return [chore.cancel() for chore in chores]

    @property
    def _has_results(self) -> bool:
        """A crawl that ends leaves digests, and new watches' first look, until it has all its results."""
        return self._forever or self._is_finishing

    async def _find(self) -> float:
        await self._scanner.scan(present=self._has_results)
        if not self._is_finishing:
            for chore in (*self._couriers.values(), *self._runners.values()):
                chore.ask()
        return _LOOK_ANYWAY

    def _courier_steps(self) -> Iterator[tuple[str, Step]]:
        async def step(name: str, channel: Channel) -> float | None:
            watch = self._catalogue.watches[name]
            return (
                await deliver(self._store, watch, channel) if self._has_results or not watch.digest else None
            )

        for watch in self._catalogue.watches.values():
            for channel in map(Channel, watch.notify if watch.enabled else ()):
                yield f"watch {watch.name} to {channel.id}", partial(step, watch.name, channel)

    def _runner_steps(self) -> Iterator[tuple[str, Step]]:
        async def step(name: str) -> float | None:
            return await self._errands.run(self._catalogue.watches[name], self._catalogue)

        for watch in self._catalogue.watches.values():
            if watch.enabled and (watch.download or watch.run):
                yield f"watch {watch.name}", partial(step, watch.name)

    def _keep(self, chores: dict[str, Chore], steps: dict[str, Step]) -> None:
        for name in chores.keys() - steps.keys():
            chores.pop(name).cancel()
        for name in steps.keys() - chores.keys():
            chores[name] = Chore(self._store, name, steps[name])
