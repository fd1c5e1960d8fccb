"""Runs a catalogue's watches: one task finds alerts, and one for each channel and watch acts on them."""

import asyncio
from collections.abc import Iterator
from functools import partial

from hotspider.config.catalogue import Catalogue
from hotspider.fetching.fetcher import Fetcher
from hotspider.storage.watches import WatchStates
from hotspider.watches.actions import Actions
from hotspider.watches.channels import channels_of
from hotspider.watches.delivery import deliver
from hotspider.watches.recurring_task import RecurringTask, Step
from hotspider.watches.scanner import Scanner

# Lists that are stored this close together share one message.
GATHER_SECONDS = 1.0
# Signals wake the watches. This only picks up after another worker that died.
_LOOK_ANYWAY = 120


class Watcher:
    def __init__(self, fetcher: Fetcher, catalogue: Catalogue, *, forever: bool) -> None:
        self._store, self._actions = fetcher.store, Actions(fetcher)
        self._forever, self._is_finishing = forever, False
        self._delivery_tasks: dict[str, RecurringTask] = {}
        self._action_tasks: dict[str, RecurringTask] = {}
        self._finding = RecurringTask(self._store, "watches", self._find, gather=GATHER_SECONDS)
        self._catalogue, self._scanner = catalogue, Scanner(self._store, catalogue)

    async def follow(self, catalogue: Catalogue) -> None:
        """Begin, or go on with a config folder that was edited. Work under way is not disturbed."""
        self._catalogue, self._scanner = catalogue, Scanner(self._store, catalogue)
        self._keep(self._delivery_tasks, dict(self._delivery_steps()))
        self._keep(self._action_tasks, dict(self._action_steps()))
        self.wake()
        states, watches = WatchStates(self._store), catalogue.watches.values()
        # Turned on again, a watch starts from the present rather than report all that it missed.
        await states.forget([watch.name for watch in watches if not watch.enabled])
        await states.begin(watch.name for watch in watches if watch.enabled)

    def wake(self) -> None:
        self._finding.ask()

    async def finish(self, *, actions: bool) -> None:
        self._is_finishing = True
        await self._finding.finish()
        tasks = [*self._delivery_tasks.values(), *(self._action_tasks.values() if actions else ())]
        await asyncio.gather(*(task.finish() for task in tasks))

    def cancel(self) -> list[asyncio.Task[None]]:
        tasks = [self._finding, *self._delivery_tasks.values(), *self._action_tasks.values()]
        return [task.cancel() for task in tasks]

    @property
    def _has_results(self) -> bool:
        """A crawl that ends leaves digests, and new watches' first look, until it has all its results."""
        return self._forever or self._is_finishing

    async def _find(self) -> float:
        await self._scanner.scan(present=self._has_results)
        if not self._is_finishing:
            for task in (*self._delivery_tasks.values(), *self._action_tasks.values()):
                task.ask()
        return _LOOK_ANYWAY

    def _delivery_steps(self) -> Iterator[tuple[str, Step]]:
        async def step(name: str, channel_id: str) -> float | None:
            watch = self._catalogue.watches[name]
            channel = {one.id: one for one in channels_of(watch)}[channel_id]
            return (
                await deliver(self._store, watch, channel) if self._has_results or not watch.digest else None
            )

        for watch in self._catalogue.watches.values():
            for channel in channels_of(watch) if watch.enabled else ():
                yield f"watch {watch.name} to {channel.id}", partial(step, watch.name, channel.id)

    def _action_steps(self) -> Iterator[tuple[str, Step]]:
        async def step(name: str) -> float | None:
            return await self._actions.run(self._catalogue.watches[name], self._catalogue)

        for watch in self._catalogue.watches.values():
            if watch.enabled and (watch.download or watch.run):
                yield f"watch {watch.name}", partial(step, watch.name)

    def _keep(self, tasks: dict[str, RecurringTask], steps: dict[str, Step]) -> None:
        for name in tasks.keys() - steps.keys():
            tasks.pop(name).cancel()
        for name in steps.keys() - tasks.keys():
            tasks[name] = RecurringTask(self._store, name, steps[name])
