"""Holds something asynchronous open on the runtime's loop, for a test that is not."""

from contextlib import contextmanager

from hotspider.fetching import runtime


@contextmanager
def entered(manager):
    value = runtime.run(manager.__aenter__())
    try:
        yield value
    finally:
        runtime.run(manager.__aexit__(None, None, None))
