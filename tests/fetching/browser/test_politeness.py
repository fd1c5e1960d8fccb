import socket
from itertools import pairwise
from select import select

import pytest

from hotspider.demo.server import Answer
from hotspider.errors import Cause, SourceError
from hotspider.fetching import guard
from hotspider.fetching.browser import document, gate
from tests.fetching.browser.conftest import items_of
from tests.fetching.browser.pages import page

ROBOTS = {"/robots.txt": Answer("User-agent: *\nDisallow: /private", type="text/plain")}


def script(text, **headers):
    return Answer(text, type="text/javascript", headers=headers)


@pytest.mark.parametrize(
    "first", [Answer.redirect("/hop"), page("location = '/hop'")], ids=["http", "script"]
)
def test_a_redirect_to_a_disallowed_url_is_not_requested(browser, serve, first):
    site = serve({**ROBOTS, "/": first, "/hop": Answer.redirect("/private")})
    with pytest.raises(SourceError) as raised:
        browser.render(site.url)
    assert (raised.value.cause, site.targets()) == (Cause.ROBOTS, ["/", "/hop"])


def test_nothing_in_a_page_reaches_a_disallowed_url(browser, serve, caplog):
    calls = """fetch('/private/ajax'); fetch('/hop'); open('/private/popup'); blank.click();
        navigator.sendBeacon('/private/beacon'); new EventSource('/private/events');
        navigator.serviceWorker.register('/private/service.js'); new Worker('/worker.js');
        new SharedWorker('/worker.js'); add(['shown'])"""
    body = """<script src=/private/script.js></script><iframe src=/private/frame></iframe>
        <a id=blank target=_blank href=/private/tab></a><link rel=prefetch href=/private/next>
        <script type=speculationrules>{"prefetch": [{"urls": ["/private/guess"]}]}</script>"""
    routes = {"/hop": Answer.redirect("/private/hop"), "/worker.js": script("fetch('/private/worker')")}
    site = serve({**ROBOTS, **routes, "/": page(calls, body)})
    assert browser.items(site.url) == ["shown"]
    assert "/hop" in site.targets()
    assert not [target for target in site.targets() if "private" in target]
    assert "robots.txt forbids" in caplog.text


def test_a_disallowed_ajax_call_is_given_as_the_cause(browser, serve):
    site = serve({**ROBOTS, "/": page("load('/private/hot')")})
    with pytest.raises(SourceError, match=r"forbids .*/private/hot") as raised:
        browser.render(site.url, capture="hot")
    assert raised.value.cause is Cause.ROBOTS


def test_sockets_do_not_leave_the_browser(browser, serve):
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        stream, datagrams = (f"127.0.0.1:{each.getsockname()[1]}" for each in (tcp, udp))
        calls = f"""new WebSocket('ws://{stream}').onerror = () => setTimeout(add, 500, ['refused']);
            const peer = new RTCPeerConnection({{iceServers: [{{urls: 'stun:{datagrams}'}},
                {{urls: 'turn:{stream}?transport=tcp', username: 'a', credential: 'b'}}]}});
            peer.createDataChannel('x'); peer.setLocalDescription()"""
        site = serve({"/": page(calls, f"<link rel=preconnect href=http://{stream}>")})
        assert browser.items(site.url, wait_for="li") == ["refused"]
        assert select([tcp, udp], [], [], 0)[0] == []


def test_images_fonts_and_media_are_not_fetched(browser, serve):
    images = "".join(f"<img src=/{number}.png>" for number in range(20))
    style = (
        "@font-face { font-family: f; src: url(/f.woff) } body { font-family: f; background: url(/b.png) }"
    )
    body = f"{images}text<video src=/v.mp4 autoplay></video><link rel=stylesheet href=/s.css>"
    site = serve({"/": page("", body), "/s.css": Answer(style, type="text/css")})
    browser.render(site.url)
    assert site.targets() == ["/", "/s.css"]


def test_scripts_are_fetched_once_for_many_pages_if_they_may_be_cached(browser, serve):
    body = "<script src=/app.js></script><script src=/fresh.js></script>"
    app = script("add(['app'])", **{"Cache-Control": "max-age=600"})
    site = serve({"*": page("") + body, "/app.js": app, "/fresh.js": script(""), **ROBOTS})
    assert [browser.items(f"{site.url}/{path}", name="cached") for path in "ab"] == [["app"], ["app"]]
    assert (site.targets().count("/app.js"), site.targets().count("/fresh.js")) == (1, 2)


