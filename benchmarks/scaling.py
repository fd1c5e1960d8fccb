"""Four workers against one, where latency is the limit: 32 hosts, 8 requests in flight for each worker."""

import argparse
import time

from benchmarks.crawls import Installation
from benchmarks.farm import Farm
from benchmarks.workspace import workspace


def seconds_with(options, workers: int, pages: int) -> float:
    """From starting the processes until the last has exited."""
    with Farm(32, options.data_dir / "hits", pages=pages, latency=0.25).running() as farm:
        fleet = Installation(options)
        fleet.write("site", farm.site())
        began = time.monotonic()
        processes = [fleet.start_crawl("site", "-s", "CONCURRENT_REQUESTS=8") for _ in range(workers)]
        seconds = max(fleet.measure(began, process).seconds for process in processes)
        fetched = sum(path.startswith("/p/") for _, _, path in farm.hits())
    stored = fleet.db.pages.count_documents({})
    print(f"{workers} at work: {stored} pages from {fetched} requests in {seconds:.1f} s")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=200, help="on each host")
    pages = parser.parse_args().pages
    with workspace() as options:
        four, one = seconds_with(options, 4, pages), seconds_with(options, 1, pages)
    print(f"Four workers reach {one / four:.2f}x the rate of one.")


if __name__ == "__main__":
    main()
