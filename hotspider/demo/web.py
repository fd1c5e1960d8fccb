"""The demo's sites, in the formats that real ones use, and the config files that read them."""

from html import escape
from importlib.resources import files
from pathlib import Path

from hotspider.demo.lists import DemoRow, rows_at, stories
from hotspider.demo.server import Answer, Hit, Route
from hotspider.items import utc_now

ROBOTS = "User-agent: *\nDisallow: /members/\n"


def routes() -> dict[str, Route]:
    articles: dict[str, Route] = {
        f"/story/{number}": _page(titles[2], f"<p>{escape(titles[3])}.</p><p>{escape(titles[0])}。</p>")
        for number, titles in enumerate(stories())
    }
    return {
        "/robots.txt": Answer(ROBOTS, type="text/plain"),
        "/": _front_page,
        "/search.json": _search,
        "/forum": _forum,
        "/news.xml": _news,
        "/links": _links,
        "/videos.csv": _videos,
        **articles,
    }


def write_configs(folder: Path, url: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for config in (files("hotspider.demo") / "configs").iterdir():
        text = config.read_text("utf-8").replace("http://demo.invalid", url)
        (folder / config.name).write_text(f"{text}proxy: false\n", "utf-8")  # a proxy cannot reach loopback


def _rows(source: str) -> list[DemoRow]:
    return rows_at(source, utc_now())


def _page(title: str, body: str) -> str:
    title = escape(title)
    return f"<!doctype html><title>{title}</title><h1>{title}</h1>{body}<footer>Made up.</footer>"


def _link(row: DemoRow) -> str:
    return f'<a href="/story/{row.story}">{escape(row.title)}</a>'


def _front_page(hit: Hit) -> str:
    headlines = "".join(f"<li>{_link(row)}</li>" for row in _rows("demo_news"))
    return _page(
        "The Mistport Gazette", f"<p>The next ferry leaves at {utc_now():%H:%M}.</p><ul>{headlines}</ul>"
    )


def _search(hit: Hit) -> Answer:
    words = [{"word": row.title, "id": row.story, "hot": str(row.heat)} for row in _rows("demo_search")]
    return Answer.json({"data": {"words": words}})


def _forum(hit: Hit) -> str:
    posts = "".join(f"<tr><td>{_link(row)}<td>{row.heat / 10000:.1f} 万热度" for row in _rows("demo_forum"))
    return _page("雾港论坛", f"<table class=posts>{posts}</table>")


def _news(hit: Hit) -> Answer:
    items = "".join(
        f"<item><title>{escape(row.title)}</title><link>/story/{row.story}</link></item>"
        for row in _rows("demo_news")
    )
    return Answer(
        f'<rss version="2.0"><channel><title>Gazette</title>{items}</channel></rss>', type="text/xml"
    )


def _links(hit: Hit) -> str:
    links = "".join(
        f"<li>{_link(row)} <small>{row.heat:,} points</small></li>" for row in _rows("demo_links")
    )
    return _page("Mistport Links", f"<ol>{links}</ol>")


def _videos(hit: Hit) -> Answer:
    lines = (f"{row.title},/story/{row.story},{row.heat}\n" for row in _rows("demo_videos"))
    return Answer("标题,链接,播放\n" + "".join(lines), type="text/csv; charset=utf-8")
