"""What every table has, and the processes that compute for it, so that one out of time can be killed."""

import asyncio
import pickle
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar, cast

from hotspider.processes import WorkerDied, WorkerPool
from hotspider.query.errors import LimitError
from hotspider.query.limits import Limits
from hotspider.query.plan import Schema
from hotspider.query.session import WebAccess
from hotspider.query.syntax import Select
from hotspider.query.values import Row

T = TypeVar("T")

MAX_WORKERS = 4
MAX_MEMORY = 2 * 2**30

_pool = WorkerPool(MAX_WORKERS, MAX_MEMORY)


@dataclass(frozen=True, kw_only=True)
class Table(ABC):
    name: str
    description: str
    example: str
    keys: Mapping[str, bool] = field(default_factory=dict)
    """The inputs that say what to fetch, each with whether it is required."""
    schema: Schema | None = None

    @abstractmethod
    async def select(self, select: Select, session: WebAccess) -> list[Row]:
        """The answer to a select whose sub-selects have been run."""

    def describe(self) -> dict[str, Any]:
        """In the shape of YQL's DESC. `field` is our own addition."""
        keys = [
            {"name": name, "type": "xs:string", **({"required": "true"} if is_required else {})}
            for name, is_required in self.keys.items()
        ]
        fields = [{"name": name, "type": str(kind)} for name, kind in (self.schema or {}).items()]
        return {
            "name": self.name,
            "security": "ANY",
            "meta": {"description": self.description, "sampleQuery": self.example},
            "request": {"select": {"key": keys} if keys else None},
            **({"field": fields} if fields else {}),
        }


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
