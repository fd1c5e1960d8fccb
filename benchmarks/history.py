"""What real weeks of lists cost: to import, on disk, for one more snapshot, and in a server's memory."""

import argparse
import json
import lzma
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import takewhile
from pathlib import Path

import psutil
from pymongo import MongoClient

from benchmarks.history_memory import watch_server
from benchmarks.workspace import REFERENCE
from hotspider.config.options import Options
from hotspider.storage.mongod import PrivateMongod

WEEKS = REFERENCE / "history" / "chinese-boards-2025-05-to-07.jsonl.xz"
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


@dataclass
class Installation:
    """A checkout's Python, with a data folder and a private mongod of its own."""

    python: str
    folder: Path

    @property
    def environment(self) -> dict[str, str]:
        inherited = {name: value for name, value in os.environ.items() if name not in Options.setting_names()}
        return inherited | {"HOTSPIDER_DATA_DIR": str(self.folder), "HOTSPIDER_MODEL": "off"}

    def run(self, *arguments: object, given: bytes = b"") -> bytes:
        command = [self.python, *map(str, arguments)]
        done = subprocess.run(
            command, input=given, env=self.environment, cwd=self.folder, capture_output=True
        )
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout

    @contextmanager
    def database(self) -> Iterator[MongoClient[dict[str, int]]]:
        self.run("-m", "hotspider", "db", "start")
        try:
            with MongoClient[dict[str, int]](PrivateMongod(Options(data_dir=self.folder)).uri()) as client:
                yield client
        finally:
            self.run("-m", "hotspider", "db", "stop")


def shifted(line: bytes, weeks: int) -> bytes:
    """The same snapshot so many weeks later, with entries that no other week has."""
    snapshot = json.loads(line)
    snapshot["taken_at"] = (datetime.fromisoformat(snapshot["taken_at"]) + timedelta(weeks=weeks)).isoformat()
    for row in snapshot["entries"]:
        row |= {name: f"{row[name]}#{weeks}" for name in ("title", "url", "key", "id") if name in row}
    return json.dumps(snapshot, ensure_ascii=False).encode() + b"\n"


def measure(one: Installation, history: Path, live: list[bytes]) -> dict[str, float]:
    with one.database() as client:
        mongod = psutil.Process(client.admin.command("serverStatus")["pid"])

        def clocks() -> tuple[float, float]:
            return time.monotonic(), sum(os.times()[2:4]) + sum(mongod.cpu_times()[:2])

        before = clocks()
        one.run("-m", "hotspider", "import", history)
        seconds, cpu = (now - then for now, then in zip(clocks(), before, strict=True))
        client.admin.command("fsync")
        disk = client.hotspider.command("dbStats")["totalSize"]
        folder = sum(file.stat().st_size for file in one.folder.rglob("*") if file.is_file())
        costs = [1000 * float(line) for line in one.run("-c", ONE_BY_ONE, given=b"".join(live)).split()]
    return {
        "Import, s": seconds,
        "Import, s of CPU with mongod's": cpu,
        "Collections and indexes, MB": disk / 1e6,
        "The data folder with the journal, MB": folder / 1e6,
        "One more snapshot: median, ms": statistics.median(costs),
        "One more snapshot: the first to be grouped, ms": max(costs[:5]),
    }


def first_weeks(weeks: int) -> list[bytes]:
    def time_of(line: bytes) -> datetime:
        return datetime.fromisoformat(json.loads(line)["taken_at"])

    lines = lzma.decompress(WEEKS.read_bytes()).splitlines(keepends=True)
    end = time_of(lines[0]) + timedelta(weeks=weeks)
    return list(takewhile(lambda line: time_of(line) < end, lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weeks", type=int, default=14, help="only the first so many")
    parser.add_argument("--against", type=Path, metavar="CHECKOUT", help="another, with its .venv")
    parser.add_argument("--minutes", type=float, default=0, help="then run `serve --crawl` for so long")
    arguments = parser.parse_args()
    if not WEEKS.is_file():
        parser.error(f"this needs {WEEKS}")
    lines = first_weeks(arguments.weeks)
    pythons = [sys.executable] + (
        [str(arguments.against.resolve() / ".venv/bin/python")] if arguments.against else []
    )
    with tempfile.TemporaryDirectory() as scratch:
        history = Path(scratch, "history.jsonl")
        history.write_bytes(b"".join(lines[:-LIVE_SNAPSHOTS]))
        all_ = [Installation(python, Path(tempfile.mkdtemp(dir=scratch))) for python in pythons]
        ours, *theirs = [measure(one, history, lines[-LIVE_SNAPSHOTS:]) for one in all_]
        print(f"{len(lines):,} snapshots".ljust(48), "    this", *["    other   ratio"] * len(theirs))
        for name, figure in ours.items():
            others = (f"{one[name]:9.1f} {figure / one[name]:7.2f}" for one in theirs)
            print(f"{name:48} {figure:8.1f}", *others, flush=True)
        if arguments.minutes:
            with_history = all_[0]
            try:
                watch_server(with_history.environment, lines, arguments.minutes)
            finally:
                with_history.run("-m", "hotspider", "db", "stop")


if __name__ == "__main__":
    main()
