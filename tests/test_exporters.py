import csv
import json
import marshal
import pickle

from lxml import etree

from hotspider.demo.server import Answer
from tests.lists.crawls import configure, hot_list


def test_every_format_holds_an_awkward_entry(serve, project):
    row = '[{"title": "热\\ud800", "more": {"a b": ["\\u0001"], "1": 2}}]'
    site = serve({"/": Answer(row, type="application/json")})
    configure(project, "a", site.url, fields="{title: title, more: more}")
    formats = ["json", "jsonl", "csv", "xml", "marshal", "pickle"]
    project.crawl("a", *(f"-Oout/a.{name}" for name in formats))
    saved = {name: (project.folder / f"out/a.{name}").read_bytes() for name in formats}
    item = etree.fromstring(saved["xml"]).find("item")
    assert {
        json.loads(saved["json"])[0]["title"],
        json.loads(saved["jsonl"])["title"],
        next(csv.DictReader(saved["csv"].decode("utf-8-sig").splitlines()))["title"],
        item.findtext("title"),
        marshal.loads(saved["marshal"])["title"],
        pickle.loads(saved["pickle"])["title"],
    } == {"热\ufffd"}
    assert (item.findtext("heat"), item.findtext("extra/more/a_b/value")) == ("", "\ufffd")


def test_an_export_that_cannot_be_written_is_refused_before_the_crawl(serve, project):
    site = serve({"/": hot_list("One")})
    configure(project, "a", site.url)
    assert "Cannot write to scrapy.cfg/a.csv" in project.crawl("a", "-O", "scrapy.cfg/a.csv", status=2).stderr
    assert site.hits == []
