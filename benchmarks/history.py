"""What real weeks of lists cost: to import, on disk, for one more snapshot, and in a server's memory."""

import statistics
import subprocess
import time
from datetime import datetime, timedelta
from itertools import takewhile

from benchmarks.history_memory import watch_server
from benchmarks.releases import Release, argument_parser, real_snapshots, releases

LIVE_SNAPSHOTS = 60

# Another checkout runs this too, so it takes each name from where 1.0.0 has it as well.
ONE_BY_ONE = """
import asyncio, sys, time
from hotspider.config.catalogue import load_catalogue
from hotspider.config.options import Options
from hotspider.extensions.trends import update_stories
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.store import open_store
from hotspider.trends.history_format import LineReader

async def main(options):
    reader = LineReader(load_catalogue(options.config_dir).lists, options.zone)
    async with open_store(options) as store:
        await update_stories(store)
        for snapshot in map(reader.read, sys.stdin.buffer):
            started = time.perf_counter()
            await Snapshots(store).save([snapshot])
            await update_stories(store)
            print(time.perf_counter() - started)

asyncio.run(main(Options.from_environment()))
"""


def measure(release: Release, snapshots: list[dict]) -> dict[str, float]:
    release.open([])
    history = release.write_history(snapshots[:-LIVE_SNAPSHOTS])
    began, before = time.monotonic(), release.cpu_seconds()
    cpu = release.run("import", history) + release.cpu_seconds() - before
    seconds = time.monotonic() - began
    history.unlink()
    release.db.client.admin.command("fsync")
    disk = release.db.command("dbStats")["totalSize"]
    folder = sum(file.stat().st_size for file in release.folder.rglob("*") if file.is_file())
    with release.write_history(snapshots[-LIVE_SNAPSHOTS:]).open() as live:
        command = [release.python, "-c", ONE_BY_ONE]
        printed = subprocess.check_output(command, stdin=live, env=release.environment, cwd=release.folder)
    costs = [1000 * float(line) for line in printed.split()]
    release.run("db", "stop")
    return {
        "Import, s": seconds,
        "Import, s of CPU with mongod's": cpu,
        "Collections and indexes, MB": disk / 1e6,
        "The data folder with the journal, MB": folder / 1e6,
        "One more snapshot: median, ms": statistics.median(costs),
        "One more snapshot: the first to be grouped, ms": max(costs[:5]),
    }


def first_weeks(weeks: int) -> list[dict]:
    def time_of(snapshot: dict) -> datetime:
        return datetime.fromisoformat(snapshot["taken_at"])

    end = time_of(next(real_snapshots())) + timedelta(weeks=weeks)
    return list(takewhile(lambda snapshot: time_of(snapshot) < end, real_snapshots()))


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--weeks", type=int, default=14, help="only the first so many")
    parser.add_argument("--minutes", type=float, default=0, help="then run `serve --crawl` for so long")
    arguments = parser.parse_args()
    with releases(arguments.against) as both:
        snapshots = first_weeks(arguments.weeks)
        *theirs, ours = [measure(release, snapshots) for release in both]
        print(f"{len(snapshots):,} snapshots".ljust(48), "    this", *["    other   ratio"] * len(theirs))
        for name, figure in ours.items():
            others = (f"{one[name]:9.1f} {figure / one[name]:7.2f}" for one in theirs)
            print(f"{name:48} {figure:8.1f}", *others, flush=True)
        if arguments.minutes:
            watch_server(both[-1].environment, snapshots, arguments.minutes)


if __name__ == "__main__":
    main()
