"""Child processes for work that may have to be stopped: a query, a PDF, a hostile page.

A thread cannot be stopped inside a parser or a regex, and shares the interpreter with the crawl.
`multiprocessing` is of no use here: its pools cannot kill one job, and it runs the user's script again.
"""

import gc
import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from hotspider.errors import HotspiderError

T = TypeVar("T")
_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8  # of malloc.h

is_worker = False
"""Whether this process is a `ChildProcess`, and so under limits already."""


class WorkerDied(Exception):
    """The process crashed or was killed before it answered."""


class JobFailed(RuntimeError):
    """The job raised an error that is not written for users. The text is its traceback."""


class ChildProcess:
    """A process that does one job at a time, in at most `max_memory` bytes. It ends when its parent does.

    Ctrl-C does not reach a `detached` worker, and `kill` also ends the processes that it has started.
    """

    def __init__(self, max_memory: int, *, detached: bool = False) -> None:
        self._is_detached = detached
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import _serve; _serve({max_memory})"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # This package may be in an egg. numpy would reserve memory for a thread on every core.
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
            start_new_session=detached,
        )

    def run(self, job: Callable[[], T], seconds: float) -> T:
        """The result of `job()`. Both must pickle. It blocks, so call it in a thread.

        Raises the job's HotspiderError or MemoryError, or else JobFailed, WorkerDied or TimeoutError.
        """
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        # The job is pickled apart, so that the worker can report a failure to load it.
        request, is_late = pickle.dumps((pickle.dumps(job), seconds)), threading.Event()

        def give_up() -> None:
            is_late.set()
            self.kill()

        timer = threading.Timer(seconds, give_up)
        timer.start()
        try:
            requests.write(request)
            requests.flush()
            result: T
            result, error = pickle.load(replies)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.close()
            raise (TimeoutError if is_late.is_set() else WorkerDied) from None
        finally:
            timer.cancel()
        if error:
            raise _rebuilt(*error)
        return result

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def kill(self) -> None:
        """Stop the job that another thread is waiting for in `run`."""
        kill(self._process, with_children=self._is_detached)

    def close(self) -> None:
        self.kill()
        with suppress(OSError, ValueError):  # a pipe is broken, or closed already
            self._process.communicate()


class WorkerPool:
    """Up to `size` workers, each started when it is first needed and kept for the next job."""

    def __init__(self, size: int, max_memory: int) -> None:
        import asyncio  # a worker imports this module too, and starts sooner without it

        self._max_memory = max_memory
        self._turns = asyncio.Semaphore(size)
        self._idle: list[ChildProcess] = []

    async def run(self, job: Callable[[], T], seconds: float) -> T:
        """As `Worker.run`. Cancelling it kills the worker, and no other job is harmed."""
        import asyncio

        async with self._turns:
            self._idle = [worker for worker in self._idle if worker.is_alive()]
            worker = self._idle.pop() if self._idle else ChildProcess(self._max_memory, detached=True)
            try:
                result = await asyncio.to_thread(worker.run, job, seconds)
            except HotspiderError:
                self._idle.append(worker)
                raise
            except BaseException:
                worker.kill()
                raise
            self._idle.append(worker)
            return result


def start_detached(module: str, given: object, **defaults: str) -> subprocess.Popen[bytes]:
    """It outlives this process, and unpickles `given` from its input. `defaults` are for its environment."""
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", module],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,  # a pipe that it held open would keep our caller waiting
        env={**defaults, **os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
        start_new_session=True,
    )
    assert process.stdin
    with process.stdin:
        pickle.dump(given, process.stdin)
    return process


def kill(process: subprocess.Popen[bytes], *, with_children: bool) -> None:
    """`with_children` is for a process that was started in a session of its own."""
    if sys.platform == "win32" or not with_children:
        process.kill()
    elif process.poll() is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def _rebuilt(kind: type[Exception], arguments: tuple[Any, ...], attributes: dict[str, Any]) -> Exception:
    """Pickle would call the class with `args`, which fails for an error such as SourceError."""
    error = kind.__new__(kind)
    error.args = arguments
    vars(error).update(attributes)
    return error


def _serve(max_memory: int) -> None:
    """The life of a worker."""
    global is_worker
    is_worker = True
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr
    collect_seldom()
    logging.disable()  # parsers warn of every flaw in a document
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # end without a traceback
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # a lower limit is in force
            resource.setrlimit(resource.RLIMIT_DATA, (max_memory, max_memory))
    with suppress(EOFError, BrokenPipeError):
        while True:
            replies.write(_outcome(*pickle.load(requests)))
            replies.flush()


def collect_seldom() -> None:
    """A page makes thousands of objects that end with it, and Python would search them for cycles in vain."""
    gc.set_threshold(50_000)


def keep_heap_small() -> None:
    """One heap, and no large arrays in it, as a heap keeps what it once held. Call it before any thread."""
    import ctypes

    if sys.platform == "linux":
        glibc = ctypes.CDLL(None)
        glibc.mallopt(_M_ARENA_MAX, 1)
        glibc.mallopt(_M_MMAP_THRESHOLD, 2**19)


def _outcome(job: bytes, seconds: float) -> bytes:
    _die_after(int(seconds) + 2)
    try:
        return pickle.dumps((pickle.loads(job)(), None))
    except (HotspiderError, MemoryError) as error:
        return pickle.dumps((None, (type(error), error.args, vars(error))))
    except Exception:
        return pickle.dumps((None, (JobFailed, (traceback.format_exc(),), {})))
    finally:
        _die_after(0)


def _die_after(seconds: int) -> None:
    """Ends a runaway job even if the parent has been killed. 0 is never."""
    if sys.platform != "win32":
        signal.alarm(seconds)
