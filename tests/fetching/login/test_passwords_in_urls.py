"""A `user:password@` in a source's address signs in, and is stored nowhere."""

import gzip

import pytest

from hotspider.demo.server import Answer
from tests.sites.pages import configure, page, stored

BASIC = "Basic bWU6aHVudEByMg=="  # me:hunt@r2


def with_password(site):
    return site.url.replace("//", "//me:hunt%40r2@") + "/"


@pytest.mark.parametrize(
    "keys", ["url: {}\nrows: a\nfields: {{title: ., url: '@href'}}", "kind: site\nstart_urls: [{}]"]
)
def test_links_do_not_inherit_it(serve, project, keys):
    site = serve({"/": "<a href=/tea>Tea</a>", "/tea": page()})
    project.write("club", keys.format(with_password(site)) + "\ndelay: 0")
    project.crawl_here("club")
    assert {hit.headers.get("authorization") for hit in site.hits if hit.path != "/robots.txt"} == {BASIC}
    everything = str([list(project.db[name].find()) for name in project.db.list_collection_names()])
    assert f"{site.url}/tea" in everything and "hunt%40r2" not in everything


def test_a_link_that_has_it_is_still_read(serve, project):
    """As are the URLs that an earlier release has stored."""
    site = serve({"/tea": page()})
    site.routes["/"] = page(with_password(site) + "tea")
    configure(project, site, start_urls=with_password(site))
    project.crawl_here("site")
    assert stored(project).keys() == {"/", "/tea"}


def test_it_is_not_shared_with_a_second_host(serve, project):
    club, other = serve({"/": page()}), serve({"/": page()})
    configure(project, start_urls=[with_password(club), other.url])
    project.crawl_here("site")
    assert "/" in other.targets()
    assert {hit.headers.get("authorization") for hit in other.hits} == {None}


def test_an_archive_lacks_the_cookie_that_renews_a_session(serve, project):
    site = serve({"/": Answer("<p>Hello", headers={"Set-Cookie": "sid=renewed-session"})})
    configure(project, site, warc=project.folder / "warc", headers="{Cookie: sid=first}")
    project.crawl_here("site")
    [archive] = [gzip.decompress(file.read_bytes()) for file in (project.folder / "warc").iterdir()]
    assert b"Hello" in archive and b"renewed-session" not in archive
