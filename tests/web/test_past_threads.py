import json

from hotspider.stories import threads
from tests.project import wait_until
from tests.trends.samples import ALONE, BRIDGE, at, snapshot
from tests.web.server import running_server

DAY = {"since": "2025-01-01", "until": "2025-01-02"}


def test_a_past_day_is_computed_once_and_again_after_an_import(project, server, monkeypatch):
    calls, hottest = [], threads.hottest
    monkeypatch.setattr(threads, "hottest", lambda *a, **k: calls.append(a) or hottest(*a, **k))

    def store(taken_at, title):
        line = {"source": "news", "taken_at": taken_at, "entries": [{"rank": 1, "title": title}]}
        (project.folder / "in.jsonl").write_text(json.dumps(line))
        project.hotspider("import", "in.jsonl")

    def titles(**choices):
        return {one["title"] for one in server.get("/api/v1/threads", **DAY, **choices).json()["items"]}

    store("2025-01-01T08:00:00Z", "Harbour bridge reopens")
    store("2025-01-09T08:00:00Z", "Snow closes schools")
    assert titles() == titles() == {"Harbour bridge reopens"}
    assert len(calls) == 1
    assert titles(min_sources=2) == set()
    store("2025-01-01T20:00:00Z", "Museum finds a lost painting")
    assert titles() == {"Harbour bridge reopens", "Museum finds a lost painting"}


def test_a_server_prepares_past_days_before_anybody_reads_them(project, db, monkeypatch):
    monkeypatch.setattr("hotspider.web.trends_cache._FIRST_PREPARATION", 0)
    db.add(snapshot("a", 12, *BRIDGE), snapshot("a", 100, *ALONE))
    day = at(12).astimezone(project.options.zone).date()
    with running_server(project.options, prepare=True) as server:
        wait_until(lambda: any("keywords" in one for one in db.dump("days")))
        monkeypatch.delattr(threads, "hottest")
        assert "青川大桥" in server.get("/", date=day).text
        assert "青川大桥" in server.get("/keywords", date=day).text


def test_a_small_machine_finds_keywords_without_a_worker(project, db, monkeypatch):
    monkeypatch.setattr("hotspider.web.trends_cache.usable_memory", lambda: 600 << 20)
    monkeypatch.delattr("hotspider.processes.WorkerPool.run")
    db.add(snapshot("a", 12, *BRIDGE), snapshot("a", 100, *ALONE))
    with running_server(project.options) as server:
        assert "青川大桥" in server.get("/keywords", date=at(12).astimezone(project.options.zone).date()).text
