"""The query parameters that choose sources and times, and a slice of a long list."""

from dataclasses import dataclass
from datetime import datetime
from difflib import get_close_matches
from typing import Annotated, Generic, TypeVar

from fastapi import Depends, HTTPException, Query, Request

from hotspider.errors import Translatable
from hotspider.storage.snapshots import Snapshots
from hotspider.trends.scope import ALL_TIME, Period, parse_time, recent_period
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


def time_of(text: str, context: Context) -> datetime | None:
    # The + of an offset arrives as a space unless it was percent-encoded, as few people do.
    head, space, tail = text.strip().rpartition(" ")
    typed = f"{head}+{tail}" if space and head[-1].isdigit() and ":" in head and tail[:1].isdigit() else text
    return parse_time(typed, context.options.zone) if text.strip() else None


async def check_source(name: str, context: Context) -> None:
    """A source has a config file, or snapshots that were imported without one."""
    if name not in context.catalogue.lists:
        names = [*context.catalogue.lists, *await Snapshots(context.store).sources()]
        if name not in names:
            near = get_close_matches(name.lower(), names, n=1)
            raise HTTPException(
                404,
                Translatable("There is no list `{name}`. Did you mean `{near}`?", name=name, near=near[0])
                if near
                else Translatable("There is no list `{name}`.", name=name),
            )


async def _sources(
    context: CurrentContext,
    sources: Annotated[str, Query(description="Names of lists, with commas between. Default: all.")] = "",
    tag: Annotated[str, Query(description="Also the lists that have this tag.")] = "",
) -> list[str] | None:
    named = [name for part in sources.split(",") if (name := part.strip())]
    for name in dict.fromkeys(named):
        await check_source(name, context)
    tagged = [name for name, source in context.catalogue.lists.items() if tag in source.tags]
    return list(dict.fromkeys(named + tagged)) if named or tag else None


async def _recent_period(context: CurrentContext, since: Since = "", until: Until = "") -> Period:
    return await recent_period(context.store, time_of(since, context), time_of(until, context))


async def _any_period(context: CurrentContext, since: Since = "", until: Until = "") -> Period:
    return Period(time_of(since, context) or ALL_TIME.since, time_of(until, context) or ALL_TIME.until)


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
