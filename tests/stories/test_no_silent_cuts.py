"""An answer about stories is whole, or is refused."""

import pytest

from hotspider.errors import UsageError
from hotspider.storage.stories import Threading, Threads
from hotspider.stories import reading
from hotspider.stories.threads import whole_thread
from hotspider.trends.scope import ALL_TIME
from tests.trends.samples import ALONE, BRIDGE, snapshot


def test_a_search_with_too_many_matches_is_refused(db, monkeypatch):
    db.add(*(snapshot(source, 0, BRIDGE[0]) for source in ("north", "south", "west")))
    monkeypatch.setattr(reading, "MAX_MATCHES", 3)
    assert len(db.call(reading.find_stories, "大桥", ALL_TIME)) == 1
    monkeypatch.setattr(reading, "MAX_MATCHES", 2)
    with pytest.raises(UsageError, match="Over 2 entries match"):
        db.call(reading.find_stories, "大桥", ALL_TIME)


def test_a_long_thread_has_all_its_stories(db, monkeypatch):
    monkeypatch.setattr("hotspider.storage.stories._MOST_READ", 1)
    db.add(snapshot("north", 0, *ALONE[:2]))
    db.run(Threads(db.store).apply(Threading({story["_id"]: "all" for story in db.dump("events")}), []))
    assert len(db.call(whole_thread, "all").stories) == 2
