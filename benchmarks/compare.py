"""Comparing three subjects in the server, over one week of history and over many."""

import argparse
import asyncio
import gzip
import json
import time
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

import aiohttp
from pymongo import MongoClient

from benchmarks.history import shifted
from benchmarks.workspace import CHINESE_WEEK, cpu_clock, workspace
from hotspider.config.options import Options
from hotspider.fetching import runtime
from hotspider.query.engine import open_engine
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.store import open_store
from hotspider.trends.history_format import LineReader
from hotspider.web.server import create_app, listen, serve_forever, url_of

SUBJECTS = ["小米,Xiaomi", "华为,Huawei", "苹果,Apple"]
RUNS = 3


async def fill(options: Options, week: list[bytes], weeks: int) -> None:
    """Each entry is made a story of its own, since grouping them takes far longer than the measurement."""
    reader = LineReader({}, options.zone)
    async with open_store(options) as store:
        for back in range(weeks):
            await Snapshots(store).save([reader.read(shifted(line, -back)) for line in week], imported=True)
    with MongoClient[dict[str, object]](options.mongo_uri) as client:
        database = client[options.mongo_database]
        database.entries.update_many({}, [{"$set": {"event": "$_id", "folded": {"$toLower": "$title"}}}])
        database.snapshots.update_many({}, {"$unset": {"ungrouped": ""}})


async def measure(options: Options, end: datetime, lengths: list[int]) -> list[tuple[float, float]]:
    """For each length in weeks, the median seconds on the clock, and of CPU here and in mongod together."""
    costs: list[list[tuple[float, float]]] = [[] for _ in lengths]
    cpu_seconds = cpu_clock(options)

    def clocks() -> tuple[float, float]:
        return time.perf_counter(), cpu_seconds()

    with listen("127.0.0.1", 0, options) as listener:
        async with open_engine(options) as engine, aiohttp.ClientSession(raise_for_status=True) as client:
            serving = asyncio.create_task(serve_forever(create_app(engine), listener))
            for _ in range(1 + RUNS):  # the lengths take turns, so that they meet the same load
                for weeks, own in zip(lengths, costs, strict=True):
                    asked = {"subject": SUBJECTS, "since": (end - timedelta(weeks=weeks)).isoformat()}
                    url, before = f"{url_of(listener)}/api/v1/compare?{urlencode(asked, True)}", clocks()
                    async with client.get(url) as reply:
                        assert all(one["entries"] for one in (await reply.json())["subjects"])
                    own.append((clocks()[0] - before[0], clocks()[1] - before[1]))
            serving.cancel()
            await asyncio.wait([serving])
    return [(median(wall for wall, _ in own[1:]), median(cpu for _, cpu in own[1:])) for own in costs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--history", type=Path, default=CHINESE_WEEK, help="a week, gzipped")
    parser.add_argument("--weeks", type=int, default=10)
    arguments = parser.parse_args()
    if not arguments.history.is_file():
        parser.error("this needs a week of history: see --history")
    week = gzip.decompress(arguments.history.read_bytes()).splitlines()
    end = max(datetime.fromisoformat(json.loads(line)["taken_at"]) for line in week)
    with workspace() as options:
        runtime.run(fill(options, week, arguments.weeks))
        one, many = runtime.run(measure(options, end, [1, arguments.weeks]))
    print(f"One week, against the week before: {one[0]:.2f} s ({one[1]:.2f} s of CPU).")
    print(f"{arguments.weeks} weeks, with nothing before them: {many[0]:.2f} s ({many[1]:.2f} s of CPU).")
    print(f"That is {many[0] / one[0]:.1f} times as long ({many[1] / one[1]:.1f} times the CPU).")


if __name__ == "__main__":
    main()
