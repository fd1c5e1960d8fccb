"""Many lists against a plain Scrapy spider, and one list against an empty crawl."""

import argparse
import sys
from statistics import median

from benchmarks.crawls import Installation
from benchmarks.farm import Farm
from benchmarks.workspace import workspace

CONCURRENCY = 64


def compare(options, farm: Farm, peer_urls: list[str], runs: int) -> None:
    ours, theirs = [], []
    for _ in range(runs):
        installation, peer = Installation(options), Installation(options)
        for host in range(farm.hosts):
            installation.write(f"list{host}", farm.list_config(host))
        ours.append(installation.crawl("trending", "-s", f"CONCURRENT_REQUESTS={CONCURRENCY}"))
        theirs.append(peer.peer(sys.executable, "scrapy_lists.py", CONCURRENCY, *peer_urls))
        assert installation.db.entries.count_documents({}) == 50 * farm.hosts
        assert peer.db.entries.count_documents({}) == 50 * len(peer_urls)
    our_time, their_time = (median(run.seconds for run in side) for side in (ours, theirs))
    megabytes = max(run.megabytes for run in ours)
    print(
        f"  hotspider {our_time:.2f} s, {megabytes:.0f} MB; Scrapy {their_time:.2f} s: "
        f"{our_time / their_time:.2f} of its time, {our_time - their_time:+.2f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lists", type=int, default=200)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    with workspace() as options:
        with Farm(arguments.lists, options.data_dir / "hits", latency=0.2).running() as farm:
            print(f"{farm.hosts} lists of 50 rows, 200 ms latency, against robots.txt and insert_many:")
            compare(options, farm, [f"{farm.url(host)}/list" for host in range(farm.hosts)], arguments.runs)
        with Farm(1, options.data_dir / "hits").running() as farm:
            print("One list into a new database, against a crawl of nothing:")
            compare(options, farm, [], arguments.runs)


if __name__ == "__main__":
    main()
