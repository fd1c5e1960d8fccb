"""When a recipient may be sent to. The record is in MongoDB, so it holds across watches and crawls."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from datetime import datetime, timedelta

from hotspider.storage.recipients import Recipients, RecipientState
from hotspider.storage.store import Store
from hotspider.storage.watches import WatchStates
from hotspider.watches.carriers.base import Carrier, Rate

LONGEST_WAIT = 65
"""Seconds that a crawl which is ending still waits for a turn."""
_MARGIN = 1.02


class NotYet(Exception):
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


def seconds_to_turn(turns: Sequence[datetime], rates: Sequence[Rate], now: datetime) -> float:
    latest = sorted(turns, reverse=True)
    waits = (
        rate.seconds * _MARGIN - (now - latest[rate.messages - 1]).total_seconds()
        for rate in rates
        if len(latest) >= rate.messages
    )
    return max([0.0, *waits])


class Pace:
    def __init__(self, store: Store, carrier: Carrier) -> None:
        self._id, self._rates = carrier.id, carrier.rates
        self._allowance = carrier.shared_allowance or carrier.id
        self._recipients, self.clock = Recipients(store), WatchStates(store).clock

    async def state(self) -> RecipientState:
        return await self._recipients.get(self._id)

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Waits until a message may go. Raises NotYet if that is long."""
        began = await self._take_turn() if self._rates else None
        try:
            yield
        finally:
            if began:
                await self._recipients.end_turn(self._allowance, began)

    async def rest(self, seconds: float, error: str) -> None:
        await self._recipients.note(self._id, rest_until=await self._in(seconds), error=error)

    async def note_failure(self, error: str, pause: float, **facts: object) -> None:
        await self._recipients.note(self._id, error=error, retry_at=await self._in(pause), **facts)

    async def note_success(self) -> None:
        await self._recipients.note(self._id, error=None, retry_at=None, failures=0, only_some_texts=False)

    async def _in(self, seconds: float) -> datetime:
        return await self.clock() + timedelta(seconds=seconds)

    async def _take_turn(self) -> datetime:
        while True:
            state, now = await self._recipients.get(self._allowance), await self.clock()
            if (wait := seconds_to_turn(state.turns, self._rates, now)) > LONGEST_WAIT:
                raise NotYet(wait)
            if wait:
                await asyncio.sleep(wait)
            elif await self._recipients.take_turn(state, now, max(rate.messages for rate in self._rates)):
                return now
