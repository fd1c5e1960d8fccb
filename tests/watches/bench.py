"""The watches' part of a crawl, in this process, with lists stored as a crawl would store them."""

import asyncio
import itertools
import json
from datetime import timedelta

from hotspider.config.catalogue import load_catalogue
from hotspider.fetching import runtime
from hotspider.fetching.fetcher import open_fetcher
from hotspider.items import Entry, Snapshot, utc_now
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.store import open_store
from hotspider.watches.watcher import Watcher


class Bench:
    def __init__(self, project):
        self.project, self.db = project, project.db
        self._ticks = itertools.count()

    def watch(self, name="spurs", **keys):
        self.project.write(name, json.dumps({"kind": "watch", **keys}, ensure_ascii=False))

    def source(self, name, url="http://127.0.0.1:9/", **keys):
        self.project.write(name, json.dumps({"url": url, "format": "feed", "delay": 0, **keys}))

    def snapshot(self, source, *rows, ago=timedelta()):
        """A row is a title, or a title and its URL."""
        if not (self.project.config_dir / f"{source}.yaml").exists():
            self.source(source)
        now = utc_now() - ago + timedelta(milliseconds=next(self._ticks))
        pairs = [(row, None) if isinstance(row, str) else row for row in rows]
        entries = [
            Entry(source=source, rank=rank, key=url or title, title=title, url=url, fetched_at=now)
            for rank, (title, url) in enumerate(pairs, 1)
        ]
        return Snapshot(source, now, entries)

    def store(self, *snapshots, imported=False):
        """What a crawl that is killed right after storing leaves behind."""

        async def save():
            async with open_store(self.project.options) as store:
                await Snapshots(store).save(list(snapshots), imported=imported)

        runtime.run(save())

    def crawl(self, *snapshots, workers=1):
        async def work():
            async with open_fetcher(self.project.options) as fetcher:
                catalogue = load_catalogue(self.project.config_dir)
                assert not catalogue.problems
                watcher = Watcher(fetcher, catalogue, forever=False)
                await watcher.follow(catalogue)
                await Snapshots(fetcher.store).save(list(snapshots))
                await watcher.finish(actions=True)

        async def work_together():
            await asyncio.gather(*(work() for _ in range(workers)))

        runtime.run(work_together())
