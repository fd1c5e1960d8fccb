"""Processes that do the computing of queries.

A thread cannot be stopped inside an XPath or a regex, and would share the interpreter with the server
and the crawl. A process is killed when its query runs out of time. `multiprocessing` is of no use here:
its pools cannot kill one task, and it runs the script of whoever calls `query()` again.
"""

import asyncio
import os
import pickle
import signal
import subprocess
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from hotspider.errors import HotspiderError
from hotspider.query.errors import LimitError
from hotspider.query.limits import Limits

T = TypeVar("T")

MAX_WORKERS = 4
MAX_MEMORY = 2 * 2**30

_idle: list["_Worker"] = []
_turns = asyncio.Semaphore(MAX_WORKERS)


async def compute(job: Callable[[], T], limits: Limits) -> T:
    """The result of `job()`, which must pickle, or its error."""
    async with _turns:
        worker = _take()
        try:
            outcome: T | Exception = await asyncio.to_thread(worker.run, job, limits)
        except BaseException:
            worker.kill()
            raise
        _idle.append(worker)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _take() -> "_Worker":
    while _idle:
        if (worker := _idle.pop()).is_alive():
            return worker
    return _Worker()


class _Worker:
    def __init__(self) -> None:
        # A session of its own keeps Ctrl-C from it. It ends when its input closes.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"import {__name__} as workers; workers.serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,
        )

    def run(self, job: Callable[[], Any], limits: Limits) -> Any:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        try:
            requests.write(pickle.dumps((job, limits)))
            requests.flush()
            return pickle.load(replies)
        except (EOFError, OSError, pickle.UnpicklingError):
            with suppress(OSError):
                self._process.communicate()
            raise LimitError("The query was stopped: it needs too much memory or time.") from None

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def kill(self) -> None:
        if sys.platform == "win32":
            self._process.kill()
        elif self.is_alive():
            os.killpg(self._process.pid, signal.SIGKILL)  # with the PDF reader that it may have started


def serve() -> None:
    """The life of a worker."""
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # a lower limit is in force
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    with suppress(EOFError, BrokenPipeError):
        while True:
            replies.write(_outcome(*pickle.load(requests)))
            replies.flush()


def _outcome(job: Callable[[], Any], limits: Limits) -> bytes:
    _die_after(int(limits.seconds) + 2)
    try:
        outcome = pickle.dumps(job())
        if len(outcome) > limits.megabytes * 2**20:
            raise LimitError(f"The answer is larger than the limit of {limits.megabytes} MB.")
    except MemoryError:
        outcome = pickle.dumps(LimitError(f"The query needs more than {MAX_MEMORY >> 30} GB of memory."))
    except HotspiderError as error:
        outcome = pickle.dumps(error)
    except Exception:
        outcome = pickle.dumps(RuntimeError(f"A query's worker failed:\n{traceback.format_exc()}"))
    finally:
        _die_after(0)
    return outcome


def _die_after(seconds: int) -> None:
    """Ends a runaway job even if the parent has been killed. 0 is never."""
    if sys.platform != "win32":
        signal.alarm(seconds)
