"""A period's keywords, found once for all visitors, in another process, and again only after a change."""

import asyncio
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from time import monotonic

from cachetools import LRUCache

from hotspider.config.options import Options
from hotspider.errors import HotspiderError
from hotspider.processes import WorkerDied, WorkerPool
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.store import Store, open_store
from hotspider.trends.keywords import PAST, Keyword, hot_keywords
from hotspider.trends.periods import DAY, Period

MAX_KEYWORDS = 50
_PERIODS_KEPT = 1000
_FRESH_SECONDS = 60
_LONGEST_SECONDS = 120
_MAX_MEMORY = 4 * 2**30


@dataclass(frozen=True, slots=True)
class _Answer:
    period: Period
    snapshots: tuple[int, bool]
    """How many there were in the period and its past, and whether all were grouped."""
    asked_at: float
    keywords: asyncio.Task[list[Keyword]]


class KeywordsCache:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._answers = LRUCache[object, _Answer](_PERIODS_KEPT)
        # The latest keywords do not queue behind someone who reads through a year.
        self._latest, self._earlier = WorkerPool(1, _MAX_MEMORY), WorkerPool(1, _MAX_MEMORY)
        self._finding: set[asyncio.Task[list[Keyword]]] = set()

    async def get(self, period: Period, sources: list[str] | None) -> tuple[Period, list[Keyword]]:
        """The keywords, and the period that they are of. One that goes on can be a minute behind."""
        snapshots = Snapshots(self._store)
        if not await snapshots.count_between(period.since, period.until):
            return period, []
        end = (await snapshots.last_time() or period.since) + timedelta(milliseconds=1)
        goes_on = period.until > end
        period = Period(period.since, min(period.until, end))
        # The last 24 hours start at another time after each snapshot.
        is_sliding = goes_on and abs(end - period.since - DAY) < timedelta(seconds=1)
        key = (None if is_sliding else period.since, None if goes_on else period.until, str(sources))
        is_grouped = not await snapshots.first_ungrouped(period.until)
        state = await snapshots.count_between(period.since - PAST, period.until), is_grouped

        answer = self._answers.get(key)
        is_fresh = (
            answer
            and answer.snapshots[1] >= is_grouped
            and goes_on
            and monotonic() - answer.asked_at < _FRESH_SECONDS
        )
        if not answer or _has_failed(answer.keywords) or not (answer.snapshots == state or is_fresh):
            task = asyncio.create_task(
                self._find(self._latest if goes_on else self._earlier, period, sources)
            )
            self._finding.add(task)
            task.add_done_callback(self._finding.discard)
            answer = self._answers[key] = _Answer(period, state, monotonic(), task)
        return answer.period, await asyncio.shield(answer.keywords)

    async def close(self) -> None:
        for task in self._finding:
            task.cancel()
        await asyncio.gather(*self._finding, return_exceptions=True)

    async def _find(self, workers: WorkerPool, period: Period, sources: list[str] | None) -> list[Keyword]:
        try:
            return await workers.run(
                partial(_keywords, self._store.options, period, sources), _LONGEST_SECONDS
            )
        except (TimeoutError, WorkerDied):
            raise HotspiderError("The keywords could not be found in time. Try a shorter period.") from None


def _has_failed(task: asyncio.Task[list[Keyword]]) -> bool:
    return task.done() and (task.cancelled() or task.exception() is not None)


def _keywords(options: Options, period: Period, sources: list[str] | None) -> list[Keyword]:
    async def find() -> list[Keyword]:
        async with open_store(options) as store:
            return await hot_keywords(store, period, sources=sources, limit=MAX_KEYWORDS)

    return asyncio.run(find())
