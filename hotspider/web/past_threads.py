"""The top threads of a period that is long over, found once for all visitors and again after a change."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from contextlib import suppress

from cachetools import TTLCache

from hotspider.storage.snapshots import Snapshots
from hotspider.storage.store import Store
from hotspider.storage.stories import LaterStep, Stories
from hotspider.trends.grouping import WINDOW
from hotspider.trends.periods import DAY, Period
from hotspider.trends.threads import Thread

KEEP_SECONDS = 900
"""Bounds what the counts do not show: a `reparse`, or a story of then that is still growing."""
_ENTRIES_KEPT = 80_000


class PastThreads:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._kept = TTLCache[Hashable, list[Thread]](_ENTRIES_KEPT, KEEP_SECONDS, getsizeof=_entries_in)
        self._finding = asyncio.Semaphore(2)  # those who read through the past hold up no other page

    async def get(
        self, period: Period, choices: Hashable, find: Callable[[], Awaitable[list[Thread]]]
    ) -> list[Thread]:
        last = await Snapshots(self._store).last_time()
        if not last or period.until > last - DAY or period.until - period.since > 31 * DAY:
            return await find()
        key = (period.since, period.until, choices, await self._counts_around(period))
        if (found := self._kept.get(key)) is None:
            async with self._finding:
                if (found := self._kept.get(key)) is None:
                    found = await find()
                    with suppress(ValueError):  # it is larger than the whole cache
                        self._kept[key] = found
        return found

    async def _counts_around(self, period: Period) -> Hashable:
        """They change with an import or a deletion, and while its stories are grouped and linked."""
        snapshots, since, until = Snapshots(self._store), period.since, period.until
        return (
            await snapshots.count_between(since, until),
            await snapshots.first_ungrouped(until),
            *[await Stories(self._store).count_waiting(step, since, until + WINDOW) for step in LaterStep],
        )


def _entries_in(threads: list[Thread]) -> int:
    return 10 + sum(len(story.entries) for thread in threads for story in thread.stories)
