"""The dry run: the alerts that a watch would have given in a past period. Nothing is sent or recorded."""

import asyncio
from datetime import datetime

from hotspider.config.catalogue import Catalogue
from hotspider.config.watches import Watch
from hotspider.storage.alerts import Alert
from hotspider.storage.store import Document, Store
from hotspider.storage.watches import CrawlResults
from hotspider.trends.periods import Period
from hotspider.watches.finder import Finder
from hotspider.watches.folding import fold
from hotspider.watches.judging import news_among
from hotspider.watches.sweep import Sweep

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