def test_every_page_load_waits_for_the_delay(browser, serve):
    site = serve({"/": Answer.redirect("/a"), "/a": page("location = '/b'"), "/b": "<li>end</li>"})
    assert browser.render(site.url, delay=0.5).url == f"{site.url}/b"
    assert all(later.at - earlier.at >= 0.49 for earlier, later in pairwise(site.hits))


def test_a_page_is_asked_for_again_after_retry_after(browser, serve):
    answers = iter([Answer(status=429, headers={"Retry-After": "1"}), Answer("<li>now</li>")])
    site = serve({"/": lambda hit: next(answers)})
    assert browser.items(site.url) == ["now"]
    assert site.hits[-1].at - site.hits[-2].at >= 1


def test_a_rate_limited_ajax_call_fails_the_render(browser, serve):
    site = serve({"/": page("add(['part']); load('/api')"), "/api": Answer(status=429)})
    with pytest.raises(SourceError) as raised:
        browser.render(site.url)
    assert raised.value.cause is Cause.RATE_LIMITED


def test_secrets_go_to_their_own_host_only(browser, serve):
    other = serve({"/api": Answer.json(["far"], headers={"Access-Control-Allow-Origin": "*"})})
    body = "<meta name=referrer content=unsafe-url>"
    site = serve({"/": page("load('/hop')", body), "/hop": Answer.redirect(f"{other.url}/api")})
    secret = {"headers": {"X-Key": "hush", "Cookie": "key=hush"}, "secrets": ("hush",)}
    reply = browser.render(f"{site.url}/?key=hush", request=secret)
    assert (items_of(reply), reply.url) == (["far"], f"{site.url}/?key=***")
    assert [(hit.headers["x-key"], hit.headers["cookie"]) for hit in site.hits[1:]] == [
        ("hush", "key=hush")
    ] * 2
    assert "hush" not in str(other.hits)


def test_the_address_guard_covers_what_a_page_asks_for(browser, serve, monkeypatch):
    inner = serve({"*": Answer.json(["secret"], headers={"Access-Control-Allow-Origin": "*"})})
    body = f"<script src={inner.url}/script></script><iframe src={inner.url}/frame></iframe>"
    routes = {"/hop": Answer.redirect(inner.url), "/leave": page(f"location = '{inner.url}'")}
    site = serve({"/": page(f"add(['own']); load('{inner.url}'); load('/hop')", body), **routes})
    # Only loopback is available, so one of its addresses plays the public site.
    monkeypatch.setattr(guard, "is_public", lambda address: address == site.server_address[0])
    assert browser.items(site.url, request={"public_only": True}) == ["own"]
    for path in ("/hop", "/leave"):
        with pytest.raises(SourceError) as raised:
            browser.render(site.url + path, request={"public_only": True})
        assert raised.value.cause is Cause.ADDRESS
    assert inner.hits == []


def test_a_page_cannot_steer_the_browser_to_a_file(browser, serve, tmp_path):
    (file := tmp_path / "own.html").write_text("<li>local</li>")
    site = serve(
        {"/": page(f"add(['web']); location = '{file.as_uri()}'"), "/hop": Answer.redirect(file.as_uri())}
    )
    reply = browser.render(site.url)
    assert (items_of(reply), reply.navigations) == (["web"], ())
    with pytest.raises(SourceError) as raised:
        browser.render(f"{site.url}/hop")
    assert raised.value.cause is Cause.REDIRECT


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("location.reload()", Cause.REDIRECT),
        ("for (let n = 0; n < 30; n++) fetch('/?' + n)", Cause.TOO_LARGE),
        ("add(['x'.repeat(9000)])", Cause.TOO_LARGE),
    ],
    ids=["reloads", "requests", "size"],
)
def test_a_page_past_a_limit_is_refused(browser, serve, monkeypatch, text, cause):
    monkeypatch.setattr(gate, "MOST_REQUESTS", 20)
    monkeypatch.setattr(document, "MOST_DOM_CHARACTERS", 8000)
    with pytest.raises(SourceError) as raised:
        browser.render(serve({"/": page(text)}).url)
    assert raised.value.cause is cause
