"""A three-member replica set on loopback, whose members can be killed and started again."""

import subprocess
import time
from contextlib import suppress
from pathlib import Path

from pymongo import MongoClient
from pymongo.errors import PyMongoError

from benchmarks.farm import free_port
from hotspider.storage.mongod_install import installed_mongod


class ReplicaSet:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._members: dict[int, subprocess.Popen[bytes] | None] = {free_port(): None for _ in range(3)}
        self._hosts = [f"127.0.0.1:{port}" for port in self._members]
        self.uri = f"mongodb://{','.join(self._hosts)}/?replicaSet=faults"

    def __enter__(self) -> "ReplicaSet":
        for port in self._members:
            self._start(port)
        config = {
            "_id": "faults",
            "members": [{"_id": number, "host": host} for number, host in enumerate(self._hosts)],
            "settings": {"electionTimeoutMillis": 3000, "heartbeatIntervalMillis": 500},
        }
        for host in reversed(self._hosts):
            with MongoClient(host, directConnection=True, serverSelectionTimeoutMS=90_000) as member:
                member.admin.command(*("replSetInitiate", config) if host == self._hosts[0] else ["ping"])
        self._primary()
        return self

    def __exit__(self, *_: object) -> None:
        for port in self._members:
            self._kill(port)

    def fail_over(self) -> None:
        """kill -9 the primary, and bring it back once another has been elected."""
        self._kill(old := self._primary())
        self._primary()
        self._start(old)

    def restart(self) -> None:
        """kill -9 every member, so that there is no database at all for a while."""
        for port in self._members:
            self._kill(port)
        for port in self._members:
            self._start(port)
        self._primary()

    def _primary(self) -> int:
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:
            with suppress(PyMongoError), MongoClient(self.uri) as client:
                client.admin.command("ping")
                if client.primary:
                    return client.primary[1]
        raise TimeoutError("no primary was elected")

    def _start(self, port: int) -> None:
        (data := self._folder / f"member{port}").mkdir(parents=True, exist_ok=True)
        options = f"--replSet faults --port {port} --bind_ip 127.0.0.1 --nounixsocket --oplogSize 1000"
        command = [installed_mongod(), *options.split(), "--wiredTigerCacheSizeGB", "1", "--dbpath", data]
        self._members[port] = subprocess.Popen(command, stdout=subprocess.DEVNULL)

    def _kill(self, port: int) -> None:
        if member := self._members[port]:
            member.kill()
            member.wait()
