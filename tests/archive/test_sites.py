"""`hotspider reparse` for a site."""

from hotspider.demo.server import Answer
from tests.sites.pages import configure, page, stored


def test_pages_get_a_new_field_from_their_last_copy_with_no_request_and_no_change(serve, project):
    site = serve({"/": page("/a", "/b"), "/a": page(text="<b>5</b>"), "/b": page(text="<b>7</b>")})
    keys = {"warc": project.folder / "warc", "revisit": "1ms"}
    configure(project, site, **keys)
    project.crawl_here("site")
    site.routes |= {"/a": page(text="<b>6</b>"), "/b": Answer(status=404)}
    project.crawl_here("site")
    site.hits.clear()
    configure(project, site, fields="{price: b}", **keys)
    before = list(project.db.pages.find({}, {"rewritten_at": 0}))
    assert "to be mended: 2" in project.hotspider("reparse", "site", "--dry-run").stdout
    assert list(project.db.pages.find({}, {"rewritten_at": 0})) == before
    assert [one["fields"] for one in project.json("reparse", "site") if one["fields"]] == [{"price": 1}] * 2
    assert stored(project, "extra") == {"/": {}, "/a": {"price": "6"}, "/b": {"price": "7"}}
    assert [one | {"extra": {}} for one in project.db.pages.find({}, {"rewritten_at": 0})] == before
    assert ({one["outcome"] for one in project.json("reparse", "site")}, site.hits) == ({"unchanged"}, [])
