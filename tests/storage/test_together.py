"""Calls of one moment share a round trip, and each gets what it would have got alone."""

import asyncio

from hotspider.fetching.runtime import run
from hotspider.items import utc_now
from hotspider.storage.leases import Leases
from hotspider.storage.robots import RobotsFiles
from hotspider.storage.store import Repository, open_store
from hotspider.storage.together import together


def test_each_lease_goes_to_one_of_those_who_ask_at_once(project):
    async def main():
        async with open_store(project.options) as store:
            leases = Leases(store)
            await leases.take("held", "another", 600)
            asked = [("one", "a"), ("one", "b"), ("two", "b"), ("held", "a")]
            grants = await asyncio.gather(*(leases.take(name, owner, 600) for name, owner in asked))
            assert list(map(bool, grants)) == [True, False, True, False]
            kept = await asyncio.gather(*(leases.renew(["one", "two", "held"], one, 600) for one in "ab"))
            assert list(map(list, kept)) == [["one"], ["two"]]

            files, origins = RobotsFiles(store), ["b", "absent", "a", "b"]
            await asyncio.gather(*(files.put(one, one.encode(), utc_now()) for one in "ab"))
            copies = await asyncio.gather(*map(files.get, origins))
            assert [copy and copy[0] for copy in copies] == [b"b", None, b"a", b"b"]

    run(main())


def test_a_trip_holds_up_no_later_one_and_ends_with_its_last_caller():
    trips, ended = [], []

    class Doubler(Repository):
        @together
        async def _double(self, numbers):
            trips.append(numbers)
            try:
                if 0 in numbers:
                    await asyncio.Event().wait()
                return [2 * number for number in numbers]
            finally:
                ended.append(numbers)

    async def main():
        double = Doubler("a store")._double
        hanging = [asyncio.create_task(double(number)) for number in (0, 1)]
        while not trips:
            await asyncio.sleep(0)
        assert await asyncio.gather(double(2), double(3)) == [4, 6]
        for caller in hanging:
            assert ended == [[2, 3]]
            caller.cancel()
            await asyncio.wait([caller])
        assert trips == [[0, 1], [2, 3]] == ended[::-1]

    asyncio.run(main())
