import asyncio
import os
import signal
from contextlib import closing
from functools import partial

import pytest

from hotspider.errors import Cause, SourceError
from hotspider.parsing.json_text import parse_json
from hotspider.processes import ChildProcess, JobFailed, WorkerPool

MEMORY = 2**30


def test_errors_arrive_whole_and_the_worker_goes_on():
    with closing(ChildProcess(MEMORY)) as worker:
        with pytest.raises(SourceError, match="sent a page") as raised:
            worker.run(partial(parse_json, "<html>"), 30)
        assert raised.value.cause == Cause.UNREADABLE and "embedded" in raised.value.advice
        with pytest.raises(JobFailed, match="ZeroDivisionError"):
            worker.run(partial(divmod, 1, 0), 30)
        assert worker.run(os.getppid, 30) == os.getpid()
    assert not worker.is_alive()


def test_a_pool_keeps_its_worker_until_a_job_takes_too_long():
    async def scenario():
        pool = WorkerPool(1, MEMORY)
        first, second = await asyncio.gather(pool.run(os.getpid, 30), pool.run(os.getpid, 30))
        assert first == second
        with pytest.raises(TimeoutError):
            await pool.run(signal.pause, 0.01)
        assert await pool.run(os.getpid, 30) != first

    asyncio.run(scenario())
