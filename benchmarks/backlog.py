"""The page rate and the memory with a million URLs waiting, against ten thousand; and what a URL costs."""

import argparse
import time

from benchmarks.crawls import Installation
from benchmarks.farm import Farm
from benchmarks.workspace import workspace

PAGES = 8000


def operations(installation: Installation) -> int:
    status = installation.db.client.admin.command("serverStatus")
    return status["network"]["numRequests"]


def rate_with(options, waiting: int) -> float:
    with Farm(1, options.data_dir / "hits", sitemap_urls=waiting).running() as farm:
        ours = Installation(options)
        ours.write("site", farm.site(concurrency=32))
        before, began = operations(ours), time.time()
        run = ours.crawl("site", "-s", f"CLOSESPIDER_ITEMCOUNT={PAGES}")
        round_trips = operations(ours) - before
        times = [at for at, _, path in farm.hits() if path.startswith("/p/")][:PAGES]
    rate = len(times) / (times[-1] - times[0])
    print(f"{waiting:,} waiting, queued in {times[0] - began:.0f} s:")
    print(f"  {rate:.0f} pages a second, at most {run.megabytes:.0f} MB")
    ours.db.client.admin.command("fsync")
    for name in ("frontier", "pages"):
        size = ours.db.command("collStats", name)
        each = {key: round(size[key] / size["count"]) for key in ("size", "storageSize", "totalIndexSize")}
        print(f"  {name}: {size['count']:,} documents; bytes each: {each}")
    print(f"  {round_trips:,} round trips to MongoDB for {len(times):,} pages")
    return rate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--waiting", type=int, default=1_000_000)
    waiting = parser.parse_args().waiting
    with workspace() as options:
        small, large = rate_with(options, 10_000), rate_with(options, waiting)
    print(f"The rate with {waiting:,} waiting is {large / small:.0%} of that with 10,000.")


if __name__ == "__main__":
    main()
