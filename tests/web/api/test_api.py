import re

import feedparser
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.project import ROOT
from tests.web.stocked import OLD_STORY, STORY


def items(server, name, **parameters):
    response = server.get(f"/api/v1/{name}", **parameters)
    assert response.status_code == 200, response.text
    return response.json()["items"]


def test_paging_gives_every_item_once(server):
    names, path = [], "/api/v1/sources?limit=2"
    while path:
        answer = server.get(path).json()
        names, path = names + [one["name"] for one in answer["items"]], answer["next"]
    assert names == ["a", "b", "manual", "old/年鉴", "wall"]


def test_lists_have_movement_and_a_past(server):
    (hot_list,) = items(server, "boards", tag="news")
    assert [entry["movement"] for entry in hot_list["entries"]] == ["rising", "falling", "new"]
    past = server.get("/api/v1/boards/old/年鉴?at=2024-03-02T00:45+08:00").json()
    assert past["entries"][0]["title"] == OLD_STORY


@pytest.mark.parametrize("comma", [",", ", ", "，", "、"])
def test_names_and_tags_have_commas_between(server, comma):
    def chosen(**parameters):
        return {one["source"] for one in items(server, "boards", **parameters)}

    assert chosen(tag=f"news{comma}town") == chosen(sources=f"a{comma}b") == {"a", "b"}


def test_a_story_leads_to_its_ranks_and_an_entry_to_its_history(server):
    (story,) = items(server, "events", min_sources=2)
    assert (story["title"], sorted(story["sources"])) == (STORY, ["a", "b"])
    ranks = server.get(f"/api/v1/events/{story['id']}").json()["ranks"]
    assert [point["rank"] for point in ranks["a"]] == [2, 1]
    (entry,) = items(server, "history", q="大橋", sources="a")
    assert [point["rank"] for point in server.get(f"/api/v1/history/{entry['id']}").json()["points"]] == [
        2,
        1,
    ]


def test_pages_are_searched_in_chinese_and_have_diffs(server):
    assert items(server, "pages", q="隧道") == items(server, "pages", q=".*") == []
    (page,) = items(server, "pages", q="长度")
    assert items(server, "pages", q="長度 大橋") == [page]
    (change,) = server.get(f"/api/v1/pages/{page['id']}").json()["changes"]
    assert "-大桥的长度是900米。\n+大桥的长度是950米。" in change["diff"]


def test_alerts_and_status(server):
    assert [alert["title"] for alert in items(server, "alerts", watch="bridge")].count(STORY) == 1
    status = {row["source"]: (row["status"], row["cause"]) for row in items(server, "status")}
    assert (status["a"], status["wall"]) == (("ok", None), ("failing", "too_few_rows"))


@pytest.mark.parametrize("path", ["/api/v1/sources", "/api/v1/status", "/sources", "/metrics"])
def test_a_sources_url_is_not_shown(server, path):
    assert "s3cret" not in server.get(path).text


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("events?limit=201", 422, "200"),
        ("events?offset=100001", 422, "100000"),
        ("events?since=soon", 400, "not a time"),
        ("events?since=1h&until=2h", 400, "empty"),
        ("events?sources=wal", 404, "Did you mean `wall`"),
        ("events?tag=nwes", 404, "There is no tag `nwes`. Did you mean `news`"),
        ("boards?tag=news,tehc", 404, "There is no tag `tehc`"),
        ("events/none", 404, "no such story"),
        ("boards/wall", 404, "No snapshot"),
        ("boards/%00", 404, "no list"),
        ("history?q=" + "x" * 201, 400, "200"),
        ("pages?q=" + "x" * 201, 422, "200"),
    ],
)
def test_bad_requests_say_why(server, path, status, words):
    response = server.get(f"/api/v1/{path}")
    assert (response.status_code, words in response.text) == (status, True)


@pytest.mark.parametrize("name", ["events", "boards/a", "watches/bridge"])
def test_feeds_are_atom_with_titles_as_text(server, name):
    feed = feedparser.parse(server.get(f"/feeds/{name}.atom").content)
    assert (feed.bozo, feed.version) == (False, "atom10")
    titles = {entry.title[:8]: entry.title_detail.type for entry in feed.entries}
    assert titles[STORY[:8]] == titles["<script>"] == "text/plain"
    assert len({entry.id for entry in feed.entries}) == len(feed.entries)


def test_a_feed_links_only_to_the_web(server):
    text = server.get("/feeds/boards/old/年鉴.atom").text
    assert "http://old.example/1" in text and "javascript:" not in text


def test_prometheus_reads_the_metrics(server):
    families = text_string_to_metric_families(server.get("/metrics").text)
    values = {(one.name, *one.labels.values()): one.value for family in families for one in family.samples}
    assert (values["hotspider_source_up", "a"], values["hotspider_source_up", "wall"]) == (1, 0)
    assert (values["hotspider_source_failures", "wall"], values["hotspider_documents", "pages"]) == (2, 1)


def test_every_route_parameter_and_metric_is_in_the_manual(server):
    manual = (ROOT / "docs/server.md").read_text()
    paths = server.get("/openapi.json").json()["paths"]
    operations = [operation for route in paths.values() for operation in route.values()]
    names = {one["name"] for operation in operations for one in operation.get("parameters", [])}
    metrics = re.findall(r"# TYPE (\w+)", server.get("/metrics").text)
    assert [word for word in (*paths, *metrics) if word not in manual] == []
    assert [name for name in names if not re.search(rf"[`{{]{name}\b", manual, re.IGNORECASE)] == []


def test_an_entry_that_has_just_arrived_has_a_story(project, serve, empty_server):
    site = serve()
    project.write("a", f"url: {site.url}/\nrows: li\nfields: {{title: .}}\ndelay: 0")
    for title in (OLD_STORY, STORY):
        site.routes["/"] = f"<li>{title}</li>"
        project.crawl_here()
        (entry,) = empty_server.get("/api/v1/boards/a").json()["entries"]
        assert empty_server.get(f"/api/v1/events/{entry['id']}").json()["title"] == title
