"""Visits one list: takes its lease, reads it, and sees the result into the store."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import replace
from datetime import datetime
from time import monotonic

from hotspider.config.lists import ListSource
from hotspider.content import Validators
from hotspider.crawling.list_reader import ReadingError, read_list
from hotspider.errors import Cause, SourceError
from hotspider.fetching.fetcher import Fetcher
from hotspider.items import Snapshot, utc_now
from hotspider.scheduling.list_visits import ListVisit, due_at, failed_visit, good_visit
from hotspider.services import services_of
from hotspider.storage.cancelling import is_cancelled
from hotspider.storage.failures import forget_failure, keep_failure
from hotspider.storage.leases import Leases
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.sources import SourceState, SourceStates
from hotspider.storage.values import storable

logger = logging.getLogger(__name__)

_ASK_EVERY = 0.5


class ListVisitor:
    def __init__(self, source: ListSource, fetcher: Fetcher, deliver: Callable[[ListVisit], Awaitable[None]]):
        self.source = source
        self._fetcher, self._deliver = fetcher, deliver
        self._store = services_of(fetcher.crawler).optional_store
        # What we know ourselves, for when the store cannot say.
        self._state = SourceState(name=source.name)
        self._latest: Snapshot | None = None

    async def visit_now(self) -> None:
        """If another run is visiting the list at this moment, wait and take its result."""
        began = utc_now()
        async with await self._lease():
            if not await self._share_visit_since(began):
                await self._visit()

    async def visit_if_due(self, *, retry_failure: bool = False) -> None:
        began = utc_now()
        async with await self._lease():
            state = self._state
            failed_before = state.failures == 1 and state.last_attempt and state.last_attempt < began
            if self._seconds_until_due() <= 0 or (retry_failure and failed_before):
                await self._visit()

    async def keep_visiting(self) -> None:
        while not is_cancelled():
            await self.visit_if_due()
            await asyncio.sleep(self._seconds_until_due())

    def _seconds_until_due(self) -> float:
        due = due_at(self.source, self._state)
        return (due - utc_now()).total_seconds() if due else 0.0

    async def _lease(self) -> AsyncExitStack:
        """Wait for the list's lease, or go without while the store is away. Then read the list's state."""
        name, seconds = self.source.name, self._fetcher.options.lease
        async with AsyncExitStack() as stack:

            def hold(leases: Leases) -> Awaitable[bool]:
                return stack.enter_async_context(leases.hold(f"list:{name}", seconds))

            while await self._store.attempt(Leases, hold) is False:
                await stack.aclose()
                await asyncio.sleep(_ASK_EVERY)
            stored = await self._store.attempt(SourceStates, lambda states: states.get(name))
            ours = self._state.last_attempt
            if stored and stored.last_attempt and (not ours or stored.last_attempt > ours):
                self._state, self._latest = stored, None
            return stack.pop_all()

    async def _share_visit_since(self, began: datetime) -> bool:
        state = self._state
        is_current = state.extraction_id == self.source.extraction_id
        if not (is_current and state.last_success and state.last_success > began):
            return False
        if snapshot := await self._latest_snapshot():
            await self._deliver(
                ListVisit(source=self.source, state=state, snapshot=snapshot, by_another_run=True)
            )
        return snapshot is not None

    async def _latest_snapshot(self) -> Snapshot | None:
        return self._latest or await self._store.attempt(
            Snapshots, lambda stored: stored.latest(self.source.name)
        )

    async def _visit(self) -> None:
        began, options = monotonic(), self._fetcher.options
        try:
            visit = await self._read()
        except SourceError as error:
            visit = failed_visit(self.source, self._state, error, utc_now())
            if isinstance(error, ReadingError) and error.reply:
                visit.kept_response = keep_failure(options, self.source.name, error.reply)
        except Exception as error:  # a fault of ours must not take the other sources with it
            logger.exception("%s could not be read", self.source.name)
            failure = SourceError(Cause.INTERNAL, f"An unexpected {type(error).__name__}; see the log.")
            visit = failed_visit(self.source, self._state, failure, utc_now())
        if self._state.failures and not visit.kept_response:
            forget_failure(options, self.source.name)
        visit.seconds = monotonic() - began
        self._state, self._latest = visit.state, visit.snapshot or self._latest
        await self._deliver(visit)

    async def _read(self) -> ListVisit:
        source, state, before = self.source, self._state, await self._latest_snapshot()
        is_current = state.extraction_id == source.extraction_id
        # A 304 stands for the latest snapshot, so that must be the one which the validators came with.
        can_revalidate = is_current and before and before.taken_at == state.last_success
        reading = await read_list(
            source,
            self._fetcher,
            validators=Validators(state.etag, state.last_modified) if can_revalidate else None,
            needs_browser=state.needs_browser and is_current,
        )
        for warning in reading.warnings:
            logger.warning("%s: %s", source.name, warning)
        now = utc_now()
        if reading.not_modified and before:
            entries = [replace(entry, fetched_at=now) for entry in before.entries]
        else:
            entries, validators = reading.entries, reading.validators or Validators()
            for entry in entries:
                entry.fetched_at = now
                # Already here, so that it can be exported, and compares equal with its stored self.
                entry.key, entry.title, entry.extra = (
                    storable(entry.key),
                    storable(entry.title),
                    storable(entry.extra),
                )
                entry.url, entry.id = storable(entry.url), storable(entry.id)
            state = replace(state, etag=validators.etag, last_modified=validators.last_modified)
        state = replace(state, needs_browser=reading.needs_browser)
        return good_visit(source, state, Snapshot(source.name, now, entries), before)
