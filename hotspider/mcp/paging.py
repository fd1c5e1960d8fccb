"""A crawl reorders a list between two calls, so a call with an `offset` goes on from what was given."""

from collections.abc import Awaitable, Callable, Hashable, Iterable
from contextlib import suppress
from typing import TypeVar

from cachetools import TTLCache

from hotspider.mcp.lines import fitted

T = TypeVar("T")

_SECONDS = 600
_MOST_CHARACTERS, _MOST_IDS = 16_000_000, 200_000


class Continuations:
    """A `question` is a tool's name with its arguments, other than `offset` and `limit`."""

    def __init__(self) -> None:
        self._answers = TTLCache[Hashable, list[str]](
            _MOST_CHARACTERS, _SECONDS, getsizeof=lambda lines: sum(len(line) + 100 for line in lines)
        )
        self._given = TTLCache[Hashable, tuple[int, list[str]]](
            _MOST_IDS, _SECONDS, getsizeof=lambda kept: len(kept[1]) + 10
        )

    async def of_whole(
        self,
        question: Hashable,
        answer: Callable[[], Awaitable[tuple[str, Iterable[str]]]],
        offset: int,
        limit: int | None = None,
    ) -> str:
        """For an `answer`, a heading and lines, that is found all at once. It is kept for its later parts."""
        if not (offset and (whole := self._answers.get(question))):
            heading, lines = await answer()
            whole = [heading, *lines]
            self._answers.pop(question, None)
            with suppress(ValueError):  # it is larger than the whole cache
                self._answers[question] = whole
        return fitted(whole[0], whole[1 + offset :], offset=offset, limit=limit)

    async def of_ranking(
        self,
        question: Hashable,
        find: Callable[[int, int], Awaitable[list[T]]],
        id_of: Callable[[T], str],
        offset: int,
        limit: int,
    ) -> list[T]:
        """The first items not yet given, and one more than `limit`. `find` takes an offset and a limit."""
        start, given = self._given.get(question, (offset, []))
        if not start < offset <= start + len(given):
            start = offset
        given = given[: offset - start]
        known = set(given)
        found = [one for one in await find(start, len(given) + limit + 1) if id_of(one) not in known]
        self._given[question] = start, [*given, *map(id_of, found[:limit])]
        return found[: limit + 1]
