"""When pages change together, a few revisits lead to early visits of the rest."""

from datetime import timedelta
from statistics import median

import pytest

from hotspider.items import utc_now
from hotspider.sites.timetable import MAX_EVIDENCE, weigh
from hotspider.storage.frontier import url_id
from tests.sites.pages import configure, page, stored

PATHS = [f"/{number}" for number in range(150)]


@pytest.fixture
def manual(project, serve):
    """A site that has stood still for a year, and ten of whose pages are due."""
    site = serve({"/": page(*PATHS), **dict.fromkeys(PATHS, page(text="First edition"))})

    def prepare(**keys):
        configure(project, site, sitemaps="false", concurrency=8, **keys)
        for days in (365, 2):
            project.crawl_here("site")
            project.db.frontier.update_many({}, {"$set": {"visited_at": utc_now() - timedelta(days=days)}})
        due = {"url": {"$in": [site.url + path for path in PATHS[:10]]}}
        project.db.frontier.update_many(due, {"$set": {"due": utc_now()}})
        site.hits.clear()
        return site

    return prepare


def revise(site, paths):
    site.routes.update(dict.fromkeys(paths, page(text="Second edition")))


def test_a_burst_is_caught_with_one_visit_to_each_page(project, manual):
    site = manual()
    revise(site, PATHS[::3])
    project.crawl_here("site", mode="due")
    assert {path for path, text in stored(project, "text").items() if "Second" in text} == set(PATHS[::3])
    assert sorted(site.targets()) == sorted(["/", *PATHS])
    assert project.db.sites.find_one()["sums"]["burst"] == pytest.approx(0)


def test_one_change_is_no_burst(project, manual):
    site = manual()
    revise(site, PATHS[:1])
    project.crawl_here("site", mode="due")
    assert sorted(site.targets()) == sorted(PATHS[:10])


def test_early_visits_stop_when_they_find_nothing(project, manual):
    site = manual()
    revise(site, PATHS[:3])
    project.crawl_here("site", mode="due")
    assert 10 < len(site.targets()) <= 110


def test_no_page_is_visited_sooner_than_min(project, manual):
    site = manual(revisit="{initial: 5d, min: 3d, max: 90d}")
    revise(site, PATHS)
    project.crawl_here("site", mode="due")
    assert sorted(site.targets()) == sorted(PATHS[:10])


def test_a_busy_crawl_does_not_search_its_whole_frontier_at_every_tick(project, manual):
    site = manual(delay=0.02)
    revise(site, PATHS)
    project.db.frontier.update_many({}, {"$set": {"due": utc_now()}})
    other = {"source": "site", "host": "other", "due": utc_now() + timedelta(days=1)}
    project.db.frontier.insert_many({"_id": url_id("site", str(n)), **other} for n in range(3000))
    project.db.command("profile", 2)
    project.crawl_here("site", mode="due")
    project.db.command("profile", 0)
    searches = project.db.system.profile.find({"command.filter.host": {"$exists": True}, "op": "query"})
    read = [one["docsExamined"] for one in searches if "visited_at" in one["command"]["filter"]]
    assert read and median(read) <= 500


def test_a_page_that_always_changes_says_nothing_of_the_others():
    assert weigh(0, chance=1.0, changed=True) == 0
    assert weigh(MAX_EVIDENCE, chance=0.01, changed=True) == MAX_EVIDENCE
