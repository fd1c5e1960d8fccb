"""Visits one list: takes its lease, reads it, and sees its entries through the pipelines into the store."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import replace
from datetime import datetime
from time import monotonic

from hotspider import signals
from hotspider.archive.list_records import Recorder
from hotspider.config.lists import ListSource
from hotspider.errors import Cause, SourceError
from hotspider.health.lists import review
from hotspider.items import Entry, Snapshot, utc_now
from hotspider.lists.articles import ArticleReader
from hotspider.lists.details import KnownDetails
from hotspider.lists.kept_responses import forget_failure, keep_failure
from hotspider.lists.reading import ListResult, ReadingError, read_list
from hotspider.lists.timetable import ListVisit, doubted_visit, due_at, failed_visit, good_visit, is_unchanged
from hotspider.messages import Validators
from hotspider.services import Services, item_components_id
from hotspider.storage.clock import is_ahead
from hotspider.storage.leases import LeaseLost, Leases, is_cancelled
from hotspider.storage.snapshots import Snapshots, shortfall
from hotspider.storage.sources import SourceState, SourceStates, Usual
from hotspider.visits.arrivals import Arrivals, make_storable, ranked
from hotspider.visits.exchange import Exchange, Exchanges

logger = logging.getLogger(__name__)

_MOST_NOT_MODIFIED = 10
"""After this many 304s the list is asked for in full, as some servers say 304 whatever has changed."""


class ListVisitor:
    """Each visit ends in the signal `list_visited`, which the storing pipeline and the spider receive."""

    def __init__(self, source: ListSource, exchanges: Exchanges, *, exports_unchanged: bool) -> None:
        self.source, self._exchanges, self._exports_unchanged = source, exchanges, exports_unchanged
        self._crawler = exchanges.crawler
        services = Services.of(self._crawler)
        self._articles = ArticleReader.of(self._crawler)
        self._store, self._options = services.optional_store, services.options
        self._components_id = item_components_id(self._crawler.settings)
        # What we know ourselves, for when the store cannot say.
        self._state = SourceState(name=source.name)
        self._latest: Snapshot | None = None
        self._began = monotonic()
        self._concluded: ListVisit | None = None
        self._recorder: Recorder | None = None

    async def visit_now(self) -> None:
        """If another run is visiting the list at this moment, wait and take its result."""
        began = utc_now()

        async def is_wanted() -> bool:
            return not await self._share_visit_since(began)

        await self._visit_under_lease(is_wanted)

    async def visit_if_due(self, *, retry_failure: bool = False) -> None:
        began = utc_now()

        async def is_wanted() -> bool:
            state = self._state
            failed_before = state.failures == 1 and state.last_attempt and state.last_attempt < began
            return self._seconds_until_due() <= 0 or bool(retry_failure and failed_before)

        await self._visit_under_lease(is_wanted)

    async def keep_visiting(self) -> None:
        while not is_cancelled():
            await self.visit_if_due()
            await asyncio.sleep(self._seconds_until_due())

    def _seconds_until_due(self) -> float:
        due = due_at(self.source, self._state)
        return (due - utc_now()).total_seconds() if due else 0.0

    async def _visit_under_lease(self, is_wanted: Callable[[], Awaitable[bool]]) -> None:
        self._concluded = None
        while not self._concluded:
            try:
                async with await self._lease():
                    if await is_wanted():
                        await self._visit()
                    return
            except LeaseLost as error:
                logger.warning("%s", error)

    async def _lease(self) -> AsyncExitStack:
        """Wait for the list's lease, or go without while the store is away. Then read the list's state."""
        name = self.source.name
        async with AsyncExitStack() as stack:

            def hold(leases: Leases) -> Awaitable[bool]:
                # In short waits, since a long one would be taken for a store that does not answer.
                return stack.enter_async_context(leases.wait_for(f"list:{name}", patience=1))

            while await self._store.attempt(Leases, hold) is False:
                await stack.aclose()
            stored = await self._store.attempt(SourceStates, lambda states: states.get(name))
            ours = self._state.last_attempt
            if stored and stored.last_attempt and (not ours or is_ahead(ours) or stored.last_attempt > ours):
                self._state, self._latest = stored, None
            return stack.pop_all()

    async def _share_visit_since(self, began: datetime) -> bool:
        state = self._state
        if not (self._is_current and state.last_success and began < state.last_success <= utc_now()):
            return False
        if snapshot := await self._latest_snapshot():
            visit = ListVisit(source=self.source, state=state, snapshot=snapshot, is_stored=True)
            self._crawler.signals.send_catch_log(signals.list_visited, visit=visit)
            await self._export(snapshot)
        return snapshot is not None

    @property
    def _is_current(self) -> bool:
        """Whether the latest snapshot was made with today's config and pipelines."""
        state = self._state
        return (state.extraction_id, state.components_id) == (self.source.extraction_id, self._components_id)

    async def _latest_snapshot(self) -> Snapshot | None:
        return self._latest or await self._store.attempt(
            Snapshots, lambda stored: stored.latest(self.source.name)
        )

    async def _visit(self) -> None:
        self._began, source = monotonic(), self.source
        try:
            with self._articles.giving_way(source), Exchange(self._exchanges, Arrivals(Entry)) as exchange:
                if source.warc:
                    self._recorder = Recorder(source, self._options.output_path(source.warc), exchange)
                repeated = await self._read(exchange)
        except Exception as error:  # a fault of ours must not take the other sources with it
            self._conclude(self._failure(error))
        else:
            if repeated:
                await self._export(repeated)
        if self._concluded and self._concluded.written:
            await self._concluded.written.wait()
            if self._concluded.snapshot:
                await self._articles.add(source, self._concluded.snapshot)

    async def _read(self, exchange: Exchange) -> Snapshot | None:
        """Returns the snapshot if it only repeats the one before, and so has skipped the pipelines."""
        source, state, before = self.source, self._state, await self._latest_snapshot()
        # A 304 stands for the latest snapshot, so that must be the one which the validators came with.
        can_revalidate = self._is_current and before and before.taken_at == state.last_success
        may_ask = can_revalidate and not (state.warnings or state.validators_lie)
        validators = Validators(state.etag, state.last_modified)
        earlier = before.entries if before else []
        result = await read_list(
            source,
            self._recorder or exchange,
            known_details=KnownDetails(source, self._store)
            if source.follow and source.follow.refresh
            else None,
            validators=validators if may_ask and state.not_modified < _MOST_NOT_MODIFIED else None,
            needs_browser=state.needs_browser and state.extraction_id == source.extraction_id,
            known=earlier,
        )
        if result.not_modified and before:
            self._conclude(self._success(result, [replace(entry) for entry in earlier], before, utc_now()))
            return self._latest
        now = utc_now()
        make_storable(result.entries, now)
        usual = state.usual if state.extraction_id == source.extraction_id else Usual()
        reviewed = review(source, usual, result.entries, earlier, now, result.filtered, result.untitled)
        self._state = replace(state, usual=reviewed.usual)
        if reviewed.doubt:
            self._conclude(doubted_visit(source, self._state, reviewed.doubt, now))
            return None
        if can_revalidate and result.validators == validators:
            is_news = not {entry.key for entry in result.entries} <= {entry.key for entry in earlier}
            self._state = replace(
                self._state, validators_lie=state.validators_lie or (is_news and not self._components_id)
            )
        await self._send(exchange, replace(result, warnings=reviewed.warnings + result.warnings), before, now)
        return None

    async def _send(
        self, exchange: Exchange, result: ListResult, before: Snapshot | None, now: datetime
    ) -> None:
        arrivals = exchange.arrivals
        arrivals.defaults = {"source": self.source.name, "fetched_at": now}
        if before and not self._exports_unchanged:
            earlier = {entry.key: entry for entry in before.entries}
            arrivals.is_news = lambda entry: not is_unchanged(entry, earlier)

        def conclude() -> None:
            if error := arrivals.error:
                self._crawler.stats.inc_value("items/lost")
                self._conclude(self._failure(error))
            else:
                self._conclude(self._success(result, ranked(arrivals.records), before, now))

        await exchange.send(result.entries, conclude)

    def _success(
        self, result: ListResult, entries: list[Entry], before: Snapshot | None, now: datetime
    ) -> ListVisit:
        for entry in entries:
            entry.source, entry.fetched_at = self.source.name, now
        validators = result.validators or Validators()
        state = replace(
            self._state,
            etag=validators.etag,
            last_modified=validators.last_modified,
            needs_browser=result.needs_browser,
            components_id=self._components_id,
            not_modified=self._state.not_modified + 1 if result.not_modified else 0,
        )
        snapshot = Snapshot(self.source.name, now, entries)
        try:
            losses = shortfall(snapshot)
        except SourceError as error:
            return self._failure(error)
        return good_visit(self.source, state, snapshot, before, [*result.warnings, *losses])

    def _failure(self, error: Exception) -> ListVisit:
        if not isinstance(error, SourceError):
            logger.error("%s could not be read", self.source.name, exc_info=error)
            error = SourceError(Cause.INTERNAL, f"An unexpected {type(error).__name__}; see the log.")
        visit = failed_visit(self.source, self._state, error, utc_now())
        if isinstance(error, ReadingError):
            visit.kept_response = keep_failure(self._options, self.source.name, error.reply)
        return visit

    def _conclude(self, visit: ListVisit) -> None:
        if self._state.failures and not visit.kept_response:
            forget_failure(self._options, self.source.name)
        if recorder := self._recorder:
            self._recorder = None
            visit.state = recorder.finish(visit.state)
        visit.seconds = monotonic() - self._began
        self._state, self._latest = visit.state, visit.snapshot or self._latest
        self._concluded = visit
        self._crawler.signals.send_catch_log(signals.list_visited, visit=visit)

    async def _export(self, snapshot: Snapshot) -> None:
        for entry in snapshot.entries if self._exports_unchanged else ():
            await self._exchanges.export_stored(entry)
