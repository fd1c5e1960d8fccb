"""Reads what crawls have stored since each watch last looked, and records the alerts and escalations.

Progress is in MongoDB and moves only after the alerts are, so a crash at any point loses nothing.
"""

import asyncio
import logging
from collections import Counter
from collections.abc import AsyncIterator, Mapping
from datetime import UTC, datetime, timedelta
from functools import cache, cached_property
from typing import Any

from hotspider.config.catalogue import Catalogue
from hotspider.items import utc_now
from hotspider.storage.alerts import Alert, Alerts, Outbox, alert_id
from hotspider.storage.llm import Unjudged
from hotspider.storage.sources import SourceStates
from hotspider.storage.store import Document, Store
from hotspider.storage.watches import CrawlResults, Watched, WatchState, WatchStates
from hotspider.watches.alerts import LEAST_CURRENT, WINDOW, Finder, fold, fold_stories, stays_current
from hotspider.watches.escalations import escalate
from hotspider.watches.messages import stories_of
from hotspider.watches.news import Sweep, WatchMatch, add_openings, news_among

logger = logging.getLogger(__name__)
# A write can become visible a moment after a later one, so progress stays this far behind the clock.
_OVERLAP = timedelta(seconds=30)
_REWIND = timedelta(minutes=5)  # the clock went back at some moment since the last scan
_BEGINNING = datetime.fromtimestamp(0, UTC)
_BATCH = 50
_TASKS = {"download", "run"}


