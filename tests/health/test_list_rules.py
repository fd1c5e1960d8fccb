"""The rules that compare an answer with what its list usually gives."""

from datetime import timedelta

import pytest

from hotspider.health.lists import SETTLES_AFTER, review
from hotspider.items import Entry
from hotspider.storage.sources import Usual
from tests.lists.support import NOW, source_of


class Visits:
    def __init__(self, fields="url: url", more=""):
        self.source = source_of(f"format: json\nfields: {{title: title, {fields}}}\n{more}")
        self.usual, self.stored, self.now = Usual(), [], NOW

    def __call__(self, rows, filtered=0):
        """`ok`, `held`, or the warnings."""
        entries = [
            Entry(source="hot", rank=1, key=row.get("url") or row["title"], fetched_at=NOW, **row)
            for row in rows
        ]
        reviewed = review(self.source, self.usual, entries, self.stored, self.now, filtered)
        self.usual, self.stored = reviewed.usual, self.stored if reviewed.doubt else entries
        return "held" if reviewed.doubt else " ".join(one.message for one in reviewed.warnings) or "ok"

    @property
    def keys(self):
        return [entry.key for entry in self.stored]


def news(count, link="http://h/{0}", start=0, **more):
    return [
        {"title": f"What happened on the day numbered {n}", "url": link and link.format(n), **more}
        for n in range(start, start + count)
    ]


def menu(count):
    return [{"title": f"Help {n}", "url": f"http://h/help/{n}"} for n in range(count)]


@pytest.mark.parametrize("links", [2, 20])
def test_a_wall_is_reported_for_as_long_as_it_stands(links):
    visit = Visits()
    assert [visit(news(20)), visit(menu(links)), visit(menu(links))] == ["ok", "held", "held"]
    assert {visit(menu(links)) for _ in range(40)}.isdisjoint({"ok", "held"})
    assert visit(news(20)) == "ok"


def test_a_label_in_place_of_every_title_is_reported_for_as_long_as_it_stands():
    visit, labelled = Visits(), [{**row, "title": "Read the whole of this story"} for row in news(9)]
    assert [visit(news(9)), visit(labelled), visit(labelled)] == ["ok", "held", "held"]
    assert all("same `title`" in visit(labelled) for _ in range(5))
    assert visit(news(9)) == "ok"
    always = Visits()
    assert [always(labelled), always(labelled)] == ["ok", "ok"]


def test_titles_of_question_marks_are_garbled():
    assert "`encoding`" in Visits()([{"title": f"?????????? {n}"} for n in range(5)])
    assert Visits("")([{"title": f"Who on earth is number {n}????"} for n in range(5)]) == "ok"


def test_a_list_that_has_really_shrunk_is_believed():
    visit = Visits()
    outcomes = [visit(news(count)) for count in (30, 10, 10, 10, 10)]
    assert outcomes == ["ok", "held", "held", "It gave 10 rows, and usually gives 30.", "ok"]


def test_what_the_file_filters_out_or_allows_is_no_loss():
    visit, may_be_empty = Visits(), Visits(more="min_rows: 0")
    assert [visit(news(30)), visit(news(2), filtered=28)] == ["ok", "ok"]
    assert [may_be_empty(news(30)), may_be_empty([])] == ["ok", "ok"]


def test_a_field_that_comes_and_goes_is_no_loss():
    visit = Visits("url: url, label: label")
    assert visit(news(2, extra={"label": "new"}) + news(28, start=2)) == "ok"
    assert visit(news(30)) == "ok"
    assert Visits("url: url, label: {select: label, default: ''}")(news(30)) == "ok"
    assert Visits("url: url, label: label")(news(30)) == "`label` is missing from every row."


def test_a_scarce_field_settles_and_an_absent_one_never_does():
    scarce, absent = Visits("url: url, heat: heat"), Visits("url: url, heat: heat")
    for visit, left, later in ((scarce, 3, "ok"), (absent, 0, "`heat` is missing from every row.")):
        rows = news(left, heat=1) + news(20 - left, start=left)
        assert visit(news(20, heat=1)) == "ok"
        assert "`heat` is missing" in visit(rows)
        visit.now += SETTLES_AFTER + timedelta(hours=1)
        assert [visit(rows), visit(rows)][-1] == later


def test_entries_stay_the_same_while_their_links_are_lost_and_after():
    visit = Visits()
    visit(news(5))
    assert visit(news(6, link=None)) == "`url` is missing from every row."
    assert [entry.url for entry in visit.stored] == [f"http://h/{n}" for n in range(5)] + [None]
    keys = visit.keys
    assert (visit(news(6)), visit.keys) == ("ok", keys)
    assert keys[:5] == [f"http://h/{n}" for n in range(5)]


@pytest.mark.parametrize(
    "link", ["http://h/s?q={0}&band_rank=X", "http://h/{0}?__xts__=X", "http://h/{0}#X", "http://h/go/X{0}"]
)
def test_links_that_change_at_each_fetch_make_no_new_entries(link):
    visit, seen = Visits(), set()
    for fetch, count in enumerate((4, 5, 4, 5)):
        visit(news(count, link.replace("X", f"t{fetch}")))
        seen.update(visit.keys)
    assert len(seen) == 5


@pytest.mark.parametrize("link", ["http://h/item?id={0}", "http://h/view?post={0}", "http://h/{0}"])
def test_a_new_post_under_an_old_title_is_new(link):
    visit = Visits()
    visit(news(4, link))
    visit([{**news(1)[0], "url": link.format(99)}, *news(3, link, start=1)])
    assert visit.keys[0] == link.format(99)


@pytest.mark.parametrize(("written", "read"), [("gbk", "utf-8"), ("utf-8", "latin-1")])
def test_garbled_titles_replace_no_good_ones(written, read):
    good = [{"title": f"今日热点新闻排行榜 {n}", "url": f"http://h/{n}"} for n in range(5)]
    bad = [{**row, "title": row["title"].encode(written).decode(read, "replace")} for row in good]
    visit = Visits()
    assert [visit(good), visit(bad), visit(bad)] == ["ok", "held", "held"]
    assert all("`encoding`" in visit(bad) for _ in range(5))
    assert [entry.title for entry in visit.stored] == [row["title"] for row in good]
    assert "`encoding`" in Visits()(bad)


def test_a_list_that_ebbs_is_left_alone_and_a_steady_one_is_held_to_its_length():
    ebbing, steady = Visits(), Visits()
    assert {ebbing(news(count)) for count in (20, 16, 12, 15, 22, 17, 11, 8, 12, 20) * 3} == {"ok"}
    assert {steady(news(50)) for _ in range(20)} == {"ok"}
    assert (steady(news(30)), len(steady.stored)) == ("It gave 30 rows, and usually gives 50.", 30)
