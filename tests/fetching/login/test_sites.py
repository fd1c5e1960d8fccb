"""Sites that sign in."""

import gzip

import pytest

from hotspider.demo.server import Answer
from hotspider.sites.queue import OUTAGE
from tests.fetching.login.club import Club
from tests.sites.pages import configure, page, stored

PATHS = [f"/p{number}" for number in range(30)]


def club_with(serve, *more):
    return Club(serve, {"/": page(*more, *PATHS), **{path: page(text=path) for path in PATHS}})


@pytest.mark.parametrize("concurrency", [1, 4])
def test_sessions_that_end_in_the_middle_of_a_crawl_lose_no_page(serve, project, concurrency):
    club = club_with(serve, "/logout", "/login")
    club.lifetime = 12
    configure(project, club, login=club.login(), concurrency=concurrency)
    project.crawl_here("site")
    assert set(stored(project)) == {"/", *PATHS}
    assert (club.tries, "/logout" in club.site.targets()) == (3, False)


def test_pages_that_the_account_may_not_see_cost_one_sign_in_between_them(serve, project):
    club = club_with(serve, "/admin/1", "/admin/2", "/admin/3", "/admin/4", "/admin/5", "/admin/6")
    club.routes["*"] = Answer(status=401)
    club.routes["/robots.txt"] = Answer(status=404)
    configure(project, club, login=club.login())
    project.crawl_here("site")
    assert (set(stored(project)), club.tries) == ({"/", *PATHS}, 2)


def test_a_password_that_stops_working_leaves_the_pages_as_they_are(serve, project, monkeypatch):
    club = club_with(serve)
    configure(project, club, login=club.login(), revisit="1ms")
    project.crawl_here("site")
    monkeypatch.setenv("CLUB_PASSWORD", "an old one")
    spider = project.crawl_here("site")
    assert "refused the sign-in" in spider.tally.error.message
    assert (club.tries, len(stored(project)), any(stored(project, "gone").values())) == (2, 31, False)
    assert project.db.frontier.count_documents({"failures": {"$gt": 0}}) <= OUTAGE


def test_the_archive_has_the_pages_and_nothing_of_the_session(serve, project):
    club = Club(
        serve, {"/": lambda hit: Answer(page(text=club.given[0]), headers={"Set-Cookie": "renewed=abc"})}
    )
    configure(project, club, login=club.login(), warc=project.folder / "warc")
    project.crawl_here("site")
    (archive,) = (gzip.decompress(path.read_bytes()).decode() for path in (project.folder / "warc").iterdir())
    assert "<p>***</p>" in archive
    assert [word for word in (club.given[0], "renewed", "csrf", "/login") if word in archive] == []
