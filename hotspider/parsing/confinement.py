"""Runs a parser in a child process, where its time and memory can be limited and it stalls nothing else.

HTML5 searches all open elements at most tags, and reopens every unclosed formatting element in each new
block. libxml2 walks a tag's attributes to add one. So 100 KB can take gigabytes or minutes, and only a
parser can tell which markup will: what decides here is the length alone.
"""

import atexit
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from hotspider import processes
from hotspider.errors import Cause, HotspiderError, SourceError
from hotspider.processes import ChildProcess, JobFailed, WorkerDied

T = TypeVar("T")

MAX_MEMORY = 1024**3
MAX_SECONDS = 20
HARMLESS_BYTES = 2000
"""No markup of this length takes long, or much memory."""

_children = threading.BoundedSemaphore(os.cpu_count() or 1)
_idle: list[ChildProcess] = []


def confined(parse: Callable[[], T], *, what: str, timeout: float) -> T:
    """Call `parse`, which reads `what`. It blocks, so call it in a thread. Raises SourceError."""
    with explained(what, timeout), _children:
        worker = _idle_worker() or ChildProcess(MAX_MEMORY)
        try:
            result = worker.run(parse, timeout)
        except HotspiderError:
            _idle.append(worker)
            raise
        except BaseException:
            worker.close()
            raise
        _idle.append(worker)
        return result


def within_limits(parse: Callable[[], T], size: int) -> T:
    """As `confined`, for markup of `size` bytes. It stays in this process where that is safe."""
    if size <= HARMLESS_BYTES or processes.is_worker:
        return parse()
    return confined(parse, what="page", timeout=MAX_SECONDS)


def _idle_worker() -> ChildProcess | None:
    with suppress(IndexError):
        while not (worker := _idle.pop()).is_alive():
            worker.close()
        return worker
    return None


@atexit.register
def _close_idle() -> None:
    while _idle:
        _idle.pop().close()


def each(jobs: Iterable[Callable[[], T]]) -> list[T]:
    """Several jobs as one."""
    return [job() for job in jobs]


@contextmanager
def explained(what: str, timeout: float) -> Iterator[None]:
    """Turns a worker's failure to read `what` into a SourceError."""
    try:
        yield
    except TimeoutError:
        raise SourceError(Cause.TIMEOUT, f"Reading the {what} took more than {timeout:g} s.") from None
    except (JobFailed, MemoryError, WorkerDied):
        message = f"The {what} is damaged, or needs over {MAX_MEMORY >> 30} GB of memory to read."
        raise SourceError(Cause.UNREADABLE, message) from None
