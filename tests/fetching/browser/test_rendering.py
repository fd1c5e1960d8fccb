import json

import pytest

from hotspider.demo.server import Answer
from hotspider.errors import Cause, SourceError
from tests.fetching.browser.conftest import items_of
from tests.fetching.browser.pages import batches, endless, page


def test_an_ajax_list_is_read_and_its_responses_are_kept(browser, serve):
    site = serve({"/": page("load('/api')"), "/api": Answer.json(["one", "二"])})
    reply = browser.render(site.url)
    assert (items_of(reply), reply.rendered, reply.url) == (["one", "二"], True, f"{site.url}/")
    assert [(each.url, json.loads(each.body)) for each in reply.ajax] == [(f"{site.url}/api", ["one", "二"])]
    assert all("hotspider/" in hit.headers["user-agent"] for hit in site.hits)


def test_content_behind_a_timer_is_awaited_but_a_chain_of_timers_is_not(browser, serve):
    script = """setTimeout(add, 700, ['late']); setTimeout(add, 60000, ['never']);
        (function tick() { document.title = Date.now(); setTimeout(tick, 20) })()"""
    assert browser.items(serve({"/": page(script)}).url) == ["late"]


def test_wait_for_outlasts_a_page_that_seems_at_rest(browser, serve):
    site = serve({"/": page("const once = setInterval(() => { clearInterval(once); add(['late']) }, 700)")})
    assert browser.items(site.url, wait_for="//li") == ["late"]


def test_a_selector_that_never_matches_is_named(browser, serve):
    with pytest.raises(SourceError, match=r"waited 2s for `ol\.hot` to match") as raised:
        browser.render(serve({"/": page("")}).url, wait_for="ol.hot", timeout=2)
    assert raised.value.cause is Cause.TIMEOUT


def test_an_error_page_is_returned_without_waiting_for_the_selector(browser, serve):
    site = serve({"/": Answer("<h1>Gone</h1>", status=404)})
    assert browser.render(site.url, wait_for="li").status == 404


@pytest.mark.parametrize(("most", "pages"), [(10, 3), (1, 2)])
def test_load_more_is_clicked_until_nothing_comes(browser, serve, most, pages):
    script = "let number = 0; const next = () => load('/api?page=' + number++); next()"
    body = "<button onclick='next()'>More</button><div style='position: fixed; inset: 0'>Cookies?</div>"
    site = serve({"/": page(script, body), "/api": batches(3)})
    assert len(browser.items(site.url, click="button:contains(More)", max_clicks=most)) == 2 * pages


@pytest.mark.parametrize("style", ["", "ul { height: 300px; overflow: auto }"], ids=["window", "pane"])
def test_infinite_scroll_is_followed_to_its_end(browser, serve, style):
    script = """let number = 0; const next = () => load('/api?page=' + number++); next();
        addEventListener('scroll', next, true)"""
    site = serve({"/": page(script, f"<style>li {{ height: 900px }} {style}</style>"), "/api": batches(3)})
    assert browser.items(site.url, scroll=True) == ["0a", "0b", "1a", "1b", "2a", "2b"]


def test_a_captured_response_replaces_the_page(browser, serve):
    script = "load('/other').then(() => load('/api/hot', {method: 'POST', body: '签名'}))"
    site = serve({"/": page(script), "/other": Answer.json([]), "/api/hot": Answer.json(["<b>热"])})
    reply = browser.render(site.url, capture="api/h.t")
    assert (json.loads(reply.body), reply.media_type, reply.rendered) == (
        ["<b>热"],
        "application/json",
        False,
    )
    assert (reply.url, site.hits[-1].body.decode()) == (f"{site.url}/", "签名")


@pytest.mark.parametrize("status", [200, 403])
def test_a_page_that_sets_a_cookie_by_script_is_passed_once(browser, serve, status):
    wall = Answer("<script>document.cookie = 'pass=1'; location.reload()</script>", status=status)
    site = serve({"/": lambda hit: "<li>in</li>" if hit.headers.get("cookie") == "pass=1" else wall})
    reply = browser.render(site.url, name=f"walled{status}")
    assert (reply.status, items_of(reply), site.targets()) == (200, ["in"], ["/", "/"])
    assert browser.items(site.url, name=f"walled{status}") == ["in"]
    assert len(site.targets()) == 3


def test_sources_do_not_share_cookies(browser, serve):
    site = serve({"/": Answer.json([], headers={"Set-Cookie": "id=7; HttpOnly"})})
    for name in ("first", "second", "first"):
        browser.render(site.url, name=name)
    assert [hit.headers.get("cookie") for hit in site.hits[1:]] == [None, None, "id=7"]


@pytest.mark.parametrize("type", ["application/json", "text/html"])
def test_json_is_not_wrapped_in_a_page(browser, serve, type):
    site = serve({"/": Answer('{"a": "<b>1</b>"}', type=type)})
    assert browser.render(site.url).body == b'{"a": "<b>1</b>"}'


def test_a_page_without_a_type_may_use_dialogs_and_workers(browser, serve):
    script = "alert(1); new Worker('/worker.js').onmessage = event => add(event.data)"
    worker = Answer("fetch('/api').then(reply => reply.json()).then(postMessage)", type="text/javascript")
    site = serve({"/": Answer(page(script), type=None), "/worker.js": worker, "/api": Answer.json(["one"])})
    assert browser.items(site.url, wait_for="li") == ["one"]


def test_a_gbk_page_comes_back_as_utf8(browser, serve):
    site = serve({"/": Answer("<meta charset=gb2312><li>朱镕基</li>".encode("gbk"), type="text/html")})
    assert browser.items(site.url) == ["朱镕基"]


def test_a_page_that_never_finishes_loading_gives_what_it_has(browser, serve):
    body = "<script>add(['there'])</script><script src='/slow.js'></script>"
    site = serve({"/": page("") + body, "/slow.js": endless(type="text/javascript")})
    assert browser.items(site.url, timeout=6) == ["there"]


@pytest.mark.parametrize("route", [endless(b"<li>"), page("while (true);")], ids=["drips", "spins"])
def test_a_page_that_never_yields_meets_the_deadline_and_is_closed(browser, serve, route):
    with pytest.raises(SourceError) as raised:
        browser.render(serve({"/": route}).url, timeout=1)
    assert raised.value.cause is Cause.TIMEOUT
    assert not browser.chromium.browser.contexts
