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

    def __call__(self, rows, filtered=0, untitled=0):
        """`ok`, `held`, or the warnings."""
        entries = [
            Entry(
                source="hot",
                rank=1,
                key=row.get("id") or row.get("url") or row["title"],
                fetched_at=NOW,
                **row,
            )
            for row in rows
        ]
        reviewed = review(self.source, self.usual, entries, self.stored, self.now, filtered, untitled)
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


def links(*titles):
    return [{"title": title, "url": f"http://h/wall/{n}"} for n, title in enumerate(titles)]


@pytest.mark.parametrize("rows", [3, 20])
@pytest.mark.parametrize(
    "wall",
    [
        menu(2),
        menu(20),
        links("Sign in", "Register"),
        links("Get the app to continue"),
        links(*["Open in the app"] * 3),
        links("打开App查看更多"),
        links("登录", "注册", "忘记密码"),
    ],
)
def test_a_wall_is_never_stored(rows, wall):
    visit = Visits()
    assert visit(news(rows)) == "ok"
    assert {visit(wall) for _ in range(10)} == {"held"}
    assert visit(news(rows)) == "ok"


def test_nor_is_one_that_changes_or_that_the_first_visit_meets():
    visit = Visits()
    assert visit(links("Sign in", "Register")) == "held"
    assert visit(news(20)) == "ok"
    assert {visit(links("Sign in", "Help", f"Ray {n}")) for n in range(6)} == {"held"}


def test_short_titles_that_move_as_a_list_does_are_believed():
    visit = Visits()
    visit(news(20))
    outcomes = [visit(links(*(f"Tea {n}" for n in range(start, start + 20)))) for start in range(5)]
    assert (outcomes[:2], outcomes[-1]) == (["held", "held"], "ok")


def test_a_short_steady_list_is_missed_whatever_takes_its_place():
    visit = Visits()
    assert [visit(news(3)), visit(news(3)), visit(links("Something went wrong"))] == ["ok", "ok", "held"]


@pytest.mark.parametrize(("rows", "stuck", "good"), [(50, 0, 0), (3, 0, 0), (20, -1, 0), (20, 0, 2)])
def test_a_placeholder_is_never_stored_as_heat(rows, stuck, good):
    visit, well = Visits("url: url, heat: heat"), [{**row, "heat": n + 1} for n, row in enumerate(news(rows))]
    assert visit(well) == "ok"
    for _ in range(4):
        assert visit(well[:good] + news(rows - good, start=good, heat=stuck)).startswith(
            f"`heat` is {stuck} in"
        )
        assert {entry.heat for entry in visit.stored[good:]} == {None}
        visit.now += SETTLES_AFTER
    assert visit(well) == "ok"


def test_heats_that_have_always_been_0_are_kept():
    visit = Visits("url: url, heat: heat")
    assert {visit(news(9, start=start, heat=0)) for start in range(3)} == {"ok"}


@pytest.mark.parametrize(
    ("before", "after"), [([50] * 3, 30), ([50] * 2, 35), ([25, 24, 25], 15), ([10] * 4, 6)]
)
def test_a_young_list_is_held_to_its_length_too(before, after):
    visit = Visits()
    assert {visit(news(count)) for count in before} == {"ok"}
    assert [visit(news(after)).startswith(f"It gave {after} rows") for _ in range(4)] == [True] * 3 + [False]


def test_rows_that_lose_their_titles_are_missed_even_if_others_fill_the_limit():
    visit = Visits(more="limit: 50")
    assert visit(news(50), untitled=2) == visit(news(50), untitled=4) == "ok"
    assert {visit(news(50), untitled=20) for _ in range(5)} == {"`title` is missing from 20 of 70 rows."}


@pytest.mark.parametrize(
    "link",
    [
        "https://h.example/p/{0}",
        "http://www.h.example/p/{0}",
        "http://h.example/p/{0}/",
        "https://new.example/p/{0}",
    ],
)
def test_an_entry_stays_the_same_when_its_site_respells_its_link(link):
    visit = Visits()
    visit(news(1, "http://h.example/p/{0}"))
    for count in (1, 2):
        visit(news(count, link))
        assert (visit.keys[0], visit.stored[0].url) == ("http://h.example/p/0", link.format(0))


@pytest.mark.parametrize(("later", "key"), [(timedelta(), "old"), (timedelta(days=1), "new")])
def test_a_new_id_makes_a_new_entry_only_if_something_else_is_new(later, key):
    visit = Visits()
    visit(news(1, id="old", published=NOW))
    visit(news(1, id="new", published=NOW + later))
    assert visit.keys == [key]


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
