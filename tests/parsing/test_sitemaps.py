import gzip
from datetime import UTC, datetime

import pytest

from hotspider.errors import Cause, SourceError
from hotspider.parsing import sitemaps
from hotspider.parsing.sitemaps import SitemapEntry, read_sitemap

SITE = "https://example.org"
NOON = datetime(2026, 1, 2, 12, tzinfo=UTC)


def urlset(entries, encoding="UTF-8"):
    head = f'<?xml version="1.0" encoding="{encoding}"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">'
    return f"{head}{entries}</urlset>".encode(encoding)


def read(body):
    return list(read_sitemap(body, f"{SITE}/s.xml?from=1"))


def paths(body):
    return [entry.url.removeprefix(SITE) for entry in read(body)]


ENTRY = """<url><image:image><image:loc>/a.png</image:loc></image:image><loc> /热 </loc>
<priority>0.8</priority><lastmod>2026-01-02T20:00+08:00</lastmod><changefreq>Daily</changefreq></url>"""
PLAIN = urlset(ENTRY)


@pytest.mark.parametrize(
    "body",
    [PLAIN, gzip.compress(PLAIN), gzip.compress(gzip.compress(PLAIN)), b"\xef\xbb\xbf\r\n" + PLAIN,
     b"<b>Warning</b>: deprecated\n" + PLAIN, urlset(ENTRY, "UTF-16"), urlset(ENTRY, "GBK"), PLAIN[:-9]],
    ids=["plain", "gzip", "gzip twice", "BOM", "warning", "UTF-16", "GBK", "unclosed"],
)  # fmt: skip
def test_a_sitemap_is_read_by_its_bytes(body):
    assert read(body) == [SitemapEntry(f"{SITE}/%E7%83%AD", False, NOON, "daily", 0.8)]


@pytest.mark.parametrize(
    "body", [b"", b" \n", gzip.compress(b"", mtime=0), urlset(""), urlset("<url><loc/></url>")]
)
def test_empty_is_no_crash(body):
    assert read(body) == []


def test_an_index():
    body = b"<sitemapindex><sitemap><loc>/1.xml.gz</loc></sitemap></sitemapindex>"
    assert read(body) == [SitemapEntry(f"{SITE}/1.xml.gz", is_sitemap=True)]


@pytest.mark.parametrize(
    "body",
    [
        b"<rss><channel><link>/</link><item><link>/a</link>"
        b"<pubDate>Fri, 02 Jan 2026 12:00:00 GMT</pubDate></item>",
        b'<feed><link href="/"/><entry><link rel="edit" href="/e"/><link href="/a"/>'
        b"<updated>2026-01-02T12:00:00Z</updated></entry></feed>",
    ],
)
def test_feeds(body):
    assert read(body) == [SitemapEntry(f"{SITE}/a", lastmod=NOON)]


def test_bad_values_lose_only_themselves():
    entries = "<url><loc>file:///a</loc></url><url><loc>/b</loc><lastmod>0000-00-00</lastmod><priority>nan</priority></url>"
    assert read(urlset(entries)) == [SitemapEntry(f"{SITE}/b")]


@pytest.mark.parametrize("form", ["/{}?a=1&amp;b=2", "/{}?a=1&b=2", "<![CDATA[/{}?a=1&b=2]]>"])
def test_ampersands_survive_in_every_chunk(form):
    entries = "".join(f"<url><loc>{form.format(number)}</loc></url>" for number in range(6000))
    assert paths(urlset(entries)) == [f"/{number}?a=1&b=2" for number in range(6000)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text(encoding):
    lines = "".join(f"{SITE}/{number}\r\n" for number in range(6000))
    assert paths(f"# pages\n{lines}".encode(encoding)) == [f"/{number}" for number in range(6000)]


def test_entities_are_never_expanded(tmp_path):
    (tmp_path / "secret").write_text("swordfish")
    body = f"""<!DOCTYPE urlset [<!ENTITY a SYSTEM "{(tmp_path / "secret").as_uri()}"><!ENTITY b "laugh">]>
        <urlset><url><loc>/&a;&b;</loc></url></urlset>"""
    assert paths(body.encode()) == ["/&a;&b;"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"<!doctype html><html><body>Not found", Cause.UNREADABLE),
        (gzip.compress(PLAIN)[:-20], Cause.UNREADABLE),
        (urlset("<a>" * 100), Cause.TOO_LARGE),
        (gzip.compress(gzip.compress(urlset(" " * 2_000_000))), Cause.TOO_LARGE),
    ],
    ids=["a page", "cut gzip", "deep", "gzip bomb"],
)
def test_refusals(body, cause, monkeypatch):
    monkeypatch.setattr(sitemaps, "MAX_SITEMAP_SIZE", 1 << 20)
    with pytest.raises(SourceError, match=r"s\.xml") as raised:
        read(body)
    assert raised.value.cause == cause
