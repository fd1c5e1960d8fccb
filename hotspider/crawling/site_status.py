"""Keeps a site's row in `sources` up to date from a crawl's tally."""

from time import monotonic

from scrapy.crawler import Crawler

from hotspider import signals
from hotspider.errors import SourceError
from hotspider.items import utc_now
from hotspider.scheduling.page_visits import CHANGED, NEW
from hotspider.scheduling.site_run import Tally
from hotspider.services import Services
from hotspider.storage.sources import SourceStates

_EVERY = 5.0


class SiteStatus:
    """A stretch of crawling succeeds if any page was read in it, and fails if there were only errors."""

    def __init__(self, crawler: Crawler, name: str, tally: Tally) -> None:
        self._crawler, self._name, self._tally = crawler, name, tally
        self._reported = (0, 0)
        self._reported_error: SourceError | None = None
        self._reported_at = monotonic()

    async def report_now_and_then(self) -> None:
        if monotonic() - self._reported_at > _EVERY:
            await self.report()

    async def report(self) -> None:
        (read, changed), error = self._counts(), self._tally.error
        succeeded = read > self._reported[0]
        if not succeeded and error is self._reported_error:
            return
        states = SourceStates(Services.of(self._crawler).store)
        state = await states.get(self._name)
        if succeeded:
            await states.save([state.succeeded(utc_now(), changed=changed > self._reported[1])])
        elif error:
            await states.save([state.failed(utc_now(), error)])
            await self._crawler.signals.send_catch_log_async(signals.sources_failed, names=[self._name])
        self._reported, self._reported_error, self._reported_at = (read, changed), error, monotonic()

    def _counts(self) -> tuple[int, int]:
        return self._tally.pages_read, self._tally.visited[NEW] + self._tally.visited[CHANGED]
