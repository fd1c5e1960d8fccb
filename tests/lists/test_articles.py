"""`article` on a list, and the summaries that come of it, from the crawl to each place that shows them."""

import json
import threading
from datetime import UTC, timedelta

import pytest
import requests
from lxml import etree

from hotspider.config.catalogue import load_catalogue
from hotspider.demo.server import Answer
from hotspider.errors import SourceError
from hotspider.items import utc_now
from hotspider.mcp.lines import story_line
from hotspider.messages import Reply
from hotspider.parsing.articles import check_link, opening_of
from hotspider.parsing.page import read_content
from hotspider.reports.wording import Wording
from hotspider.stories.reading import top_stories
from hotspider.trends.retention import forget_before
from hotspider.trends.scope import recent_period
from hotspider.watches.briefings import write_briefing
from hotspider.watches.trials import dry_run
from hotspider.web.dashboard.drafts import Controls
from tests.web.server import running_server

TITLE = "Harbour bridge closes for repairs"
OPENING = "The harbour bridge closed on Monday, after engineers found a crack in one of its <steel> girders."
REST = "Ferries will run every ten minutes until it opens again, and the council will waive the fares. "
OWN = "Growers in the valley picked a third more apples than in any year before."


def article(title=TITLE, head=""):
    opening = OPENING.replace("<", "&lt;")
    return (
        f"<title>{title}</title>{head}<nav><a href='/'>Home</a></nav><article><h1>{title}</h1>"
        f"<p>{opening}</p><p>{REST * 2}</p><p>{REST * 4} Zeppelins are not planned.</p></article>"
    )


def publish(project, site, *rows, more="article: true"):
    """Each row is a title, a link and perhaps a summary."""
    site.routes["/list"] = Answer.json([dict(zip(("t", "u", "s"), row, strict=False)) for row in rows])
    fields = "{title: t, url: u, summary: {json: s, default: ''}}"
    project.write("news", f"url: {site.url}/list\nformat: json\nfields: {fields}\ndelay: 0\n{more}")


def outcomes(project):
    return {one["rank"]: one.get("article", {}) for one in project.db.entries.find()}


def test_an_article_is_read_once_and_shown_everywhere(project, serve, cli, db, no_delay):
    site, hook = serve({"/a": article()}), serve({"*": "ok"})
    rows = [(TITLE, "/a"), ("Apple harvest breaks all records", "/b", OWN), ("Far down the list today", "/c")]
    publish(project, site, *rows, more="article: {max_rank: 2}")
    notify = f"kind: watch\nnotify: {hook.url.replace('http', 'json')}"
    project.write("by_title", f"{notify}/title\nmatch: bridge")
    project.write("by_summary", f"{notify}/summary\nmatch: {{any: [girders, growers], fields: summary}}")
    project.write("by_text", f"{notify}/text\nmatch: zeppelins")
    project.crawl_here()
    project.crawl_here()

    assert site.targets() == ["/list", "/a", "/b", "/list"]
    assert outcomes(project)[2]["problem"] == "The page answers HTTP 404."
    assert not project.db.sources.find_one()["warnings"]
    sent = [(hit.path, json.loads(hit.body)["message"]) for hit in hook.hits]
    assert [OPENING in text for path, text in sent if path == "/title"] == [True]
    told = "".join(text for path, text in sent if path == "/summary")
    assert told.count(OPENING) == told.count(OWN) == 1 and "summary:" not in told
    assert project.db.alerts.count_documents({"watch": "by_text"}) == 0

    first, second, third = cli("events", "--json")
    assert first["summary"].startswith(OPENING) and (second["summary"], third["summary"]) == (OWN, None)
    assert [page["url"] for page in cli("search", "zeppelins", "--json")] == [f"{site.url}/a"]
    for arguments in (["report", "r.md"], ["report", "r.html"], ["export", "e.csv"]):
        cli(*arguments)
        written = (project.folder / arguments[-1]).read_text()
        assert "engineers found a crack" in written and OWN in written
    with running_server(project.options) as server:
        for path in ("/", f"/stories/{first['id']}", "/boards/news", "/alerts", "/search?q=bridge"):
            assert "one of its &lt;steel&gt; girders" in server.get(path).text, path
        assert "Zeppelins" in server.get(f"/pages/{first['entries'][0]['id']}").text
        for path in ("events", "boards/news", "watches/by_title"):
            brief, full = (server.get(f"/feeds/{path}.atom", full=full).content for full in (False, True))
            assert etree.fromstring(brief).findtext(".//{*}summary").startswith(OPENING)
            assert b"Zeppelins" in full and b"Zeppelins" not in brief

    day = db.call(recent_period)
    story, catalogue = db.call(top_stories, day)[1], load_catalogue(project.config_dir)
    assert story_line(2, story, Wording("en", UTC)).endswith(f'summary "{OWN}"')
    briefing = db.call(write_briefing, catalogue, catalogue.watches["by_title"], day, marks_new=False)
    assert OPENING in briefing.text and "its &lt;steel&gt; girders" in briefing.html

    assert db.call(dry_run, catalogue.watches["by_text"], catalogue, day) == []
    db.call(forget_before, utc_now() + timedelta(seconds=1))
    assert project.db.pages.count_documents({}) == 0 and cli("search", "zeppelins", "--json") == []


