"""Yahoo's own examples, and clients written for Yahoo's service, against local stand-ins."""

import json
import os
import subprocess

import pytest

from hotspider.demo.server import Answer
from tests.project import ROOT

HEADLINES = (
    'select * from html where url="http://finance.yahoo.com/q?s=yhoo" '
    """and xpath='//div[@id="yfi_headlines"]/div[2]/ul/li/a'"""
)
CATS = 'select * from flickr.photos.search where text="Cat" and api_key="your key here" limit 10'
QUOTES = """<div id="yfi_headlines"><div><ul><li><a href="/menu">Menu</a></ul></div>
<div><ul><li><a href="/up">Shares rise</a><li><a href="/down">Shares fall</a></ul></div></div>"""
ITEMS = "".join(f"<item><title>{title}</title><link>/{title}</link></item>" for title in "bca")


@pytest.fixture
def feed(serve):
    return serve({"/": f"<rss><channel>{ITEMS}</channel></rss>"}).url


def test_the_headlines_example_runs_as_written(server, serve, monkeypatch):
    proxy = serve({"http://probe.invalid/": "<p>by proxy", "http://finance.yahoo.com/q?s=yhoo": QUOTES})
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", "")
    # A name that cannot resolve proves that everything goes to the stand-in, before a real name is used.
    assert server.query("select p from html where url='http://probe.invalid/'")["count"] == 1
    assert proxy.targets() == ["http://probe.invalid/robots.txt", "http://probe.invalid/"]
    assert server.query(HEADLINES)["results"] == {
        "a": [{"href": "/up", "content": "Shares rise"}, {"href": "/down", "content": "Shares fall"}]
    }


def test_the_flickr_example_runs_as_written(project, server, serve):
    photo = {
        "owner": "1@N00",
        "secret": "ab",
        "server": "2",
        "farm": 3,
        "ispublic": 1,
        "isfriend": 0,
        "isfamily": 0,
    }
    photos = [{"id": str(n), "title": f"Cat {n}", **photo} for n in range(25)]
    flickr = serve({"/services/rest/": Answer.json({"photos": {"page": 1, "photo": photos}, "stat": "ok"})})
    project.write("flickr.photos.search", f"extends: flickr.photos.search\nurl: {flickr.url}/services/rest/")
    query = server.query(CATS, diagnostics="true")
    assert [row["title"] for row in query["results"]["photo"]] == [f"Cat {n}" for n in range(10)]
    assert query["results"]["photo"][0].items() >= {"id": "0", "owner": "1@N00", "secret": "ab"}.items()
    asked = {"method": "flickr.photos.search", "text": "Cat", "api_key": "your key here"}
    assert flickr.hits[-1].query.items() >= asked.items()
    assert "your" not in json.dumps(query)


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::SyntaxWarning")
def test_myql(server, feed, monkeypatch):
    monkeypatch.setattr("logging.basicConfig", lambda **_: None)  # importing myql turns on DEBUG for everyone
    import myql

    monkeypatch.setattr(myql.YQL, "PUBLIC_URL", server.yql_url)
    monkeypatch.setenv("no_proxy", "*")

    def results(response):
        return response.json()["query"]["results"]

    by_title = [{"sort": [("field", "title"), ("descending", "true")]}]
    selected = myql.MYQL().select("rss", ["title"], limit=2, func_filters=by_title).where(["url", "=", feed])
    assert results(selected) == {"item": [{"title": "c"}, {"title": "b"}]}
    client = myql.MYQL(diagnostics=True)
    client.set({"feed": feed})
    selected = client.select("rss", remote_filter=(1, 2)).where(
        ["url", "=", "@feed"], ["title", "IN", ("a", "b")]
    )
    assert results(selected) == {"item": {"title": "a", "link": "/a"}}
    assert "html" in results(myql.MYQL().show_tables())["table"]
    assert results(myql.MYQL().desc("rss"))["table"]["name"] == "rss"
    assert b"<title>b</title>" in myql.MYQL(format="xml").select("rss").where(["url", "=", feed]).content


def test_npm_yql(server, feed):
    def ask(statement, **variables):
        command = ["node", ROOT / "tests/clients/ask.js", server.yql_url, statement, json.dumps(variables)]
        environment = {**os.environ, "NO_PROXY": "*"}
        return json.loads(
            subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True, timeout=60).stdout
        )

    answer = ask("select title from rss where url=@feed limit 1", feed=feed)
    assert (answer["error"], answer["body"]["query"]["results"]) == (None, {"item": {"title": "b"}})
    assert ask("select * from weather.forecast")["error"] == "No definition found for Table weather.forecast"
