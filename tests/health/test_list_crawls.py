"""Lists that rot, through real crawls."""

import re

import pytest

from hotspider.demo.server import Answer
from tests.health.support import crawled
from tests.lists.crawls import configure, hot_list, snapshots

LINKS = {"format": "html", "rows": "li", "fields": "{title: ., url: 'a::attr(href)'}"}


def page(count, tag="a", start=0):
    return "".join(f"<li><{tag} href=/{n}>Story number {n}</{tag}></li>" for n in range(start, start + count))


def test_a_lost_selector_is_told_everywhere_and_doubles_nothing(serve, project):
    site = serve({"/": page(10)})
    configure(project, "hot", site.url, **LINKS)
    assert crawled(project) == ("ok", "")
    site.routes["/"] = page(10, "b")
    assert "hot is degraded: `url` is missing from every row." in project.crawl().stderr
    [row] = project.json("status")
    assert (row["status"], sorted(row["warnings"][0])) == ("degraded", ["advice", "message"])
    assert [entry["url"] for entry in project.db.entries.find()] == [f"{site.url}/{n}" for n in range(10)]
    site.routes["/"] = page(10)
    assert crawled(project) == ("ok", "")


def test_a_login_page_is_not_stored_as_the_list_but_a_new_limit_is_no_loss(serve, project):
    site = serve({"/": page(50)})
    configure(project, "hot", site.url, **LINKS)
    project.crawl_here()
    site.routes["/"] = "<li><a href=/in>Sign in</a></li><li><a href=/up>Sign up</a></li>"
    status, warning = crawled(project)
    assert (status, len(snapshots(project, "hot"))) == ("degraded", 1)
    assert "2 rows, and usually gives 50" in warning
    site.routes["/"] = page(50)
    configure(project, "hot", site.url, **LINKS, limit=2)
    assert crawled(project) == ("ok", "")


def test_follow_ups_that_fail_erase_nothing(serve, project):
    site = serve({"/": page(3), "*": "<i>Ann</i><b>7</b>"})
    configure(project, "hot", site.url, **LINKS, follow="{fields: {author: i, heat: b}}")
    assert crawled(project) == ("ok", "")
    for routes, words in (
        ({"/1": Answer(status=404)}, "1 of 3 follow-ups"),
        ({"/1": Answer.redirect("/login?next=1"), "/login": "<i>Guest</i>"}, "login or block page"),
        ({"/1": "<title>Just a moment...</title>"}, "login or block page"),
        ({"/1": "<b>7</b>", "*": "<b>7</b>"}, "`author`"),
    ):
        site.routes |= routes
        status, warning = crawled(project)
        assert (status, words in warning) == ("degraded", True)
        assert [(one["heat"], one["extra"]) for one in project.db.entries.find()] == [
            (7, {"author": "Ann"})
        ] * 3


def test_rows_that_all_lead_to_one_page_have_lost_their_links(serve, project):
    site = serve({"/": page(6)})
    configure(project, "hot", site.url, **LINKS)
    project.crawl_here()
    site.routes["/"] = re.sub(r"href=/\d", "href=/join", page(6))
    for _ in range(2):
        assert "`url` is missing from every row" in crawled(project)[1]
        assert [entry["url"] for entry in project.db.entries.find()] == [f"{site.url}/{n}" for n in range(6)]


@pytest.mark.parametrize("wall", [Answer.redirect("/signin"), "<title>请先登录</title>"])
def test_a_wall_in_place_of_a_later_page_is_not_the_end_of_the_list(serve, project, wall):
    site = serve({"/?p=1": page(3), "/?p=2": wall, "/signin": "Welcome"})
    configure(project, "hot", site.url, **LINKS, paging="{param: p}")
    status, warning = crawled(project)
    assert (status, "page 2" in warning) == ("degraded", True)
    site.routes["/?p=2"] = "<title>No more stories</title>"
    assert crawled(project) == ("ok", "")


def test_not_modified_is_no_answer_to_a_plain_request(serve, project):
    site = serve({"/": hot_list("a")})
    configure(project, "hot", site.url)
    project.crawl_here()
    site.routes["/"] = Answer(status=304)
    assert crawled(project)[0] == "failing"


def test_the_default_page_limit_is_told_and_a_chosen_one_is_not(serve, project):
    site = serve({"/": lambda hit: page(3, start=3 * int(hit.query["p"]))})
    configure(project, "hot", site.url, **LINKS, paging="{param: p}")
    status, warning = crawled(project)
    assert (status, "`max_pages`" in warning) == ("degraded", True)
    site.routes["/?p=5"] = page(1, start=15)
    assert crawled(project) == ("ok", "")
    del site.routes["/?p=5"]
    configure(project, "hot", site.url, **LINKS, paging="{param: p, max_pages: 5}")
    assert crawled(project) == ("ok", "")


