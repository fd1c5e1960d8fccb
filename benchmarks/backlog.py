"""The page rate and the memory with a million URLs waiting, against ten thousand; and what a URL costs."""

import sys
import time

from benchmarks.crawls import Installation
from benchmarks.farm import Farm
from benchmarks.releases import argument_parser, python_of
from benchmarks.workspace import workspace

PAGES = 8000


def operations(installation: Installation) -> int:
    status = installation.db.client.admin.command("serverStatus")
    return status["network"]["numRequests"]


def rate_with(options, waiting: int, python: object = sys.executable) -> float:
    with Farm(1, options.data_dir / "hits", sitemap_urls=waiting).running() as farm:
        ours = Installation(options, python)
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
    parser = argument_parser(__doc__)
    parser.add_argument("--waiting", type=int, default=1_000_000)
    arguments = parser.parse_args()
    with workspace() as options:
        small, large = rate_with(options, 10_000), rate_with(options, arguments.waiting)
        print(f"The rate with {arguments.waiting:,} waiting is {large / small:.0%} of that with 10,000.")
        if arguments.against:
            theirs = rate_with(options, 10_000, python_of(arguments.against))
            print(f"With 10,000 waiting, ours is {small / theirs:.0%} of the other checkout's.")


if __name__ == "__main__":
    main()
