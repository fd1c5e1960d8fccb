"""Following `next` gives each item once, though a crawl changes the order meanwhile."""

import pytest
from parsel import Selector

from tests.trends.samples import ALONE, at, snapshot
from tests.web.server import running_server

SINCE = "since=2025-01-01"


@pytest.fixture
def server(project):
    with running_server(project.options) as server:
        yield server


def walk(server, path, meanwhile):
    answer = server.get(f"/api/v1/{path}&limit=2").json()
    meanwhile()
    items = answer["items"]
    while following := answer["next"]:
        answer = server.get(following).json()
        assert server.get(following).json() == answer  # a retry
        items += answer["items"]
    return sorted(item["title"] for item in items)


@pytest.mark.parametrize("name", ["events", "threads"])
def test_a_story_that_climbs_is_neither_skipped_nor_makes_another_repeat(db, server, name):
    db.add(snapshot("a", 0, *ALONE))
    found = walk(server, f"{name}?{SINCE}", lambda: db.add(*(snapshot(s, 1, ALONE[3]) for s in "abc")))
    assert found == sorted(ALONE)


def test_a_new_entry_makes_none_repeat(db, server):
    db.add(*(snapshot("a", n, f"tea {n}") for n in range(4)))
    assert walk(server, "history?q=tea", lambda: db.add(snapshot("a", 4, "tea 4"))) == [
        f"tea {n}" for n in range(5)
    ]


def test_a_new_alert_makes_none_repeat(project, server):
    def add(n):
        alert = {"watch": "w", "kind": "entry", "source": "a", "title": str(n), "seen_at": at(n)}
        project.db.alerts.insert_one({"_id": str(n), **alert})

    for n in range(4):
        add(n)
    assert walk(server, "alerts?watch=w", lambda: add(4)) == list("01234")


def test_a_walk_that_the_server_does_not_know_says_that_it_goes_by_offset(db, server):
    db.add(snapshot("a", 0, *ALONE))
    answer = server.get(f"/api/v1/events?{SINCE}&offset=3&walk=forgotten")
    assert (len(answer.json()["items"]), answer.headers["Hotspider-Paging"]) == (1, "by-offset")


def test_the_dashboard_goes_on_and_back_by_what_it_has_shown(db, server):
    def page(url):
        found = Selector(server.get(url).text)
        links = {name: found.css(f"a[rel={name}]::attr(href)").get() for name in ("prev", "next")}
        return found.css(".stories h2 a::text").getall(), links

    db.add(snapshot("north", 0, *ALONE))
    shown, links = page("/?limit=1")
    db.add(*(snapshot(source, 1, ALONE[3]) for source in "abc"))
    while links["next"]:
        titles, links = page(links["next"])
        shown += titles
    assert shown == [ALONE[0], ALONE[3], ALONE[1], ALONE[2]]
    assert page("/" + links["prev"])[0] == [ALONE[1]]
