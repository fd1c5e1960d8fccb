"""The process that judges and sends what an ended crawl has left waiting for the language model."""

import pickle
import sys

from hotspider.config.catalogue import load_catalogue
from hotspider.config.options import Options
from hotspider.fetching import runtime
from hotspider.fetching.fetcher import open_fetcher
from hotspider.storage.leases import Leases
from hotspider.watches.watcher import JUDGING_LEASE, Watcher


async def judge_and_send(options: Options) -> None:
    async with open_fetcher(options) as fetcher:
        async with Leases(fetcher.store).wait_for(JUDGING_LEASE):  # an earlier crawl's may still be at work
            catalogue = load_catalogue(options.config_dir)
        watcher = Watcher(fetcher, catalogue, forever=False)
        await watcher.follow(catalogue)
        await watcher.finish(actions=True, for_model=None)


if __name__ == "__main__":
    runtime.run(judge_and_send(pickle.load(sys.stdin.buffer)))
