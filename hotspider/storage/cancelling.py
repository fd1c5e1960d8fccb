"""Before Python 3.12, `asyncio.wait_for` loses a cancellation that comes with its result; pymongo uses it."""

import asyncio
from typing import Any


def is_cancelled() -> bool:
    """The condition of any endless loop that uses the store, which could otherwise outlive its `cancel()`."""
    task = asyncio.current_task()
    return bool(task and task.cancelling())


async def cancel_again(task: asyncio.Task[Any] | None, timeout: asyncio.Timeout, seconds: float) -> None:
    """Keep cancelling a task that goes on after its timeout. Cancel this when the task leaves that block."""
    while task:
        was_expired = timeout.expired()  # the first cancellation gets a whole interval to clean up
        await asyncio.sleep(seconds)
        if was_expired:
            task.cancel()
            task.uncancel()  # so that the timeout still takes the cancellation for its own
