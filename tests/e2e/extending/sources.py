"""A list and a site with the same three titles, crawled with a user's components in the settings."""

import json
import textwrap

from hotspider.demo.server import Answer
from tests.lists import crawls as lists
from tests.sites import pages as sites

TITLES = ["One", "Two", "Three"]
_PRELUDE = """
import asyncio, copy, dataclasses, json, scrapy
from itemadapter import ItemAdapter
from scrapy import Request, signals
from scrapy.exceptions import DropItem, IgnoreRequest

def note(value):
    with open("notes.jsonl", "a") as notes:
        print(json.dumps(value), file=notes)
"""


class WithEtag:
    def __init__(self, answer):
        self.answer = answer
        answer.headers["ETag"] = '"1"'

    def __call__(self, hit):
        return Answer(status=304) if "if-none-match" in hit.headers else self.answer


class Source:
    def __init__(self, project, site):
        self.project, self.site = project, site

    def install(self, setting, body, priority=300):
        """`body` is that of the user's class."""
        code = _PRELUDE + "class Mine:\n" + textwrap.indent(textwrap.dedent(body), "    ")
        (self.project.folder / "mine.py").write_text(code)
        self._settings = ["-s", f"{setting}={json.dumps({'mine.Mine': priority})}"]

    def crawl(self, *arguments, status=0):
        """Not `project.run`, which allows no traceback: Scrapy logs those of a user's component."""
        settings = getattr(self, "_settings", [])
        process = self.project.start("scrapy", "crawl", self.name, *settings, *arguments)
        assert process.wait(90) == status, process.log.read_text()
        log = process.log.read_text()
        assert status or "Traceback" not in log, log
        return log

    def exported(self, *arguments):
        self.crawl("-O", "out.json", *arguments)
        return json.loads((self.project.folder / "out.json").read_text())

    def notes(self):
        path = self.project.folder / "notes.jsonl"
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []

    def state(self):
        return self.project.db.sources.find_one({"_id": self.name})

    def titles(self):
        return sorted(one["title"] for one in self.stored())


class OneList(Source):
    name = "a"

    def configure(self, **keys):
        self.site.routes["/"] = WithEtag(lists.hot_list(*TITLES))
        lists.configure(self.project, "a", **{"url": self.site.url, **keys})

    def stored(self):
        latest = self.project.db.snapshots.find_one(sort=[("taken_at", -1)])
        return latest["entries"] if latest else []


class OneSite(Source):
    name = "site"

    def configure(self, **keys):
        for path, title in zip(["/", "/two", "/three"], TITLES, strict=True):
            self.site.routes[path] = WithEtag(Answer(sites.page("/two", "/three", title=title)))
        sites.configure(self.project, self.site, **keys)

    def stored(self):
        return list(self.project.db.pages.find())
