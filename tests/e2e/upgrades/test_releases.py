"""Today's code on the database, folder and waiting snapshot that each release wrote.

The recording gets older every day, so nothing here may depend on its age.
"""

import json

from hotspider.config.catalogue import load_catalogue
from tests.e2e.upgrades.release import BRIDGE, BRIDGE_RETOLD, COMET, TEA, WAITING
from tests.lists.crawls import snapshots

HISTORY = [[TEA, BRIDGE], [BRIDGE, COMET, TEA]]
EVER = ("--since", "2020-01-01")


def test_what_was_stored_is_read_whole(project, release):
    exported = [
        json.loads(line) for line in project.hotspider("export", "--source", "news").stdout.splitlines()
    ]
    assert [[entry["title"] for entry in snapshot["entries"]] for snapshot in exported] == HISTORY

    stories = {story["title"]: story for story in project.json("events", *EVER)}
    assert stories.keys() == {BRIDGE, COMET, TEA, "周末去哪里爬山"}
    assert {story["id"] for story in stories.values()} == {one["_id"] for one in release.documents["events"]}
    assert stories[BRIDGE]["sources"] == ["news", "论坛"]

    status = {row["source"]: row for row in project.json("status")}
    assert (status["broken"]["status"], status["broken"]["failures"]) == ("failing", 2)
    assert all(status[name]["last_success"] for name in ("news", "论坛"))
    assert "+Tea costs 4 yuan." in project.hotspider("changes", "prices").stdout

    # A migration may add to a document. What it changes or removes must be accounted for here.
    for name, documents in release.documents.items():
        for old in documents if name not in ("leases", "robots", "meta") else ():
            assert project.db[name].find_one(old["_id"]).items() >= old.items(), name


def test_lists_and_watches_go_on_where_they_stopped(project, release):
    project.crawl("trending")
    assert snapshots(project, "news") == [*HISTORY, [BRIDGE, WAITING], [BRIDGE, WAITING]]
    assert not list(project.options.data_dir.glob("waiting/*/*.json"))
    for old in release.documents["entries"]:
        assert project.db.entries.find_one({"title": old["title"]})["first_seen"] == old["first_seen"]
    titles = [entry["title"] for entry in project.db.entries.find()]
    assert sorted(titles) == sorted([BRIDGE, BRIDGE_RETOLD, COMET, TEA, WAITING, "周末去哪里爬山"])

    for watch in ("bridge", "climber", "tea", "outage"):
        assert release.web.messages(watch) == []  # the release had sent them
    [message] = release.web.messages("comet")  # the webhook had refused it
    assert COMET in message
    assert project.db.alerts.count_documents({"unsent": True}) == 0


def test_every_config_file_is_read(project, release):
    catalogue = load_catalogue(project.config_dir)
    assert not catalogue.problems
    names = {*catalogue.lists, *catalogue.sites, *catalogue.watches}
    assert names == {file.stem for file in project.config_dir.rglob("*.yaml")}


def test_a_site_is_revisited_and_not_found_anew(project, release):
    project.crawl("handbook")
    assert all(page["markdown"] for page in project.db.pages.find({"gone": False}))
    assert not project.db.good_pages.find_one()
    release.web.site.routes["/prices"] = "<title>Prices</title><p>Tea costs 5 yuan.</p>"
    project.crawl("handbook")
    visits = [hit.headers.get("if-none-match") for hit in release.web.site.hits if hit.path == "/"]
    assert visits == [None, '"1"']  # the first is for the text as it is read today
    for name in ("frontier", "pages"):
        known = project.db[name].distinct("_id", {"url": {"$not": {"$regex": "/sitemap.xml$"}}})
        assert set(known) == {old["_id"] for old in release.documents[name]}
    pages = {page["title"]: page for page in project.db.pages.find()}
    assert all(pages[old["title"]]["first_seen"] == old["first_seen"] for old in release.documents["pages"])
    assert pages["Old"]["gone"] and "changes" not in pages["Handbook"]
    assert {change["diff"] for change in pages["Prices"]["changes"]} == {
        f" Prices\n-Tea costs {price} yuan.\n+Tea costs {price + 1} yuan." for price in (3, 4)
    }
