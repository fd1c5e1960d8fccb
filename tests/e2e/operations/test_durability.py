"""mongod is killed under a watch."""

import json
import sys

import pytest
from pymongo import MongoClient

from benchmarks import faults
from benchmarks.standalone import Standalone
from hotspider.storage.store import durable


def test_kills_of_a_standalone_mongod_neither_lose_nor_repeat_an_alert(tmp_path):
    report = faults.run_under_watch(tmp_path, kills=2, lease=4)
    assert report.titles > 0
    assert (report.lost, report.told_twice) == (0, 0)


@pytest.mark.parametrize("deed", ["notify", "run"])
def test_what_is_done_as_mongod_dies_is_not_done_again_by_the_next_crawl(tmp_path, project, serve, deed):
    def take(hit):
        if len(hook.hits) == 1:
            mongod.kill()
        return "ok"

    site, hook = serve({"/": "<li>tea</li>"}), serve({"*": take})
    fetch = f"import urllib.request as web; web.urlopen('{hook.url}')"
    does = {"notify": [f"{hook.url}/hook"], "run": [sys.executable, "-c", fetch]}
    project.write("news", f"url: {site.url}/\nrows: li\nfields: {{title: .}}\ndelay: 0")
    project.write("tea", f"kind: watch\nmatch: tea\n{deed}: {json.dumps(does[deed])}")
    with Standalone(tmp_path / "mongod") as mongod:
        project.env |= {"MONGO_URI": f"{mongod.uri}/?serverSelectionTimeoutMS=500", "HOTSPIDER_LEASE": "3"}
        project.crawl()
        assert len(hook.hits) == 1
        mongod.start()
        project.crawl()
        with MongoClient(mongod.uri) as client:
            (alert,) = client[project.db.name].alerts.find()
    assert len(hook.hits) == 1
    assert (alert["unsent"], alert["task"]) == (False, "done" if deed == "run" else None)
    assert not list(project.options.data_dir.rglob("*.receipt"))


@pytest.mark.parametrize(
    ("asked", "hello", "concern"),
    [
        ("", {}, {"j": True}),
        ("journal=false", {}, {"j": False}),
        ("w=0", {}, {"w": 0}),
        ("", {"setName": "rs"}, {}),
        ("", {"msg": "isdbgrid"}, {}),
        ("w=1", {"setName": "rs"}, {"w": 1, "j": True}),
    ],
)
def test_the_journal_does_not_replace_the_write_concern_of_a_uri_or_cluster(mongo_uri, asked, hello, concern):
    with MongoClient(f"{mongo_uri}/?{asked}", connect=False) as client:
        assert durable(client.test, hello).write_concern.document == concern
