import asyncio
import signal
import threading

import pytest

from hotspider.config import catalogue
from hotspider.config.catalogue import load_catalogue
from hotspider.config.options import Options
from hotspider.errors import HotspiderError
from hotspider.storage.mongod import PrivateMongod
from tests.lists.crawls import configure, hot_list
from tests.project import wait_until


@pytest.mark.parametrize(
    ("spider", "mode", "sign", "status"),
    [
        ("a", "once", signal.SIGINT, 1),
        ("site", "due", signal.SIGTERM, 1),
        ("a", "forever", signal.SIGTERM, 0),
    ],
)
def test_only_a_forever_crawl_ends_well_by_a_signal(serve, project, spider, mode, sign, status):
    asked, over = threading.Event(), threading.Event()

    def hang(hit):
        asked.set()
        over.wait(60)
        return ""

    url = serve({"/": hang}).url
    configure(project, "a", url)
    project.write("site", f"kind: site\nstart_urls: {url}/\ndelay: 0")
    crawl = project.start("scrapy", "crawl", spider, "-a", f"mode={mode}", "-O", "out.jsonl")
    wait_until(asked.is_set)
    crawl.send_signal(sign)
    ended_with = crawl.wait(60)
    over.set()
    assert ended_with == status


@pytest.mark.parametrize("arguments", [["a", "b"], ["a", "-O", "scrapy.cfg/out.csv"], ["unknown"]])
def test_bad_usage_leaves_no_event_loop_open(project, arguments):
    project.env["PYTHONWARNINGS"] = "always::ResourceWarning"
    assert "unclosed event loop" not in project.crawl(*arguments, status=2).stderr


def test_a_fault_in_a_forever_task_ends_the_crawl_and_says_so(serve, project, caplog):
    configure(project, "a", serve({"/": hot_list("One")}).url)
    project.crawl_here()
    project.db.sources.update_one({}, {"$set": {"history": {"damaged": 1}}})
    assert project.crawl_here(mode="forever").exit_status() == 1
    assert "An unexpected TypeError ended the crawl" in caplog.text


def test_an_edit_made_while_a_forever_crawl_starts_is_noticed(project, monkeypatch):
    monkeypatch.setattr(catalogue, "_LOOK_EVERY", 0.01)
    edits = catalogue.catalogue_edits(project.config_dir, load_catalogue(project.config_dir))
    configure(project, "a", "http://127.0.0.1:1/")

    async def first_edit():
        async with asyncio.timeout(10):
            return await anext(edits)

    assert list(asyncio.run(first_edit()).lists) == ["a"]


def test_a_mongod_that_crashes_at_its_start_is_reported_and_not_started_again(tmp_path):
    program = tmp_path / "mongod"
    program.write_text("#!/bin/sh\nulimit -c 0\nkill -ILL $$\n")  # as on a processor without AVX
    program.chmod(0o700)
    with pytest.raises(HotspiderError, match="lacks instructions"):
        PrivateMongod(Options(data_dir=tmp_path, mongod=program)).join()


def test_a_restarted_mongod_has_the_same_address_whatever_its_folder_is_called(tmp_path):
    mongod, addresses = PrivateMongod(Options(data_dir=tmp_path / "Application Support")), []
    for _ in range(2):
        addresses.append(mongod.pin())
        mongod.stop()
    assert addresses[0] == addresses[1]
