"""Sites that rot, and sites that only seem to."""

import pytest

from hotspider.demo.server import Answer
from hotspider.sites.queue import DEAD_LINKS
from hotspider.storage.frontier import NEVER, url_id
from tests.health.support import crawled, health
from tests.sites.pages import configure, page, sitemap, stored

PATHS = ["/a", "/b", "/c", "/d"]


def healthy(text="<main><b>9</b></main>"):
    return {path: page(*PATHS, title=f"Page {path}", text=text) for path in ("/", *PATHS)}


def status_after(project, **arguments):
    project.crawl_here("site", **arguments)
    return health(project, "site").status


@pytest.mark.parametrize(
    "wall",
    [
        Answer.redirect("/login"),
        Answer.redirect("/users/sign_in?next=/a"),
        Answer(page(title="Sign in | Acme", head='<meta name="robots" content="noindex">')),
        Answer(status=401),
    ],
)
def test_an_expired_session_fails_loses_nothing_and_recovers(serve, project, wall):
    site = serve(healthy())
    configure(project, site)
    assert status_after(project) == "ok"
    titles = stored(project, "title")
    site.routes = {"/robots.txt": "", "/login": page(title="Login"), "*": wall}
    assert status_after(project) == "failing"
    assert (stored(project, "title"), any(stored(project, "gone").values())) == (titles, False)
    site.routes = healthy()
    assert status_after(project, mode="due") == "ok"


WALLS = {
    "redirect": Answer.redirect("/closed"),
    "permanent redirect": lambda hit: Answer.redirect(f"/login?next={hit.path}", 301),
    "page": page(title="Back soon"),
    "page that varies": lambda hit: page(
        title="Acme", text=f"Members only, sorry. Request {hit.at} for {hit.path}"
    ),
    "long page": page(title="Acme", text="Our terms. " * 500),
    "nothing": "",
}


@pytest.mark.parametrize("wall", WALLS)
def test_a_wall_without_telling_words_is_known_by_its_sameness(serve, project, wall):
    site = serve(healthy())
    configure(project, site, concurrency=2)
    project.crawl_here("site")
    texts = stored(project, "text")
    site.routes = {"/robots.txt": "", "/closed": page(), "/login": page(), "*": WALLS[wall]}
    assert status_after(project) == "failing"
    assert (stored(project, "text"), any(stored(project, "gone").values())) == (texts, False)
    site.routes = healthy()
    assert status_after(project) == "ok"


@pytest.mark.parametrize("title", ["Sign in", "Back soon"])
def test_a_new_cookie_that_does_not_work_either_overwrites_nothing(serve, project, title):
    site = serve(healthy())
    configure(project, site, headers="{Cookie: id=1}")
    project.crawl_here("site")
    titles = stored(project, "title")
    site.routes = {"/robots.txt": "", "*": page(title=title)}
    configure(project, site, headers="{Cookie: id=2}")
    assert (status_after(project), stored(project, "title")) == ("failing", titles)


def test_a_wall_around_one_part_of_a_site_overwrites_nothing(serve, project):
    inner = [f"/club/{name}" for name in "xyz"]
    site = serve(healthy() | {"/": page(*PATHS, *inner)} | {path: page(title=path) for path in inner})
    configure(project, site)
    project.crawl_here("site")
    titles = stored(project, "title")
    site.routes |= dict.fromkeys(inner, page(title="Join us"))
    assert (status_after(project), stored(project, "title")) == ("degraded", titles)


def test_pages_that_are_rewritten_or_moved_are_no_wall(serve, project):
    site = serve(healthy())
    configure(project, site)
    project.crawl_here("site")
    site.routes |= {path: page(title=f"All new {path}", text=path) for path in ("/", "/a", "/b", "/c")}
    site.routes["/d"] = Answer.redirect("/a")
    assert status_after(project) == "ok"
    assert (stored(project, "title")["/b"], stored(project, "gone")["/d"]) == ("All new /b", True)


@pytest.mark.parametrize(
    ("change", "status"),
    [
        (lambda text: text.replace("<head>", '<head><meta name="robots" content="noindex">'), "failing"),
        (lambda text: text.replace("<head>", '<head><link rel="canonical" href="/">'), "degraded"),
        (lambda text: text if "Page /<" in text else Answer.redirect("/", 301), "degraded"),
    ],
)
def test_pages_that_all_go_without_a_404_are_reported(serve, project, change, status):
    site = serve(healthy())
    configure(project, site)
    project.crawl_here("site")
    site.routes = {path: change(text) for path, text in site.routes.items()}
    assert status_after(project) == status


