"""The history's collections are compressed, and those of earlier releases become so."""

import asyncio
import secrets

import pytest

from hotspider.config.options import Options
from hotspider.storage import migrations
from hotspider.storage.compression import COLLECTION_OPTIONS, create_collection
from hotspider.storage.mongod import PrivateMongod
from hotspider.storage.server import Server
from hotspider.storage.snapshots import BY_SOURCE, Snapshots, with_ids
from hotspider.storage.store import FORMAT, open_store
from tests.trends.samples import snapshot


def connect(project):
    async def read():
        async with open_store(project.options) as store:
            await Snapshots(store).sources()

    asyncio.run(read())


def is_compressed(collection):
    [stats] = collection.aggregate([{"$collStats": {"storageStats": {}}}])
    return "block_compressor=zstd" in stats["storageStats"]["wiredTiger"]["creationString"]


def contents(project):
    return {
        name: (list(project.db[name].find().sort("_id")), set(project.db[name].index_information()))
        for name in COLLECTION_OPTIONS
    }


@pytest.fixture
def uncompressed(project, db):
    """As format 7 left it, with an index of the user's own."""
    db.add(*(snapshot("news", hour, f"Tea {hour}", "Coffee") for hour in range(5)))
    for name in COLLECTION_OPTIONS:
        documents, indexes = list(project.db[name].find()), list(project.db[name].list_indexes())
        project.db[name].drop()
        project.db[name].insert_many(documents)
        project.db.command("createIndexes", name, indexes=[one for one in indexes if one["name"] != "_id_"])
    project.db.entries.create_index("url")
    project.db.meta.update_one(FORMAT, {"$set": {"version": 7}})
    return contents(project)


def test_a_new_database_is_compressed_and_finds_snapshots_by_id_without_a_scan(project, db):
    db.add(*(snapshot(source, hour, "Tea") for source in ("a@b", "c") for hour in range(5)))
    assert all(is_compressed(project.db[name]) for name in COLLECTION_OPTIONS)
    first, *_, last = (one["_id"] for one in db.dump("snapshots"))
    stats = project.db.snapshots.find(with_ids([first, last]), hint=BY_SOURCE).explain()["executionStats"]
    assert stats["nReturned"] == 2 and stats["totalDocsExamined"] <= 4


def test_compacting_gives_back_the_room_that_rewriting_has_left(tmp_path):
    async def sizes():
        async with open_store(options) as store:
            await Snapshots(store).sources()
            entries, admin = store.database.entries, store.database.client.admin
            await entries.insert_many({"_id": n, "title": secrets.token_hex(1000)} for n in range(5000))
            await admin.command("fsync")
            await entries.update_many({}, {"$set": {"rank": 1}})
            await admin.command("fsync")
            before = (await store.database.command("dbStats"))["storageSize"]
            await Server(store).compact_history()
            assert await entries.count_documents({"rank": 1}) == 5000
            return before, (await store.database.command("dbStats"))["storageSize"]

    options = Options(data_dir=tmp_path)
    try:
        before, after = asyncio.run(sizes())
    finally:
        PrivateMongod(options).stop()
    assert after < 0.7 * before


def test_an_upgrade_that_is_interrupted_again_and_again_loses_nothing(
    project, uncompressed, monkeypatch, caplog
):
    insert_new, calls = migrations.insert_new, []

    async def insert_or_stop(collection, batch):
        calls.append(collection.name)
        if calls.count(collection.name) == 2:
            raise asyncio.CancelledError
        return await insert_new(collection, batch)

    monkeypatch.setattr(migrations, "_BATCH", 1)
    monkeypatch.setattr(migrations, "insert_new", insert_or_stop)
    for _ in COLLECTION_OPTIONS:
        with pytest.raises(asyncio.CancelledError):
            connect(project)
    connect(project)
    assert contents(project) == uncompressed
    assert all(is_compressed(project.db[name]) for name in COLLECTION_OPTIONS)
    assert not [name for name in project.db.list_collection_names() if "uncompressed" in name]
    assert "Compressing `snapshots`: 5 documents to go." in caplog.text


def test_a_collection_with_options_of_its_owner_is_left_alone(project, uncompressed):
    project.db.command("collMod", "entries", validator={"title": {"$type": "string"}})
    connect(project)
    assert "validator" in project.db.entries.options() and contents(project) == uncompressed


def test_a_server_that_refuses_the_compressor_uses_its_own(project, db):
    refused = {"storageEngine": {"noSuchEngine": {}}}
    db.run(db.snapshots.sources())
    db.run(create_collection(db.store.database, "other", COLLECTION_OPTIONS["snapshots"] | refused))
    assert project.db.other.options().keys() == {"clusteredIndex"}
