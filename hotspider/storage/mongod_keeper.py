"""The detached process that runs the private mongod, and stops it once nobody uses it.

Arguments: the mongod's folder, the idle time in seconds, then mongod's command line.
It runs from its source text, so that it outlives a Scrapyd egg; so it imports nothing of hotspider.
"""

import subprocess
import sys
from pathlib import Path

TICK = 0.5


def last_use(folder: Path) -> float:
    return (folder / "in-use").stat().st_mtime


def keep(folder: Path, idle_limit: float, command: list[str]) -> int:
    mongod = subprocess.Popen(command)
    # Ticks are counted, not clock time, so that a laptop's sleep is not taken for disuse.
    seen, idle = 0.0, 0.0
    try:
        while idle < idle_limit and not (folder / "stop").exists():
            try:
                status = mongod.wait(TICK)
            except subprocess.TimeoutExpired:
                used = last_use(folder)
                idle = 0.0 if used != seen or (folder / "pinned").exists() else idle + TICK
                seen = used
                continue
            if status >= 0:
                return status
            mongod = subprocess.Popen(command)  # a signal killed it, and its clients are waiting
    except FileNotFoundError:
        pass  # the data folder was deleted
    finally:
        mongod.terminate()
        mongod.wait()
    return 0


if __name__ == "__main__":
    sys.exit(keep(Path(sys.argv[1]), float(sys.argv[2]), sys.argv[3:]))
