"""`render: auto` on a list, with the real browser behind it."""

import pytest

from hotspider.config.catalogue import parse_source
from hotspider.demo.server import Answer
from hotspider.errors import SourceError
from hotspider.fetching import runtime
from hotspider.lists.reading import read_list
from tests.fetching.browser.pages import page

KEYS = "rows: li\nfields: {title: .}\nrender: auto\ndelay: 0\n"
WALL = Answer("<script>document.cookie = 'pass=1'; location.reload()</script>", status=412)


def read(browser, site):
    return runtime.run(
        read_list(parse_source(f"url: {site.url}\n{KEYS}", f"s{site.server_port}"), browser.fetcher)
    )


@pytest.mark.parametrize(
    ("route", "needs_browser"),
    [("<li>one</li>", False), (lambda hit: "<li>one</li>" if "cookie" in hit.headers else WALL, True)],
    ids=["plain", "wall"],
)
def test_the_browser_is_used_only_where_plain_http_is_not_enough(browser, serve, route, needs_browser):
    reading = read(browser, serve({"/": route}))
    assert ([entry.title for entry in reading.entries], reading.needs_browser) == (["one"], needs_browser)


@pytest.mark.parametrize(
    "routes",
    [{"/": Answer(status=429, headers={"Retry-After": "0"})}, {"/robots.txt": "User-agent: *\nDisallow: /"}],
    ids=["429", "robots"],
)
def test_a_refusal_is_not_tried_again_in_the_browser(browser, serve, routes):
    site = serve(routes)
    with pytest.raises(SourceError):
        read(browser, site)
    assert not [hit for hit in site.hits if "text/html" in hit.headers["accept"]]


def test_a_crawl_remembers_that_a_shell_needs_the_browser(project, serve):
    site = serve({"/": page("load('/api')"), "/api": Answer.json(["one"])})
    project.write("board", f"url: {site.url}\n{KEYS}")
    project.crawl_here("board")
    project.crawl_here("board")
    assert site.targets() == ["/", "/", "/api", "/", "/api"]
    assert project.db.entries.distinct("title") == ["one"]
