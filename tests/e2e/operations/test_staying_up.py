"""The database dies, the disk fills, a host stalls, or the user presses Ctrl-C."""

import os
import signal
import threading
import time
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import psutil
import pytest

from hotspider.config.options import Options
from hotspider.demo.server import Answer
from hotspider.items import Snapshot, utc_now
from hotspider.pipelines import snapshots as pipeline
from hotspider.scheduling import pace
from hotspider.storage.mongod import PrivateMongod
from hotspider.storage.mongod_install import installed_mongod
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.spool import Spool
from hotspider.storage.store import StoreError
from tests.health.support import health
from tests.lists.crawls import configure, hot_list, snapshots
from tests.project import pid_of, wait_until


@pytest.fixture
def mongod(tmp_path):
    mongod = PrivateMongod(Options(data_dir=tmp_path / "own"))
    yield mongod
    mongod.leave()
    mongod.stop()


def test_the_private_mongod_comes_back_unless_it_was_stopped(mongod):
    earlier = set(threading.enumerate())
    uri = mongod.join()
    [reviver] = (one for one in set(threading.enumerate()) - earlier if "keep_up" in one.name)
    for ending, with_keeper in ((signal.SIGKILL, True), (signal.SIGTERM, False)):
        process = psutil.Process(pid_of(uri))
        for one in [process.parent()] * with_keeper + [process]:
            one.send_signal(ending)
        wait_until(lambda old=process: not old.is_running() or old.status() == psutil.STATUS_ZOMBIE)
        assert wait_until(mongod.uri) == uri
    psutil.Process(pid_of(uri)).parent().kill()
    assert mongod.stop()
    wait_until(lambda: not reviver.is_alive())
    assert mongod.uri() is None


def test_after_db_stop_a_crawl_says_that_it_waits_and_then_goes_on(serve, project):
    del project.env["MONGO_URI"]
    configure(project, "a", serve({"/": hot_list("One")}).url, revisit=1)
    crawl = project.start("scrapy", "crawl", "trending", "-a", "mode=forever")
    try:
        wait_until(lambda: "a: 1 rows" in crawl.log.read_text())
        project.hotspider("db", "stop")
        wait_until(lambda: "waiting for `hotspider db start`" in crawl.log.read_text())
        started = utc_now().isoformat()
        project.hotspider("db", "start")
        wait_until(lambda: project.json("status")[0]["last_success"] > started)
    finally:
        project.end_processes()
        project.hotspider("db", "stop")


