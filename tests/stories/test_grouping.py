import asyncio
import random
from datetime import datetime, timedelta

import pytest

from benchmarks.story_measures import b_cubed, read_labels
from hotspider.storage.leases import Leases
from hotspider.storage.stories import Candidate, Stories
from hotspider.stories import corrections, grouping, window
from hotspider.stories.clustering import regroup
from hotspider.stories.grouping import LEASE, update_stories
from hotspider.stories.reading import whole_story
from hotspider.text.spelling import fold
from hotspider.trends.retention import forget_before
from tests.trends.samples import ALONE, BRIDGE, OUTAGE, PANDA, at, news, snapshot

STORIES = {frozenset(titles) for titles in (BRIDGE, PANDA, OUTAGE, *([title] for title in ALONE))}
HALVES = ["青川大桥深夜坍塌", "两辆货车坠河司机失联"]
WHOLE = "青川大桥深夜坍塌 两辆货车坠河司机失联"


def stories(db):
    entries, stories = db.dump("entries"), db.dump("events")
    assert {entry["event"] for entry in entries} == {story["_id"] for story in stories}
    assert sum(story["size"] for story in stories) == len(entries)
    return {frozenset(e["title"] for e in entries if e["event"] == story["_id"]) for story in stories}


def are_together(*titles, urls=(None, None), hours=1):
    entries = [
        Candidate(at(hours * n), f"id{n}", f"source{n}", fold(title), url, None)
        for n, (title, url) in enumerate(zip(titles, urls, strict=True))
    ]
    return len(set(regroup(entries, {}))) == 1


def test_stories_are_found_across_sources_scripts_and_languages(db):
    db.add(*news())
    assert stories(db) == STORIES


def test_snapshots_that_arrive_one_by_one_give_the_same_stories_and_keep_their_ids(db):
    ids = {}
    for one in news():
        db.add(one)
        assert all(
            ids.setdefault(entry["_id"], entry["event"]) == entry["event"] for entry in db.dump("entries")
        )
    assert stories(db) == STORIES


def test_older_history_joins_newer_stories(db):
    for one in reversed(news()):
        db.add(one)
    assert stories(db) == STORIES
    assert max(db.dump("events"), key=lambda story: story["size"])["sources"] == ["north", "south", "west"]


@pytest.mark.parametrize(
    ("titles", "expected"),
    [
        (("台股", "台股"), True),
        (("Orbit17Pro 正式发布", "Orbit 17 Pro review"), True),
        (("利物浦2:1热刺", "Save 51% on this 2-in-1 laptop today"), False),
        (("火箭发射再失败", "火箭加时惜败国王"), False),
        (("【早报】青川大桥深夜坍塌；大熊猫团团产下双胞胎", BRIDGE[0]), False),
        (("印度空气污染为何严重", "印度队夺得板球冠军"), False),
        (("What is the best of the new ones?", "The one that is not for you"), False),
        (("🔥", "🎉"), False),
        (("", ""), False),
    ],
)
def test_pairs(titles, expected):
    assert are_together(*titles) == expected


def test_one_link_on_two_sources_is_one_story():
    assert are_together("Show: my project", "一个新工具", urls=["https://a.example/1"] * 2)


def test_a_link_that_all_entries_of_a_feed_share_means_nothing():
    entries = [Candidate(at(0), title, "feed", fold(title), "https://a.example/", None) for title in ALONE]
    assert regroup(entries, {}) == ALONE


def test_likeness_fades_with_time():
    assert not are_together(*BRIDGE[:2], hours=200)


def test_a_long_story_is_harder_to_join():
    entries = [
        Candidate(at(0), "a", "s", BRIDGE[0], None, "a"),
        Candidate(at(1), "b", "t", BRIDGE[1], None, None),
    ]
    assert regroup(entries, {"a": 1}) == ["a", "a"]
    assert regroup(entries, {"a": 100}) == ["a", "b"]


def test_a_flood_of_copies_is_grouped_without_comparing_all_pairs():
    entries = [Candidate(at(0), str(n), str(n), "the same title", None, None) for n in range(1500)]
    assert len(set(regroup(entries, {}))) == 1


def test_the_id_of_a_merged_story_still_resolves(db):
    db.add(snapshot("north", 0, HALVES[0]), snapshot("south", 0, HALVES[1]))
    ids = [story["_id"] for story in db.dump("events")]
    db.add(snapshot("west", 1, WHOLE))
    assert stories(db) == {frozenset([*HALVES, WHOLE])}
    first, second = (db.call(whole_story, old) for old in ids)
    assert first == second and first.id in ids and first.title == WHOLE


@pytest.mark.parametrize("fatal", ["assign", "replace"])
def test_a_crash_while_grouping_loses_nothing(db, monkeypatch, fatal):
    db.add(snapshot("north", 0, HALVES[0]), snapshot("south", 0, HALVES[1]))
    with monkeypatch.context() as patch, pytest.raises(TypeError):
        patch.setattr(Stories, fatal, None)
        db.add(snapshot("west", 1, WHOLE))
    db.add()
    assert stories(db) == {frozenset([*HALVES, WHOLE])}


