"""Before Python 3.12, `asyncio.wait_for` loses a cancellation that comes with its result; pymongo uses it."""

import asyncio


def is_cancelled() -> bool:
    """The condition of any endless loop that uses the store, which could otherwise outlive its `cancel()`."""
    task = asyncio.current_task()
    return bool(task and task.cancelling())
