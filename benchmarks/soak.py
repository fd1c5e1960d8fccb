"""The memory of `forever` crawls, of lists and of a site, while everything keeps changing."""

import argparse
import json
import time

import psutil

from benchmarks.crawls import Installation
from benchmarks.farm import Farm
from benchmarks.workspace import workspace


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=20)
    minutes = parser.parse_args().minutes
    with workspace() as options, Farm(5, options.data_dir / "hits", pages=10, turnover=5).running() as farm:
        ours = Installation(options)
        for host in range(farm.hosts):
            ours.write(f"list{host}", farm.list_config(host, revisit=5))
        ours.write("site", farm.site(revisit=5))
        ours.write("watch", json.dumps({"kind": "watch", "match": {"all": ["balo", "cara"]}}))
        crawls = {name: ours.start_crawl(name, "-a", "mode=forever") for name in ("trending", "site")}
        try:
            for minute in range(1, minutes + 1):
                time.sleep(60)
                sizes = (
                    f"{name} {psutil.Process(crawl.pid).memory_info().rss / 2**20:.1f} MB"
                    for name, crawl in crawls.items()
                )
                print(f"minute {minute:2}: {', '.join(sizes)}", flush=True)
        finally:
            for crawl in crawls.values():
                crawl.terminate()
                crawl.wait()
        counts = {
            name: ours.db[name].count_documents({}) for name in ("snapshots", "entries", "events", "alerts")
        }
        print(f"{len(farm.hits()):,} requests; stored {counts}")
        print(f"{(ours.folder / 'log').read_text().count('ERROR')} errors in the log")


if __name__ == "__main__":
    main()
