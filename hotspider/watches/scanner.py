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
from hotspider.config.watches import Escalation, Watch
from hotspider.items import utc_now
from hotspider.storage.alerts import Alert, Alerts, Outbox, alert_id
from hotspider.storage.entries import StoredEntry
from hotspider.storage.sources import SourceStates
from hotspider.storage.store import Document, Store
from hotspider.storage.watches import CrawlResults, Watched, WatchState, WatchStates
from hotspider.watches.alerts import WINDOW, Finder, fold
from hotspider.watches.messages import stories_of
from hotspider.watches.news import Sweep, WatchMatch, news_among

logger = logging.getLogger(__name__)
# A write can become visible a moment after a later one, so progress stays this far behind the clock.
_OVERLAP = timedelta(seconds=30)
_REWIND = timedelta(minutes=5)  # the clock went back at some moment since the last scan
_BEGINNING = datetime.fromtimestamp(0, UTC)
_OWN_IS_CURRENT = timedelta(hours=1)  # a list of a user's own spider has no interval to go by
_BATCH = 50
_TASKS = {"download", "run"}

FOLLOWED_FOR = timedelta(days=3)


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
        # A story may have spread, although no row of this watch has changed.
        looking = [
            one
            for name, one in self._finders.items()
            if name in edited or (one.min_sources > 1 and self._has_news)
        ]
        in_pages = [
            finder
            for name, finder in self._finders.items()
            if name in edited and (states[name].rule != edited[name][0] or _gained(finder, states[name]))
        ]

        async def look(finders: list[Finder], documents: list[Document]) -> None:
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
        """A list is no longer current once it has missed two visits at its longest interval."""
        results, now = CrawlResults(self._store), utc_now()
        snapshots = [
            await results.current_snapshot(name, now - timedelta(seconds=max(3600, 2 * source.revisit.max)))
            for name, source in self._catalogue.lists.items()
            if any(finder.matcher and finder.covers(name) for finder in finders)
        ]
        of_own_spiders = {
            one["source"]: one["_id"]
            async for one in results.since(
                "snapshots", await WatchStates(self._store).clock() - _OWN_IS_CURRENT
            )
            if one["source"] not in self._catalogue.lists
        }
        return [*filter(None, snapshots), *await results.load("snapshots", list(of_own_spiders.values()))]

    async def _record(self, hits: list[WatchMatch]) -> None:
        if not hits:
            return
        new = await news_among(self._store, hits, await self._alerts.known({hit.alert.id for hit in hits}))
        if marks := list({mark for alert in new for mark in alert.alike}):
            since = min(alert.seen_at for alert in new) - WINDOW
            fold(new, await self._alerts.told({alert.watch for alert in new}, since, marks))
        await self._add(new)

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


async def escalate(store: Store, catalogue: Catalogue, watch: Watch, thresholds: Escalation) -> int:
    """Record the escalations that are due, and count them.

    Each alert's `reached` has what its story was known to have reached. What a story has reached when it is
    first seen here is no news.
    """
    stored = Alerts(store)
    told = await stored.told([watch.name], utc_now() - FOLLOWED_FOR)
    stories = await stories_of(store, told)
    by_story: dict[str | None, list[Alert]] = {}
    for alert in told:
        if alert.entry in stories:
            by_story.setdefault(stories[alert.entry][0].event, []).append(alert)
    new, updates = [], dict[str, list[str]]()
    for alerts in by_story.values():
        entries = stories[str(alerts[0].entry)]
        before = {mark for alert in alerts for mark in alert.reached or ()}
        reached = sorted(before | _reached(thresholds, entries))
        if (gained := sorted({*reached} - before)) and any(alert.reached is not None for alert in alerts):
            new.append(_alert(catalogue, watch, alerts[0], entries, gained))
        updates |= {alert.id: reached for alert in alerts if alert.reached != reached}
    await stored.add(new)
    await stored.note_reached(updates)
    return len(new)


def _reached(thresholds: Escalation, entries: list[StoredEntry]) -> set[str]:
    best, spread = min(entry.best_rank for entry in entries), len({entry.source for entry in entries})
    ranks = {f"rank {rank}" for rank in thresholds.max_rank if best <= rank}
    return ranks | {f"sources {count}" for count in thresholds.min_sources if spread >= count}


def _alert(
    catalogue: Catalogue, watch: Watch, first: Alert, entries: list[StoredEntry], gained: list[str]
) -> Alert:
    top = min(entries, key=lambda entry: (entry.best_rank, entry.rank))
    sources = [catalogue.title_of(name) for name in sorted({entry.source for entry in entries})]
    news = []
    if any(mark.startswith("rank") for mark in gained):
        where = f"#{top.best_rank} on {catalogue.title_of(top.source)}"
        news.append(f"{'now' if top.rank == top.best_rank else 'reached'} {where}")
    if any(mark.startswith("sources") for mark in gained):
        news.append(f"{'and' if news else 'now'} on {len(sources)} platforms: {', '.join(sources)}")
    return Alert(
        id=alert_id(watch.name, f"escalation {first.entry} {' '.join(gained)}"),
        watch=watch.name,
        kind="escalation",
        source=top.source,
        title=first.title,
        url=first.url,
        rank=top.rank,
        entry=top.id,
        fields=first.fields,
        news=", ".join(news),
        unsent=bool(watch.notify),  # it does not wait for a briefing
    )