def test_a_link_that_leaves_the_source_is_guarded(project, serve, cli):
    other = serve({"*": article()})
    site = serve({"/robots.txt": "User-agent: *\nDisallow: /closed", "*": article()})
    site.routes |= {"/out": Answer.redirect(f"{other.url}/b"), "/moved": Answer.redirect("/new")}
    links = [f"{other.url}/a", "/out", "/closed", "/moved"]
    publish(project, site, *((TITLE, link) for link in links), more="article: true\nheaders: {X-Key: sesame}")
    project.crawl_here()

    found = outcomes(project)
    assert all("private" in found[rank]["problem"] for rank in (1, 2)) and not other.hits
    assert "robots.txt" in found[3]["problem"] and "/closed" not in site.targets()
    assert found[4]["opening"].startswith(OPENING) and site.hits[-1].headers["x-key"] == "sesame"

    cli("forget", "news", "--url", "/new$", "--yes")
    assert outcomes(project)[4].keys() == {"read_at"}


def test_a_storys_page_fetches_its_articles_and_no_secret_leaves(project, serve, cli, no_delay):
    other = serve({"*": article()})
    site = serve(
        {"/out": Answer(status=302, headers={"Location": f"{other.url}/a", "Set-Cookie": "s=sesame"})}
    )
    publish(project, site, (TITLE, "/out"), more="headers: {X-Key: sesame}")
    project.crawl_here()
    page = f"/stories/{cli('events', '--json')[0]['id']}"

    with running_server(project.options) as server:
        assert requests.post(f"{server.url}{page}/articles", timeout=60).status_code in (403, 405)
    with running_server(project.options, edit=True) as server:
        assert "Fetch the articles" in server.get(page).text
        assert (
            "No article" in requests.post(f"{server.url}{page}/articles", timeout=60).text and not other.hits
        )
    with running_server(project.options, allow_private=True, edit=True) as server:
        shown = requests.post(f"{server.url}{page}/articles", timeout=60).text
    assert "engineers found a crack" in shown and "Full text" in shown and "Fetch the articles" not in shown
    assert other.targets() == ["/a"] and "sesame" not in str(other.hits)


def test_an_article_that_hangs_holds_up_neither_its_list_nor_its_alert(project, serve, monkeypatch):
    monkeypatch.setattr("hotspider.lists.articles.TIMEOUT", 600)
    monkeypatch.setattr("hotspider.watches.watcher.ARTICLE_SECONDS", 0.5)
    ended = threading.Event()
    site, hook = serve({"/a": lambda hit: ended.wait(100) and ""}), serve({"*": "ok"})
    publish(project, site, (TITLE, "/a"), more="article: true\nrevisit: 0.5s\ntimeout: 10m")
    project.write("bridge", f"kind: watch\nmatch: bridge\nnotify: {hook.url.replace('http', 'json')}")

    def has_gone_on():
        return hook.hits and "/a" in site.targets() and project.db.snapshots.count_documents({}) > 3

    project.crawl_here(mode="forever", until=has_gone_on)
    ended.set()
    assert TITLE in json.loads(hook.hits[0].body)["message"] and not project.db.sources.find_one()["failures"]


@pytest.mark.parametrize(
    ("url", "html", "problem"),
    [
        ("https://s.weibo.com/weibo?q=bridge", article(), "search"),
        ("https://a.test/find?term=Harbour+bridge+closes+for+repairs", article(), "search"),
        ("https://a.test/1", article(f"Search results for {TITLE}"), "search"),
        ("https://www.bilibili.com/video/BV1", article(), "video"),
        ("https://a.test/1", article(head='<meta property="og:type" content="video.other">'), "video"),
        (
            "https://a.test/1",
            f"<title>{TITLE}</title><p>Please enable JavaScript and cookies. {REST}",
            "no article",
        ),
        ("https://a.test/1", f"<title>Our town</title><p>{REST * 3}", "does not tell"),
    ],
    ids=lambda value: value[:12],
)
def test_what_is_no_article_gives_no_summary(url, html, problem):
    with pytest.raises(SourceError, match=problem):
        check_link(url, TITLE)
        opening_of(read_content(Reply(url=url, body=html.encode())), TITLE)


@pytest.mark.parametrize(("text", "is_on"), [("url: x", False), ("kind: site", True)])
def test_the_editors_switch_starts_as_the_default_is(text, is_on, tmp_path):
    controls = Controls(f"{text}\n", tmp_path)
    assert controls.shown("flag", "article") is is_on
    assert f"article: {not is_on}".lower() in controls.applied({"flag:article": [str(not is_on)]})
