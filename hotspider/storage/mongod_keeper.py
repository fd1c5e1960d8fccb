"""The detached process that runs the private mongod, and stops it once nobody uses it.

Arguments: the mongod's folder, the idle time in seconds, then mongod's command line.
It runs from its source text, so that it outlives a Scrapyd egg; so it imports nothing of hotspider.
"""

import json
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

TICK = 0.5
SETTLED = 10
"""A mongod that crashes within this many seconds of its start would only do so again."""
KILLED = -9
OLD_PROCESSOR = (
    "this processor lacks instructions that MongoDB needs: AVX on Intel and AMD, or ARMv8.2-A. "
    "In a virtual machine, set the CPU type to `host`. Otherwise set MONGO_URI to a server on another machine"
)


def last_use(folder: Path) -> float:
    return (folder / "in-use").stat().st_mtime


def shut_down(uri: str) -> None:
    from pymongo import MongoClient, errors

    with (
        suppress(errors.PyMongoError),
        MongoClient[dict[str, object]](uri, serverSelectionTimeoutMS=2000) as client,
    ):
        client.admin.command("shutdown")  # it hangs up instead of answering


def stop(mongod: subprocess.Popen[bytes], command: list[str]) -> None:
    if "--port" in command and mongod.poll() is None:  # on Windows, where terminate() is a kill
        shut_down(f"mongodb://127.0.0.1:{command[command.index('--port') + 1]}")
        with suppress(subprocess.TimeoutExpired):
            mongod.wait(60)
    mongod.terminate()
    mongod.wait()


def keep(folder: Path, idle_limit: float, command: list[str]) -> int:
    mongod = subprocess.Popen(command)
    # Ticks are counted, not clock time, so that a laptop's sleep is not taken for disuse.
    seen, idle, age = 0.0, 0.0, 0.0
    try:
        while idle < idle_limit and not (folder / "stop").exists():
            try:
                status = mongod.wait(TICK)
            except subprocess.TimeoutExpired:
                used = last_use(folder)
                idle = 0.0 if used != seen or (folder / "pinned").exists() else idle + TICK
                seen, age = used, age + TICK
                continue
            if status >= 0:
                return status
            if status != KILLED and age < SETTLED:
                reason = OLD_PROCESSOR if status == -signal.SIGILL else f"it crashed with signal {-status}"
                print(json.dumps({"s": "F", "msg": reason}))  # as mongod logs
                return 1
            mongod, age = subprocess.Popen(command), 0.0  # its clients are waiting
    except FileNotFoundError:
        pass  # the data folder was deleted
    finally:
        stop(mongod, command)
    return 0


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that mongod is not left without a keeper
    with Path(sys.argv[1], "keeper.lock").open("a") as lock:
        if sys.platform != "win32":
            import fcntl

            fcntl.flock(lock, fcntl.LOCK_EX)
        sys.exit(keep(Path(sys.argv[1]), float(sys.argv[2]), sys.argv[3:]))
