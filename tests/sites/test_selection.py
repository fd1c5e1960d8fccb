import pytest

from hotspider.parsing.page import ParsedPage
from hotspider.sites import mime
from hotspider.sites.links import Focuser, SiteBounds
from hotspider.sites.mime import PAGES_TO_TRUST, MimePolicy
from tests.parsing.site_pages import SITE, site


@pytest.mark.parametrize(
    ("url", "reason"),
    [
        ("http://www.example.org/docs/a", None),
        (f"{SITE}/%E6%96%B0%E9%97%BB/1", None),
        (f"{SITE}/docs/node.js", None),
        (f"{SITE}/docs/view?file=a.zip", None),
        ("https://blog.example.org/docs/a", "off-site"),
        ("https://example.org:8443/docs/a", "off-site"),
        ("https://example.org@other.example/docs/a", "off-site"),
        (f"{SITE}/shop", "not allowed"),
        (f"{SITE}/docs/old/a", "denied"),
        (f"{SITE}/docs/a.ZIP?v=1", "file type"),
        (f"{SITE}/docs/a.pdf", "file type"),
    ],
)
def test_scope(url, reason):
    assert SiteBounds(site(allow=["/docs/", "/新闻/"], deny="/old/")).refusal(url) == reason


@pytest.mark.parametrize(
    ("keys", "name"),
    [
        ({"scholarly": True}, "a.pdf"),
        ({"mime_types": "application/pdf"}, "a.pdf"),
        ({"mime_types": "image/*"}, "a.webp"),
    ],
)
def test_a_wanted_file_is_fetched_without_asking(keys, name):
    assert SiteBounds(site(**keys)).refusal(f"{SITE}/{name}") is None
    assert not MimePolicy(site(**keys)).needs_head(f"{SITE}/{name}")


def test_media_types():
    policy = MimePolicy(site(mime_types="Text/*"))
    assert [policy.accepts(kind) for kind in ("text/csv", "", "image/png")] == [True, True, False]


@pytest.mark.parametrize(
    ("path", "asks"),
    [("/", False), ("/about", False), ("/v1.2", False), ("/a.php?id=1", False), ("/profile/1", False),
     ("/download/a.html", False), ("/a.xyz", True), ("/download/7", True), ("/a.php?action=download", True)],
)  # fmt: skip
def test_head_is_only_for_urls_that_do_not_tell(path, asks):
    assert MimePolicy(site()).needs_head(SITE + path) == asks


def test_a_pattern_that_gave_a_binary_is_asked_about():
    policy = MimePolicy(site())
    policy.learn(f"{SITE}/blob/first", accepted=False)
    assert policy.needs_head(f"{SITE}/blob/second")
    assert not policy.needs_head(f"{SITE}/blog/second")


@pytest.mark.parametrize("form", ["/files/{}", "/people/ann.{}"])
def test_asking_stops_where_the_answers_are_pages(form):
    policy = MimePolicy(site())
    asked = 0
    for name in (first + second for first in "qwxyz" for second in "qwxyz"):
        asked += policy.needs_head(SITE + form.format(name))
        policy.learn(SITE + form.format(name), accepted=True)
    assert PAGES_TO_TRUST <= asked <= 10


def test_the_oldest_patterns_are_forgotten(monkeypatch):
    monkeypatch.setattr(mime, "MAX_PATTERNS", 2)
    policy = MimePolicy(site())
    for folder in "abc":
        policy.learn(f"{SITE}/{folder}/1", accepted=False)
    assert [policy.needs_head(f"{SITE}/{folder}/2") for folder in "abc"] == [False, True, True]


@pytest.mark.parametrize(
    ("keyword", "anchor", "matches"),
    [("coroutines", "A Coroutine", True), ("event loop", "event_loop", True), ("AI", "ＡＩ芯片", True),
     ("ai", "said the aide", False), ("sync", "asyncio", False),
     ("机器学习", "談機器學習", True), ("c++", "C++ 20", True)],
)  # fmt: skip
def test_keywords_match_as_people_mean_them(keyword, anchor, matches):
    assert (Focuser([keyword]).promise(f"{SITE}/1", anchor, 0) > 0) == matches


def test_the_host_and_the_extension_promise_nothing():
    assert Focuser(["html", "example"]).promise(f"{SITE}/a.html", "", 0) == 0


def test_each_clue_adds_to_a_promise():
    promise = Focuser(["茶"]).promise
    plain, telling = f"{SITE}/1", f"{SITE}/%E8%8C%B6"
    assert (
        0
        == promise(plain, "", 0.1)
        < promise(plain, "", 1)
        < promise(plain, "茶", 1)
        < promise(telling, "茶", 1)
        <= 1
    )


def test_relevance_grows_with_density_and_the_title():
    relevance = Focuser(["tea"]).relevance
    filler = "other words " * 500
    pages = [("", filler), ("", f"tea {filler}"), ("", "tea " * 50 + filler), ("Tea", "tea " * 50 + filler)]
    none, passing, dense, titled = (relevance(ParsedPage(title=title, text=text)) for title, text in pages)
    assert 0 == none < passing < dense < titled <= 1
