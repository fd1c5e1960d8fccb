"""One round trip for the many visits that ask the same kind of thing at the same moment."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from pymongo.asynchronous.collection import AsyncCollection

from hotspider.storage.store import Document, R, Store

Q = TypeVar("Q")
A = TypeVar("A")


@dataclass(slots=True)
class _Trip:
    task: asyncio.Task[dict[object, Any]] = field(init=False)
    questions: dict[object, Any] = field(default_factory=dict)
    """By a token of each caller that still waits."""


def together(
    answer_all: Callable[[R, list[Q]], Awaitable[Sequence[A]]],
) -> Callable[[R, Q], Coroutine[Any, Any, A]]:
    """Makes a repository's method for one question out of one that answers many, in their order.

    The calls of one turn of the event loop go together. None waits for an earlier trip or gets its answer,
    and a trip is cancelled with the last of its callers.
    """
    boarding: dict[Store, _Trip] = {}

    async def travel(repository: R, trip: _Trip) -> dict[object, A]:
        del boarding[repository.store]
        asked = dict(trip.questions)
        return dict(zip(asked, await answer_all(repository, list(asked.values())), strict=True))

    async def answer_one(repository: R, question: Q) -> A:
        store, token = repository.store, object()
        if not (trip := boarding.get(store)):
            trip = boarding[store] = _Trip()
            trip.task = asyncio.create_task(travel(repository, trip))
        trip.questions[token] = question
        try:
            answer: A = (await asyncio.shield(trip.task))[token]
            return answer
        finally:
            del trip.questions[token]
            if not trip.questions:
                if trip.task.cancel():  # the driver may swallow that, and fail later with nobody to tell
                    trip.task.add_done_callback(lambda task: task.cancelled() or task.exception())
                if boarding.get(store) is trip:
                    del boarding[store]

    return answer_one


async def by_ids(collection: AsyncCollection[Document], ids: list[str]) -> list[Document | None]:
    """In their order, with None for each that is not there."""
    found = {one["_id"]: one for one in await collection.find({"_id": {"$in": ids}}).to_list()}
    return [found.get(one) for one in ids]
