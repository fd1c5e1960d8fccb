"""What a site crawl needs: it follows links itself, so the browser stays on its page and reports them."""

from hotspider.demo.server import Answer
from tests.fetching.browser.conftest import items_of
from tests.fetching.browser.pages import page

STAY = {"follow_redirects": False}


def test_script_navigations_are_listed_and_not_followed(browser, serve):
    script = "open('/popup'); history.pushState(0, '', '/pushed'); location.href = '/moved'"
    body = """<p onclick="location.href='/clicked'"></p><a href="javascript:window.open('opened')"></a>
        <p onclick="location.href='/part' + id"></p>"""
    site = serve({"/": page(script, body) + "<li>after the script</li>"})
    reply = browser.render(site.url, request=STAY)
    paths = {url.removeprefix(site.url) for url in reply.navigations}
    assert paths == {"/popup", "/pushed", "/moved", "/clicked", "/opened"}
    assert (items_of(reply), site.targets()) == (["after the script"], ["/"])


def test_a_redirect_is_returned_and_its_cookie_kept(browser, serve):
    site = serve(
        {"/": Answer(status=302, headers={"Location": "/b", "Set-Cookie": "a=1"}), "/b": "<li>b</li>"}
    )
    reply = browser.render(site.url, name="redirected", request=STAY)
    assert (reply.status, reply.headers["location"], site.targets()) == (302, "/b", ["/"])
    browser.render(f"{site.url}/b", name="redirected", request=STAY)
    assert site.hits[-1].headers["cookie"] == "a=1"


def test_a_reload_is_followed(browser, serve):
    wall = "<script>document.cookie = 'pass=1'; setTimeout('location.href = location.href', 400)</script>"
    site = serve({"/": lambda hit: "<li>in</li>" if "cookie" in hit.headers else wall})
    assert browser.items(site.url, request=STAY) == ["in"]


def test_hash_routes_are_pages_of_their_own(browser, serve):
    site = serve({"/": page("add([location.hash])")})
    replies = [browser.render(f"{site.url}/#/{route}", request=STAY) for route in "ab"]
    assert [(reply.url, items_of(reply)) for reply in replies] == [
        (f"{site.url}/#/a", ["#/a"]),
        (f"{site.url}/#/b", ["#/b"]),
    ]
