"""Trying a watch out: the alerts that it would have given in a past period, and a test message."""

import asyncio
from collections import defaultdict
from datetime import datetime

from hotspider.config.catalogue import Catalogue
from hotspider.config.watches import Watch
from hotspider.storage.alerts import Alert
from hotspider.storage.store import Document, Store
from hotspider.storage.watches import CrawlResults
from hotspider.stories.summary import spread
from hotspider.trends.scope import Period
from hotspider.watches.alerts import Finder, fold, fold_stories, stays_current
from hotspider.watches.channels.base import ChannelError
from hotspider.watches.channels.channel import channels_of
from hotspider.watches.escalations import replay_escalations
from hotspider.watches.messages import one_line, stories_of
from hotspider.watches.news import Sweep, WatchMatch, add_openings, news_among

_BATCH = 200


async def dry_run(store: Store, watch: Watch, catalogue: Catalogue, period: Period) -> list[Alert]:
    """Oldest first, with imported history included. Outages are not replayed."""
    finder, results = Finder(watch, catalogue), CrawlResults(store)
    sweep, found, known = Sweep([finder]), list[Alert](), dict[str, datetime]()
    spreading = _Spreading(store, finder, catalogue)

    async def match(batch: list[Document]) -> None:
        await add_openings(store, batch, [finder])
        hits = await asyncio.to_thread(sweep.hits, batch, only_news=True)
        if finder.min_sources > 1:
            hits = await spreading.due(batch, hits)
        found.extend(await news_among(store, hits, known))

    for collection in ("snapshots", "pages"):
        sources = list(filter(finder.covers, await results.sources(collection)))
        batch: list[Document] = []
        async for document in results.history(collection, sources, period.since, period.until):
            batch.append(document)
            if len(batch) == _BATCH:
                await match(batch)
                batch = []
        await match(batch)
    found += await news_among(store, spreading.due_before(period.until), known)
    found.sort(key=lambda alert: alert.seen_at)
    if finder.min_sources > 1:
        fold_stories(found, {}, spreading.story_of)
    else:
        fold(found, [])
    told = [alert for alert in found if not alert.same_as]
    if watch.escalate:
        of_entries = [alert for alert in told if alert.kind == "entry"]
        told += await replay_escalations(store, catalogue, watch, watch.escalate, of_entries, period.until)
    return sorted(told, key=lambda alert: alert.seen_at)


class _Spreading:
    """Holds each match back until its story had reached `min_sources`, unless it had gone by then."""

    def __init__(self, store: Store, finder: Finder, catalogue: Catalogue) -> None:
        self._store, self._finder, self._catalogue = store, finder, catalogue
        self._sweep = Sweep([finder])
        self._last: dict[str, Document] = {}
        self._waiting = defaultdict[str, dict[str, datetime]](dict)
        """By source and key, when the entry's story had spread enough."""
        self.story_of: dict[str, str] = {}

    async def due(self, batch: list[Document], hits: list[WatchMatch]) -> list[WatchMatch]:
        """`hits` are the rows of the batch that are new or have changed."""
        stories = await stories_of(self._store, [hit.alert for hit in hits])
        self.story_of |= {entry: str(members[0].event) for entry, members in stories.items()}
        by_document = defaultdict(list)
        for hit in hits:
            arrivals = spread(stories.get(hit.alert.entry or "", []))
            if len(arrivals) >= self._finder.min_sources:
                by_document[hit.document["_id"]].append(
                    (hit, arrivals[self._finder.min_sources - 1].first_seen)
                )
        due = []
        for snapshot in (one for one in batch if "entries" in one):
            source, moment = snapshot["source"], snapshot["taken_at"]
            due += self._between(source, moment)
            waiting = self._waiting[source]
            waiting |= {hit.record["key"]: ready for hit, ready in by_document[snapshot["_id"]]}
            due += self._matches(snapshot, {key: moment for key, ready in waiting.items() if ready <= moment})
            self._waiting[source] = {key: ready for key, ready in waiting.items() if ready > moment}
            self._last[source] = snapshot
        return due

    def due_before(self, end: datetime) -> list[WatchMatch]:
        return [hit for source in self._last for hit in self._between(source, end)]

    def _between(self, source: str, end: datetime) -> list[WatchMatch]:
        """A story may spread elsewhere while this list stands as it was last fetched."""
        if not (last := self._last.get(source)):
            return []
        end = min(end, last["taken_at"] + stays_current(source, self._catalogue))
        return self._matches(
            last, {key: ready for key, ready in self._waiting[source].items() if ready < end}
        )

    def _matches(self, snapshot: Document, times: dict[str, datetime]) -> list[WatchMatch]:
        rows = [row for row in snapshot["entries"] if row["key"] in times]
        hits = self._sweep.hits([snapshot | {"entries": rows}])
        for hit in hits:
            hit.alert.seen_at = times[hit.record["key"]]
        return hits


async def try_channels(watch: Watch, text: str) -> dict[str, str | None]:
    """By each channel's id, why it did not take the message, or None if it did."""
    errors: dict[str, str | None] = {}
    for channel in channels_of(watch):
        try:
            await channel.send(one_line(watch.title or watch.name), text)
            errors[channel.id] = None
        except ChannelError as error:
            errors[channel.id] = str(error)
    return errors
