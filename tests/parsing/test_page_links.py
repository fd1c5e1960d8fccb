import pytest

from hotspider.parsing.page import MAX_LINKS
from tests.parsing.site_pages import SITE, parse, paths


def test_links_are_absolute_and_listed_once():
    page = parse("""<a href="a#1">a</a> <a href=" a ">a</a> <a href="#top"></a> <a href="?p=2"></a>
        <a name=x></a> <a href="mailto:a@b"></a>
        <a href=/ad rel="external NoFollow"></a> <map><area href="../map"></map>
        <iframe src="/inner"></iframe> <link rel=next href=/2> <link rel=stylesheet href=/s> <img src=/i>""")
    assert paths(page) == ["/docs/a", "/docs/page.html?p=2", "/map", "/inner", "/2"]
    assert set(page.links.values()) == {""}


def test_frames():
    assert paths(parse("<frameset><frame src=menu.html></frameset>")) == ["/docs/menu.html"]


@pytest.mark.parametrize(("base", "path"), [("/other/", "/other/a"), ("file:///etc/", "/docs/a")])
def test_base(base, path):
    page = parse(f'<base target=_top><base href="{base}"><link rel=canonical href=a><a href=a></a>')
    assert (paths(page), page.canonical) == ([path], SITE + path)


def test_a_rendered_site_has_routes_and_navigations():
    html = '<a href="#/a"></a><a href="/#!/b"></a><a href="#c"></a>'
    page = parse(html, navigations=(f"{SITE}/moved", "file:///a"), render=True)
    assert paths(page) == ["/docs/page.html#/a", "/#!/b", "/moved"]
    assert paths(parse(html)) == ["/docs/page.html", "/"]


@pytest.mark.parametrize(
    ("head", "headers", "keys"),
    [
        ("<meta charset=gb2312>", {}, {}),
        ("", {"content-type": "text/html; charset=GBK"}, {}),
        ("", {}, {"encoding": "gbk"}),
        ("<meta name=keywords content=今天的热点新闻，都在这个页面上>", {}, {}),
    ],
)
def test_a_gbk_page_has_gbk_queries(head, headers, keys):
    page = parse(f'{head}<title>朱镕基</title><a href="/s?q=热点"></a>'.encode("gbk"), headers, **keys)
    assert (page.title, paths(page)) == ("朱镕基", ["/s?q=%C8%C8%B5%E3"])


def test_anchors_are_kept_for_a_focus():
    page = parse(
        '<a href=/a>Event <b>loop</b></a> <a href=/a#x><img alt="Tasks"></a>', focus={"keywords": "a"}
    )
    assert page.links == {f"{SITE}/a": "Event loop Tasks"}


@pytest.mark.parametrize(
    ("meta", "header", "noindex", "nofollow"),
    [
        ('name=ROBOTS content="NOINDEX,follow"', "", True, False),
        ("name=hotspider content=none", "", True, True),
        ("name=googlebot content=none", "", False, False),
        ('name=robots content="max-image-preview: none"', "max-image-preview: none", False, False),
        ("", "nofollow", False, True),
        ("", "otherbot: noindex, nofollow", False, False),
        ("", "otherbot: nofollow\nHotSpider: noindex", True, False),
        ("", "unavailable_after: Fri, 25 Jun 2027 15:00:00 PST, noindex", True, False),
    ],
)
def test_robots_directives(meta, header, noindex, nofollow):
    page = parse(f"<meta {meta}><a href=/a>a</a>", {"x-robots-tag": header})
    assert (page.noindex, not page.links) == (noindex, nofollow)


@pytest.mark.parametrize(
    ("content", "target"),
    [("0; URL='/new'", f"{SITE}/new"), ("5,next", f"{SITE}/docs/next"), ("30", None), ("30;", None),
     ("30; url=", None), ("0;url=file:///a", None)],
)  # fmt: skip
def test_meta_refresh(content, target):
    assert parse(f'<meta http-equiv=Refresh content="{content}">').refresh == target


def test_a_refresh_for_readers_without_scripts_is_not_followed():
    assert parse('<noscript><meta http-equiv=refresh content="0;url=/no-js"></noscript>').refresh is None


def test_links_past_the_limit_are_left_out_and_counted():
    page = parse("".join(f"<a href=/{number}></a>" for number in range(MAX_LINKS + 1)))
    assert (len(page.links), page.links_left_out) == (MAX_LINKS, 1)
