import asyncio
from datetime import UTC, datetime, timedelta

import pytest
from pymongo import MongoClient

from hotspider.cli import demo
from hotspider.demo.lists import past_snapshots
from hotspider.trends.keywords import bursts
from hotspider.trends.phrases import Title


def test_the_demo_crawls_its_made_up_web_into_a_database_of_its_own(project, mongo_uri):
    result = project.hotspider("demo")
    assert "made up" in result.stdout and "demo --serve" in result.stdout
    assert "robots.txt forbids" in result.stdout and "scrapy." not in result.stdout + result.stderr
    assert " \n" not in result.stdout  # padding would wrap in `make demo | tee`
    with MongoClient(mongo_uri) as client:
        own = client[f"{project.db.name}_demo"]
        assert own.snapshots.count_documents({"stored_at": {"$exists": True}}) == 5
        assert own.pages.count_documents({}) == 11
        client.drop_database(own)
    assert project.db.list_collection_names() == []


@pytest.mark.parametrize("hours", range(0, 72, 9))
def test_the_demo_has_hot_keywords_at_any_point_of_its_cycle(hours):
    now = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=hours)
    first_seen = {}
    for snapshot in past_snapshots("", now):
        for entry in snapshot.entries:
            first_seen.setdefault(Title(entry.title, entry.url, entry.url), snapshot.taken_at)
    today = [title for title, at in first_seen.items() if at > now - timedelta(days=1)]
    assert len(bursts(today, [title.text for title in first_seen if title not in today], 20)) >= 1


def test_a_demo_hours_after_another_has_keywords_too(project, monkeypatch):
    now = datetime.now(UTC)
    for moment in (now - timedelta(hours=40), now):
        monkeypatch.setattr(demo, "utc_now", lambda moment=moment: moment)
        asyncio.run(demo._invent_past(project.options, "http://127.0.0.1"))
    assert project.json("keywords")
