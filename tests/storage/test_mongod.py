import os
import shutil
import signal
import socket
import stat
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import unquote

import psutil
import pytest
from pymongo import MongoClient

from hotspider.config.options import Options
from hotspider.errors import UsageError
from hotspider.storage.mongod import PrivateMongod, cache_size, usable_memory
from tests.project import pid_of, wait_until


@pytest.fixture
def options(tmp_path):
    options = Options(data_dir=tmp_path / "我的 数据", mongod_idle=2)
    yield options
    PrivateMongod(options).stop()


def test_it_is_shared_private_restarted_when_killed_and_stops_once_unused(options):
    users = [PrivateMongod(options) for _ in range(3)]
    with ThreadPoolExecutor() as pool:
        (uri,) = set(pool.map(PrivateMongod.join, users))
    folder = Path(unquote(uri.removeprefix("mongodb://"))).parent
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert psutil.Process(pid_of(uri)).net_connections("inet") == []
    with MongoClient(uri, journal=True) as client:
        client.test.kept.insert_one({"_id": 1})
    os.kill(killed := pid_of(uri), signal.SIGKILL)
    wait_until(lambda: not psutil.pid_exists(killed) and users[0].uri())
    for user in users:
        user.leave()
    wait_until(lambda: not users[0].uri())
    with MongoClient(users[0].join()) as client:
        assert client.test.kept.find_one() == {"_id": 1}


def test_without_unix_sockets_it_is_stopped_by_a_command_since_a_signal_would_kill_it(options, monkeypatch):
    mongod = PrivateMongod(options)
    with monkeypatch.context() as windows:
        windows.delattr(socket, "AF_UNIX")
        assert mongod.join().startswith("mongodb://127.0.0.1:")
    mongod.leave()
    assert mongod.stop()
    assert (mongod.folder / "data/mongod.lock").read_text() == ""
    assert "Terminating via shutdown command" in (mongod.folder / "mongod.log").read_text()


@pytest.mark.parametrize("name", ["plain", "带 空格"])
def test_a_copied_data_folder_never_reaches_the_mongod_of_its_original(name):
    with tempfile.TemporaryDirectory() as folder:  # short, so that the socket can be inside it
        original, copy = (PrivateMongod(Options(data_dir=Path(folder, name + end))) for end in ("", "2"))
        try:
            original.join()
            original.stop()
            shutil.copytree(original.folder, copy.folder, ignore=shutil.ignore_patterns("db.sock"))
            pid = pid_of(uri := original.join())
            assert copy.uri() is None
            assert not copy.stop()
            assert pid_of(copy.join()) != pid == pid_of(uri)
        finally:
            copy.stop()
            original.stop()


def test_the_db_commands(project):
    del project.env["MONGO_URI"]
    try:
        uri = project.hotspider("db", "start").stdout.strip()
        assert uri in project.hotspider("db").stdout
        assert pid_of(uri)
    finally:
        assert project.hotspider("db", "stop").stdout == "Stopped.\n"
    assert PrivateMongod(project.options).uri() is None


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"MONGO_URI": "mongodb://me:hunter2@127.0.0.1:1/?serverSelectionTimeoutMS=100"}, "is not available"),
        ({"MONGO_URI": "mongodb://me:hun@ter2/x@127.0.0.1:1/"}, "percent-encoded"),
        ({"MONGO_URI": "", "HOTSPIDER_DATA_DIR": "scrapy.cfg"}, "Set HOTSPIDER_DATA_DIR"),
    ],
)
def test_trouble_with_the_database_is_one_line_without_the_password(project, settings, words):
    project.env |= settings
    (line,) = project.hotspider("top", status=1).stderr.splitlines()
    assert words in line and "ter2" not in line


def test_a_refused_login_says_so(project, mongo_uri):
    project.env["MONGO_URI"] = mongo_uri.replace("://", "://me:hunter2@")
    (line,) = project.hotspider("status", status=1).stderr.splitlines()
    assert "refused the login" in line and "hunter2" not in line


def test_a_bad_setting_is_named():
    with pytest.raises(UsageError, match="HOTSPIDER_TIMEZONE"):
        Options.from_settings({"HOTSPIDER_TIMEZONE": "Mars/Olympus"})


@pytest.mark.parametrize(
    ("groups", "limits"),
    [
        ("0::/", {"memory.max": 600 << 20}),
        (
            "0::/system.slice/a.service",
            {"system.slice/memory.max": 600 << 20, "system.slice/a.service/memory.max": "max"},
        ),
        ("5:cpu:/docker/1\n4:memory:/docker/1", {"memory/memory.limit_in_bytes": 600 << 20}),
    ],
)
def test_the_cache_follows_the_limit_of_a_container_or_a_service(tmp_path, groups, limits):
    assert usable_memory(tmp_path) == psutil.virtual_memory().total
    files = {"proc/self/cgroup": groups} | {f"sys/fs/cgroup/{name}": limit for name, limit in limits.items()}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert cache_size(usable_memory(tmp_path)) == 75 << 20


def test_mongod_gives_freed_memory_back(options):
    mongod = PrivateMongod(options)
    with MongoClient(mongod.join()) as client:
        assert client.admin.command("serverStatus")["tcmalloc"]["tcmalloc"]["release_rate"] > 0
    mongod.leave()


def test_the_smallest_cache_and_the_short_journal_take_the_largest_documents(options, monkeypatch):
    monkeypatch.setattr("hotspider.storage.mongod.usable_memory", lambda: 256 << 20)
    mongod = PrivateMongod(options)
    with MongoClient(mongod.join(), journal=True) as client:
        cache = client.admin.command("serverStatus")["wiredTiger"]["cache"]
        assert cache["maximum bytes configured"] == 64 << 20
        assert max(one.stat().st_size for one in (mongod.folder / "data/journal").iterdir()) <= 10 << 20
        for number in range(5):
            client.test.large.insert_one({"_id": number, "bytes": os.urandom(15_000_000), "mark": True})
        assert client.test.large.update_many({}, {"$unset": {"mark": ""}}).modified_count == 5
    mongod.leave()
