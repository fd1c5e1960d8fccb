import json

import pytest

from hotspider.demo.server import Answer
from hotspider.errors import HotspiderError
from hotspider.fetching import runtime
from hotspider.items import Entry, Snapshot, utc_now
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.store import open_store
from tests.discovery.pieces import ASIDES, CHINESE, TITLES
from tests.discovery.shapes import NO_LISTS, SHAPES
from tests.fetching.browser.pages import page

CARDS = SHAPES["cards"][0]
CONFIG = """\
# Ask Chiyo before changing this.
url: {url}/
delay: 0  # it is our own server
rows: li.story
fields:
  title: b  # bold
  url: a::attr(href)
  by: a.kicker
"""


def remember(project, titles):
    async def save():
        now = utc_now()
        entries = [
            Entry(source="board", rank=n, key=t, title=t, fetched_at=now) for n, t in enumerate(titles, 1)
        ]
        async with open_store(project.options) as store:
            await Snapshots(store).save([Snapshot("board", now, entries)])

    runtime.run(save())


def titles_now(hotspider):
    return [entry["title"] for entry in json.loads(hotspider("try", "board", "--json"))]


def test_only_what_broke_is_changed_and_only_when_accepted(hotspider, project, serve):
    before = CONFIG.format(url=serve({"/": CARDS}).url)
    path = project.write("board", before)
    remember(project, TITLES[5:])
    with pytest.raises(HotspiderError, match="Nothing was changed"):
        hotspider("repair", "board", input="n\n")
    assert path.read_text() == before
    output = hotspider("repair", "board", input="y\n")
    assert "-rows: li.story\n+rows: div.card\n" in output
    assert "15 of these titles were in the last good list" in output
    assert path.read_text() == before.replace("li.story", "div.card").replace("title: b", "title: h3 a")
    assert "nothing to repair" in hotspider("repair", "board")


@pytest.mark.parametrize(
    ("last", "titles"), [(ASIDES[:8], ASIDES), (CHINESE, TITLES)], ids=["known", "turned over"]
)
def test_the_last_good_titles_choose_the_list_if_any_remain(hotspider, project, serve, last, titles):
    project.write("board", CONFIG.format(url=serve({"/": CARDS}).url))
    remember(project, last)
    output = hotspider("repair", "board", "--yes")
    assert ("None of these titles" in output) == (last is CHINESE)
    assert titles_now(hotspider)[: len(titles)] == titles


@pytest.mark.parametrize(
    "route",
    [SHAPES["next.js"][0], SHAPES["json feed"][0], page(f"add({TITLES})", "<p>").replace("ul", "ol")],
    ids=["embedded", "feed", "scripted"],
)
def test_a_site_that_changed_its_format_is_followed(hotspider, project, serve, route):
    path = project.write("board", CONFIG.format(url=serve({"/": route}).url))
    remember(project, TITLES)
    hotspider("repair", "board", "--yes")
    assert titles_now(hotspider) == TITLES
    assert "# it is our own server" in path.read_text()


def test_a_moved_ajax_call_is_captured_again(hotspider, project, serve):
    site = serve({"/": page("load('/v2/hot')"), "/v2/hot": Answer.json(TITLES)})
    keys = "delay: 0\nformat: json\nrender: {capture: v1/hot, timeout: 3s}\nfields: {title: '@'}\n"
    path = project.write("board", f"url: {site.url}\n{keys}")
    remember(project, TITLES)
    hotspider("repair", "board", "--yes")
    assert "render: {capture: /v2/hot, timeout: 3s}" in path.read_text()


def test_a_windows_file_that_extends_a_bundled_source_is_repaired(hotspider, project, tmp_path):
    (saved := tmp_path / "saved.html").write_text(CARDS)
    (path := project.config_dir / "board.yaml").write_bytes(
        "# 我的\r\nextends: github\r\n".encode("utf-8-sig")
    )
    hotspider("repair", "board", "--yes", "--file", saved)
    assert path.read_bytes().startswith("# 我的\r\nextends: github\r\nrows: div.card\r\n".encode())
    entries = json.loads(hotspider("try", "board", "--json", "--file", saved))
    assert [entry["title"] for entry in entries] == TITLES


def test_a_selector_that_now_finds_the_wrong_link_is_replaced(hotspider, project, serve):
    path = project.write("board", CONFIG.format(url=serve({"/": SHAPES["table without classes"][0]}).url))
    hotspider("repair", "board", "--yes")
    assert "url: td:nth-of-type(3) a::attr(href)" in path.read_text()


def test_a_wall_repairs_nothing(hotspider, project, serve):
    before = CONFIG.format(url=serve({"/": NO_LISTS["furniture"]}).url)
    path = project.write("board", before)
    remember(project, TITLES)
    with pytest.raises(HotspiderError, match="Found no list"):
        hotspider("repair", "board", "--yes")
    assert path.read_text() == before


def test_a_price_that_broke_is_mended_too(hotspider, project, serve):
    site = serve({"/": CARDS.replace("</h3>", "</h3><b class=cost>$5</b>")})
    path = project.write("board", CONFIG.format(url=site.url) + "  price: i.old\n")
    hotspider("repair", "board", "--yes")
    assert "price: {select: b.cost, type: number}" in path.read_text()
