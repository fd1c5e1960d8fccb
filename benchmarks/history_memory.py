"""The memory of `serve --crawl` and its mongod on a small machine, with a history, 60 lists and readers."""

import json
import random
import socket
import subprocess
import sys
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote
from urllib.request import urlopen

import psutil

LISTS, READERS, LIMIT = 60, 3, 600 * 2**20
STRIDE = 6
"""A visit moves on by so many real snapshots, so that the window of stories fills within minutes."""

AS_IF_LIMITED = (
    f"import runpy, hotspider.storage.mongod as m; m.usable_memory = lambda: {LIMIT};"
    "runpy.run_module('hotspider', run_name='__main__')"
)


@contextmanager
def replayed_lists(snapshots: list[dict], folder: Path) -> Iterator[Counter[int]]:
    """Serves each list from a stretch of its own of the recording, and counts the visits."""
    by_source, visits = defaultdict(list), Counter[int]()
    for snapshot in snapshots:
        by_source[snapshot["source"]].append(json.dumps(snapshot).encode())
    recordings = [own for own in by_source.values() if len(own) > len(snapshots) / len(by_source) / 2]

    class Replay(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            if not self.path[1:].isdigit():
                self.send_error(404)
                return
            visits[number := int(self.path[1:])] += 1
            own = recordings[number % len(recordings)]
            self.send_response(200)
            self.end_headers()
            self.wfile.write(own[(len(own) * number // LISTS + STRIDE * visits[number]) % len(own)])

        def log_message(self, *_: object, **__: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Replay) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        folder.mkdir(exist_ok=True)
        for number in range(LISTS):
            source = {"url": f"http://127.0.0.1:{server.server_port}/{number}", "format": "json"}
            rules = {
                "rows": "entries",
                "fields": {"title": "title", "url": "url"},
                "delay": 0,
                "revisit": "30s",
            }
            (folder / f"list{number}.yaml").write_text(json.dumps(source | rules))
        yield visits
        server.shutdown()


def read(port: int, first: date, days: int, answers: Counter[str], chance: random.Random) -> None:
    """A page every few seconds, of today or of any day of the history."""
    while True:
        time.sleep(chance.uniform(5, 15))
        day = first + timedelta(days=chance.randrange(days))
        month = f"since={day}&until={day + timedelta(days=30)}"
        compare = f"/api/v1/compare?subject=Apple&subject={quote('小米')}&{month}"
        path = chance.choice(["/", "/keywords", "/boards", f"/?date={day}", f"/keywords?date={day}", compare])
        try:
            with urlopen(f"http://127.0.0.1:{port}{path}", timeout=120) as answer:
                answer.read()
            answers["answers"] += 1
        except OSError as error:
            answers[str(error)] += 1


def megabytes(process: psutil.Process) -> tuple[float, float]:
    """Its own memory, and the files that it has mapped, which the system can take back."""
    with suppress(psutil.Error):
        memory = process.memory_info()
        return (memory.rss - memory.shared) / 1e6, memory.shared / 1e6
    return 0, 0


def watch_server(environment: dict[str, str], snapshots: list[dict], minutes: float) -> None:
    """It sizes itself as under a limit of 600 MB, which is not enforced. Linux only."""
    folder, answers = Path(environment["HOTSPIDER_DATA_DIR"]), Counter[str]()
    first, last = (date.fromisoformat(snapshots[at]["taken_at"][:10]) for at in (0, -1))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with replayed_lists(snapshots, folder / "config") as visits, (folder / "serve.log").open("w") as log:
        command = [sys.executable, "-c", AS_IF_LIMITED, "serve", "--crawl", "--port", str(port)]
        environment = environment | {"HOTSPIDER_CONFIG_DIR": str(folder / "config")}
        server = subprocess.Popen(command, env=environment, cwd=folder, stdout=log, stderr=log)
        try:
            while not visits:
                assert server.poll() is None, Path(log.name).read_text()
                time.sleep(1)
            for seed in range(READERS):
                reader = (port, first, (last - first).days, answers, random.Random(seed))
                threading.Thread(target=read, args=reader, daemon=True).start()
            own = psutil.Process(server.pid)
            mongod = psutil.Process(int((folder / "mongodb/data/mongod.lock").read_text()))
            for minute in range(1, round(minutes) + 1):
                samples, end = [], time.monotonic() + 60
                while time.monotonic() < end:
                    used, mapped = zip(
                        *map(megabytes, {own, mongod, *own.children(recursive=True)}), strict=True
                    )
                    samples.append((sum(used), megabytes(own)[0], megabytes(mongod)[0], sum(mapped)))
                    time.sleep(0.2)
                total, in_server, in_mongod, files = max(samples)
                print(
                    f"Minute {minute}: {min(samples)[0]:.0f} to {total:.0f} MB, "
                    f"at the peak {in_server:.0f} in the server and {in_mongod:.0f} in mongod, "
                    f"beside {files:.0f} of mapped files. "
                    f"{visits.total():,} visits, {dict(answers)}",
                    flush=True,
                )
        finally:
            server.terminate()
            server.wait()
