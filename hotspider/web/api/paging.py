"""Long lists come a slice at a time."""

from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar

from fastapi import Depends, Query, Request

T = TypeVar("T")

MAX_LIMIT = 200
MAX_OFFSET = 100_000

Offset = Annotated[int, Query(ge=0, le=MAX_OFFSET, description="How many items to skip.")]
Limit = Annotated[int, Query(ge=1, le=MAX_LIMIT, description="The most items to give.")]


@dataclass(slots=True)
class Slice(Generic[T]):
    items: list[T]
    next: str | None
    """The path and query of the next slice, or null after the last."""


@dataclass(slots=True)
class Paging:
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


CurrentPaging = Annotated[Paging, Depends()]