def test_a_refresh_is_followed_unless_the_page_has_rows(serve, project):
    refresh = '<meta http-equiv="refresh" content="0; url={}">'
    routes = {
        "/": refresh.format("/next") + "<li><a href=/next>Click here</a></li>",
        "/next": Answer(headers={"Refresh": "0; url=/list"}),
        "/list": refresh.format("/") + page(1),
    }
    configure(project, "hot", serve(routes).url, **LINKS)
    assert (crawled(project), snapshots(project, "hot")) == (("ok", ""), [["Story number 0"]])


def always_not_modified(titles, headers):
    def answer(hit):
        is_conditional = hit.headers.keys() & {"if-modified-since", "if-none-match"}
        return Answer(status=304) if is_conditional else hot_list(titles.pop(0), headers=headers)

    return answer


def test_a_last_modified_in_the_future_is_not_sent_back(serve, project):
    headers = {"Last-Modified": "Tue, 01 Jan 2041 00:00:00 GMT", "ETag": '"1"'}
    configure(project, "hot", serve({"/": always_not_modified(["a", "b"], headers)}).url)
    project.crawl_here()
    project.crawl_here()
    assert snapshots(project, "hot") == [["a"], ["b"]]


def test_a_server_that_always_says_not_modified_is_found_out(serve, project):
    configure(
        project, "hot", serve({"/": always_not_modified(list("abcde"), {"ETag": '"1"'})}).url, revisit=0.02
    )
    project.crawl_here(mode="forever", until=lambda: ["c"] in snapshots(project, "hot"))
    assert snapshots(project, "hot")[:13] == [["a"]] * 11 + [["b"], ["c"]]


def test_a_source_that_is_turned_off_says_so(serve, project):
    url = serve({"/": hot_list("a")}).url
    configure(project, "hot", url, enabled="false")
    assert crawled(project) == ("off", "")


def test_a_watch_tells_once_of_a_source_that_is_degraded(serve, project):
    configure(project, "hot", serve({"/": page(3, "b")}).url, **LINKS)
    project.write("alarm", "kind: watch\nfailures: 2")
    for told in ([], ["hot is degraded"], ["hot is degraded"]):
        project.crawl_here()
        assert [alert["title"] for alert in project.db.alerts.find()] == told


def test_a_list_that_runs_by_its_tag_is_not_called_off_when_it_fails(serve, project):
    configure(project, "hot", serve({}).url, enabled="false", by_tag="true", tags="[x]")
    assert crawled(project)[0] == "failing"


def test_rows_that_lose_their_titles_are_told(serve, project):
    site = serve({"/": page(50)})
    configure(project, "hot", site.url, **LINKS)
    assert crawled(project) == ("ok", "")
    site.routes["/"] = page(30) + "<li><a href=/x></a></li>" * 20
    status, warning = crawled(project)
    assert (status, "`title` is missing from 20 of 50 rows." in warning) == ("degraded", True)


def test_a_guid_that_takes_up_https_alerts_once(serve, project):
    item = "<rss><channel><item><title>Prices fall</title><guid>{}://h.example/?p=7</guid></item></channel></rss>"
    site = serve({})
    project.write("hot", f"url: {site.url}\nformat: feed\ndelay: 0")
    project.write("all", "kind: watch")
    for scheme in ("http", "https", "https"):
        site.routes["/"] = item.format(scheme)
        project.crawl_here()
    assert (project.db.entries.count_documents({}), project.db.alerts.count_documents({})) == (1, 1)


def test_entries_that_were_stored_with_their_queries_in_utf8_stay_the_same(serve, project):
    def listing(words):
        rows = "".join(f"<li><a href=/s?q={word}>About {word}</a></li>" for word in words)
        return Answer(rows.encode("gbk"), headers={"Content-Type": "text/html; charset=gbk"})

    site = serve(
        {
            "/": "".join(f"<li><a href=/s?q={word}>About {word}</a></li>" for word in "茶米油盐"),
            "*": "<b>7</b>",
        }
    )
    configure(project, "hot", site.url, **LINKS, follow="{fields: {heat: b}}")
    project.write("all", "kind: watch")
    project.crawl_here()
    for words in ("茶米油酱", "茶米油盐"):
        site.routes["/"] = listing(words)
        assert crawled(project) == ("ok", "")
    assert (project.db.entries.count_documents({}), project.db.alerts.count_documents({})) == (5, 5)
    assert project.db.entries.find_one({"title": "About 茶"})["url"] == f"{site.url}/s?q=%B2%E8"
    assert "/s?q=%B2%E8" in site.targets()
    assert project.db.sources.find_one()["usual"]["loose_params"] == []
