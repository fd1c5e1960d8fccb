"""Work stops when the lease that covers it is lost, and whoever ran it carries on."""

import asyncio
from contextlib import suppress
from datetime import timedelta

import pytest

from hotspider.fetching.runtime import run
from hotspider.storage.leases import Leases
from hotspider.storage.store import StoreError, open_store
from hotspider.watches import recurring_task
from hotspider.watches.recurring_task import RecurringTask
from tests.project import wait_until

SECONDS = 0.6
LOST = "The lease `job` could not be renewed"


def with_store(project, work):
    async def main():
        async with (
            open_store(project.options.model_copy(update={"lease": SECONDS})) as store,
            asyncio.timeout(20),
        ):
            return await work(store)

    return run(main())


def take_over(project):
    project.db.leases.update_many({}, {"$set": {"owner": "another worker"}})


def test_a_lease_is_renewed_for_as_long_as_its_work_lasts(project):
    def held_until():
        return project.db.leases.find_one({"_id": "job"})["until"]

    async def work(store):
        async with Leases(store).hold("job", 1.5) as held:
            a_term_later = held_until() + timedelta(seconds=1.5)
            await asyncio.to_thread(wait_until, lambda: held_until() > a_term_later)
            return held, await Leases(store).take("job", "another worker", 1)

    assert with_store(project, work) == (True, None)


def test_work_stops_when_another_worker_has_its_lease(project):
    async def work(store):
        async with Leases(store).hold("job", SECONDS):
            take_over(project)
            await asyncio.Event().wait()

    with pytest.raises(StoreError, match=LOST):
        with_store(project, work)
    assert project.db.leases.find_one()["owner"] == "another worker"


def test_work_stops_when_mongodb_refuses_every_renewal(project):
    async def work(store):
        async with Leases(store).hold("job", SECONDS):
            project.db.command("collMod", "leases", validator={"until": None}, validationLevel="strict")
            await asyncio.Event().wait()

    with pytest.raises(StoreError, match=LOST):
        with_store(project, work)


def test_work_stops_even_if_the_driver_swallows_a_cancellation(project):
    async def work(store):
        async with Leases(store).hold("job", SECONDS):
            take_over(project)
            with suppress(asyncio.CancelledError):
                await asyncio.Event().wait()
            await asyncio.Event().wait()

    with pytest.raises(StoreError, match=LOST):
        with_store(project, work)


def test_a_watch_says_that_it_lost_its_lease_and_runs_again(project, caplog, monkeypatch):
    monkeypatch.setattr(recurring_task, "FIRST_RETRY", 0.1)

    async def work(store):
        runs, done = [], asyncio.Event()

        async def step():
            runs.append("started")
            if len(runs) == 1:
                take_over(project)
                await asyncio.Event().wait()
            done.set()

        task = RecurringTask(store, "watch:tea", step)
        task.ask()
        await done.wait()
        await asyncio.wait([task.cancel()])
        return runs

    assert with_store(project, work) == ["started", "started"]
    assert "The lease `watch:tea` could not be renewed" in caplog.text
