"""`kind: page`, from its file to its alerts."""

import pytest

from hotspider.config.catalogue import parse_source
from hotspider.config.problems import BadFile
from hotspider.demo.server import Answer
from tests.sites.pages import configure, page, sitemap, stored


def watch_page(project, url, webhook, more=""):
    project.write("kettle", f"kind: page\nurl: {url}\ndelay: 0\nnotify: {webhook.url}\n{more}")


def test_every_change_but_the_first_visit_is_told(project, serve, webhook):
    hints = '<meta name=robots content=noindex><link rel=canonical href="/">'
    site = serve({"/k": Answer(status=302, headers={"Location": "/kettle"})})
    watch_page(project, f"{site.url}/k", webhook)
    for price in ("49.99", "39.99", "39.99", "49.99"):
        site.routes["/kettle"] = page("/other", title="Kettle", text=f"${price}", head=hints)
        project.crawl_here("kettle")
    assert [one["message"] for one in webhook.messages] == [
        f"Kettle\n- $49.99\n+ $39.99\nkettle\n{site.url}/k",
        f"Kettle\n- $39.99\n+ $49.99\nkettle\n{site.url}/k",
    ]
    assert project.db.pages.count_documents({}) == 1


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("url: shop.example", ":2: url: expected a URL"),
        ("url: http://a.example\nnotfy: x", ":3: notfy: unknown key. Did you mean `notify`"),
        ("url: http://a.example\nprice_falls: 10", ":3: price_falls: expected a percentage"),
        ("url: http://a.example\nrevisit: often", ":3: revisit: expected a duration"),
    ],
)
def test_a_mistake_is_named(keys, message):
    with pytest.raises(BadFile, match=message):
        parse_source(f"kind: page\n{keys}", "kettle")


def test_depth_0_is_the_start_url_alone(project, serve):
    site = serve({"/": page("/a"), "/a": page(text="a")})
    site.routes |= {"/robots.txt": f"Sitemap: {site.url}/map.xml", "/map.xml": sitemap(f"{site.url}/a")}
    configure(project, site, max_depth=0)
    project.crawl_here("site")
    assert stored(project) == {"/": 0}