def test_only_the_holder_of_the_lease_groups(db, project):
    async def contend():
        await db.snapshots.save(news())
        async with Leases(db.store).hold(LEASE):
            await update_stories(db.store)
            waiting = asyncio.create_task(update_stories(db.store, wait=True))
            assert not await forget_before(db.store, at(100))
            assert project.db.events.count_documents({}) == 0
        await waiting

    db.run(contend())
    assert stories(db) == STORIES


def test_a_new_snapshot_is_compared_with_recent_entries_only(db, monkeypatch):
    db.add(*(snapshot("s", 24 * day, f"title{day}") for day in range(10)))
    compared, decide = [], grouping._regroup
    monkeypatch.setattr(grouping, "_regroup", lambda *args: compared.append(len(args[0])) or decide(*args))
    db.add(snapshot("s", 240, "one more"))
    monkeypatch.setattr(window, "MAX_CANDIDATES", 1)
    db.add(snapshot("s", 241, "and another"))
    assert compared == [3, 2]


def test_the_window_in_memory_always_agrees_with_the_database(db, monkeypatch):
    around, stories_of, checks = window.Window.around, window.Window.stories, []

    async def checked_entries(self, times):
        entries = await around(self, times)
        assert entries == await around(window.Window(self.store), times)
        checks.append(self.is_new)
        return entries

    async def checked_stories(self, ids):
        standings = await stories_of(self, ids)
        assert standings == await Stories(self.store).standings(ids)
        threads = {standing.thread for standing in standings.values()} - {None}
        assert await self.thread_sizes(threads) == await Stories(self.store).thread_sizes(threads)
        return standings

    monkeypatch.setattr(window.Window, "around", checked_entries)
    monkeypatch.setattr(window.Window, "stories", checked_stories)
    chance, titles = random.Random(1), [*BRIDGE, *PANDA, *OUTAGE, *ALONE, *HALVES, WHOLE]
    for step in range(40):
        hour = 3 * step + chance.choice([0, 0, 0, -70])
        db.add(snapshot(f"s{chance.randrange(6)}", hour, *chance.sample(titles, 3)))
        some = chance.sample(db.dump("events"), min(2, len(db.dump("events"))))
        if step % 9 == 8:
            db.call(corrections.join, *(story["_id"] for story in some), by="editor")
        elif step % 9 == 4 and (large := [story["_id"] for story in db.dump("events") if story["size"] > 3]):
            own = [entry for entry in db.dump("entries") if entry["event"] == large[0]]
            if len({entry["title"] for entry in own}) > 1:
                db.call(corrections.take_out, large[0], [own[0]["_id"]], by="editor")
        elif step == 30:
            db.call(forget_before, at(70))
    assert checks.count(False) > checks.count(True) > 4


def test_retention_deletes_old_history_and_rewrites_stories(db):
    db.add(*news())
    assert db.call(forget_before, at(2))
    assert [one["source"] for one in db.dump("snapshots")] == ["south", "west"]
    assert stories(db) == {
        left for one in STORIES if (left := one - {BRIDGE[0], PANDA[0], OUTAGE[0], ALONE[0]})
    }
    db.add(snapshot("north", 10, BRIDGE[0]))
    assert frozenset(BRIDGE) in stories(db)


@pytest.mark.parametrize("mode", ["once", "due"])
def test_a_crawl_applies_retention_and_its_entries_reach_stories(db, project, serve, cli, mode):
    db.add(snapshot("old", 0, ALONE[0]))
    site = serve({"/": "".join(f"<li>{title}</li>" for title in BRIDGE)})
    project.write("board", f"url: {site.url}/\nrows: li\nfields: {{title: .}}\nencoding: utf-8\ndelay: 0")
    project.env["HOTSPIDER_RETENTION"] = "7d"
    project.crawl_here("board", mode=mode)
    assert {entry["source"] for entry in db.dump("entries")} == {"board"}
    assert bool(db.dump("events")) == (mode == "due")
    assert {entry["title"] for story in cli("events", "--json") for entry in story["entries"]} == set(BRIDGE)


def test_the_labelled_day(reference, cli):
    cli("import", reference / "history" / "chinese-boards-2025-12.jsonl.gz")
    day = datetime.fromisoformat("2025-12-23T00:00+08:00")
    stories = cli(
        "events", "--since", day.isoformat(), "--until", (day + timedelta(days=1)).isoformat(), "--json"
    )
    found = {entry["title"]: story["id"] for story in stories for entry in story["entries"]}
    labels = read_labels(reference / "events" / "2025-12-23.jsonl")
    assert found.keys() == labels.keys()
    assert b_cubed(found, labels).f1 >= 0.8
