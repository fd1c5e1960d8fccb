"""The query parameters that choose sources and times, and a slice of a long list."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from hashlib import blake2b
from itertools import chain
from operator import attrgetter
from typing import Annotated, Generic, TypeVar

from cachetools import TTLCache
from fastapi import Depends, Query, Request, Response

from hotspider.trends.scope import Period, chosen_sources, recent_typed_period, typed_period, typed_time
from hotspider.web.context import Context, CurrentContext

_TIME = "A date, `yesterday`, or a duration ago such as `6h`."

Since = Annotated[str, Query(description=_TIME)]
Until = Annotated[str, Query(description=f"{_TIME} Exclusive.")]
At = Annotated[str, Query(description=f"{_TIME} Default: now.")]

T = TypeVar("T")

MAX_LIMIT = 200
MAX_OFFSET = 100_000

Offset = Annotated[int, Query(ge=0, le=MAX_OFFSET, description="How many items to skip.")]
Limit = Annotated[int, Query(ge=1, le=MAX_LIMIT, description="The most items to give.")]


def _as_typed(text: str) -> str | None:
    """The + of an offset arrives as a space unless it was percent-encoded, as few people do."""
    head, space, tail = text.strip().rpartition(" ")
    has_offset = space and head[-1].isdigit() and ":" in head and tail[:1].isdigit()
    return f"{head}+{tail}" if has_offset else text.strip() or None


def time_of(text: str, context: Context) -> datetime | None:
    return typed_time(_as_typed(text), context.options.zone)


async def _sources(
    context: CurrentContext,
    sources: Annotated[str, Query(description="Names of lists, with commas between. Default: all.")] = "",
    tag: Annotated[
        str, Query(description="Also the lists with one of these tags, with commas between.")
    ] = "",
) -> list[str] | None:
    return await chosen_sources(context.store, [sources], [tag], context.catalogue)


async def _recent_period(context: CurrentContext, since: Since = "", until: Until = "") -> Period:
    return await recent_typed_period(context.store, _as_typed(since), _as_typed(until))


async def _any_period(context: CurrentContext, since: Since = "", until: Until = "") -> Period:
    return typed_period(_as_typed(since), _as_typed(until), context.options.zone)


ChosenSources = Annotated[list[str] | None, Depends(_sources)]
RecentPeriod = Annotated[Period, Depends(_recent_period)]
AnyPeriod = Annotated[Period, Depends(_any_period)]


@dataclass(slots=True)
class Slice(Generic[T]):
    items: list[T]
    next: str | None
    """The path and query of the next slice, or null after the last."""


@dataclass(frozen=True, slots=True)
class _Walk:
    """What a reader who follows `next` has been given: the keys of each slice, from the offset `start`."""

    start: int
    slices: tuple[tuple[Hashable, ...], ...] = ()
    before: str = ""
    """The name of the walk that lacks the last slice."""


_WALKS = TTLCache[str, _Walk](
    500_000, ttl=3600, getsizeof=lambda walk: len(walk.slices) + len(walk.slices[-1])
)


@dataclass
class Pager:
    """A crawl reorders a list between two slices, so the next slice is the first items not yet given.

    Read `probe` items from the offset `start`, and pass them to `slice`.
    """

    request: Request
    response: Response
    offset: Offset = 0
    limit: Limit = 30
    walk: Annotated[str, Query(include_in_schema=False)] = ""
    """Only `next` sets it."""

    @cached_property
    def _so_far(self) -> _Walk:
        known = _WALKS.get(self.walk)
        if known and known.start + sum(map(len, known.slices)) == self.offset:
            return known
        if self.walk:  # it has expired, or another server began it
            self.response.headers["Hotspider-Paging"] = "by-offset"
        return _Walk(self.offset)

    @cached_property
    def given(self) -> set[Hashable]:
        return set(chain.from_iterable(self._so_far.slices))

    @property
    def walk_before(self) -> str:
        """The `walk` of the slice before this one."""
        return self._so_far.before

    @property
    def start(self) -> int:
        return self._so_far.start

    @property
    def probe(self) -> int:
        """How many items to read: one more than is given shows whether there is a next slice."""
        return len(self.given) + self.limit + 1

    def slice(self, found: list[T], key: Callable[[T], Hashable] = attrgetter("id")) -> Slice[T]:
        new = [item for item in found if key(item) not in self.given]
        items, following = new[: self.limit], self.offset + self.limit
        if len(new) <= self.limit or following > MAX_OFFSET:
            return Slice(items, None)
        keys = tuple(map(key, items))
        # Named by its content, so that readers who poll one first slice share a record.
        name = blake2b(repr((self.walk, self.start, self.offset, keys)).encode(), digest_size=8).hexdigest()
        _WALKS[name] = _Walk(self.start, (*self._so_far.slices, keys), self.walk)
        query = self.request.url.include_query_params(offset=following, walk=name).query
        return Slice(items, f"{self.request.url.path}?{query}")

    def slice_all(self, everything: list[T], key: Callable[[T], Hashable] = attrgetter("id")) -> Slice[T]:
        return self.slice(everything[self.start :], key)


CurrentPaging = Annotated[Pager, Depends()]
