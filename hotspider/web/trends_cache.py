"""The slow work behind stories and keywords, done once for all visitors and again after a change."""

import asyncio
import gc
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager, nullcontext
from datetime import datetime, timedelta
from functools import partial
from time import monotonic
from typing import Any, TypeVar

from fastapi import FastAPI

from hotspider import __version__
from hotspider.caching import SharedWork
from hotspider.errors import HotspiderError
from hotspider.items import utc_now
from hotspider.processes import WorkerDied, WorkerPool
from hotspider.storage.mongod import usable_memory
from hotspider.storage.revisions import Days, Revisions
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.store import Store, StoreError, StoreFailure
from hotspider.storage.stories import LaterStep, Stories
from hotspider.stories.grouping import has_backlog
from hotspider.stories.languages.linking import Linking
from hotspider.stories.reading import BriefStory
from hotspider.stories.threads import Thread, top_threads
from hotspider.trends.front_page import (
    MOST_RISING,
    MOST_THREADS,
    RISING,
    THREADS,
    prepare,
    unprepared_days,
    with_own_store,
)
from hotspider.trends.keywords import KEYWORDS, MAX_KEYWORDS, Keyword, hot_keywords
from hotspider.trends.past_days import DayAnswer
from hotspider.trends.rising import RisingStory, rising_stories
from hotspider.trends.scope import DAY, Period

logger = logging.getLogger(__name__)

T = TypeVar("T")

_BRIEF_WAIT, _LONGEST_WAIT = 2, 20
_REST_PER_SECOND_OF_WORK, _LONGEST_REST = 5, 30
_NOT_YET = "New entries are being grouped into stories. Try again in a moment."
_KEEP_SECONDS = 900  # a writer that is killed may not have noted its change
_FIRST_PREPARATION, _SHORTEST_IDLE, _LONGEST_IDLE, _IDLE_PER_SECOND_OF_WORK = 5.0, 60, 1800, 20
_FRONT_PAGE = {"sources": None, "min_sources": 1, "only": None, "offset": 0, "limit": MOST_THREADS}
_PERIODS_KEPT = 1000
_ENTRIES_KEPT, _MEMORY_PER_ENTRY_KEPT = 80_000, 60_000
_KEYWORDS_SECONDS = 120
_KEYWORDS_MEMORY = 4 * 2**30
_ROOM_FOR_WORKERS = 1536 * 2**20


