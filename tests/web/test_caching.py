import asyncio

import pytest

from hotspider.caching import UNKNOWN, SharedWork


@pytest.mark.parametrize(("later", "answer", "runs"), [(1, "old", 1), (2, "new", 2), (UNKNOWN, "new", 2)])
def test_work_under_way_serves_only_those_who_know_of_nothing_newer(later, answer, runs):
    async def scenario():
        shared, data, read = SharedWork(10), ["old"], []
        has_read, may_end = asyncio.Event(), asyncio.Event()

        async def make():
            read.append(value := data[0])
            has_read.set()
            await may_end.wait()
            return value

        first = asyncio.create_task(shared.get("key", make, 1))
        await has_read.wait()
        data[0] = "new"
        others = [asyncio.create_task(shared.get("key", make, later)) for _ in range(5)]
        await asyncio.sleep(0)
        may_end.set()
        assert await asyncio.gather(first, *others) == ["old", *[answer] * 5]
        assert len(read) == runs

    asyncio.run(scenario())


def test_a_failure_is_not_kept():
    async def scenario():
        shared, divisors = SharedWork(10), [0, 1]

        async def make():
            return 1 / divisors.pop(0)

        with pytest.raises(ZeroDivisionError):
            await shared.get("key", make, 1)
        assert [await shared.get("key", make, 1) for _ in range(2)] == [1, 1]

    asyncio.run(scenario())
