"""A server of the user's own: a real mongod that asks for a login."""

import asyncio
import socket
import subprocess
from datetime import UTC, datetime

import pytest
from pymongo import MongoClient

from hotspider.config.options import Options
from hotspider.items import Entry, Snapshot
from hotspider.storage.mongod_install import installed_mongod
from hotspider.storage.sources import SourceStates
from hotspider.storage.spool import Spool
from hotspider.storage.store import StoreError, make_client, open_store

# Each user, the database in which it is made, and its roles.
USERS = {
    "tenant": ("shop", [{"role": "readWrite", "db": "shop"}]),
    "viewer": ("shop", [{"role": "read", "db": "shop"}]),
    "owner": ("shop", [{"role": "readWrite", "db": "shop"}, {"role": "readWrite", "db": "hotspider"}]),
    "staff": ("logins", [{"role": "readWrite", "db": "hotspider"}]),
}


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    folder = tmp_path_factory.mktemp("auth")
    flags = f"--auth --nounixsocket --bind_ip 127.0.0.1 --port {port} --wiredTigerCacheSizeGB 0.25".split()
    with subprocess.Popen(
        [installed_mongod(), *flags, "--dbpath", folder], stdout=subprocess.DEVNULL
    ) as mongod:
        try:
            with MongoClient("127.0.0.1", port, serverSelectionTimeoutMS=90_000) as first:
                first.admin.command("createUser", "root", pwd="hunter2", roles=["root"])
            with MongoClient(f"mongodb://root:hunter2@127.0.0.1:{port}") as root:
                for name, (database, roles) in USERS.items():
                    root[database].command("createUser", name, pwd="hunter2", roles=roles)
            yield f"127.0.0.1:{port}"
        finally:
            mongod.kill()


@pytest.fixture
def root(host):
    with MongoClient(f"mongodb://root:hunter2@{host}") as client:
        yield client
        client.drop_database("shop")
        client.drop_database("hotspider")


def database_for(uri, **settings):
    async def connect():
        async with open_store(Options.from_settings({"MONGO_URI": uri, **settings})) as store:
            await store.open(SourceStates)
            return store.database.name

    return asyncio.run(connect())


@pytest.fixture
def news(project, serve):
    site = serve({"/": "<li>a</li>"})
    project.write("news", f"url: {site.url}/\nrows: li\nfields: {{title: .}}\ndelay: 0")
    del project.env["MONGO_DATABASE"]
    return project


def test_a_crawl_stores_in_the_database_that_the_uri_names(news, host, root):
    news.env["MONGO_URI"] = f"mongodb://tenant:hunter2@{host}/shop"
    news.crawl_here()
    assert root.shop.entries.distinct("title") == ["a"]
    assert database_for(f"mongodb://viewer:hunter2@{host}/shop") == "shop"


def test_a_user_who_may_write_can_compress_an_earlier_database(host, root):
    root.shop.meta.insert_one({"_id": "format", "version": 7})
    root.shop.snapshots.insert_one(stored := {"_id": "news@2025-01-01T00:00:00.000Z", "source": "news"})
    root.shop.snapshots.create_index("source")
    database_for(f"mongodb://tenant:hunter2@{host}/shop")
    assert list(root.shop.snapshots.find()) == [stored] and "storageEngine" in root.shop.snapshots.options()


def test_a_user_who_may_read_can_back_up_and_one_who_may_write_can_restore(news, host, root):
    tenant, viewer = (f"mongodb://{name}:hunter2@{host}/shop" for name in ("tenant", "viewer"))
    news.env["MONGO_URI"] = tenant
    news.crawl_here()
    news.env["MONGO_URI"] = viewer
    news.hotspider("db", "backup", "backup")
    root.drop_database("shop")
    news.env["MONGO_URI"] = tenant
    news.hotspider("db", "restore", "backup")
    assert root.shop.entries.distinct("title") == ["a"]
    assert [row["status"] for row in news.json("status")] == ["ok"]


def test_data_that_is_in_hotspider_stays_in_use_with_what_waits_for_it(news, host, root):
    root.hotspider.sources.insert_one({"name": "old"})
    now = datetime.now(UTC)
    entry = Entry(source="old", key="k", title="waited", rank=1, fetched_at=now)
    Spool(Options(data_dir=news.options.data_dir)).add([Snapshot("old", now, [entry])])
    news.env["MONGO_URI"] = f"mongodb://owner:hunter2@{host}/shop"
    news.crawl_here()
    assert set(root.hotspider.entries.distinct("title")) == {"a", "waited"}
    assert "shop" not in root.list_database_names()


def test_the_choice_holds_when_hotspider_is_filled_later(host, root):
    uri = f"mongodb://owner:hunter2@{host}/shop"
    assert database_for(uri) == "shop"
    root.hotspider.sources.insert_one({"name": "other"})
    assert database_for(uri) == "shop"
    assert database_for(uri, MONGO_DATABASE="hotspider") == "hotspider"


@pytest.mark.parametrize("uri", ["root:hunter2@{}/admin", "root:hunter2@{}/", "staff:hunter2@{}/logins"])
def test_a_database_that_only_holds_the_login_is_not_used(host, root, uri):
    assert database_for(f"mongodb://{uri.format(host)}") == "hotspider"


@pytest.mark.parametrize(
    ("uri", "settings", "words"),
    [
        ("tenant:hunter3@{}/shop", {}, "refused the login"),
        ("tenant:hunter2@{}/", {}, "authSource"),
        ("tenant:hunter2@{}/shop", {"MONGO_DATABASE": "other"}, "accepted the login.*rights to `other`"),
        ("{}/shop", {}, "needs a login"),
        ("me:hunter2@{}/?tlsCAFile=/no/ca.pem", {}, "cannot be used.*not readable"),
        (f"me:hunter2@{{}}/?tlsCAFile={__file__}", {}, "TLS file.*no certificate"),
    ],
)
def test_each_refusal_has_its_own_words(host, root, uri, settings, words):
    with pytest.raises(StoreError, match=words) as raised:
        database_for(f"mongodb://{uri.format(host)}", **settings)
    assert "hunter" not in str(raised.value)


@pytest.mark.parametrize(
    ("place", "seconds"),
    [
        ("localhost", 3),
        ("me:pw@127.0.0.1:27018/shop", 3),
        ("%2Ftmp%2Fdb.sock", 3),
        ("localhost/?replicaSet=rs", 15),
        ("127.0.0.1:1,127.0.0.1:2", 15),
        ("localhost.example.org", 15),
        ("db.example.org/?serverSelectionTimeoutMS=40000", 40),
    ],
)
def test_the_wait_for_a_server_allows_for_distance_and_elections(place, seconds):
    client = make_client(f"mongodb://{place}", Options())  # it does not connect until it is used
    assert client.options.server_selection_timeout == seconds