class TrendsCache:
    def __init__(self, store: Store) -> None:
        self._store, self.linking = store, Linking(store)
        self._grouping = SharedWork[str | None]()
        self._behind_since: datetime | None = None
        self._waiting: list[asyncio.Task[str | None]] = []
        self._rest_until = 0.0
        kept = min(_ENTRIES_KEPT, usable_memory() // _MEMORY_PER_ENTRY_KEPT)
        self._threads = SharedWork[list[Thread]](kept, _entries_in, lambda _: _KEEP_SECONDS)
        self._rising = SharedWork[list[RisingStory]](kept // 4, _entries_of, lambda _: _KEEP_SECONDS)
        self._keywords = SharedWork[tuple[Period, list[Keyword]]](
            _PERIODS_KEPT, seconds=lambda _: _KEEP_SECONDS
        )
        # What is hot now does not queue behind someone who reads through a year.
        self._past_readers = asyncio.Semaphore(2)
        self._latest, self._earlier = WorkerPool(1, _KEYWORDS_MEMORY), WorkerPool(1, _KEYWORDS_MEMORY)
        self._turn_here = asyncio.Lock() if usable_memory() < _ROOM_FOR_WORKERS else None

    async def refresh_stories(self) -> None:
        """Group all that is stored by now. Raises `StoreFailure` if that is not done in time, and goes on."""
        if trouble := await self._catch_up(_LONGEST_WAIT):
            raise StoreError(trouble)

    async def refresh_briefly(self) -> bool:
        """Whether all that is stored by now is grouped. Nobody waits for grouping that has proved slow."""
        if await self.is_outpaced():
            return not await has_backlog(self._store)
        return not await self._catch_up(max(0, _BRIEF_WAIT - self._seconds_behind))

    async def refresh_unless_outpaced(self) -> bool:
        """As `refresh_stories`, but False as soon as a crawl proves to outpace the grouping."""
        if await self.is_outpaced():
            return not await has_backlog(self._store)
        if (
            trouble := await self._catch_up(_LONGEST_WAIT, self.is_outpaced)
        ) and not await self.is_outpaced():
            raise StoreError(trouble)
        return not trouble

    async def is_outpaced(self) -> bool:
        """Whether a crawl stores snapshots faster than they are grouped, so that to wait is of no use."""
        if monotonic() < self._rest_until:
            return True
        if not (since := self._behind_since) or self._seconds_behind < _BRIEF_WAIT:
            return False
        return (await Snapshots(self._store).last_time() or since) > since

    async def threads(self, period: Period, **choices: Any) -> list[Thread]:
        """What `top_threads` gives."""
        find, is_usual = partial(top_threads, **choices), choices == _FRONT_PAGE
        answer = partial(self._answer, period, find, THREADS if is_usual else None)
        revision = await Revisions(self._store).up_to(period.until)
        return await self._threads.get((period, repr(choices)), answer, revision)

    async def rising(self, period: Period, sources: list[str] | None) -> list[RisingStory]:
        """The few for the front page. Finding them reads every list twice."""
        find = partial(rising_stories, sources=sources, limit=MOST_RISING)
        answer = partial(self._answer, period, find, RISING if sources is None else None)
        revision = await Revisions(self._store).up_to(period.until)
        end = min(await Snapshots(self._store).last_time() or period.since, period.until)
        return await self._rising.get((period, str(sources)), answer, (revision, end))

    async def keywords(self, period: Period, sources: list[str] | None) -> tuple[Period, list[Keyword]]:
        """The period, cut short at the last snapshot, and its keywords."""
        snapshots = Snapshots(self._store)
        if not await snapshots.count_between(period.since, period.until):
            return period, []
        if sources is None and (stored := await KEYWORDS.stored(self._store, period)) is not None:
            return period, stored
        last = await snapshots.last_time() or period.since
        # The last 24 hours start at another time after each snapshot, and are still one question.
        is_latest = period.until > last and abs(last - period.since - DAY) < timedelta(seconds=1)
        return await self._keywords.get(
            (None if is_latest else period, str(sources)),
            partial(self._find_keywords, period, sources, is_latest=is_latest),
            await Revisions(self._store).up_to(period.until),
        )

    async def prepare_days(self) -> None:
        """For ever, so that the first reader of a past day does not wait. It works half the time at most."""
        rest = _FIRST_PREPARATION
        while True:
            await asyncio.sleep(rest)
            began = monotonic()
            try:
                async for day in unprepared_days(self._store):
                    if not await self._prepare(day):
                        break
            except StoreFailure as error:
                logger.info("Past days will be prepared later. %s", self._store.explain(error))
            rest = min(_LONGEST_IDLE, max(_SHORTEST_IDLE, _IDLE_PER_SECOND_OF_WORK * (monotonic() - began)))

    async def close(self, *others: asyncio.Task[None]) -> None:
        for task in (*self._waiting, *others):
            task.cancel()
        await asyncio.gather(*self._waiting, *others, return_exceptions=True)

    @property
    def _seconds_behind(self) -> float:
        return (utc_now() - self._behind_since).total_seconds() if self._behind_since else 0

    async def _catch_up(
        self, patience: float, gives_up: Callable[[], Awaitable[bool]] | None = None
    ) -> str | None:
        """Why the stories are still behind, if they are."""
        self._behind_since = self._behind_since or utc_now()
        task = asyncio.create_task(self._grouping.get(None, self._group))
        self._waiting.append(task)
        task.add_done_callback(self._stop_waiting)
        deadline = monotonic() + patience
        while not task.done() and (left := deadline - monotonic()) > 0:
            await asyncio.wait([task], timeout=min(left, _BRIEF_WAIT / 4))
            if gives_up and not task.done() and await gives_up():
                break
        if task.done():
            return task.result()
        if task is not self._waiting[0]:  # that one keeps the grouping going
            task.cancel()
        return _NOT_YET

    def _stop_waiting(self, task: asyncio.Task[str | None]) -> None:
        self._waiting.remove(task)
        if not self._waiting:
            self._behind_since = None

    async def _group(self) -> str | None:
        """What went wrong, if anything."""
        began = monotonic()
        try:
            await self.linking.keep_up()
        except StoreFailure as error:
            logger.warning("Stories will be updated later. %s", trouble := self._store.explain(error))
            return trouble
        if (spent := monotonic() - began) < _BRIEF_WAIT / 2:  # a visitor waits for this round and the next
            self._behind_since, self._rest_until = utc_now(), 0
        elif await self.is_outpaced():  # or the server would do nothing else
            self._rest_until = monotonic() + min(_LONGEST_REST, _REST_PER_SECOND_OF_WORK * spent)
        return None

    async def _answer(
        self, period: Period, find: Callable[[Store, Period], Awaitable[list[T]]], usual: DayAnswer[T] | None
    ) -> list[T]:
        if usual and (stored := await usual.stored(self._store, period)) is not None:
            return stored
        last = await Snapshots(self._store).last_time()
        async with self._past_readers if last and period.until < last - DAY else nullcontext():
            return await (usual.of if usual else find)(self._store, period)

    async def _prepare(self, day: Period) -> bool:
        """False if it is of no use now: its stories are about to change, or nothing can be stored."""
        if await Snapshots(self._store).first_ungrouped(day.until):
            return False
        is_unlinked = await Stories(self._store).count_waiting(LaterStep.LINK, day.since, day.until)
        if is_unlinked and await self.linking.is_running():
            return False
        if not await Days(self._store).reserve(day.since, day.until, __version__):
            return False
        began = monotonic()
        try:
            await self._in_worker(self._earlier, partial(prepare, day=day))
        except Exception as error:  # the other days need not wait for it
            logger.warning("The day from %s could not be prepared. %s", day.since, error)
        await asyncio.sleep(monotonic() - began)
        return True

    async def _find_keywords(
        self, period: Period, sources: list[str] | None, *, is_latest: bool
    ) -> tuple[Period, list[Keyword]]:
        last = await Snapshots(self._store).last_time() or period.since
        end = last + timedelta(milliseconds=1)
        workers = self._latest if period.until > end else self._earlier
        period = Period(last - DAY if is_latest else period.since, min(period.until, end))
        find = partial(hot_keywords, period=period, sources=sources, limit=MAX_KEYWORDS)
        return period, await self._in_worker(workers, find)

    async def _in_worker(self, workers: WorkerPool, work: Callable[[Store], Awaitable[T]]) -> T:
        """On a small machine it is done here: a worker, with its own dictionary, would take 150 MB."""
        try:
            if self._turn_here:
                async with self._turn_here, asyncio.timeout(_KEYWORDS_SECONDS):
                    return await work(self._store)
            return await workers.run(partial(with_own_store, self._store.options, work), _KEYWORDS_SECONDS)
        except (TimeoutError, WorkerDied):
            raise HotspiderError("The keywords could not be found in time. Try a shorter period.") from None


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    trends_cache = app.state.trends_cache = TrendsCache(app.state.engine.store)
    preparing = [asyncio.create_task(trends_cache.prepare_days())] if app.state.prepares_days else []
    gc.freeze()  # or every few pages would pause while the collector walks all the imported modules
    yield
    await trends_cache.close(*preparing)


def _entries_of(stories: Iterable[BriefStory]) -> int:
    return 10 + sum(len(story.entries) for story in stories)


def _entries_in(threads: list[Thread]) -> int:
    return _entries_of(story for thread in threads for story in thread.stories)
