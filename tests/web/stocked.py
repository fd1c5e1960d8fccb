"""One installation with a little of everything, crawled for real and served, for tests that only read."""

import json
import uuid
from datetime import UTC, datetime, timedelta

import pytest
from pymongo import MongoClient

from hotspider.demo.server import LocalSite
from hotspider.fetching import runtime
from hotspider.items import Entry, Snapshot
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.store import open_store
from tests.project import Project
from tests.web.server import running_server

STORY = "北岭大桥今日正式通车"
OLD_STORY = "去年的灯会闭幕"
SCRIPT = '<script>document.title="run"</script><img src=x onerror=alert(1)> & \x0b"'
OLD_DAY = datetime(2024, 3, 1, 16, 30, tzinfo=UTC)  # already 2 March in Shanghai


def hot_list(*titles):
    return json.dumps([{"title": title, "url": f"http://news.example/{hash(title)}"} for title in titles])


async def store_history(options):
    def snapshot(hours, *rows):
        at = OLD_DAY + timedelta(hours=hours)
        entries = [
            Entry(source="old/年鉴", rank=rank, key=title, title=title, url=url, heat=123456, fetched_at=at)
            for rank, (title, url) in enumerate(rows, 1)
        ]
        return Snapshot("old/年鉴", at, entries)

    rows = [(OLD_STORY, "http://old.example/1"), (f"旧闻{SCRIPT}", "javascript:alert(1)")]
    async with open_store(options) as store:
        await Snapshots(store).save([snapshot(0, *rows), snapshot(1, *rows[::-1])], imported=True)


@pytest.fixture(scope="package")
def server(tmp_path_factory, mongo_uri):
    page = "<title>手册 &lt;script&gt;</title><p>大桥的长度是{}米。</p><p>&lt;script&gt;alert(1)</p>"
    site = LocalSite(
        {"/a": hot_list(SCRIPT, STORY), "/b": hot_list(STORY), "/wall": "[]", "/manual": page.format(900)}
    )
    with MongoClient(mongo_uri, tz_aware=True) as client:
        project = Project(tmp_path_factory.mktemp("dashboard"), mongo_uri, client[f"test_{uuid.uuid4().hex}"])
        project.env["HOTSPIDER_TIMEZONE"] = "Asia/Shanghai"
        for name, title, tag in (
            ("a", "Daily A", "news"),
            ("b", "Daily B", "town"),
            ("wall", "Wall", "town"),
        ):
            keys = {"format": "json", "rows": "@", "fields": {"title": "title", "url": "url"}, "delay": 0}
            url = f"{site.url}/{name}?key=s3cret"
            project.write(name, json.dumps({"title": title, "tags": tag, "url": url, **keys}))
        project.write("manual", f"kind: site\nstart_urls: {site.url}/manual\ndelay: 0")
        project.write("bridge", "kind: watch\nsources: [a, b]\nmatch: [大桥, script]")
        runtime.run(store_history(project.options))
        for _ in range(2):
            project.crawl_here()
            project.crawl_here("manual")
            site.routes |= {"/a": hot_list(STORY, SCRIPT, "图书馆延长开放时间"), "/manual": page.format(950)}
        site.close()
        with running_server(project.options) as server:
            yield server
        client.drop_database(project.db)


@pytest.fixture
def empty_server(project):
    with running_server(project.options) as server:
        yield server