def test_a_site_whose_pages_are_all_gone_is_failing(serve, project):
    site = serve(healthy())
    configure(project, site)
    project.crawl_here("site")
    site.routes = {}
    assert project.crawl_here("site").exit_status() == 1
    assert [health(project, "site").status, status_after(project)] == ["failing", "failing"]


@pytest.mark.parametrize(
    ("keys", "name"),
    [({"changes": "{within: main}"}, "`changes.within`"), ({"fields": "{price: b}"}, "`price`")],
)
def test_a_selector_that_stops_matching_is_named(serve, project, keys, name):
    site = serve(healthy())
    configure(project, site, **keys)
    assert crawled(project, "site") == ("ok", "")
    site.routes = healthy("redesigned")
    status, warning = crawled(project, "site")
    assert (status, name in warning) == ("degraded", True)
    assert status_after(project, mode="due") == "degraded"


def test_garbled_pages_name_the_encoding(serve, project):
    configure(project, serve({"/": page(title="今日热点新闻排行榜").encode("gbk")}))
    assert "`encoding`" in crawled(project, "site")[1]


def test_one_refused_link_or_members_page_is_no_alarm(serve, project):
    routes = {"/": page("/no", "/members"), "/no": Answer(status=403), "/members": Answer.redirect("/login")}
    configure(project, serve(routes))
    assert status_after(project) == "ok"
    assert project.crawl_here("site", mode="due").exit_status() == 0
    assert health(project, "site").status == "ok"


@pytest.mark.parametrize(
    ("answer", "keys", "status"),
    [
        (Answer(status=403), {}, "degraded"),
        (page(title="Sign in"), {}, "degraded"),
        (Answer.redirect("/login"), {"headers": "{Cookie: id=1}"}, "degraded"),
        (Answer.redirect("/login"), {}, "ok"),
        (Answer(status=404), {}, "ok"),
    ],
)
def test_a_site_that_withholds_most_new_pages_is_degraded(serve, project, answer, keys, status):
    site = serve({"/robots.txt": "", "/": page(*(f"/item/{n}" for n in range(9))), "*": answer})
    configure(project, site, **keys)
    assert [status_after(project), status_after(project, mode="due")] == [status, status]
    configure(project, site, **keys, deny="item")
    assert status_after(project) == "ok"


@pytest.mark.parametrize("answer", [Answer(status=404), page()])
def test_a_sitemap_that_the_file_names_must_be_readable(serve, project, answer):
    site = serve({"/": page(), "/map": answer})
    configure(project, site, sitemaps=[f"{site.url}/map"])
    status, warning = crawled(project, "site")
    assert (status, "`sitemaps`" in warning) == ("degraded", True)
    configure(project, site)
    assert status_after(project) == "ok"


def test_a_start_url_that_was_corrected_is_forgotten(serve, project):
    site = serve(healthy() | {"/typo": Answer(status=403)})
    for wrong in (f"{site.url}/typo", "http://127.0.0.1:1/"):
        configure(project, start_urls=[wrong])
        assert status_after(project) in ("failing", "degraded")
    configure(project, site)
    assert [status_after(project), status_after(project, mode="due")] == ["ok", "ok"]


def test_a_sitemap_of_dead_links_is_given_up(serve, project):
    site = serve({"/": page(), "/map": sitemap(*(f"/dead/{n}" for n in range(600)))})
    configure(project, site, max_pages=5, sitemaps=[f"{site.url}/map"], concurrency=4)
    for _ in range(2):
        site.hits.clear()
        status, warning = crawled(project, "site")
        assert (status, "links in a row were dead" in warning) == ("degraded", True)
        assert len(site.targets()) < DEAD_LINKS + 20
    configure(project, site, max_pages=5, deny="dead")
    assert crawled(project, "site") == ("ok", "")


def test_a_page_may_move_to_one_about_logins(serve, project):
    configure(
        project, serve({"/": page("/old"), "/old": Answer.redirect("/guide/sso", 301), "/guide/sso": page()})
    )
    assert (status_after(project), sorted(stored(project))) == ("ok", ["/", "/guide/sso"])


def test_judging_a_site_does_not_read_its_queue(serve, project):
    configure(project, serve(healthy() | {"/d": Answer(status=403)}))
    project.crawl_here("site")
    waiting = {"source": "site", "host": "other", "due": NEVER, "outcome": "max_pages"}
    project.db.frontier.insert_many({"_id": url_id("site", str(n)), **waiting} for n in range(3000))
    project.db.command("profile", 2)
    assert status_after(project, mode="due") == "ok"
    project.db.command("profile", 0)
    samples = list(project.db.system.profile.find({"command.filter.is_stored": {"$exists": True}}))
    assert {(one["nreturned"], one["keysExamined"] < 10) for one in samples} == {(4, True), (1, True)}
