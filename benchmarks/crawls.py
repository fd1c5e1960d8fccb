"""Runs crawls in a scratch installation, and measures them."""

import os
import subprocess
import sys
import threading
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from pymongo import MongoClient

from hotspider.config.options import Options

PEERS = Path(__file__).parent / "peers"


@dataclass
class Measured:
    seconds: float
    cpu_seconds: float
    """Of the crawl's own process."""
    megabytes: float
    """With its worker processes."""


class Installation:
    """An empty config folder and database, beside a workspace's mongod."""

    def __init__(self, workspace: Options, python: object = sys.executable) -> None:
        self._python = python
        name = f"bench_{uuid.uuid4().hex[:8]}"
        self.folder = workspace.data_dir / name
        self.folder.mkdir()
        self.db = MongoClient(workspace.mongo_uri, tz_aware=True)[name]
        self.environment = {
            **{key: value for key, value in os.environ.items() if key not in Options.setting_names()},
            "SCRAPY_SETTINGS_MODULE": "hotspider.settings",
            "HOTSPIDER_CONFIG_DIR": str(self.folder),
            "HOTSPIDER_DATA_DIR": str(workspace.data_dir),
            "MONGO_URI": workspace.mongo_uri,
            "MONGO_DATABASE": name,
        }

    def write(self, name: str, text: str) -> None:
        (self.folder / f"{name}.yaml").write_text(text)

    def start(self, *command: object, environment: dict[str, str] | None = None) -> subprocess.Popen[bytes]:
        with (self.folder / "log").open("ab") as log:
            return subprocess.Popen(
                list(map(str, command)),
                cwd=self.folder,
                env=environment or self.environment,
                stdout=log,
                stderr=log,
            )

    def start_crawl(self, *arguments: object) -> subprocess.Popen[bytes]:
        return self.start(self._python, "-m", "scrapy", "crawl", *arguments)

    def crawl(self, *arguments: object) -> Measured:
        return self.measure(time.monotonic(), self.start_crawl(*arguments))

    def peer(self, python: object, script: str, *arguments: object) -> Measured:
        environment = {k: v for k, v in self.environment.items() if k != "SCRAPY_SETTINGS_MODULE"}
        return self.measure(
            time.monotonic(), self.start(python, PEERS / script, *arguments, environment=environment)
        )

    def measure(self, began: float, process: subprocess.Popen[bytes]) -> Measured:
        ended, together = threading.Event(), [0]

        def watch_memory() -> None:
            while not ended.wait(0.25):
                with suppress(psutil.Error):
                    parent = psutil.Process(process.pid)
                    together.append(sum(one.memory_info().rss for one in (parent, *parent.children())))

        threading.Thread(target=watch_memory).start()
        _, status, usage = os.wait4(process.pid, 0)
        ended.set()
        process.returncode = status
        assert status == 0, (self.folder / "log").read_text()[-3000:]
        megabytes = max(usage.ru_maxrss * (1 if sys.platform == "darwin" else 2**10), *together) / 2**20
        return Measured(time.monotonic() - began, usage.ru_utime + usage.ru_stime, megabytes)
