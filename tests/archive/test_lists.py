"""A list's WARC archive, and `hotspider reparse`."""

import gzip
import os
import subprocess

import pytest

from hotspider.demo.server import Answer
from tests.lists.crawls import snapshots
from tests.project import BIN

FIELDS = "{title: a, url: a::attr(href), heat: b, published: time}"


class News:
    def __init__(self, serve, project):
        self.project, self.site = project, serve({"*": lambda hit: f"<i>by {hit.path}</i>"})
        self.configure()

    def configure(self, rows="li", fields=FIELDS, more=""):
        keys = f"rows: {rows}\nfields: {fields}\nwarc: {self.project.folder}/archive\ndelay: 0\n{more}"
        self.project.write("news", f"url: {self.site.url}/\n{keys}")

    def show(self, titles, row="li", heat="b", path="/", **answer):
        cells = (
            f"<{row}><a href=/{t}>{t}</a><{heat}>{ord(t)}</{heat}><time>2 hours ago</time></{row}>"
            for t in titles
        )
        self.site.routes[path] = Answer("".join(cells), **answer)

    def crawl(self, titles=None, **layout):
        if titles:
            self.show(titles, **layout)
        return self.project.crawl_here("news").visits["news"]

    def reparse(self, *arguments):
        self.site.hits.clear()
        outcomes = self.project.json("reparse", "news", *arguments)
        assert self.site.hits == []
        return outcomes

    def outcomes(self, *arguments):
        return [one["outcome"] for one in self.reparse(*arguments)]

    @property
    def titles(self):
        return ["".join(titles) for titles in snapshots(self.project, "news")]

    @property
    def files(self):
        return sorted((self.project.folder / "archive").iterdir())

    def stored(self):
        return [list(self.project.db[name].find().sort("_id")) for name in ("snapshots", "entries", "events")]


@pytest.fixture
def news(serve, project):
    return News(serve, project)


def test_missed_snapshots_are_filled_in_once_and_alert_nobody(news, project, serve):
    hook = serve({"*": "ok"})
    project.write(
        "alert", f"kind: watch\nmatch: {{regex: '^C$'}}\nnotify: ['{hook.url.replace('http', 'json')}/']"
    )
    news.crawl("AB")
    assert news.crawl("BC", row="p").error and news.crawl("CD", row="p").error
    news.configure(rows="p")
    before = news.stored()
    assert "Snapshots to be added: 2" in project.hotspider("reparse", "news", "--dry-run").stdout
    assert news.stored() == before
    assert (news.outcomes(), news.titles) == (["unreadable", "added", "added"], ["AB", "BC", "CD"])
    after = news.stored()
    assert (news.outcomes(), news.stored()) == (["unreadable", "unchanged", "unchanged"], after)
    times, entries = [one["taken_at"] for one in after[0]], {one["title"]: one for one in after[1]}
    assert [entries["B"][name] for name in ("first_seen", "last_seen", "best_rank")] == [*times[:2], 1]
    assert all(entry["event"] for entry in entries.values())
    news.crawl("DE", row="p")
    assert (hook.hits, project.db.alerts.count_documents({})) == ([], 0)
    news.crawl("CE", row="p")
    assert project.db.alerts.count_documents({}) == 1


def test_a_lost_field_is_filled_in_and_the_old_layout_keeps_its_values(news, project):
    news.crawl("AB")
    news.crawl("BC", heat="u")
    news.configure(fields=FIELDS.replace("heat: b", "heat: u"))
    assert [one["fields"] for one in news.reparse()] == [{}, {"heat": 2}]
    assert [[row["heat"] for row in one["entries"]] for one in news.stored()[0]] == [[65, 66], [66, 67]]
    assert {one["title"]: one["heat"] for one in project.db.entries.find()} == {"A": 65, "B": 66, "C": 67}


