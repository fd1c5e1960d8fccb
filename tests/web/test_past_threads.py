import json

from hotspider.stories import threads

DAY = {"since": "2025-01-01", "until": "2025-01-02"}


def test_a_past_day_is_computed_once_and_again_after_an_import(project, server, monkeypatch):
    calls, top_threads = [], threads.top_threads
    monkeypatch.setattr(threads, "top_threads", lambda *a, **k: calls.append(a) or top_threads(*a, **k))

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
