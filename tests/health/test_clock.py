"""A clock that was an hour ahead, and is set right: all that was stored then lies in the future."""

import asyncio
from datetime import datetime, timedelta

import pytest

from hotspider import items
from hotspider.items import utc_now
from hotspider.storage.leases import Leases
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.store import open_store
from tests.lists import crawls as lists
from tests.sites.pages import configure, page, stored

HOUR = timedelta(hours=1)


def set_clock_back(project):
    def later(value):
        if isinstance(value, dict):
            return {name: later(inner) for name, inner in value.items()}
        if isinstance(value, list):
            return list(map(later, value))
        return value + HOUR if isinstance(value, datetime) and 2000 < value.year < 3000 else value

    for name in project.db.list_collection_names():
        for document in list(project.db[name].find()):
            project.db[name].replace_one({"_id": document["_id"]}, later(document))


def with_store(project, function):
    async def call():
        async with open_store(project.options) as store:
            return await function(store)

    return asyncio.run(call())


@pytest.mark.parametrize(("mode", "digest"), [("once", ""), ("due", "digest: 10m")])
def test_a_list_is_read_again_and_its_watch_tells(serve, project, mode, digest):
    site, hook = serve({"/": lists.hot_list("Tea today")}), serve({"*": "ok"})
    lists.configure(project, "hot", site.url)
    project.write("drinks", f"kind: watch\nmatch: [tea, coffee]\nnotify: {hook.url}/\n{digest}")
    project.crawl_here()
    project.db.recipients.update_many({}, [{"$set": {"rest_until": "$now"}}])
    set_clock_back(project)
    site.routes["/"] = lists.hot_list("Coffee prices fall")
    project.crawl_here(mode=mode)
    latest = with_store(project, lambda store: Snapshots(store).latest("hot"))
    assert [entry.title for entry in latest.entries] == ["Coffee prices fall"]
    assert len(hook.hits) == 2
    assert project.db.watches.find_one()["read_to"] < utc_now()


@pytest.mark.parametrize("mode", ["once", "due"])
def test_a_site_is_read_again_and_its_changes_are_stored(serve, project, mode):
    site = serve({"/": page("/a"), "/a": page()})
    configure(project, site)
    project.crawl_here("site")
    set_clock_back(project)
    site.routes = {"/": page("/a", text="News")}
    project.crawl_here("site", mode=mode)
    assert (stored(project, "text")["/"], stored(project, "gone")["/a"]) == ("News\nlink", True)


def test_a_running_crawl_goes_on(serve, project, monkeypatch):
    class Ahead(datetime):
        @classmethod
        def now(cls, zone):
            return datetime.now(zone) + HOUR

    site = serve({"/": page(text="Old")})
    configure(project, site, revisit="0.3s")
    monkeypatch.setattr(items, "datetime", Ahead)

    def has_caught_up():
        if text := stored(project, "text").get("/"):
            monkeypatch.undo()
            site.routes["/"] = page(text="New")
        return text == "New"

    project.crawl_here("site", mode="forever", until=has_caught_up)
    assert stored(project, "fetched_at")["/"] <= utc_now()


def test_a_lease_and_a_rest_last_no_longer_than_they_were_meant_to(project):
    async def crash(store):
        await Leases(store).take("host", "dead", 1)
        await Leases(store).rest("host", 600)

    async def take_over(store):
        async with asyncio.timeout(30):
            while not (grant := await Leases(store).take("host", "next", 15)):
                await asyncio.sleep(0.1)
        return grant

    with_store(project, crash)
    set_clock_back(project)
    assert 500 < with_store(project, take_over).rest <= 600