def test_a_full_disk_leaves_no_unfinished_file(project, monkeypatch):
    def refuse(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", refuse)
    spool = Spool(project.options)
    with pytest.raises(OSError):
        spool.add([Snapshot("a", utc_now(), [])])
    assert list(spool.folder.iterdir()) == []


def test_with_no_room_anywhere_the_latest_snapshots_are_held(serve, project, monkeypatch, caplog):
    site = serve({"/": lambda hit: hot_list(f"t{len(site.targets())}")})
    configure(project, "a", site.url, revisit=0.05)
    project.options.data_dir.mkdir()
    (project.options.data_dir / "waiting").touch()
    save = Snapshots.save

    async def save_once_there_is_room(self, batch):
        if len(site.targets()) <= 4:
            raise StoreError("No space left on device.")
        return await save(self, batch)

    monkeypatch.setattr(Snapshots, "save", save_once_there_is_room)
    monkeypatch.setattr("hotspider.storage.outage._RETRY_AFTER", 0)
    monkeypatch.setattr(pipeline, "MAX_HELD_ROWS", 3)
    project.crawl_here(mode="forever", until=lambda: snapshots(project, "a"))
    assert snapshots(project, "a")[:4] == [["t2"], ["t3"], ["t4"], ["t5"]]
    assert caplog.text.count("The snapshot of a at") == 1


@pytest.mark.parametrize("skew", [-86400, 0, 86400])
def test_a_retry_after_date_counts_from_the_servers_own_clock(skew):
    now = datetime(2026, 1, 1, tzinfo=UTC)
    date, until = (format_datetime(now + timedelta(seconds=skew + wait), usegmt=True) for wait in (0, 7))
    assert pace.parse_retry_after(until, now, date) == 7


def test_status_promises_no_visit_while_the_host_rests(serve, project):
    configure(project, "a", serve({"/": Answer(status=429, headers={"Retry-After": "3600"})}).url)
    project.crawl_here()
    assert health(project, "a").next_visit > utc_now() + timedelta(minutes=55)


def test_a_list_that_hangs_lets_its_hosts_other_lists_pass(serve, project, monkeypatch):
    monkeypatch.setattr(pace, "HANGS_AFTER", 0.2)
    asked, passed = threading.Event(), []

    def first_waits_for_second(hit):
        if len(site.targets()) == 1:
            passed.append(asked.wait(20))
        asked.set()
        return hot_list("One")

    site = serve({"/a": first_waits_for_second, "/b": first_waits_for_second})
    for name in "ab":
        configure(project, name, f"{site.url}/{name}")
    project.crawl_here()
    assert passed == [True]


def test_an_interrupted_crawl_says_that_it_is_incomplete(serve, project):
    site = serve({"/": lambda hit: time.sleep(20) or ""})
    configure(project, "a", site.url)
    crawl = project.start("hotspider", "crawl")
    wait_until(site.targets)
    crawl.send_signal(signal.SIGINT)
    crawl.wait(30)
    assert "was interrupted, and is incomplete" in crawl.log.read_text()


@pytest.mark.parametrize("program", ["hotspider", "scrapy"])
def test_ctrl_c_while_a_crawl_starts_gives_no_traceback(project, program):
    os.mkfifo(pipe := project.folder / "pipe")
    (project.folder / "slow.py").write_text("open('pipe').read()")
    process = project.start(program, "crawl", "trending", "-s", "SPIDER_MODULES=slow")
    with pipe.open("w"):
        process.send_signal(signal.SIGINT)
        assert process.wait(30) in (130, -signal.SIGINT)
    assert "Traceback" not in process.log.read_text()


def test_an_export_ends_at_the_first_ctrl_c_and_says_that_it_is_incomplete(serve, project):
    configure(project, "a", serve({"/": hot_list(*(f"{n} {'long ' * 40}" for n in range(900)))}).url)
    project.crawl_here()
    os.mkfifo(pipe := project.folder / "week.jsonl")
    process = project.start("hotspider", "export", pipe)
    with pipe.open("rb", buffering=0) as written:
        written.read(1)  # the rest is more than a pipe holds, so the export cannot end yet
        process.send_signal(signal.SIGINT)
        written.read()
    assert process.wait(30) == 130
    said = process.log.read_text().strip()
    assert said == "`export` was interrupted, and is incomplete. Run it again to finish."


def test_an_import_ends_at_the_first_ctrl_c_and_says_that_it_is_incomplete(project):
    os.mkfifo(pipe := project.folder / "week.jsonl")
    process = project.start("hotspider", "import", pipe)
    with pipe.open("w"):  # this waits until it is reading
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    assert (
        process.log.read_text().strip()
        == "`import` was interrupted, and is incomplete. Run it again to finish."
    )


def test_a_mongod_that_cannot_start_for_a_while_is_tried_until_it_does(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("hotspider.storage.mongod._RETRY_EVERY", 0.2)
    full, program = tmp_path / "full", tmp_path / "mongod"
    real = installed_mongod(Options().conda_mirror)
    program.write_text(f'#!/bin/sh\n[ -e "{full}" ] && exit 100\nexec "{real}" "$@"\n')  # as on a full disk
    program.chmod(0o700)
    mongod = PrivateMongod(Options(data_dir=tmp_path / "own", mongod=program))
    try:
        uri = mongod.join()
        full.touch()
        os.kill(pid_of(uri), signal.SIGKILL)
        wait_until(lambda: "is being started again" in caplog.text)
        full.unlink()
        assert wait_until(mongod.uri) == uri
    finally:
        mongod.stop()
