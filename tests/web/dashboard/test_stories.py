"""Threads, the two languages and keywords, as a reader meets them."""

import asyncio
import html
import re
from dataclasses import replace

import pytest
import requests
from parsel import Selector

from hotspider.items import utc_now
from hotspider.processes import WorkerPool
from hotspider.storage.leases import Leases
from hotspider.storage.stories import Counterparts, Pair, Threading, Threads
from hotspider.stories.grouping import LEASE
from hotspider.trends.scope import Period
from hotspider.web.trends_cache import TrendsCache
from tests.conftest import db  # noqa: F401
from tests.project import wait_until
from tests.trends.samples import ALONE, BRIDGE, FESTIVAL, OUTAGE, at, snapshot
from tests.web.server import running_server

BOTH = "Orbit17Pro 正式发布", "Orbit 17 Pro review: a week with it"
DAY = "2025-03-01"


@pytest.fixture
def site(db, project):  # noqa: F811
    db.add(snapshot("west", 0, OUTAGE[0]), snapshot("north", 0, *FESTIVAL, BRIDGE[0], BOTH[0]))
    db.add(snapshot("west", 2, OUTAGE[0]), snapshot("south", 0, *BRIDGE[1:]))
    db.add(snapshot("west", 3, BOTH[1]), snapshot("north", 30, ALONE[0]))
    with running_server(project.options) as server:
        yield server


def link(page, start):
    return html.unescape(re.search(rf'href="({re.escape(start)}[^"]*)"', page)[1])


def test_a_day_as_a_reader_goes_through_it(site):
    front = site.get("/", date=DAY).text
    assert front.count('class="rank') == 4 and "3 stories in this thread" in front
    thread = site.get(link(front, "/threads/")).text
    assert "<title>泼水节" in thread and all(title in thread for title in FESTIVAL)
    story = site.get(link(thread, "/stories/")).text
    assert all(title in story for title in FESTIVAL)
    assert BRIDGE[0] in site.get(link(story, "/boards?")).text  # the date has come along

    keywords = site.get(link(story, "/keywords?")).text
    assert site.get(link(keywords, "/search?")).text.count("<h2><a") == 3

    for lang, headline in zip(("zh", "en"), BOTH, strict=True):
        assert f">{headline}</a>" in site.get("/", date=DAY, lang=lang).text
    chinese, english, both = site.get("/languages", date=DAY, lang="en").text.split('<h2 class="section">')[
        1:
    ]
    assert FESTIVAL[0] in chinese and OUTAGE[0] in english and BOTH[0] not in chinese + english
    assert "Chinese first · by at least 2h" in both

    second = site.get("/", date=DAY, limit=2, offset=2).text
    assert all(
        "offset=2" in html.unescape(one) for one in re.findall(r'href="([^"]*(?:lang|theme)=[^"]*)"', second)
    )

    lost = site.get("/nowhere", lang="zh", headers={"Accept": "text/html"})
    assert lost.status_code == 404 and "这个地址没有内容" in lost.text


def test_a_days_keywords_are_found_once_until_the_day_changes(db, monkeypatch):  # noqa: F811
    jobs, run = [], WorkerPool.run
    monkeypatch.setattr(WorkerPool, "run", lambda *arguments: jobs.append(1) or run(*arguments))
    db.add(snapshot("north", 0, *BRIDGE), snapshot("north", 30, ALONE[0]))
    cache, day = TrendsCache(db.store), Period(at(0), at(24))

    async def counts():
        answers = await asyncio.gather(*(cache.keywords(day, None) for _ in range(5)))
        return {one.count for _, keywords in answers for one in keywords}

    assert db.run(counts()) == {3}
    db.add(snapshot("north", 31, ALONE[1]))
    assert (db.run(counts()), len(jobs)) == ({3}, 1)
    db.add(snapshot("south", 5, BRIDGE[0]))
    assert (db.run(counts()), len(jobs)) == ({4}, 2)


def test_a_past_day_shows_at_once_that_its_story_has_joined_a_thread(db, site):  # noqa: F811
    def threads():
        found = site.get("/api/v1/threads", since="2025-03-03", until="2025-03-04").json()["items"]
        return [story["thread"] for thread in found for story in thread["stories"]]

    db.add(snapshot("north", 50, ALONE[1]), snapshot("north", 200, ALONE[0]))
    assert threads() == [None]

    [story] = [entry["event"] for entry in db.dump("entries") if entry["title"] == ALONE[1]]
    db.run(Threads(db.store).apply(Threading({story: "tea"}), []))
    assert threads() == ["tea"]


def test_the_latest_keywords_count_the_latest_snapshot(db, site):  # noqa: F811
    for hour, source in enumerate(["a", "b"], start=300):
        db.run(db.snapshots.save([snapshot(source, hour, *BRIDGE)]))
        assert {one["count"] for one in site.get("/api/v1/keywords").json()["items"]} == {3 * (hour - 299)}


def test_stories_that_are_behind_are_never_passed_off_as_current(db, project, monkeypatch):  # noqa: F811
    monkeypatch.setattr("hotspider.web.trends_cache._LONGEST_WAIT", 0.1)
    db.run(db.snapshots.save([snapshot("north", 0, ALONE[0])]))
    with running_server(project.options) as server:

        async def while_another_worker_groups():
            async with Leases(db.store).hold(LEASE, 60):
                assert all("being grouped" in server.get(path).text for path in ("/", "/keywords"))
                refused = server.get("/api/v1/events")
                assert refused.status_code == 503 and "being grouped" in refused.text
                await db.snapshots.save([replace(snapshot("south", 0, ALONE[1]), taken_at=utc_now())])
                assert server.get("/api/v1/events").headers["Hotspider-Grouping"] == "behind"

        db.run(while_another_worker_groups())
        wait_until(lambda: ALONE[1] in server.get("/api/v1/events").text)
        wait_until(lambda: "being grouped" not in server.get("/").text)


def test_an_editor_corrects_a_story_with_buttons_and_a_reader_cannot(db, project, site):  # noqa: F811
    ids = {entry["title"]: entry["event"] for entry in db.dump("entries")}
    page, pair = f"/stories/{ids[BRIDGE[0]]}", [ids[BRIDGE[0]], ids[OUTAGE[0]]]
    db.run(Counterparts(db.store).replace(pair, pair, [Pair(*pair, 0.4)]))
    read = site.get(page).text
    assert "May be the same" in read and OUTAGE[0] in read and "Take out" not in read
    assert requests.post(f"{site.url}{page}/join", {"other": pair[1]}, timeout=60).status_code == 403

    with running_server(project.options, edit=True) as server:

        def press(label, path=page, **query):
            [form, *_] = Selector(server.get(path, **query).text).xpath("//form[button=$label]", label=label)
            fields = [(one.attrib["name"], one.attrib["value"]) for one in form.css("input")]
            return requests.post(server.url + form.attrib["action"], fields, timeout=60).text

        def size():
            return len(server.get(f"/api/v1/events/{pair[0]}").json()["entries"])

        assert "Joined with" in press("Same story") and size() == 4
        assert "Kept apart from" in press("Separate") and size() == 3
        assert "May be the same" not in server.get(page).text
        assert "by an editor" in press("Take out") and size() == 2
        assert "Joined with" in press("Same story", f"{page}/join", q="nimbus") and size() == 3
        gone = requests.post(f"{server.url}{page}/take-out", {"entry": "nothing"}, timeout=60)
        assert gone.status_code == 400 and "not in this story" in gone.text
