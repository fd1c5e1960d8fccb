import gzip
import json
import threading
from datetime import UTC, datetime

import pytest

from hotspider.demo.server import Answer
from hotspider.errors import Cause
from hotspider.query import QueryError
from tests.parsing.pdfs import make_pdf

PAGE = """<h2><a href="/one" class="top">First <b>bold</b> story</a></h2>
<h2><a href="two">第二</a></h2><p>Plain"""
RSS = """<rss xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:slash="urn:slash"><channel><title>Blog</title>
<item><title>Tea & cake</title><dc:creator>Baker</dc:creator><category>a</category><category>b</category>
<guid isPermaLink="false">1</guid><comments>http://c/</comments><slash:comments>4</slash:comments><empty/></item>
</channel></rss>"""
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom"><entry><title>A</title><link href="/a"/></entry></feed>"""


def test_html(serve, rows):
    site = serve({"/": PAGE})

    def page(keys, fields="*"):
        return rows(f"select {fields} from html where url=@url {keys}", url=site.url)

    assert page("and xpath='//h2/a'") == [
        {"href": "/one", "class": "top", "b": "bold", "content": "First story"},
        {"href": "two", "content": "第二"},
    ]
    assert page("and css='a.top' and flatten=true", "content") == [{"content": "First bold story"}]
    assert page("and xpath='//a/@href'") == [{"content": "/one"}, {"content": "two"}]
    assert page("and xpath='count(//a)'") == [{"content": 2}]
    assert page("and compat='html5'", "p, url") == [{"p": "Plain", "url": site.url}]
    assert rows("select href from html(1,1) where url=@url and css='a'", url=site.url) == [{"href": "two"}]
    with pytest.raises(QueryError, match="not valid XPath"):
        page("and xpath='//a['")
    assert site.targets() == ["/"]


def test_a_rendered_page(serve, rows):
    site = serve(
        {"/": "<body><script>setTimeout(() => document.body.innerHTML = '<p>late</p>', 50)</script>"}
    )
    statement = "select * from html where url=@url and css='p'"
    assert rows(statement + " and wait_for='p'", url=site.url) == [{"content": "late"}]


def test_charset(serve, rows):
    site = serve({"/": Answer("<p>今日热点新闻排行榜".encode("gbk"), type="text/html")})
    assert rows("select p from html where url=@url and charset='gbk'", url=site.url) == [
        {"p": "今日热点新闻排行榜"}
    ]


def test_feeds_have_yqls_shape(serve, ask, rows):
    feed = {"version": "https://jsonfeed.org/version/1.1", "items": [{"id": "1", "title": "J"}]}
    rss, atom, json_feed = (serve({"/": body}).url for body in (RSS, ATOM, Answer.json(feed)))
    assert rows("select * from rss where url=@url", url=rss) == [
        {
            "title": "Tea & cake",
            "creator": "Baker",
            "category": ["a", "b"],
            "guid": {"isPermaLink": "false", "content": "1"},
            "comments": ["http://c/", "4"],
            "empty": None,
        }
    ]
    assert rows("select link.href from atom where url=@url", url=atom) == [{"link": {"href": "/a"}}]
    mixed = ask("select title from feed where url in (@urls)", urls=[rss, atom, json_feed])
    assert [(row.name, row.fields["title"]) for row in mixed.rows] == [
        ("item", "Tea & cake"),
        ("entry", "A"),
        ("item", "J"),
    ]
    for key in ("itemPath='rss.channel.item'", "itemPath='channel.item'", "xpath='//item[dc:creator]'"):
        assert rows(f"select creator from xml where url=@url and {key}", url=rss) == [{"creator": "Baker"}]
    assert rows("select channel.title as t from xml where url=@url", url=rss) == [{"t": "Blog"}]


def test_json(serve, rows):
    data = {"groups": [{"items": [{"n": 1}, {"n": 2}]}, {"items": [{"n": 3}]}], "words": ["a", "b"]}
    whole, array = serve({"/": Answer.json(data)}).url, serve({"/": Answer.json([{"n": 1}, {"n": 2}])}).url
    statement = "select * from json where url=@url and itemPath=@path"
    assert rows("select * from json where url=@url", url=whole) == [data]
    assert rows(statement, url=whole, path="json.groups.items") == [{"n": 1}, {"n": 2}, {"n": 3}]
    assert rows(statement, url=whole, path="groups.1.items") == [{"n": 3}]
    assert rows(statement, url=whole, path="words") == [{"content": "a"}, {"content": "b"}]
    assert rows(statement, url=whole, path="absent") == []
    assert rows(statement, url=array, path="json.json") == [{"n": 1}, {"n": 2}]
    assert rows("select n from json where url=@url and n > 1", url=array) == [{"n": 2}]


