"""The query parameters that choose sources and times, and a slice of a long list."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Generic, TypeVar

from fastapi import Depends, Query, Request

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


@dataclass(slots=True)
class Pager:
    request: Request
    offset: Offset = 0
    limit: Limit = 30

    @property
    def probe(self) -> int:
        """How many items to read: one more than is given shows whether there is a next slice."""
        return self.limit + 1

    def slice(self, found: list[T]) -> Slice[T]:
        following = self.offset + self.limit
        has_more = len(found) > self.limit and following <= MAX_OFFSET
        query = self.request.url.include_query_params(offset=following).query
        return Slice(found[: self.limit], f"{self.request.url.path}?{query}" if has_more else None)

    def slice_all(self, everything: list[T]) -> Slice[T]:
        return self.slice(everything[self.offset :])


CurrentPaging = Annotated[Pager, Depends()]
