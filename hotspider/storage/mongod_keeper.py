"""The detached process that runs the private mongod, and stops it once nobody uses it.

Arguments: the mongod's folder, the idle time in seconds, then mongod's command line.
It runs from its source text, so that it outlives a Scrapyd egg; so it imports nothing of hotspider.
"""

import json
import subprocess
import sys
from pathlib import Path

TICK = 0.5
SETTLED = 10
"""A mongod that crashes within this many seconds of its start would only do so again."""
KILLED = -9


def last_use(folder: Path) -> float:
    return (folder / "in-use").stat().st_mtime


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
                print(json.dumps({"s": "F", "msg": f"it crashed with signal {-status}"}))  # as mongod logs
                return 1
            mongod, age = subprocess.Popen(command), 0.0  # its clients are waiting
    except FileNotFoundError:
        pass  # the data folder was deleted
    finally:
        mongod.terminate()
        mongod.wait()
    return 0


if __name__ == "__main__":
    sys.exit(keep(Path(sys.argv[1]), float(sys.argv[2]), sys.argv[3:]))
