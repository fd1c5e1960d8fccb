"""Runs a parser in a child process, where its time and memory can be limited and it stalls nothing else."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from typing import TypeVar

from hotspider.errors import Cause, SourceError
from hotspider.processes import JobFailed, Worker, WorkerDied

T = TypeVar("T")

MAX_MEMORY = 1024**3

_children = threading.BoundedSemaphore(os.cpu_count() or 1)


def confined(parse: Callable[[], T], *, what: str, timeout: float) -> T:
    """Call `parse`, which reads `what`. It blocks, so call it in a thread. Raises SourceError."""
    with explained(what, timeout), _children, closing(Worker(MAX_MEMORY)) as worker:
        return worker.run(parse, timeout)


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
