"""The examples of docs/extending.md, run as they are printed."""

import re

import pytest

from hotspider.demo.server import Answer
from tests.lists.crawls import configure, hot_list
from tests.project import ROOT

WALL = '<title>Sign in</title><input type="password">'


@pytest.fixture
def mine(project):
    project.hotspider("init", "mine")
    project.folder /= "mine"
    manual = (ROOT / "docs" / "extending.md").read_text()
    for name, code in re.findall(r"```python\n# (\S+)\n(.*?)```", manual, re.DOTALL):
        with (project.folder / name).open("a") as file:
            file.write(code)
    return project


def test_the_pipeline_and_the_middlewares(mine, serve):
    answer = hot_list("Ad: buy now", "Real news")
    answer.headers["Server"] = "demo"
    site = serve({"/": answer, "/wall": WALL})
    configure(mine, "news", site.url)
    mine.write("wall", f"url: {site.url}/wall\nrows: li\nfields: {{title: a}}\ndelay: 0")
    log = mine.crawl("trending", "-a", "sources=news,wall").stderr
    (entry,) = mine.db.entries.find()
    assert (entry["title"], entry["extra"]) == ("Real news", {"server": "demo", "title_length": 9})
    assert "'mine/walls': 1" in log


def test_the_spider(mine, serve):
    site = serve({"/": Answer('<li><a href="/1">Road closed</a><li><a href="/2">School opens</a>')})
    mine.crawl("notices", "-a", f"url={site.url}/")
    (snapshot,) = mine.db.snapshots.find({"source": "notices"})
    assert [one["title"] for one in snapshot["entries"]] == ["Road closed", "School opens"]
