"""A crawl with credentials follows no link that acts."""

import logging

import pytest

from hotspider.demo.server import Answer
from hotspider.parsing.actions import ACTS
from tests.fetching.browser.pages import page as scripted
from tests.fetching.login.club import Club
from tests.sites.pages import configure, page, sitemap, stored

COOKIE = "{Cookie: '{{ env.CLUB_USER }}=1'}"
ASKS = """<a href=/p/{0}/x onclick="return confirm('Sure?')">x</a>"""
HOME = f"""<title>Tea club</title><a href="/logout/">Sign out</a> <a href="/delete?id=1">x</a>
    {ASKS.format(1)} <a href=/posts/2 data-method=delete data-confirm=Sure>x</a> <a href=/posts/2>Oolong</a>
    <a href=/posts/3 data-method=delete>x</a> <a href=/how-to-delete-a-file>How to delete a file</a>"""
READ = {"/", "/posts/2", "/how-to-delete-a-file"}


@pytest.fixture
def site(serve):
    return serve({"/robots.txt": "", "/": HOME, "*": page()})


def asked(site):
    return set(site.targets()) - {"/sitemap.xml"}


@pytest.mark.parametrize("headers", [COOKIE, "{Authorization: Bearer abc}", "{X-Club: abc}", None])
def test_whatever_carries_the_credentials(site, project, headers, caplog):
    keys = {"headers": headers} if headers else {"start_urls": site.url.replace("//", "//ann:pw@")}
    configure(project, site, **keys)
    with caplog.at_level(logging.INFO):
        spider = project.crawl_here("site")
    assert asked(site) == set(stored(project)) == READ
    assert spider.tally.skipped[ACTS] == 5
    assert f"{site.url}/delete?id=1 is not followed" in caplog.text


def test_with_a_login(serve, project):
    club = Club(serve, {"/": HOME, "*": page()})
    club.routes["/robots.txt"] = ""
    configure(project, club, login=club.login())
    project.crawl_here("site")
    assert asked(club.site) - {"/login", "/session", "/welcome"} == READ


def test_with_a_cookie_in_scrapys_settings(site, project):
    configure(project, site)
    project.crawl("site", "-s", 'DEFAULT_REQUEST_HEADERS={"Cookie": "sid=1"}')
    assert asked(site) == READ


def test_harmless_lets_a_link_through(site, project):
    configure(project, site, headers=COOKIE, harmless="['/delete', '/p/1']")
    project.crawl_here("site")
    assert asked(site) == {*READ, "/delete?id=1", "/p/1/x"}


def test_no_redirect_sitemap_or_other_link_leads_there(site, project):
    site.routes |= {
        "/": HOME + page("/bye", "/moved", "/refresh"),
        "/bye": Answer.redirect("/users/sign_out"),
        "/moved": Answer.redirect("/p/1/x"),
        "/refresh": page(head="<meta http-equiv=refresh content='0; url=/delete?id=8'>"),
        "/posts/2": page("/p/1/x"),
        "/map.xml": sitemap(f"{site.url}/delete?id=9", f"{site.url}/p/1/x"),
    }
    configure(project, site, headers=COOKIE, sitemaps=f"{site.url}/map.xml")
    project.crawl_here("site")
    site.routes["/"] = page()  # the next run does not see the markup
    project.crawl_here("site")
    assert asked(site) == {*READ, "/bye", "/moved", "/refresh", "/map.xml"}


@pytest.mark.parametrize("concurrency", [1, 4])
def test_what_is_already_in_the_frontier(site, project, concurrency):
    site.routes["/"] = Answer(HOME, headers={"ETag": '"1"'})
    configure(project, site, headers="{Referer: 'http://club.test/'}")
    project.crawl_here("site")
    assert {"/delete?id=1", "/p/1/x"} < asked(site)
    site.hits.clear()
    configure(project, site, headers=COOKIE, concurrency=concurrency)
    project.crawl_here("site")
    assert not asked(site) & {"/logout/", "/delete?id=1", "/p/1/x"}


def test_a_lists_details_and_next_page(site, project):
    links = [ASKS.format(1), "<a href=/delete?id=2>b</a>", "<a href=/bye>c</a>", "<a href=/posts/2>d</a>"]
    site.routes["/"] = "".join(f"<li>{link}</li>" for link in links) + "<a id=next href=/logout>Next</a>"
    site.routes["/bye"] = Answer.redirect("/logout")
    keys = """
        rows: li
        fields: {title: a, url: a::attr(href)}
        follow: {url: '{{ url | raw }}', fields: {name: title}}
        paging: {next: '#next::attr(href)'}"""
    project.write("club", f"\n        url: {site.url}/\n        delay: 0\n        headers: {COOKIE}{keys}")
    visit = project.crawl_here("club").visits["club"]
    assert asked(site) == {"/", "/bye", "/posts/2"}
    assert len(visit.snapshot.entries) == 4
    assert [ACTS in warning.message for warning in visit.state.warnings] == [True, True]


BUTTONS = """<button onclick="fetch('/p/4/x')">Delete</button>
    <button onclick="load('/more'); this.remove()">More</button>
    <b onclick="if (confirm('Sure?')) location.href = '/p/5/x'">x</b>"""
SCRIPT = "add(['one']); fetch('/api/posts/6', {method: 'DELETE'}); fetch('/api/mark_read'); "


@pytest.mark.parametrize(
    "keys", ["kind: site\nstart_urls: {}", "url: {}\nrows: li\nfields: {{title: ./text()}}"]
)
def test_in_the_browser(site, project, keys):
    site.routes["/"] = scripted(SCRIPT + "setTimeout(() => location = '/logout', 50)", BUTTONS)
    site.routes["/more"] = Answer.json(["two"])
    project.write("club", f"{keys.format(site.url)}\ndelay: 0\nheaders: {COOKIE}\nrender: {{click: button}}")
    project.crawl_here("club")
    assert asked(site) == {"/", "/more"}
    assert "two" in str([*project.db.pages.find(), *project.db.entries.find()])