@pytest.mark.parametrize(
    "text", ['city,people\nOslo,9\n"Rome",10\n', "\ufeffcity;people\r\nOslo;9\r\n\r\nRome;10"]
)
def test_csv(serve, rows, text):
    url = serve({"/": Answer(text, type="text/csv")}).url
    assert rows("select * from csv where url=@url limit 1", url=url) == [{"col0": "city", "col1": "people"}]
    assert rows("select city from csv where url=@url and header=true and people > 9", url=url) == [
        {"city": "Rome"}
    ]
    assert rows("select * from csv where url=@url and columns='a, b' | tail(1)", url=url) == [
        {"a": "Rome", "b": "10"}
    ]


def test_pdf(serve, rows):
    url = serve({"/": Answer(make_pdf(["Cover"], ["Report"]), type="application/pdf")}).url
    assert rows("select * from pdf where url=@url and text like '%report%'", url=url) == [
        {"page": 2, "text": "Report"}
    ]


def test_a_sitemap_index_is_followed_with_a_sub_select(serve, rows):
    urls = b"<urlset><url><loc>http://a.invalid/1</loc><lastmod>2026-01-02</lastmod></url></urlset>"
    child = serve({"/s.gz": gzip.compress(urls)})
    index = serve({"/": f"<sitemapindex><sitemap><loc>{child.url}/s.gz</loc></sitemap></sitemapindex>"})
    statement = "select loc, lastmod from sitemap where url in (select loc from sitemap where url=@url)"
    assert rows(statement, url=index.url) == [
        {"loc": "http://a.invalid/1", "lastmod": datetime(2026, 1, 2, tzinfo=UTC)}
    ]


def test_a_sub_selects_links_are_fetched_at_once_and_answered_in_order(serve, rows):
    all_asked = threading.Barrier(3, timeout=20)

    def page(hit):
        all_asked.wait()
        return f"<h1>{hit.path}</h1>"

    far = [serve({"/far": page}).url + "/far", serve({"/away": page}).url + "/away"]
    links = ["near", *far, "near", "mailto:a@example.org", "file:///etc/hostname", "javascript:void(0)"]
    index = serve({"/a/": "".join(f"<a href='{link}'>x</a>" for link in links), "/a/near": page})
    links_of_index = "select href from html where url=@url and css='a'"
    statement = f"select content from html where css='h1' and url in ({links_of_index})"
    assert rows(statement, url=index.url + "/a/") == [
        {"content": text} for text in ("/a/near", "/far", "/away")
    ]


def test_one_bad_url_does_not_spoil_the_rest(serve, ask):
    forbidden = serve({"/robots.txt": "User-agent: *\nDisallow: /", "/": "[]"})
    bodies = ("[1]", Answer(status=404), "<html>Log in", json.dumps([0]).replace("0", "[" * 300 + "]" * 300))
    answer = ask(
        "select * from json where url in (@urls)",
        urls=[*(serve({"/": b}).url for b in bodies), forbidden.url],
    )
    assert answer.records() == [{"content": 1}]
    causes = [fetch.error and fetch.error.cause for fetch in answer.fetches]
    assert causes == [None, Cause.HTTP, Cause.UNREADABLE, Cause.TOO_LARGE, Cause.ROBOTS]
    assert forbidden.targets() == []


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("select * from html", "Cannot find required keys in where clause; expecting: url"),
        ("select * from html where url like @url", "url is a key of html"),
        ("select * from html where url=@url and (css='a' or href='b')", "css is a key of html"),
        ("select * from html where url=@url and css='a' and xpath='//a'", "only one of xpath and css"),
        ("select * from html where url=@url and render='maybe'", "true or false"),
        ("select * from html where url=@url and charset='rot13'", "no charset"),
        ("select * from html where url='file:///etc/hostname'", "http or https"),
        ("select * from html where url='data:text/html,x' and render=true", "http or https"),
        ("select * from htlm where url=@url", "No definition found for Table htlm. Did you mean html?"),
    ],
)
def test_a_mistake_costs_the_site_nothing(serve, ask, statement, message):
    site = serve()
    with pytest.raises(QueryError, match=message):
        ask(statement, url=site.url)
    assert site.hits == []
