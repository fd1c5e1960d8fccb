import json

import pytest
import yaml

from hotspider.demo.server import Answer
from hotspider.errors import HotspiderError, UsageError
from tests.browser.pages import page
from tests.discovery.pieces import CHINESE, TITLES, records
from tests.discovery.shapes import NO_LISTS, SHAPES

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
        "min_rows: 6",
    ]
    project.crawl_here("board")
    assert [entry["title"] for entry in project.db.entries.find(sort=[("rank", 1)])] == TITLES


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
