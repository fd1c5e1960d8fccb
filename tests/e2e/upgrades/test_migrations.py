"""The numbered series: each step runs once, whoever connects and whatever interrupts it."""

import asyncio

import pytest

from hotspider.storage.migrations import MIGRATIONS, Migration, latest_format
from hotspider.storage.sources import SourceStates
from hotspider.storage.spool import Spool
from hotspider.storage.store import FORMAT, open_store
from tests.e2e.upgrades.release import FIRST
from tests.trends.samples import snapshot


async def read_states(project):
    async with open_store(project.options) as store:
        return await SourceStates(store).all()


def add_migration(monkeypatch, apply, **more):
    async def parts(db):
        return ["a", "b", "c"]

    monkeypatch.setitem(MIGRATIONS, latest_format() + 1, Migration("letters", parts, apply, **more))


def test_the_series_has_no_holes():
    assert list(MIGRATIONS) == list(range(2, latest_format() + 1))


@pytest.mark.parametrize("release", [FIRST], indirect=True)
def test_the_first_release_gains_what_it_did_not_store(project, release, caplog):
    usual = asyncio.run(read_states(project))["news"].usual
    assert (usual.rows, usual.shares) == ([3], {"url": 1, "heat": 1})
    assert all(alert["alike"] for alert in project.db.alerts.find())
    assert all({*watch["channels"]} < {*watch["does"]} for watch in project.db.watches.find())
    assert project.db.meta.find_one(FORMAT) == {**FORMAT, "version": latest_format()}
    assert "Upgrading the database" in caplog.text


def test_of_several_who_connect_one_migrates_and_all_wait(project, monkeypatch):
    asyncio.run(read_states(project))
    done = []

    async def apply(db, part):
        await asyncio.sleep(0.1)
        done.append(part)

    async def connect():
        await read_states(project)
        return list(done)

    async def connect_all():
        return await asyncio.gather(connect(), connect(), connect())

    add_migration(monkeypatch, apply)
    assert asyncio.run(connect_all()) == [["a", "b", "c"]] * 3


def test_an_interrupted_migration_goes_on_where_it_stopped(project, monkeypatch):
    asyncio.run(read_states(project))
    begun = []

    async def apply(db, part):
        begun.append(part)
        if begun == ["a", "b"]:
            raise asyncio.CancelledError

    add_migration(monkeypatch, apply)
    with pytest.raises(asyncio.CancelledError):
        asyncio.run(read_states(project))
    assert project.db.meta.find_one(FORMAT)["version"] == latest_format() - 1
    asyncio.run(read_states(project))
    assert begun == ["a", "b", "b", "c"]


def test_a_backup_from_before_the_upgrade_is_restored_in_today_s_format(project, release):
    project.hotspider("db", "backup", "before.backup")
    assert project.db.meta.find_one(FORMAT)["version"] == 1
    project.db.client.drop_database(project.db)
    project.hotspider("db", "restore", "before.backup")
    assert project.db.meta.find_one(FORMAT) == {**FORMAT, "version": latest_format()}
    assert not project.db.meta.find_one("stories") and not project.db.watches.find_one({"does": None})
    for name in ("snapshots", "entries", "events", "pages", "alerts"):
        assert project.db[name].count_documents({}) == len(release.documents[name]) > 0


def test_a_waiting_snapshot_is_migrated_and_one_of_a_later_release_is_left(project, monkeypatch):
    spool = Spool(project.options)

    def add(source):
        spool.add([snapshot(source, 0, "Tea")])

    def sources():
        return {one.source for _, batch in spool.batches(project.db.name) for one in batch}

    add("old")
    add_migration(monkeypatch, None, waiting_snapshot=lambda one: one | {"source": one["source"].upper()})
    add("new")
    assert sources() == {"OLD", "new"}
    monkeypatch.undo()
    assert sources() == {"old"} and len(list(spool.folder.iterdir())) == 2
