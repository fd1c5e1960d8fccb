"""A mongod on loopback with MongoDB's own defaults, as a user might run one. It can be killed."""

import subprocess
from pathlib import Path
from typing import Self

from pymongo import MongoClient

from benchmarks.farm import free_port
from hotspider.storage.mongod_install import installed_mongod


class Standalone:
    def __init__(self, folder: Path, *flags: str, program: Path | None = None) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        port = free_port()
        options = f"--port {port} --bind_ip 127.0.0.1 --nounixsocket --wiredTigerCacheSizeGB 0.25".split()
        self._command = [program or installed_mongod(), *options, *flags, "--dbpath", folder]
        self.uri = f"mongodb://127.0.0.1:{port}"

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self) -> None:
        self._process = subprocess.Popen(self._command, stdout=subprocess.DEVNULL)
        with MongoClient(self.uri, serverSelectionTimeoutMS=90_000) as client:
            client.admin.command("ping")

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
