"""Trying a watch out: the alerts that it would have given in a past period, and a test message."""

import asyncio
from datetime import datetime

from hotspider.config.catalogue import Catalogue
from hotspider.config.watches import Watch
from hotspider.storage.alerts import Alert
from hotspider.storage.store import Document, Store
from hotspider.storage.watches import CrawlResults
from hotspider.trends.scope import Period
from hotspider.watches.alerts import Finder, fold
from hotspider.watches.channels.base import ChannelError
from hotspider.watches.channels.channel import channels_of
from hotspider.watches.messages import one_line
from hotspider.watches.news import Sweep, news_among

_BATCH = 200


async def dry_run(store: Store, watch: Watch, catalogue: Catalogue, period: Period) -> list[Alert]:
    """Oldest first, with imported history included. Outages and escalations are not replayed."""
    finder, results = Finder(watch, catalogue), CrawlResults(store)
    sweep, found, known = Sweep([finder]), list[Alert](), dict[str, datetime]()

    async def match(batch: list[Document]) -> None:
        found.extend(
            await news_among(store, await asyncio.to_thread(sweep.hits, batch, only_news=True), known)
        )

    for collection in ("snapshots", "pages"):
        sources = list(filter(finder.covers, await results.sources(collection)))
        batch: list[Document] = []
        async for document in results.history(collection, sources, period.since, period.until):
            batch.append(document)
            if len(batch) == _BATCH:
                await match(batch)
                batch = []
        await match(batch)
    found.sort(key=lambda alert: alert.seen_at)
    fold(found, [])
    return [alert for alert in found if not alert.same_as]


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
