"""This checkout and another, each with the real weeks in a private MongoDB of its own."""

import argparse
import asyncio
import json
import lzma
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path

import aiohttp
import psutil
from pymongo import MongoClient

from benchmarks.farm import free_port
from benchmarks.workspace import REFERENCE
from hotspider.config.options import Options
from hotspider.storage.mongod import PrivateMongod

REAL_WEEKS = REFERENCE / "history" / "chinese-boards-2025-05-to-07.jsonl.xz"


def real_snapshots() -> Iterator[dict]:
    with lzma.open(REAL_WEEKS) as lines:
        yield from map(json.loads, lines)


@dataclass
class Release:
    python: Path
    folder: Path

    def open(self, snapshots: Iterable[dict]) -> None:
        """Start its database, and import these unless an earlier run has."""
        self.folder.mkdir(parents=True, exist_ok=True)
        self.run("db", "start")
        self.db = MongoClient(PrivateMongod(Options(data_dir=self.folder)).uri(), tz_aware=True).hotspider
        self._mongod = psutil.Process(self.db.command("serverStatus")["pid"])
        if snapshots and not self.db.snapshots.find_one():
            self.run("import", self.write_history(snapshots))
        self.db.days.delete_many({})

    def write_history(self, snapshots: Iterable[dict]) -> Path:
        with (self.folder / "history.jsonl").open("w") as file:
            file.writelines(json.dumps(one, ensure_ascii=False) + "\n" for one in snapshots)
        return Path(file.name)

    @property
    def environment(self) -> dict[str, str]:
        return {
            **{name: value for name, value in os.environ.items() if name not in Options.setting_names()},
            "HOTSPIDER_DATA_DIR": str(self.folder),
            "HOTSPIDER_TIMEZONE": "Asia/Shanghai",
            "HOTSPIDER_MODEL": "off",
            "HOTSPIDER_MONGOD_IDLE": "1h",
        }

    def start(self, *arguments: object) -> subprocess.Popen[bytes]:
        command = [self.python, "-m", "hotspider", *map(str, arguments)]
        with (self.folder / "log").open("wb") as log:
            return subprocess.Popen(command, cwd=self.folder, env=self.environment, stdout=log, stderr=log)

    def run(self, *arguments: object) -> float:
        """Gives the command's seconds of CPU, without mongod's."""
        _, status, usage = os.wait4(self.start(*arguments).pid, 0)
        assert status == 0, (self.folder / "log").read_text()
        return usage.ru_utime + usage.ru_stime

    def cpu_seconds(self, *servers: psutil.Process) -> float:
        """So far, of mongod, and of these with their workers."""
        workers = (worker for server in servers for worker in server.children())
        return sum(sum(one.cpu_times()[:2]) for one in (self._mongod, *servers, *workers))

    async def until_days_are_prepared(self) -> None:
        """By a server of this checkout, which comes to the first day last."""
        first = self.db.snapshots.find_one(sort=[("taken_at", 1)])["taken_at"]
        is_done = {"_id": {"$lte": first}, "keywords": {"$exists": True}}
        while self.python == Path(sys.executable) and not self.db.days.find_one(is_done):
            await asyncio.sleep(0.5)

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[tuple[aiohttp.ClientSession, psutil.Process]]:
        server = self.start("serve", "--port", port := free_port())
        try:
            async with aiohttp.ClientSession(f"http://127.0.0.1:{port}", raise_for_status=True) as client:
                while True:
                    assert server.poll() is None, (self.folder / "log").read_text()
                    try:
                        await fetch(client, "/")
                        break
                    except aiohttp.ClientConnectorError:
                        await asyncio.sleep(0.1)
                yield client, psutil.Process(server.pid)
        finally:
            server.terminate()
            server.wait()


async def fetch(client: aiohttp.ClientSession, path: str) -> float:
    """Gives the seconds that it took."""
    started = time.perf_counter()
    async with client.get(path) as response:
        await response.read()
    return time.perf_counter() - started


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--against", type=Path, metavar="CHECKOUT", help="another one, with its .venv")
    return parser


def python_of(checkout: Path) -> Path:
    return checkout.absolute() / ".venv/bin/python"


@contextmanager
def releases(against: Path | None, keep: Path | None = None) -> Iterator[list[Release]]:
    """The other one first, if there is one. They are still to be opened."""
    if not REAL_WEEKS.is_file():
        sys.exit(f"This needs {REAL_WEEKS}.")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (keep or Path(scratch)).absolute()
        found = [Release(Path(sys.executable), folder / "now")]
        if against:
            found.insert(0, Release(python_of(against), folder / "other"))
        try:
            yield found
        finally:
            for release in (one for one in found if one.folder.exists()):
                release.run("db", "stop")


def show(name: str, seconds: list[float]) -> None:
    ratio = f"  {seconds[0] / seconds[1]:5.1f} times as fast" if seconds[1:] else ""
    print(f"{name:<58}" + "".join(f"{one:8.3f} s" for one in seconds) + ratio, flush=True)
