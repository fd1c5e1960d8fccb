"""The same work on the oldest MongoDB that is supported, and on one whose disk is nearly full."""

import asyncio
import json
from urllib.request import urlopen

import pytest
from pymongo import MongoClient

from benchmarks.farm import free_port
from benchmarks.standalone import Standalone
from hotspider.config.catalogue import load_catalogue
from hotspider.health.doctor import check_database
from hotspider.health.status import source_health
from hotspider.storage.mongod_install import installed_mongod
from hotspider.storage.store import open_store
from tests.project import wait_until
from tests.sites.pages import configure, page

COMMANDS = [
    ["top"],
    ["history", "tea"],
    ["events"],
    ["keywords"],
    ["compare", "tea"],
    ["changes"],
    ["query", "select source, count(*) from entries group by source"],
    ["query", "select title from pages where text like '%tea%' order by title limit 3"],
]


def do_everything(project, serve):
    titles = "<li>Green tea prices rise in Hangzhou</li><li>Black tea</li>"
    news, hook = serve({"/": titles}), serve({"*": "ok"})
    site = serve({"/": page("/a"), "/a": page(text="tea")})
    for name in ("news", "more"):
        project.write(name, f"url: {news.url}/\nrows: li\nfields: {{title: .}}\ndelay: 0")
    project.write("tea", f"kind: watch\nmatch: tea\nnotify: ['{hook.url}/hook']")
    configure(project, site)
    project.crawl_here()
    project.crawl_here("site")
    site.routes["/a"] = page(text="more tea")
    project.crawl_here("site")
    told = [alert["kind"] for hit in hook.hits for alert in json.loads(hit.body)["alerts"]]
    assert set(told) == {"entry", "page"} and told.count("page") == 2
    for command in COMMANDS:
        assert project.json(*command) or command == ["keywords"], command
    assert {row["status"] for row in project.json("status")} == {"ok"}


def test_the_oldest_release(project, serve, tmp_path, mongo_uri):
    with Standalone(tmp_path / "mongod", program=installed_mongod(series="6.0.0")) as mongod:
        project.env["MONGO_URI"] = mongod.uri
        do_everything(project, serve)
        project.hotspider("db", "backup", "old")
        project.env["MONGO_URI"] = mongo_uri
        project.hotspider("db", "restore", "old")
        project.hotspider("db", "backup", "new")
        project.env |= {"MONGO_URI": mongod.uri, "MONGO_DATABASE": "back"}
        project.hotspider("db", "restore", "new")
        assert len(project.json("events")) == 2


def test_doctor_tells_of_an_older_one(project, tmp_path):
    with Standalone(tmp_path / "mongod", program=installed_mongod(series="5.0")) as mongod:
        project.env["MONGO_URI"] = mongod.uri
        assert "needs 6.0 or later" in project.hotspider("doctor", status=1).stdout


@pytest.fixture
def cramped(project, tmp_path):
    """A server that wants more free space than any disk has, as it does by default under 524 MB."""
    flag = f"--setParameter=internalQuerySpillingMinAvailableDiskSpaceBytes={2**60}"
    with Standalone(tmp_path / "mongod", flag) as mongod, MongoClient(mongod.uri) as client:
        project.env["MONGO_URI"] = mongod.uri
        yield client[project.db.name]


def test_little_free_space(project, serve, cramped):
    do_everything(project, serve)
    project.start("hotspider", "serve", "--port", port := free_port())

    def status():
        try:
            return urlopen(f"http://127.0.0.1:{port}/api/v1/status").status
        except OSError as error:
            return getattr(error, "code", None)

    assert wait_until(status) == 200


def test_a_nearly_full_disk_shows_in_status_and_doctor(project, monkeypatch):
    async def look():
        async with open_store(project.options) as store:
            return await source_health(store, load_catalogue(project.config_dir)), await check_database(store)

    project.write("news", "url: http://127.0.0.1:1/\nrows: li\nfields: {title: .}")
    monkeypatch.setattr("hotspider.storage.server.LITTLE_SPACE", 2**60)
    (row,), finding = asyncio.run(look())
    assert (row.status, finding.status) == ("degraded", "warning")
    assert "MB free" in row.warnings[0].message


def test_a_search_for_alerts_that_fails_shows_in_status_until_one_works(project, serve):
    site = serve({"/": "<li>tea</li>"})
    project.write("news", f"url: {site.url}/\nrows: li\nfields: {{title: .}}\ndelay: 0")
    project.write("tea", "kind: watch\nmatch: tea")
    project.db.create_collection("alerts", validator={"never": {"$exists": True}})
    project.crawl_here()
    (row,) = project.json("status", "tea")
    assert row["status"] == "degraded" and "search for alerts failed" in row["warnings"][0]["message"]
    project.db.command("collMod", "alerts", validator={})
    project.crawl_here()
    assert project.json("status", "tea") == []
    assert project.db.alerts.distinct("title") == ["tea"]
