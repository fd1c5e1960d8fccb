"""Crawls that a visitor sets off, by saving a source or by asking for one."""

import asyncio
import logging

from hotspider.config.options import Options
from hotspider.errors import HotspiderError

logger = logging.getLogger(__name__)


class Crawls:
    """Each is an ordinary run of the source's spider, so it shares leases and pace with any other."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self.errors: dict[str, str] = {}
        """Why a crawl could not run. A visit that fails is in the source's health."""

    def is_running(self, name: str) -> bool:
        return name in self._tasks and not self._tasks[name].done()

    def start(self, name: str, mode: str) -> None:
        if not self.is_running(name):
            self.errors.pop(name, None)
            self._tasks[name] = asyncio.create_task(self._crawl(name, mode))

    async def wait(self, name: str, seconds: float) -> None:
        if name in self._tasks:
            await asyncio.wait([self._tasks[name]], timeout=seconds)

    async def stop(self, *names: str) -> None:
        tasks = [self._tasks.pop(name) for name in names if name in self._tasks]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def close(self) -> None:
        await self.stop(*self._tasks)

    async def _crawl(self, name: str, mode: str) -> None:
        from hotspider.fetching.fetcher import running
        from hotspider.spiders.loader import spider_named

        try:
            async with running(spider_named(name), self._options, mode=mode) as crawler:
                while crawler.crawling:
                    await asyncio.sleep(0.1)
        except Exception as error:
            self.errors[name] = str(error)
            logger.error(
                "%s cannot be crawled: %s", name, error, exc_info=not isinstance(error, HotspiderError)
            )
