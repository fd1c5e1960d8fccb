"""Gives the language model the hot stories while a crawl runs forever. The crawl never waits for it."""

import asyncio
from functools import partial
from typing import TYPE_CHECKING

from scrapy import signals as scrapy_signals
from scrapy.crawler import Crawler

from hotspider import signals
from hotspider.config.catalogue import Catalogue
from hotspider.services import Component, Services

if TYPE_CHECKING:
    from hotspider.watches.recurring_task import RecurringTask

_ROUND_SECONDS = 900
_GATHER_SECONDS = 20  # for the other lists of a first visit


class LanguageModelExtension(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._catalogue: Catalogue | None = None
        self._rounds: RecurringTask | None = None
        crawler.signals.connect(self._started, signals.crawl_started)
        crawler.signals.connect(self._follow, signals.catalogue_changed)
        crawler.signals.connect(self._stored, signals.snapshots_stored)
        crawler.signals.connect(self._closed, scrapy_signals.spider_closed)

    def _started(self, catalogue: Catalogue, mode: str) -> None:
        if mode == "forever" and Services.of(self.crawler).options.llm_url:
            self._catalogue = catalogue

    def _follow(self, catalogue: Catalogue) -> None:
        if self._catalogue is not None:
            self._catalogue = catalogue

    def _stored(self) -> None:
        if self._catalogue is not None and not self._rounds:
            from hotspider.llm.rounds import LEASE
            from hotspider.watches.recurring_task import RecurringTask

            store = Services.of(self.crawler).store
            self._rounds = RecurringTask(store, LEASE, self._round, gather=_GATHER_SECONDS)
            self._rounds.ask()

    async def _closed(self) -> None:
        if self._rounds:
            await asyncio.wait([self._rounds.cancel()])

    async def _round(self) -> float:
        from hotspider.llm.asking import LanguageModel, may_send
        from hotspider.llm.rounds import work_on_stories
        from hotspider.trends.scope import recent_period

        assert self._catalogue is not None
        store = Services.of(self.crawler).store
        await work_on_stories(
            LanguageModel(store), await recent_period(store), partial(may_send, self._catalogue)
        )
        return _ROUND_SECONDS
