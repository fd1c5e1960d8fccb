"""What people type in a config: it is read as meant, or warned of with its line."""

import pytest

from hotspider.config.catalogue import load_catalogue, parse_source
from hotspider.config.files import bundled_folder
from hotspider.config.options import Options
from hotspider.errors import UsageError
from hotspider.trends.scope import typed_time

LIST = {"url": "http://h/hot", "rows": "li", "fields": "{title: a}"}
SITE = {"kind": "site", "start_urls": "http://h/"}


def text_of(base, **keys):
    return "".join(f"{key}: {value}\n" for key, value in {**base, **keys}.items())


@pytest.mark.parametrize(
    ("base", "key", "typed", "meant"),
    [
        (LIST, "url", "http://h/hot？a=1＆b＝2", "http://h/hot?a=1&b=2"),
        (LIST, "url", "“http://h：81/hot”", "http://h:81/hot"),
        (LIST, "url", "http://h/hot。", "http://h/hot"),
        (LIST, "url", "http://h/wiki/你好？", "'http://h/wiki/你好？'"),
        (LIST, "rows", "ul　li", "ul li"),
        (LIST, "rows", "ul。hot ＞ li", "ul.hot > li"),
        (LIST, "rows", "li[title=“热：”]", "'li[title=\"热：\"]'"),
        (LIST, "fields", "{title: a, url: 'a：：attr（href）'}", "{title: a, url: 'a::attr(href)'}"),
        (LIST, "tags", "news, tech", "[news, tech]"),
        (LIST, "tags", "新闻，科技、“体育”", "[新闻, 科技, 体育]"),
        (LIST, "ignore_params", "a,b", "[a, b]"),
        (SITE, "deny", "[“/private/”, ‘/tmp/’]", "[/private/, /tmp/]"),
        (SITE, "deny", "/a/, /b{1,2}/", "[/a/, '/b{1,2}/']"),
        (SITE, "allow", "/item？id=.*？。html", "'/item\\?id=.*?.html'"),
        (SITE, "start_urls", "http://h/a, http://h/b？c=1", "[http://h/a, 'http://h/b?c=1']"),
        (SITE, "changes", "{within: main　p}", "{within: main p}"),
    ],
)
def test_a_plain_typo_is_read_as_meant(base, key, typed, meant):
    assert parse_source(text_of(base, **{key: typed}), "a") == parse_source(
        text_of(base, **{key: meant}), "a"
    )


def test_a_texts_own_punctuation_stays():
    fields = "{title: {select: 名称（全）, regex: '“(.+)”：'}}"
    source = parse_source(text_of({"url": "http://h/你好？"}, format="csv", fields=fields), "a")
    assert (source.url, str(source.fields["title"][0])) == ("http://h/你好？", "`名称（全）` /“(.+)”：/")


@pytest.mark.parametrize(
    ("base", "keys", "line", "words"),
    [
        (LIST, {"fields": "\n  title: a\n  URL: b"}, 5, "Write `url`"),
        (LIST, {"follow": "{url: 'http://h/', fields: {Heat: b}}"}, 4, "Write `heat`"),
        (LIST, {"fields": "{title: {select: a, regex: '(.*？)!'}}"}, 3, "full-width"),
        (LIST, {"url": "http://h/hot。html"}, 1, "`。` is full-width"),
        (SITE, {"fields": "{Title: h1}"}, 3, "Write `title`"),
        (SITE, {"focus": "{keywords: 'cats, dogs'}"}, 3, "one keyword"),
    ],
)
def test_a_doubtful_typo_is_a_warning_with_its_line(tmp_path, base, keys, line, words):
    (tmp_path / "a.yaml").write_text(text_of(base, **keys))
    catalogue = load_catalogue(tmp_path)
    assert catalogue.find("a")
    assert [(typo.line, words in typo.message) for typo in catalogue.warnings] == [(line, True)]


def test_no_bundled_source_has_a_typo():
    assert load_catalogue(bundled_folder()).warnings == []


def test_a_typo_shows_in_check_and_in_status(project):
    project.write("a", text_of(LIST, fields="{title: a, Heat: b}"))
    assert "a.yaml:3: fields.Heat:" in project.hotspider("check").stdout
    assert project.json("status")[0]["status"] == "degraded"


@pytest.mark.parametrize("typed", ["7", "2025", "１２", "1.5", "202512", "1767225600"])
def test_a_bare_number_for_a_time_is_refused(typed):
    with pytest.raises(UsageError, match="is not a time"):
        typed_time(typed, Options().zone)