class Scanner:
    def __init__(self, store: Store, catalogue: Catalogue) -> None:
        self._store, self._catalogue, self._alerts = store, catalogue, Alerts(store)
        self._finders = {
            name: Finder(one, catalogue) for name, one in catalogue.watches.items() if one.enabled
        }
        self._read: set[tuple[Any, datetime]] = set()
        self._has_news = True

    async def scan(self, *, present: bool) -> None:
        """With `present`, new and edited watches also look at the lists and pages as they stand."""
        if not self._finders:
            return
        progress = WatchStates(self._store)
        if self._finders.keys() - (states := await progress.all()).keys():
            await progress.begin(self._finders)
            states = await progress.all()
        now = await progress.clock()
        if ahead := [name for name in self._finders if _is_ahead(states[name], now)]:
            await progress.rewind(ahead, now - _REWIND)
            states = await progress.all()
        try:
            await self._read_arrivals(states)
        except BaseException:
            # It remembers rows whose alerts were not recorded, and its thread may still be adding more.
            vars(self).pop("_sweep", None)
            raise
        await progress.advance(self._finders, now - _OVERLAP)
        if present:
            await self._look_at_present(states)
        await self._follow_up()
        self._has_news = self._has_news and not present

    @cached_property
    def _sweep(self) -> Sweep:
        return Sweep(self._finders.values())

    async def _read_arrivals(self, states: Mapping[str, WatchState]) -> None:
        since = min(states[name].read_to for name in self._finders)
        self._read = {mark for mark in self._read if mark[1] >= since}
        for collection in ("snapshots", "pages"):
            async for batch in self._stored(collection, since, list(self._finders.values()), self._read):
                await add_openings(self._store, batch, self._finders.values())
                hits = await asyncio.to_thread(self._sweep.hits, batch, only_news=True)
                unread = [hit for hit in hits if hit.document["stored_at"] >= states[hit.alert.watch].read_to]
                await self._record(unread)
                if len(unread) < len(hits):  # a later watch has yet to see these rows
                    self._sweep.forget_rows()
                self._read.update((one["_id"], one["stored_at"]) for one in batch)
                self._has_news = True

    async def _look_at_present(self, states: Mapping[str, WatchState]) -> None:
        rules = {name: (finder.rule, finder.does) for name, finder in self._finders.items()}
        edited = {
            name: rule for name, rule in rules.items() if rule != (states[name].rule, states[name].does)
        }
        # A story may have spread, or an article been read, although no row of this watch has changed.
        looking = [
            one
            for name, one in self._finders.items()
            if name in edited or (one.min_sources > 1 and self._has_news) or one.reads_summaries
        ]
        in_pages = [
            finder
            for name, finder in self._finders.items()
            if name in edited and (states[name].rule != edited[name][0] or _gained(finder, states[name]))
        ]

        async def look(finders: list[Finder], documents: list[Document]) -> None:
            await add_openings(self._store, documents, finders)
            hits = [
                hit for hit in await asyncio.to_thread(self._sweep.hits, documents) if hit.finder in finders
            ]
            await self._catch_up([hit.alert for hit in hits if hit.alert.watch in edited], states)
            await self._record(hits)

        if failing := [self._finders[name] for name in edited if self._finders[name].watch.failures != 0]:
            sources = await SourceStates(self._store).all()
            await self._catch_up([alert for one in failing for alert in one.of_outages(sources)], states)
        if looking:
            await look(looking, await self._current_snapshots(looking))
        async for batch in self._stored("pages", _BEGINNING, in_pages, set()):
            await look(in_pages, batch)
        await WatchStates(self._store).set_rules(edited)

    async def _catch_up(self, matching: list[Alert], states: Mapping[str, WatchState]) -> None:
        """A watch that has gained a channel, `download` or `run` applies it to what matches now."""
        ids = [alert.id for alert in matching if states[alert.watch].rule]
        by_watch: dict[str, list[Alert]] = {}
        for alert in await self._alerts.get(ids) if ids else ():
            by_watch.setdefault(alert.watch, []).append(alert)
        for name, alerts in by_watch.items():
            finder, did = self._finders[name], states[name].does
            gained, had = _gained(finder, states[name]), [one for one in did if one not in _TASKS]
            if finder.watch.sends_alerts:
                # A channel that takes another's place is most likely the same one, with its URL edited.
                is_added = gained - _TASKS and {*had} <= {*finder.does}
                told = [alert.same_as or alert.id for alert in alerts]
                await Outbox(self._store).reopen(told, had_by=had if is_added else None)
            if "download" in gained or ("run" in gained and not finder.watch.download):
                await self._alerts.reopen_tasks([one.id for one in alerts], download="download" in gained)

    async def _follow_up(self) -> None:
        watches = [finder.watch for finder in self._finders.values()]
        sources = await SourceStates(self._store).all()
        outages = [alert for finder in self._finders.values() for alert in finder.of_outages(sources)]
        known = await self._alerts.known(alert.id for alert in outages) if outages else {}
        await self._add([alert for alert in outages if alert.id not in known])
        for watch in watches:
            if (
                watch.escalate
                and self._has_news
                and (count := await escalate(self._store, self._catalogue, watch, watch.escalate))
            ):
                logger.info("Watch %s: %d escalated.", watch.name, count)

    async def _stored(
        self, collection: Watched, since: datetime, finders: list[Finder], read: set[tuple[Any, datetime]]
    ) -> AsyncIterator[list[Document]]:
        @cache
        def is_watched(source: str) -> bool:
            # A story escalates on any source, watched or not.
            spreads = collection == "snapshots" and any(
                one.watch.escalate or one.min_sources > 1 for one in finders
            )
            return spreads or any(finder.matcher and finder.covers(source) for finder in finders)

        results = CrawlResults(self._store)
        sites = list(filter(is_watched, await self._sites())) if collection == "pages" else None
        if sites == []:
            return
        ids = [
            one["_id"]
            async for one in results.since(collection, since, sites)
            if is_watched(one["source"]) and (one["_id"], one["stored_at"]) not in read
        ]
        for start in range(0, len(ids), _BATCH):
            yield await results.load(collection, ids[start : start + _BATCH])

    async def _sites(self) -> set[str]:
        """With those of a user's own spiders, which unlike a site whose file is gone never had a state."""
        others = {*await CrawlResults(self._store).sources("pages")} - self._catalogue.sites.keys()
        removed = await SourceStates(self._store).all() if others else {}
        return {*self._catalogue.sites, *(others - removed.keys())}

    async def _current_snapshots(self, finders: list[Finder]) -> list[Document]:
        results, now = CrawlResults(self._store), utc_now()
        snapshots = [
            await results.current_snapshot(name, now - stays_current(name, self._catalogue))
            for name in self._catalogue.lists
            if any(finder.matcher and finder.covers(name) for finder in finders)
        ]
        of_own_spiders = {
            one["source"]: one["_id"]
            async for one in results.since(
                "snapshots", await WatchStates(self._store).clock() - LEAST_CURRENT
            )
            if one["source"] not in self._catalogue.lists
        }
        return [*filter(None, snapshots), *await results.load("snapshots", list(of_own_spiders.values()))]

    async def _record(self, hits: list[WatchMatch]) -> None:
        if not hits:
            return
        new = await news_among(self._store, hits, await self._alerts.known({hit.alert.id for hit in hits}))
        await Unjudged(self._store).add(alert for alert in new if self._finders[alert.watch].watch.about)
        await self.tell([alert for alert in new if not self._finders[alert.watch].watch.about])

    async def tell(self, new: list[Alert]) -> None:
        """Record these, each folded into an earlier alert that says the same."""
        of_entries = [alert for alert in new if self._finders[alert.watch].min_sources == 1]
        if marks := list({mark for alert in of_entries for mark in alert.alike}):
            since = min(alert.seen_at for alert in of_entries) - WINDOW
            fold(of_entries, await self._alerts.told({alert.watch for alert in of_entries}, since, marks))
        for name in {alert.watch for alert in new if self._finders[alert.watch].min_sources > 1}:
            await self._fold_stories(name, [alert for alert in new if alert.watch == name])
        await self._add(sorted(new, key=lambda alert: bool(alert.same_as)))

    async def _fold_stories(self, watch: str, new: list[Alert]) -> None:
        """A story is known by its entries, since its id changes when two are joined."""
        stories = await stories_of(self._store, new)
        story_of = {entry.id: str(entry.event) for entries in stories.values() for entry in entries}
        earlier = await self._alerts.get(alert_id(watch, entry) for entry in story_of)
        fold_stories(new, {story_of[str(one.entry)]: one for one in earlier if not one.same_as}, story_of)

    async def _add(self, new: list[Alert]) -> None:
        for alert in new:
            watch = self._finders[alert.watch].watch
            alert.unsent = (
                bool(watch.notify) if alert.kind == "failure" else watch.sends_alerts
            ) and not alert.same_as
            # A repeat still links to a file of its own.
            has_task = watch.download or (watch.run and not alert.same_as)
            alert.task = "waiting" if has_task and alert.kind != "failure" else None
        await self._alerts.add(new)
        for name, count in Counter(alert.watch for alert in new if not alert.same_as).items():
            logger.info("Watch %s: %d new.", name, count)


def _is_ahead(state: WatchState, now: datetime) -> bool:
    """Only a clock that was set back puts a mark later than a scan would."""
    return state.read_to > (now if state.read_to == state.started_at else now - _OVERLAP)


def _gained(finder: Finder, state: WatchState) -> set[str]:
    return {*finder.does} - {*state.does}
