"""Reads what crawls have stored since each watch last looked, and records the alerts.

Progress is in MongoDB and moves only after the alerts are, so a crash at any point loses nothing.
"""

import asyncio
import logging
from collections.abc import AsyncIterator
from datetime import UTC, datetime, timedelta
from typing import Any

from hotspider.config.catalogue import Catalogue
from hotspider.items import utc_now
from hotspider.storage.alerts import Alert, Alerts, alert_id
from hotspider.storage.sources import SourceStates
from hotspider.storage.store import Document, Store
from hotspider.storage.watches import CrawlResults, Watched, WatchStates
from hotspider.trends.grouping import update_stories
from hotspider.watches.finder import Finder

logger = logging.getLogger(__name__)

# A write can become visible a moment after a later one, so progress stays this far behind the clock.
_OVERLAP = timedelta(seconds=30)
_BEGINNING = datetime.fromtimestamp(0, UTC)
_BATCH = 50


class Scanner:
    def __init__(self, store: Store, catalogue: Catalogue) -> None:
        self._store, self._catalogue = store, catalogue
        self._finders = [Finder(watch, catalogue) for watch in catalogue.watches.values() if watch.enabled]
        self._names = [finder.watch.name for finder in self._finders]
        self._read: set[tuple[Any, datetime]] = set()

    async def scan(self, *, present: bool) -> None:
        """With `present`, new and edited watches also look at the lists and pages as they stand."""
        if not self._finders:
            return
        progress = WatchStates(self._store)
        await progress.begin(self._names)
        now, states = await progress.clock(), await progress.all()
        since = min(states[name].read_to for name in self._names)
        self._read = {mark for mark in self._read if mark[1] >= since}
        for collection in ("snapshots", "pages"):
            async for batch in self._arrivals(collection, since, self._finders, self._read):
                for finder in self._finders:
                    read_to = states[finder.watch.name].read_to
                    await self._match(finder, [one for one in batch if one["stored_at"] >= read_to])
                self._read.update((one["_id"], one["stored_at"]) for one in batch)
        await progress.advance(self._names, now - _OVERLAP)

        for finder in self._finders:
            is_new = present and states[finder.watch.name].rule != finder.rule
            if is_new or (present and finder.min_sources > 1):  # a story may have spread to other sources
                await self._match(finder, await self._current_snapshots(finder))
            if is_new:
                async for batch in self._arrivals("pages", _BEGINNING, [finder], set()):
                    await self._match(finder, batch)
                await progress.set_rule(finder.watch.name, finder.rule)
            if finder.watch.failures:
                await self._record(finder, finder.in_states(await SourceStates(self._store).all()))

    async def _arrivals(
        self, collection: Watched, since: datetime, finders: list[Finder], read: set[tuple[Any, datetime]]
    ) -> AsyncIterator[list[Document]]:
        def is_watched(source: str) -> bool:
            return any(finder.match and finder.covers(source) for finder in finders)

        results = CrawlResults(self._store)
        sites = list(filter(is_watched, self._catalogue.sites)) if collection == "pages" else None
        ids = [
            one["_id"]
            async for one in results.since(collection, since, sites)
            if is_watched(one["source"]) and (one["_id"], one["stored_at"]) not in read
        ]
        for start in range(0, len(ids), _BATCH):
            yield await results.load(collection, ids[start : start + _BATCH])

    async def _current_snapshots(self, finder: Finder) -> list[Document]:
        """A list is no longer current once it has missed two visits at its longest interval."""
        results = CrawlResults(self._store)
        snapshots = [
            await results.current_snapshot(
                name, utc_now() - timedelta(seconds=max(3600, 2 * source.revisit.max))
            )
            for name, source in self._catalogue.lists.items()
            if finder.covers(name)
        ]
        return [snapshot for snapshot in snapshots if snapshot]

    async def _match(self, finder: Finder, documents: list[Document]) -> None:
        await self._record(finder, await asyncio.to_thread(finder.in_documents, documents))

    async def _record(self, finder: Finder, found: list[Alert]) -> None:
        if not found:
            return
        watch, alerts = finder.watch, Alerts(self._store)
        known = await alerts.known(alert.id for alert in found)
        found = [alert for alert in found if alert.id not in known]
        stories = await stories_of(self._store, found)
        earlier = await alerts.get({alert_id(watch.name, entry) for one in stories.values() for entry in one})
        new = finder.settle(found, stories, earlier)
        for alert in new:
            alert.unsent = bool(watch.notify) and not alert.same_as
            # A repeat of a story still links to a file of its own.
            has_task = watch.download or (watch.run and not alert.same_as)
            alert.task = "waiting" if has_task and alert.kind != "failure" else None
        await alerts.add(new)
        if count := sum(not alert.same_as for alert in new):
            logger.info("Watch %s: %d new.", watch.name, count)


async def stories_of(store: Store, alerts: list[Alert]) -> dict[str, dict[str, str]]:
    """The story of each alert's entry, with stories brought up to date first."""
    entries = [alert.entry for alert in alerts if alert.entry]
    if not entries:
        return {}
    await update_stories(store, wait=True)
    return await CrawlResults(store).stories(entries)
