"""With one week of history and with many: the import, the commands that read, and one more snapshot."""

import argparse
import asyncio
import gzip
import json
import statistics
import time
from datetime import datetime, timedelta
from pathlib import Path

from benchmarks.workspace import CHINESE_WEEK, hotspider, workspace
from hotspider.config.options import Options
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.store import open_store
from hotspider.stories.grouping import update_stories
from hotspider.trends.history_format import LineReader

LIVE_SNAPSHOTS = 40
COMMANDS = (["top"], ["history", "金价"], ["events"], ["events", "--json"], ["keywords"])


def shifted(line: bytes, weeks: int) -> bytes:
    """The same snapshot so many weeks later, with entries that no other week has."""
    snapshot = json.loads(line)
    snapshot["taken_at"] = (datetime.fromisoformat(snapshot["taken_at"]) + timedelta(weeks=weeks)).isoformat()
    for row in snapshot["entries"]:
        row |= {name: f"{row[name]}#{weeks}" for name in ("title", "url", "key", "id") if name in row}
    return json.dumps(snapshot, ensure_ascii=False).encode() + b"\n"


async def seconds_per_snapshot(options: Options, lines: list[bytes]) -> float:
    reader, costs = LineReader({}, options.zone), []
    async with open_store(options) as store:
        snapshots = Snapshots(store)
        for snapshot in map(reader.read, lines):
            started = time.perf_counter()
            await snapshots.save([snapshot])
            await update_stories(store)
            costs.append(time.perf_counter() - started)
    return statistics.median(costs)


def measure(options: Options, week: list[bytes], weeks: int) -> tuple[float, float]:
    path = options.data_dir / "history.jsonl"
    with path.open("wb") as file:
        file.writelines(shifted(line, -back) for back in range(weeks) for line in week)
    run = hotspider(options, "import", path)
    counts = run.output.decode().split(": ")[-1].strip()
    times = f"{run.seconds:.1f} s ({run.cpu_seconds:.1f} s of CPU)"
    print(f"{counts} Imported in {times} and {run.megabytes:.0f} MB.")
    for command in COMMANDS:
        middle = sorted((hotspider(options, *command) for _ in range(3)), key=lambda one: one.seconds)[1]
        times = f"{middle.seconds:.2f} s ({middle.cpu_seconds:.2f} s of CPU)"
        print(f"  hotspider {' '.join(command)}: {times}")
    cost = asyncio.run(seconds_per_snapshot(options, [shifted(line, 1) for line in week[:LIVE_SNAPSHOTS]]))
    print(f"  a new snapshot, stored and grouped: {cost * 1000:.0f} ms")
    return run.seconds, cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--history", type=Path, default=CHINESE_WEEK, help="a week, gzipped, oldest first")
    parser.add_argument("--weeks", type=int, default=10)
    arguments = parser.parse_args()
    if not arguments.history.is_file():
        parser.error("this needs a week of history: see --history")
    week = gzip.decompress(arguments.history.read_bytes()).splitlines()
    with workspace() as options:
        small = measure(options, week, 1)
        large = measure(options.model_copy(update={"mongo_database": "large"}), week, arguments.weeks)
    print(
        f"With {arguments.weeks} times the history, the import takes {large[0] / small[0]:.1f} times "
        f"as long, and a new snapshot {large[1] / small[1]:.1f} times."
    )


if __name__ == "__main__":
    main()
