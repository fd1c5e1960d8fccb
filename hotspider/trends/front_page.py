"""What the dashboard shows of a day, and the work of having that ready for every past day."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from functools import partial
from typing import TypeVar

from hotspider import __version__
from hotspider.config.options import Options
from hotspider.items import utc_now
from hotspider.storage.ranks import Positions
from hotspider.storage.revisions import Days
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.store import Store, open_store
from hotspider.stories.reading import BriefStory
from hotspider.stories.threads import Thread, top_threads
from hotspider.stories.window import WINDOW
from hotspider.trends.keywords import KEYWORDS
from hotspider.trends.past_days import DayAnswer
from hotspider.trends.rising import RisingStory, rising_stories
from hotspider.trends.scope import Period, day_of

T = TypeVar("T")

MOST_THREADS = 31
"""A page of them, and one that shows whether there are more."""
MOST_RISING = 5


def _told_of(*stories: BriefStory) -> Iterable[str]:
    return (name for story in stories for name in (story.id, *story.counterparts))


THREADS = DayAnswer(
    "threads", Thread, partial(top_threads, limit=MOST_THREADS), lambda thread: _told_of(*thread.stories)
)
RISING = DayAnswer("rising", RisingStory, partial(rising_stories, limit=MOST_RISING), _told_of)
_ANSWERS = THREADS, RISING, KEYWORDS


async def unprepared_days(store: Store) -> AsyncIterator[Period]:
    """Latest first. Those of the last two days are left out, since their stories still grow."""
    snapshots, zone = Snapshots(store), store.options.zone
    if not ((first := await Positions(store).first_time()) and (last := await snapshots.last_time())):
        return
    prepared = await Days(store).those_with([one.name for one in _ANSWERS], __version__)
    day = day_of(min(last, utc_now() - WINDOW), zone)
    while day.since > first:
        day = day_of(day.since - day.since.resolution, zone)
        if (day.since, day.until) not in prepared and await snapshots.count_between(day.since, day.until):
            yield day


async def prepare(store: Store, day: Period) -> None:
    for answer in _ANSWERS:
        await answer.of(store, day)


def with_own_store(options: Options, work: Callable[[Store], Awaitable[T]]) -> T:
    """For a worker process, which is spared the server's imports by finding it here."""

    async def run() -> T:
        async with open_store(options) as store:
            return await work(store)

    return asyncio.run(run())
