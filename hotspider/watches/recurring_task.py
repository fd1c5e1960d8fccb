"""A piece of background work that one worker does at a time, when asked or when it falls due."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

from hotspider.errors import HotspiderError
from hotspider.storage.leases import Leases, is_cancelled
from hotspider.storage.store import Store, StoreFailure

logger = logging.getLogger(__name__)

FIRST_RETRY, LAST_RETRY = 2, 600

Step = Callable[[], Awaitable[float | None]]
"""Does the work, and returns the seconds until it is due again, if it knows."""


def pause_after(failures: int) -> float:
    return float(min(LAST_RETRY, FIRST_RETRY * 2 ** (failures - 1)))


class RecurringTask:
    def __init__(self, store: Store, name: str, step: Step, *, gather: float = 0) -> None:
        """`name` is the lease's, and heads messages. Requests within `gather` seconds share one run."""
        self._store, self._name, self._step, self._gather = store, name, step, gather
        self._asked, self._working = asyncio.Event(), asyncio.Lock()
        self._failures = 0
        self._task = asyncio.create_task(self._repeat())

    def ask(self) -> None:
        """Run soon, unless it is resting after a failure."""
        if not self._failures:
            self._asked.set()

    async def finish(self, *, is_needed: bool = True) -> None:
        """Let a run that is under way end, and then run for the last time if that `is_needed`."""
        async with self._working:
            self._task.cancel()
        if is_needed:
            await self._run()

    def cancel(self) -> asyncio.Task[None]:
        """Returns the task, which ends once it has cleaned up."""
        self._task.cancel()
        return self._task

    async def _repeat(self) -> None:
        pause = None
        while not is_cancelled():
            with suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await self._asked.wait()
            await asyncio.sleep(self._gather)
            self._asked.clear()
            async with self._working:
                pause = await self._run()

    async def _run(self) -> float | None:
        try:
            pause = await self._step_under_lease()
        except StoreFailure as error:
            logger.warning("%s: %s", self._name, self._store.explain(error))
        except HotspiderError as error:
            logger.warning("%s: %s", self._name, error)
        except Exception:  # a fault here must not end the watches of a crawl that runs for months
            logger.exception("%s failed.", self._name)
        else:
            self._failures = 0
            return pause
        self._failures += 1
        self._asked.clear()
        return pause_after(self._failures)

    async def _step_under_lease(self) -> float | None:
        """Waits long enough for a dead worker's lease to run out. A live one is left to get on with it."""
        patience = self._store.options.lease + 1
        async with Leases(self._store).wait_for(self._name, patience=patience) as held:
            return await self._step() if held else 60
