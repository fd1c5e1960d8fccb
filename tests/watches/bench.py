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


def _as_tuple(row):
    return (row,) if isinstance(row, str) else row


class Bench:
    def __init__(self, project):
        self.project, self.db = project, project.db
        self._ticks = itertools.count()

    def watch(self, name="spurs", **keys):
        self.project.write(name, json.dumps({"kind": "watch", **keys}, ensure_ascii=False))

    def source(self, name, url="http://127.0.0.1:9/", **keys):
        self.project.write(name, json.dumps({"url": url, "format": "feed", "delay": 0, **keys}))

    def snapshot(self, source, *rows, ago=timedelta()):
        """A row is a title, a title and its URL, or a mapping of fields."""
        if not (self.project.config_dir / f"{source}.yaml").exists():
            self.source(source)
        now = utc_now() - ago + timedelta(milliseconds=next(self._ticks))
        entries = []
        for rank, row in enumerate(rows, 1):
            extra = dict(
                row if isinstance(row, dict) else zip(("title", "url"), _as_tuple(row), strict=False)
            )
            title, url = extra.pop("title"), extra.pop("url", None)
            place = {"source": source, "rank": rank, "fetched_at": now}
            entries.append(Entry(key=url or title, title=title, url=url, extra=extra, **place))
        return Snapshot(source, now, entries)

    def call(self, function, *arguments, **keywords):
        """Its first argument is the store."""

        async def call():
            async with open_store(self.project.options) as store:
                return await function(store, *arguments, **keywords)

        return runtime.run(call())

    def store(self, *snapshots, imported=False):
        """What a crawl that is killed right after storing leaves behind."""
        self.call(lambda store: Snapshots(store).save(list(snapshots), imported=imported))

    def crawl(self, *snapshots, workers=1):
        async def work():
            async with open_fetcher(self.project.options) as fetcher:
                catalogue = load_catalogue(self.project.config_dir)
                assert not catalogue.problems
                watcher = Watcher(fetcher, catalogue, forever=False)
                await watcher.follow(catalogue)
                await Snapshots(fetcher.store).save(list(snapshots))
                await watcher.finish(actions=True, for_model=None)

        async def work_together():
            await asyncio.gather(*(work() for _ in range(workers)))

        runtime.run(work_together())
