import asyncio

import pytest

from hotspider.errors import Cause, SourceError
from hotspider.fetching.runtime import run
from hotspider.fetching.sharing import KEEP_BYTES, KEEP_FAILURE_SECONDS, KEEP_SECONDS, SharedFetches


async def never(_):
    return False


class Counter:
    def __init__(self, size=0, error=None):
        self.calls, self.size, self.error = 0, size, error

    async def __call__(self):
        self.calls += 1
        if self.error:
            raise self.error
        return self.calls, self.size


def test_a_result_is_kept_for_a_minute():
    now = 0
    shared, fetch = SharedFetches(lambda: now), Counter()
    results = []
    for now in (0, KEEP_SECONDS - 1, KEEP_SECONDS):  # noqa: B007
        results.append(run(shared.fetch("a", fetch, never))[0])
    assert results == [1, 1, 2]


def test_a_failure_is_kept_more_briefly():
    now = 0
    shared, fetch = SharedFetches(lambda: now), Counter(error=SourceError(Cause.HTTP, "No."))
    for now in (0, KEEP_FAILURE_SECONDS - 1, KEEP_FAILURE_SECONDS):  # noqa: B007
        with pytest.raises(SourceError, match="No"):
            run(shared.fetch("a", fetch, never))
    assert fetch.calls == 2


def test_the_oldest_result_makes_room():
    shared, fetch = SharedFetches(), Counter(size=KEEP_BYTES // 3 + 1)
    assert [run(shared.fetch(key, fetch, never))[0] for key in "abcba"] == [1, 2, 3, 2, 4]


def test_a_fetch_goes_on_while_anyone_waits_for_it():
    async def scenario():
        shared, started, ended = SharedFetches(), asyncio.Event(), asyncio.Event()

        async def fetch():
            started.set()
            try:
                await asyncio.Event().wait()
            finally:
                ended.set()

        first, second = (asyncio.create_task(shared.fetch("a", fetch, never)) for _ in range(2))
        await started.wait()
        first.cancel()
        await asyncio.sleep(0.01)
        assert not ended.is_set()
        second.cancel()
        await asyncio.wait_for(ended.wait(), 10)

    run(scenario())