def test_an_entry_that_was_doubled_while_links_were_lost_is_one_again(news, project):
    news.crawl("AB")
    news.configure(fields="{title: a, url: a::attr(absent)}")
    for titles in ("BC", "CA", "CD"):
        news.crawl(titles)
    news.configure(fields="{title: a, url: a::attr(href)}")
    assert project.db.entries.count_documents({"title": "A"}) == 2
    assert (news.outcomes(), news.outcomes()) == (["unchanged", *["mended"] * 3], ["unchanged"] * 4)
    keys = sorted(entry["key"].removeprefix(news.site.url) for entry in project.db.entries.find())
    assert keys == ["/A", "/B", "C", "D"]  # those that are still on the list must not seem new


def test_rows_that_were_never_entries_leave_the_entries_and_the_stories(news, project):
    news.crawl("ABX")
    project.hotspider("events")
    news.configure(more="drop: [{field: title, regex: X}]")
    assert news.reparse()[0]["rows_removed"] == 1
    assert [sorted(project.db[name].distinct("title")) for name in ("entries", "events")] == [["A", "B"]] * 2


@pytest.mark.parametrize("refresh", ["", ", refresh: 1d"])
def test_follow_ups_come_from_the_visit_or_from_an_earlier_one(news, refresh):
    news.configure(more=f"follow: {{fields: {{by: em, whole: body}}{refresh}}}")
    news.crawl("AB")
    news.crawl("BC")
    news.crawl("CD", row="p")
    news.configure(rows="li, p", more=f"follow: {{fields: {{by: i}}{refresh}}}")
    assert [one["lacks_details"] for one in news.reparse()] == [0, 0, 1]
    authors = [[row.get("extra", {}).get("by") for row in one["entries"]] for one in news.stored()[0]]
    assert authors == [["by /A", "by /B"], ["by /B", "by /C"], ["by /C", None]]


def test_a_login_page_in_place_of_details_is_rejected_as_in_the_crawl(news):
    news.configure(more="follow: {fields: {by: i}}")
    news.crawl("AB")
    news.site.routes["/login"] = "<i>Please sign in</i>"
    news.site.routes["/B"] = news.site.routes["/C"] = Answer("", status=302, headers={"Location": "/login"})
    news.crawl("ABC")
    assert news.outcomes() == ["unchanged", "unchanged"]
    authors = [row.get("extra", {}).get("by") for row in news.stored()[0][1]["entries"]]
    assert authors == ["by /A", "by /B", None]


def test_pages_are_read_in_order_and_those_never_fetched_are_owned_up_to(news):
    paging = "paging: {param: p, max_pages: 3}"
    news.configure(fields="{title: a}", more=paging)
    news.show("CD", path="/?p=2")
    news.show("EF", path="/?p=3")
    news.crawl("AB")
    news.crawl("GH", row="p")
    news.configure(rows="li, p", more=paging)
    assert [(one["outcome"], one["lacks_pages"]) for one in news.reparse()] == [
        ("mended", False),
        ("added", True),
    ]
    assert news.titles == ["ABCDEF", "GH"]


def test_a_304_stands_for_the_page_before_it_even_outside_the_period(news, project):
    news.configure(fields="{title: a}")
    news.crawl("AB", headers={"ETag": '"1"'})
    second = news.crawl("AB", status=304).snapshot.taken_at
    news.configure(fields="{title: a, heat: b}")
    assert [one["fields"] for one in news.reparse("--since", second.isoformat())] == [{"heat": 2}]
    assert ["heat" in one["entries"][0] for one in news.stored()[0]] == [False, True]


def test_a_wall_is_not_taken_for_the_list(news):
    news.crawl("ABCDEFGH")
    news.crawl("L", row="p")
    news.crawl("ABCDEFGH", row="p", status=403)
    news.configure(rows="li, p")
    assert (news.outcomes(), news.titles) == (["unchanged", "unreadable", "unreadable"], ["ABCDEFGH"])


