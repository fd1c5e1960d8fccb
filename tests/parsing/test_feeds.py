import json
from datetime import UTC, datetime

import feedparser
import pytest

from hotspider.errors import SourceError
from tests.lists.support import entries, extraction, titles

FEED = "format: feed\n"
FEEDS = {
    "rss": """<rss xmlns:d="http://purl.org/dc/elements/1.1/"><channel><title>Feed</title><item>
        <title>A &amp;amp; B</title><link>/a</link><guid isPermaLink="false">1</guid>
        <d:creator>Desk</d:creator>
        <pubDate>Thu, 01 Jan 2026 08:00:00 +0800</pubDate><description><![CDATA[<p>Text</p>]]></description>
        <enclosure url="http://example.test/a.mp3"/></item></channel></rss>""",
    "rdf": """<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://purl.org/rss/1.0/"
        xmlns:dc="http://purl.org/dc/elements/1.1/"><channel/><item r:about="1"><title>A &amp; B</title>
        <link>/a</link><dc:date>2026-01-01</dc:date><dc:creator>Desk</dc:creator><description>Text</description>
        <enclosure url="http://example.test/a.mp3"/></item></r:RDF>""",
    "atom": """<a:feed xmlns:a="http://www.w3.org/2005/Atom" xml:base="/"><a:entry><a:id>1</a:id>
        <a:title type="html">&lt;b>A&lt;/b> &amp;amp; B</a:title><a:link rel="enclosure" href="a.mp3"/>
        <a:link href="a"/><a:updated>2026-01-01T00:00:00Z</a:updated><a:summary>Text</a:summary>
        <a:author><a:name>Desk</a:name><a:uri>/desk</a:uri></a:author></a:entry></a:feed>""",
    "json": """{"items": [{"id": 1, "title": "A & B", "url": "/a", "date_published": "2026-01-01T00:00:00Z",
        "content_html": "<p>Text</p>", "authors": [{"name": "Desk"}],
        "attachments": [{"url": "/a.mp3"}]}]}""",
}


def rss(*items):
    return f"<rss><channel>{''.join(f'<item>{item}</item>' for item in items)}</channel></rss>"


@pytest.mark.parametrize("body", FEEDS.values(), ids=FEEDS)
def test_every_kind_of_feed_gives_the_same_entry(body):
    [entry] = entries(FEED, body)
    assert (entry.title, entry.url, entry.key) == ("A & B", "http://example.test/a", "1")
    assert entry.published == datetime(2026, 1, 1, tzinfo=UTC)
    assert entry.extra == {"summary": "Text", "author": "Desk", "enclosure": "http://example.test/a.mp3"}


def test_a_title_keeps_its_angle_brackets_and_a_missing_one_is_the_summary():
    body = rss("<title>Vec&lt;T&gt; &amp;copy</title>", "<description>Only this</description>", "<title/>")
    assert titles(FEED, body) == ["Vec<T> &copy", "Only this"]


def test_entries_that_share_a_link_are_told_apart_by_key():
    body = rss("<title>a</title><link>/feed</link>", "<title>b</title><link>/feed</link>")
    assert "set `key`" in extraction(f"{FEED}\nkey: url", body).explanation[1]
    assert [entry.key for entry in entries(FEED + "key: title", body)] == ["a", "b"]


def test_an_unclosed_tag_loses_no_item():
    assert titles(FEED, rss("<title>a</title><description>x<br>y</description>", "<title>b</title>")) == [
        "a",
        "b",
    ]


def test_fields_add_to_a_feeds_own():
    body = rss("<title>a</title><link>/a</link><slash:comments>7</slash:comments>")
    [entry] = entries(FEED + "fields: {heat: 'slash:comments', url: nothing}", body)
    assert (entry.heat, entry.url) == (7, "http://example.test/a")


@pytest.mark.parametrize("body", ["<html><body>Blocked</body></html>", '{"error": 403}'])
def test_a_page_is_not_a_feed(body):
    with pytest.raises(SourceError, match="not an RSS"):
        entries(FEED, body)


def test_the_reference_feeds(reference):
    lines = (reference / "feeds/expected.jsonl").read_text().splitlines()
    assert len(lines) == 40
    for case in map(json.loads, lines):
        body = (reference / "feeds" / case["file"]).read_bytes()
        found = extraction(FEED, body)
        assert found.matched == case["entry_count"], case["file"]
        if case["first_title"]:
            assert found.entries[0].title == " ".join(case["first_title"].split())
        if theirs := [
            item for item in feedparser.parse(body).entries if item.get("title") or item.get("summary")
        ]:
            for entry, item in zip(found.entries, theirs, strict=True):
                assert entry.title == (" ".join(item.get("title", "").split()) or entry.title)
