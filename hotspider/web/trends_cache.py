"""The slow work behind stories and keywords, done once for all visitors."""

import asyncio
import gc
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from time import monotonic

from fastapi import FastAPI

from hotspider.storage.store import Store, StoreFailure
from hotspider.trends.grouping import has_backlog, update_stories
from hotspider.trends.linking import Linking
from hotspider.web.keywords_cache import KeywordsCache
from hotspider.web.past_threads import PastThreads

logger = logging.getLogger(__name__)

_PATIENCE_SECONDS = 3
_BRIEF_SECONDS = 0.1
_REST_PER_SECOND_OF_WORK = 10
_LONGEST_REST = 60


class TrendsCache:
    def __init__(self, store: Store) -> None:
        self._store, self.keywords = store, KeywordsCache(store)
        self.linking, self.past_threads = Linking(store), PastThreads(store)
        self._grouping: asyncio.Task[None] | None = None
        self._started = self._rest_until = 0.0

    @property
    def is_behind(self) -> bool:
        """Grouping is taking longer than visitors wait for."""
        return self._is_grouping and monotonic() - self._started > _PATIENCE_SECONDS

    async def refresh_stories(self, *, urgent: bool = False) -> None:
        """Group what a crawl has left. Only the visitor who sets that off waits, and not for long."""
        if not urgent and (self._is_grouping or monotonic() < self._rest_until):
            return
        if await has_backlog(self._store):
            if not (self._grouping and self._is_grouping):
                self._grouping, self._started = asyncio.create_task(self._group()), monotonic()
            await asyncio.wait([self._grouping], timeout=_PATIENCE_SECONDS)
        else:
            await self.linking.keep_up()

    async def close(self) -> None:
        await self.keywords.close()
        if self._grouping:
            self._grouping.cancel()
            await asyncio.wait([self._grouping])

    @property
    def _is_grouping(self) -> bool:
        return bool(self._grouping and not self._grouping.done())

    async def _group(self) -> None:
        try:
            await update_stories(self._store, wait=True)
            await self.linking.keep_up()
        except StoreFailure as error:
            logger.warning("Stories will be updated later. %s", self._store.explain(error))
        finally:
            if (spent := monotonic() - self._started) > _BRIEF_SECONDS:
                self._rest_until = monotonic() + min(_LONGEST_REST, spent * _REST_PER_SECOND_OF_WORK)


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    trends_cache = app.state.trends_cache = TrendsCache(app.state.engine.store)
    gc.freeze()  # or every few pages would pause while the collector walks all the imported modules
    yield
    await trends_cache.close()
