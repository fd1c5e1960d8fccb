"""A scratch installation in which benchmarks run `hotspider` commands."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil
from pymongo import MongoClient

from hotspider.config.options import Options
from hotspider.storage.mongod import PrivateMongod

REFERENCE = Path(__file__).parents[2] / "shared" / "data"
WORLD_WEEK = REFERENCE / "history" / "world-boards-2025-12.jsonl.gz"
CHINESE_WEEK = REFERENCE / "history" / "chinese-boards-2025-12.jsonl.gz"


@dataclass
class Run:
    seconds: float
    cpu_seconds: float
    """Without mongod's."""
    megabytes: float
    output: bytes


@contextmanager
def workspace() -> Iterator[Options]:
    """The bundled sources, which are never crawled here, and a mongod of its own."""
    with tempfile.TemporaryDirectory() as folder:
        mongod = PrivateMongod(Options(data_dir=Path(folder)))
        try:
            yield Options(config_dir=None, data_dir=Path(folder), mongo_uri=mongod.join(), model="off")
        finally:
            mongod.stop()


def cpu_clock(options: Options) -> Callable[[], float]:
    """Gives the seconds of CPU used so far by mongod, this process and its workers."""
    with MongoClient[dict[str, int]](options.mongo_uri) as client:
        mongod, own = psutil.Process(client.admin.command("serverStatus")["pid"]), psutil.Process()
    return lambda: sum(sum(one.cpu_times()[:2]) for one in {mongod, own, *own.children()})


def hotspider(options: Options, *arguments: object) -> Run:
    inherited = {name: value for name, value in os.environ.items() if name not in Options.setting_names()}
    environment = inherited | {name: str(value) for name, value in options.as_settings().items()}
    command = [sys.executable, "-m", "hotspider", *map(str, arguments)]
    started = time.monotonic()
    with (options.data_dir / "stderr.log").open("w") as log:
        process = subprocess.Popen(
            command, cwd=options.data_dir, env=environment, stdout=subprocess.PIPE, stderr=log
        )
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, Path(log.name).read_text()
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Run(time.monotonic() - started, usage.ru_utime + usage.ru_stime, megabytes, output)
