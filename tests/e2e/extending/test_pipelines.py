"""What leaves a user's last pipeline is what is stored."""

import json

import pytest

from tests.e2e.extending.sources import TITLES, OneList, OneSite
from tests.lists.crawls import configure, hot_list, snapshots

SHOUTED = sorted(title.upper() for title in TITLES)


def pipeline(source, *lines, priority=300):
    body = "async def process_item(self, item):\n" + "".join(f"    {line}\n" for line in lines)
    source.install("ITEM_PIPELINES", body, priority)


@pytest.mark.parametrize(
    "lines",
    [
        ["return dataclasses.replace(item, title=item.title.upper())"],
        ["await asyncio.sleep(0.01)", "return ItemAdapter(item).asdict() | {'title': item.title.upper()}"],
        ["return {'title': item.title.upper()}"],
        [
            "fields = ItemAdapter(item).asdict() | {'title': item.title.upper()}",
            "return type('Own', (scrapy.Item,), {name: scrapy.Field() for name in fields})(fields)",
        ],
    ],
    ids=["copy", "dict", "bare dict", "Item"],
)
def test_whatever_type_leaves_is_stored(source, lines):
    pipeline(source, *lines, priority=999)
    source.crawl()
    assert source.titles() == SHOUTED
    assert source.state()["failures"] == 0


def test_a_new_field_is_stored_in_extra(source):
    pipeline(source, "return ItemAdapter(item).asdict() | {'length': len(item.title)}")
    source.crawl()
    assert sorted(one["extra"]["length"] for one in source.stored()) == [3, 3, 5]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("raise RuntimeError('no luck')", "no luck"),
        ("return None", "None"),
        ("return {'headline': 'Two'}", "no `title`"),
        ("item.title = ['Two']", "`title` cannot be"),
    ],
)
def test_a_lost_item_fails_the_crawl_and_is_fetched_again(source, line, cause):
    pipeline(source, "if item.title == 'Two':", f"    {line}", "return item")
    assert cause in source.crawl(status=1)
    assert source.titles() == ([] if source.name == "a" else ["One", "Three"])  # a list is whole or nothing
    pipeline(source, "return item")
    source.crawl()
    assert source.titles() == sorted(TITLES)


def test_a_pipeline_that_raises_on_one_item_leaves_the_last_good_data(source):
    source.crawl()
    pipeline(source, "if item.title == 'Two':", "    raise RuntimeError", "return item")
    source.crawl(status=1)
    assert source.titles() == sorted(TITLES)


def test_a_pipeline_that_always_raises_shows_in_the_status(source):
    pipeline(source, "raise RuntimeError('no luck')")
    source.crawl(status=1)
    assert source.state()["cause"] == "pipeline"


def test_what_is_dropped_is_never_stored_or_exported(source):
    pipeline(source, "if item.title == 'One':", "    raise DropItem('not wanted')", "return item")
    for _ in range(3):
        assert sorted(one["title"] for one in source.exported()) == ["Three", "Two"]
        assert source.titles() == ["Three", "Two"]


def test_a_304_changes_nothing_twice_and_is_still_exported(source):
    pipeline(source, "item.title += '!'", "return item")
    once = sorted(f"{title}!" for title in TITLES)
    for _ in range(3):
        assert sorted(one["title"] for one in source.exported()) == once
        assert source.titles() == once
    assert "if-none-match" in source.site.hits[-1].headers


def test_a_new_pipeline_sees_what_has_not_changed(source):
    source.crawl()
    pipeline(source, "item.title = item.title.upper()", "return item")
    source.crawl()
    assert source.titles() == SHOUTED


def test_unchanged_copies_stay_out_of_the_export_of_what_is_due(source):
    source.configure(revisit=0.05)
    source.site.routes = {path: route.answer for path, route in source.site.routes.items()}  # no 304
    pipeline(source, "note(item.title)", "return ItemAdapter(item).asdict() | {'title': item.title.upper()}")
    assert [len(source.exported("-a", "mode=due")) for _ in range(2)] == [3, 0]
    assert len(source.notes()) == 6


def test_a_crawl_with_storage_turned_off_only_exports(source):
    off = ["hotspider.pipelines.snapshots.SnapshotPipeline", "hotspider.pipelines.pages.PagePipeline"]
    setting = f"ITEM_PIPELINES={json.dumps(dict.fromkeys(off))}"
    assert sorted(one["title"] for one in source.exported("-s", setting)) == sorted(TITLES)
    assert source.stored() == []


def test_a_crawl_that_scrapy_closes_early_stores_what_it_exported(source):
    exported = source.exported("-s", "CLOSESPIDER_ITEMCOUNT=1")
    assert exported
    assert sorted(one["title"] for one in exported) == source.titles()


def test_text_that_a_pipeline_removes_is_not_kept_for_diffs(project, serve):
    site = OneSite(project, serve())
    site.configure()
    site.site.routes["/"] = "<title>One</title><p>Call 555-0100</p>"
    pipeline(site, "item.text = item.text.replace('555-0100', '(number)')", "return item")
    site.crawl()
    site.site.routes["/"] += "<p>today</p>"
    site.crawl()
    assert "today" in site.stored()[0]["changes"][0]["diff"]
    assert "555-0100" not in str(site.stored())


def test_each_list_gets_its_own_items(project, serve):
    site = serve({f"/{n}": hot_list(*(f"{n}-{row}" for row in range(5))) for n in range(8)})
    for n in range(8):
        configure(project, f"l{n}", f"{site.url}/{n}", concurrency=8)
    lists = OneList(project, site)
    lists.name = "trending"
    pipeline(lists, "await asyncio.sleep(0.01)", "return {'title': item.title}")
    lists.crawl("-s", "CONCURRENT_ITEMS=3")
    for n in range(8):
        assert sorted(*snapshots(project, f"l{n}")) == [f"{n}-{row}" for row in range(5)]


def test_what_is_taken_out_of_a_text_is_not_left_in_its_markdown(serve, project):
    source = OneSite(project, serve())
    source.configure()
    pipeline(source, "item.text = item.text.replace('link', 'x')", "return item")
    source.crawl("-o", str(export := project.folder / "out.jsonl"))
    pages = [*source.stored(), *map(json.loads, export.read_text().splitlines())]
    assert [page["markdown"] for page in pages] == ["x x"] * 6
