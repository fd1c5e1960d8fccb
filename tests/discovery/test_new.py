import json

import pytest
import yaml

from hotspider.demo.server import Answer
from hotspider.errors import HotspiderError, UsageError
from tests.discovery.drafting import RIVALS
from tests.discovery.pieces import CHINESE, PEOPLE, TITLES, each, records
from tests.discovery.shapes import NO_LISTS, PLAIN, SHAPES
from tests.fetching.browser.pages import page

CARDS = SHAPES["cards"][0]
SHOW = "then(reply => reply.json()).then(data => add(data.items.map(item => item.title)))"


def keys_of(project, name="board"):
    return yaml.safe_load((project.config_dir / f"{name}.yaml").read_text("utf-8"))


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "saved page.html").write_text(text, encoding)
        return "--file", tmp_path / "saved page.html"

    return save


def test_a_new_source_can_be_crawled_at_once(hotspider, project, serve):
    site = serve({"/hot": CARDS})
    assert TITLES[0] in hotspider("new", "board", f"{site.url}/hot")
    assert (project.config_dir / "board.yaml").read_text().splitlines() == [
        "title: The Daily Board",
        f"url: {site.url}/hot",
        "rows: div.card",
        "fields:",
        "  title: h3 a",
        "  url: h3 a::attr(href)",
        "  heat: span.views",
        "  published: span",
        "min_rows: 6",
    ]
    project.crawl_here("board")
    assert [entry["title"] for entry in project.db.entries.find(sort=[("rank", 1)])] == TITLES


@pytest.mark.parametrize(("robots", "pages"), [("", 2), ("Disallow: /older", 1)])
def test_the_next_page_is_kept_only_if_it_can_be_read(hotspider, project, serve, robots, pages):
    routes = {
        "/robots.txt": f"User-agent: *\n{robots}",
        "/": f"<ul>{each(PLAIN, stop=10)}</ul><a href=/older>Next</a>",
        "/older": f"<ul>{each(PLAIN, start=10)}</ul>",
    }
    hotspider("new", "board", serve(routes).url)
    assert [entry["title"] for entry in json.loads(hotspider("try", "board", "--json"))] == TITLES[
        : 10 * pages
    ]


def test_a_doubt_is_said_and_a_runner_up_can_be_chosen(hotspider, project, saved):
    arguments = ("http://localhost/", *saved(RIVALS))
    said = hotspider("new", "board", *arguments)
    assert "may be the wrong list" in said and "--choose 2 has 20 entries" in said
    assert "may be the wrong list" not in hotspider("new", "other", *arguments, "--choose", 2)
    assert keys_of(project)["rows"] != keys_of(project, "other")["rows"]


def test_a_column_is_added_by_example(hotspider, project, saved):
    said = hotspider("new", "board", "http://localhost/", *saved(CARDS), "--column", f"by={PEOPLE[2]}")
    assert keys_of(project)["fields"]["by"] == "a.kicker"
    assert "may be the wrong list" not in said


def test_the_ajax_call_behind_a_shell_becomes_the_source(hotspider, project, serve):
    unseen = Answer.json({"hot": records(CHINESE)})
    routes = {"/api": Answer.json({"items": records()}), "/suggest": unseen}
    site = serve({"/": page(f"fetch('/suggest'); fetch('/api?q={{{{env.HOME}}}}').{SHOW}"), **routes})
    hotspider("new", "board", site.url)
    keys = keys_of(project)
    assert (keys["url"], keys["rows"], "render" in keys) == (
        f"{site.url}/api?q=%7B%7Benv.HOME%7D%7D",
        "items",
        False,
    )


def test_an_ajax_call_that_needs_its_page_is_captured(hotspider, project, serve):
    def api(hit):
        return Answer.json({"items": records()}) if "x-signature" in hit.headers else Answer(status=403)

    site = serve({"/": page(f"fetch('/api', {{headers: {{'X-Signature': '1'}}}}).{SHOW}"), "/api": api})
    hotspider("new", "board", site.url)
    assert keys_of(project)["render"] == {"capture": "/api"}
    assert [entry["title"] for entry in json.loads(hotspider("try", "board", "--json"))] == TITLES


def test_a_page_behind_a_scripted_cookie_is_rendered(hotspider, project, serve):
    wall = Answer("<script>document.cookie = 'pass=1'; location.reload()</script>", status=412)
    hotspider("new", "board", serve({"/": lambda hit: CARDS if "cookie" in hit.headers else wall}).url)
    assert (keys_of(project)["render"], keys_of(project)["rows"]) == ("auto", "div.card")


def test_a_page_without_a_list_gives_its_feed(hotspider, project, serve):
    link = "<link rel=alternate type=application/rss+xml href=/feed><p>Welcome"
    site = serve({"/": link, "/feed": SHAPES["rss whose items share a link"][0]})
    hotspider("new", "board", site.url)
    assert (keys_of(project)["url"], keys_of(project)["format"]) == (f"{site.url}/feed", "feed")


def test_robots_txt_is_obeyed(hotspider, project, serve):
    site = serve({"/robots.txt": "User-agent: *\nDisallow: /", "/": CARDS})
    with pytest.raises(HotspiderError, match="forbids"):
        hotspider("new", "board", site.url)
    assert (site.targets(), list(project.config_dir.iterdir())) == ([], [])


def test_no_list_is_said_plainly_and_nothing_is_written(hotspider, project, saved):
    with pytest.raises(HotspiderError, match=r"Found no list .* --example"):
        hotspider("new", "board", "http://localhost/", *saved(NO_LISTS["block page"]))
    assert not list(project.config_dir.iterdir())


@pytest.mark.parametrize("file", ["board.yaml", "board.YML", "news/board.yml"])
def test_a_file_is_never_overwritten_or_shadowed(hotspider, project, saved, file):
    (project.config_dir / "news").mkdir()
    (project.config_dir / file).write_text("half: written")
    with pytest.raises(UsageError, match=f"{file} exists"):
        hotspider("new", "board", "http://localhost/", *saved(CARDS))
    assert (project.config_dir / file).read_text() == "half: written"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["../board", "http://localhost/"], "cannot be called"),
        (["trending", "http://localhost/"], "cannot be called"),
        (["board", "file:///page.html"], "Expected an http or https URL"),
        (["board", "http://localhost/", "--encoding", "klingon"], "expected an encoding"),
        (["board", "http://localhost/", "--column", "price"], "--column takes"),
        (["board", "http://localhost/", "--choose", "9"], "--choose is 9"),
    ],
)
def test_bad_arguments_are_named(hotspider, saved, arguments, message):
    with pytest.raises(UsageError, match=message):
        hotspider("new", *arguments, *saved(CARDS))


def test_without_a_config_folder_it_says_to_make_one(hotspider, saved, monkeypatch, tmp_path):
    monkeypatch.delenv("HOTSPIDER_CONFIG_DIR")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UsageError, match="hotspider init"):
        hotspider("new", "board", "http://localhost/", *saved(CARDS))


def test_the_encoding_of_a_mislabelled_page_is_asked_for_and_kept(hotspider, project, saved):
    arguments = ("board", "http://localhost/", *saved("<meta charset=utf-8>" + SHAPES["forum"][0], "gbk"))
    with pytest.raises(HotspiderError, match="--encoding"):
        hotspider("new", *arguments)
    assert CHINESE[0] in hotspider("new", *arguments, "--encoding", "gbk")
    assert keys_of(project)["encoding"] == "gbk"
