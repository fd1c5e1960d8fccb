"""Queries on many stored entries, and how long a runaway query holds up the event loop.

python -m benchmarks.queries [--entries 1000000]
"""

import argparse
import asyncio
import random
import time
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from pymongo import MongoClient

from benchmarks.workspace import cpu_clock, workspace
from hotspider.config.options import Options
from hotspider.demo.server import LocalSite
from hotspider.fetching import runtime
from hotspider.items import utc_now
from hotspider.query.engine import Engine, open_engine
from hotspider.query.errors import LimitError
from hotspider.query.limits import HTTP_LIMITS, LOCAL_LIMITS
from hotspider.storage.entries import Entries, entry_id

STATEMENTS = [
    "select * from entries limit 10",
    "select title from entries where first_seen > '24h' order by best_rank limit 10",
    "select title from entries order by heat desc limit 10",
    "select title from entries where title like '%topic 4242 %'",
    "select source, count(*), avg(heat) from entries group by source",
    "select date(first_seen) as day, count(*) from entries group by day",
    "select title from entries where title matches 'Topic 4242 .*'",
    r"select title from entries where title matches '\w+\s[4][2][4][2]\s.*'",  # it needs no plain text
]


def fill(options: Options, count: int) -> None:
    now, numbers = utc_now(), random.Random(0)
    with MongoClient[dict[str, object]](options.mongo_uri) as client:
        client[options.mongo_database].entries.insert_many(
            {
                "_id": entry_id("made-up", str(n)),
                "source": f"source{n % 20}",
                "title": f"Topic {n} 的最新消息",
                "best_rank": numbers.randint(1, 50),
                "heat": numbers.randrange(10**7),
                "first_seen": now - timedelta(seconds=30 * n),
            }
            for n in range(count)
        )


async def longest_pause(engine: Engine, statement: str) -> float:
    running = asyncio.create_task(engine.run(statement, {}, replace(HTTP_LIMITS, seconds=3)))
    longest = 0.0
    while not running.done():
        before = time.monotonic()
        await asyncio.sleep(0.005)
        longest = max(longest, time.monotonic() - before)
    with suppress(LimitError):
        await running
    return longest


async def measure(options: Options) -> None:
    site = LocalSite({"/": f"<p>{'a' * 80}!</p>" * 5000})
    page = f"select * from html where url='{site.url}' and "
    async with open_engine(options) as engine:
        await engine.store.open(Entries)
        await engine.run(page + "css='p' limit 1", {}, LOCAL_LIMITS)
        cpu_seconds = cpu_clock(options)
        for statement in STATEMENTS:
            before = cpu_seconds()
            answer = await engine.run(statement, {}, LOCAL_LIMITS)
            cost = f"{answer.seconds * 1000:7.0f} ms  {cpu_seconds() - before:5.2f} s of CPU"
            print(f"{cost}  {len(answer.rows):3} rows  {statement}")
        for name, statement in {
            "an endless XPath": page + "xpath='//p[count(//p[count(//p[//p]) > 0]) > 0]'",
            "an endless regex": page + "css='p' and content matches '(a|aa)+'",
            "a scan of the store": STATEMENTS[-1],
        }.items():
            pause = await longest_pause(engine, statement)
            print(f"{pause * 1000:7.0f} ms  longest pause of the loop in {name}")
    site.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=1_000_000)
    count = parser.parse_args().entries
    with workspace() as options:
        fill(options, count)
        runtime.run(measure(options))


if __name__ == "__main__":
    main()
