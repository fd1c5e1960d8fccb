"""The dry run: the alerts that a watch would have given in a past period. Nothing is sent or recorded."""

from hotspider.config.catalogue import Catalogue
from hotspider.config.watches import Watch
from hotspider.storage.alerts import Alert
from hotspider.storage.store import Document, Store
from hotspider.storage.watches import CrawlResults
from hotspider.trends.periods import Period
from hotspider.watches.finder import Finder
from hotspider.watches.scanner import stories_of

_BATCH = 200


async def dry_run(store: Store, watch: Watch, catalogue: Catalogue, period: Period) -> list[Alert]:
    """Oldest first, with imported history included."""
    finder, results = Finder(watch, catalogue), CrawlResults(store)
    found: dict[str, Alert] = {}

    def match(batch: list[Document]) -> None:
        for alert in finder.in_documents(batch):
            found.setdefault(alert.id, alert)

    for collection in ("snapshots", "pages"):
        sources = list(filter(finder.covers, await results.sources(collection)))
        batch: list[Document] = []
        async for document in results.history(collection, sources, period.since, period.until):
            batch.append(document)
            if len(batch) == _BATCH:
                match(batch)
                batch = []
        match(batch)
    in_order = sorted(found.values(), key=lambda alert: alert.seen_at)
    alerts = finder.settle(in_order, await stories_of(store, in_order), [])
    return [alert for alert in alerts if not alert.same_as]
