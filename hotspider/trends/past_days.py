"""What has been worked out for a whole past day is stored, until that day's history changes."""

import zlib
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

from pydantic import TypeAdapter

from hotspider import __version__
from hotspider.storage.revisions import Days
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.store import Store
from hotspider.trends.scope import Period, day_of

T = TypeVar("T")


@dataclass
class DayAnswer(Generic[T]):
    """One question about all the lists. A choice of lists is not stored, since there is no end to those."""

    name: str
    kind: type[T]
    find: Callable[[Store, Period], Awaitable[list[T]]]
    stories_in: Callable[[T], Iterable[str]] = lambda _: ()
    """Those whose later life it tells of. It no longer holds once one of them is seen again."""

    async def of(self, store: Store, period: Period) -> list[T]:
        """The period need not be a past day."""
        if not await is_past_day(store, period):
            return await self.find(store, period)
        if (found := await self.stored(store, period)) is None:
            days, last = Days(store), await Snapshots(store).last_time() or period.until
            place = await days.reserve(period.since, period.until, __version__)
            found = await self.find(store, period)
            stories = {story for one in found for story in self.stories_in(one)}
            if place:
                await days.put(place, self.name, zlib.compress(self._json.dump_json(found)), stories, last)
        return found

    async def stored(self, store: Store, period: Period) -> list[T] | None:
        packed = await Days(store).get(period.since, period.until, __version__, self.name)
        return self._json.validate_json(zlib.decompress(packed)) if packed else None

    @cached_property
    def _json(self) -> TypeAdapter[list[T]]:
        return TypeAdapter(list[self.kind])  # type: ignore[name-defined]


async def is_past_day(store: Store, period: Period) -> bool:
    is_day = period == day_of(period.since, store.options.zone)
    return is_day and period.until <= (await Snapshots(store).last_time() or period.since)
