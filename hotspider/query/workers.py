"""Does the computing of queries in other processes, so that one that runs out of time can be killed."""

import asyncio
import pickle
from collections.abc import Callable
from functools import partial
from typing import TypeVar, cast

from hotspider.processes import WorkerDied, WorkerPool
from hotspider.query.errors import LimitError
from hotspider.query.limits import Limits

T = TypeVar("T")

MAX_WORKERS = 4
MAX_MEMORY = 2 * 2**30

_pool = WorkerPool(MAX_WORKERS, MAX_MEMORY)


async def compute(job: Callable[[], T], limits: Limits) -> T:
    """The result of `job()`, which must pickle, or its error."""
    try:
        # The extra second lets the whole query's deadline come first, since its message says more.
        answer = await _pool.run(partial(_pickled_answer, job, limits.megabytes), limits.seconds + 1)
    except MemoryError:
        raise LimitError(f"The query needs more than {MAX_MEMORY >> 30} GB of memory.") from None
    except (WorkerDied, TimeoutError):
        raise LimitError("The query was stopped: it needs too much memory or time.") from None
    return cast(T, await asyncio.to_thread(pickle.loads, answer))


def _pickled_answer(job: Callable[[], object], megabytes: int) -> bytes:
    answer = pickle.dumps(job())
    if len(answer) > megabytes * 2**20:
        raise LimitError(f"The answer is larger than the limit of {megabytes} MB.")
    return answer