def test_a_rendered_page_is_read_again_without_the_browser(news, project):
    news.site.routes["/"] = "<body><script>document.body.innerHTML = '<p><a>' + 'é'.repeat(2)</script>"
    news.configure(more="render: auto")
    assert news.crawl().error
    news.configure(rows="p", more="render: auto")
    project.env["HOTSPIDER_CHROMIUM"] = "/absent"
    assert (news.outcomes(), news.titles) == (["added"], ["éé"])


def test_the_users_pipelines_see_what_is_read_again(news, project):
    news.crawl("AB", row="p")
    news.configure(rows="p")
    (project.folder / "mine.py").write_text(
        "from hotspider.settings import *\nfrom scrapy.exceptions import DropItem\n"
        "ITEM_PIPELINES = {'mine.Hide': 1}\nclass Hide:\n def process_item(self, item):\n"
        "  if item.title == 'A': raise DropItem('no')\n  item.title += '!'\n  return item\n"
    )
    project.env["SCRAPY_SETTINGS_MODULE"] = "mine"
    assert (news.outcomes(), news.outcomes(), news.titles) == (["added"], ["unchanged"], ["B!"])


def test_the_archive_is_valid_and_holds_no_secret(news, project, monkeypatch):
    monkeypatch.setenv("KEY", "20260101")
    news.site.routes["/"] = Answer.json([{"title": "For 20260101", "n": 20260101}])
    key = "{key: '{{ env.KEY }}'}"
    keys = f"query: {key}\njson: {key}\nheaders: {{X-Key: literal-key}}\nformat: json"
    news.configure(rows="'@'", fields="{title: title}", more=keys)
    news.crawl()
    assert subprocess.run([BIN / "warcio", "check", *news.files]).returncode == 0
    text = gzip.decompress(news.files[0].read_bytes()).decode()
    assert "POST /?key=*** " in text and "literal-key" not in text and "20260101" not in text
    assert (news.outcomes(), news.titles) == (["unchanged"], ["For ***"])


def test_the_oldest_files_go_and_no_others(news, project):
    folder = project.folder / "archive"
    folder.mkdir()
    names = [f"news-2025010{day}000000.warc.gz" for day in (1, 2, 3)]
    for name in (*names, "news-2-20240101000000.warc.gz", "mine.warc.gz"):
        (folder / name).write_bytes(os.urandom(40_000))
    news.configure(more="warc_max_size: 100KB")
    news.crawl("AB")
    news.crawl("BC")
    assert [path.name for path in news.files][:-1] == [
        "mine.warc.gz",
        "news-2-20240101000000.warc.gz",
        *names[1:],
    ]


def test_a_damaged_file_is_read_up_to_the_damage_and_named(news, project):
    for titles in ("AB", "BC"):
        news.crawl(titles, row="p")
    news.files[0].write_bytes(news.files[0].read_bytes()[:-150])
    news.configure(rows="p")
    assert "is damaged" in project.hotspider("reparse", "news", status=1).stderr
    assert news.titles == ["AB"]


def test_an_archive_that_cannot_be_written_costs_no_snapshot(news, project):
    (project.folder / "archive").write_text("")
    assert "cannot be written" in news.crawl("AB").state.warnings[0].message
    assert news.titles == ["AB"]


def test_what_has_no_archive_is_told_so(news, project):
    project.write("plain", "url: http://news.test/\nformat: feed")
    assert "Add `warc: archives/plain`" in project.hotspider("reparse", "plain", status=2).stderr
    assert "no archive of news" in project.hotspider("reparse", "news", status=1).stderr


def test_a_wall_and_zeroed_heats_stay_out_of_history(news, project):
    news.crawl("ABC")
    for titles in ("ABC", ["Sign in", "Register", "Help"]):
        news.site.routes["/"] = "".join(
            f"<li><a href='/{t}'>{t}</a><b>0</b><time>2 hours ago</time>" for t in titles
        )
        news.crawl()
    assert (news.outcomes(), news.titles) == (["unchanged", "unchanged", "unreadable"], ["ABC", "ABC"])
    assert not project.db.snapshots.find_one({"entries.heat": 0})
