"""Every figure for a period comes from that period, and "first" claims no more than the fetches show."""

from datetime import UTC, timedelta

import pytest

from hotspider.storage.entries import MAX_WORDINGS
from hotspider.stories.reading import top_stories, whole_story
from hotspider.stories.threads import top_threads
from hotspider.trends.history import histories, search
from hotspider.trends.scope import ALL_TIME, Period, typed_period
from tests.trends.samples import ALONE, BRIDGE, PANDA, at, news, reworded, snapshot


def story_of(db, title, period=ALL_TIME):
    return next(one for one in db.call(top_stories, period) if title in [e.title for e in one.entries])


def test_ranks_and_score_are_those_of_the_period(db):
    db.add(
        snapshot("s", 0, "a", heat=9),
        snapshot("s", 30, *"bca", heat=5),
        snapshot("s", 31, *"bcda", heat=4),
        snapshot("s", 50, "a", heat=1),
    )
    story = story_of(db, "a", Period(at(24), at(48)))
    [entry] = story.entries
    assert (entry.best_rank, entry.rank, entry.heat, entry.last_seen) == (3, 4, 4, at(31))
    assert (story.score, story.spread[0].best_rank, story.first_seen) == (round(1000 / 12, 1), 3, at(0))


def test_a_period_shows_the_title_of_its_time(db):
    db.add(snapshot("s", 0, "before"), reworded("s", 30, "before", "after"))
    assert [one.title for one in db.call(top_stories, Period(at(0), at(24)))] == ["before"]
    assert [one.title for one in db.call(top_stories, Period(at(24), at(48)))] == ["after"]


def test_sources_that_the_fetches_cannot_tell_apart_are_all_first(db):
    db.add(*(snapshot(source, 0, ALONE[0]) for source in ("early", "tied", "seldom", "late")))
    db.add(snapshot("early", 2, BRIDGE[0]), snapshot("tied", 2, BRIDGE[0]), snapshot("late", 2, ALONE[0]))
    db.add(snapshot("late", 3, BRIDGE[0]), snapshot("seldom", 4, BRIDGE[0]), snapshot("added", 5, BRIDGE[0]))
    story = story_of(db, BRIDGE[0])
    assert set(story.first_sources) == {"early", "tied", "seldom", "added"}
    assert story.first_source == story.first_sources[0] in ("early", "tied")


def test_a_later_period_does_not_make_a_latecomer_first(db):
    db.add(snapshot("north", 0, BRIDGE[0]), snapshot("south", 1, ALONE[0]), snapshot("south", 5, BRIDGE[1]))
    story = story_of(db, BRIDGE[1], Period(at(4), at(6)))
    assert (story.sources, story.first_sources, story.first_seen) == (["south"], ["north"], at(0))


def test_a_story_keeps_its_headline_when_it_is_opened(db):
    db.add(snapshot("north", 0, BRIDGE[0]), snapshot("south", 1, BRIDGE[1]), snapshot("west", 2, BRIDGE[2]))
    for hour in range(3):
        period = Period(at(hour), at(hour + 1))
        [listed] = db.call(top_stories, period)
        opened = db.call(whole_story, listed.id, period)
        assert (opened.title, len(opened.entries)) == (BRIDGE[hour], 3) and listed.title == opened.title


def test_the_stories_of_a_thread_are_one_item(db, project):
    db.add(*news())
    ids = [story_of(db, title).id for title in (BRIDGE[0], PANDA[0])]
    project.db.events.update_many({}, {"$unset": {"thread": ""}})
    project.db.events.update_many({"_id": {"$in": ids}}, {"$set": {"thread": "t"}})
    first, *others = threads = db.call(top_threads, ALL_TIME)
    assert (first.id, [one.id for one in first.stories]) == ("t", ids)
    assert all(len(one.stories) == 1 and one.stories[0].thread is None for one in others)
    assert [db.call(top_threads, ALL_TIME, offset=n, limit=1)[0] for n in range(len(threads))] == threads


@pytest.mark.parametrize("together", [True, False])
def test_search_finds_every_title_that_an_entry_had_at_the_time_when_it_had_it(db, together):
    visits = [snapshot("s", 0, "red fox"), reworded("s", 30, "red fox", "blue owl")]
    for some in [visits] if together else [[one] for one in visits]:
        db.add(*some)

    def found(text, period=ALL_TIME):
        return [one.title for one in db.call(search, text, period)]

    assert (found("fox"), found("owl"), found("red owl")) == (["red fox"], ["blue owl"], [])
    assert found("fox", Period(at(24), at(48))) == found("owl", Period(at(0), at(24))) == []
    [history] = db.call(histories, [db.call(search, "fox")[0].id])
    assert [(one.title, one.first_seen) for one in history.wordings] == [
        ("red fox", at(0)),
        ("blue owl", at(30)),
    ]


def test_a_title_that_always_changes_keeps_its_first_and_latest_wordings(db):
    db.add(*(reworded("s", n / 60, "key", f"{n} votes") for n in range(MAX_WORDINGS + 5)))
    [entry] = db.dump("entries")
    assert entry["folded"].split("\n") == [f"{n} votes" for n in (0, *range(6, MAX_WORDINGS + 5))]


def test_a_duration_counts_back_from_a_date_but_not_from_another_duration():
    assert typed_period("3h", at(10).isoformat(), UTC) == Period(at(7), at(10))
    assert typed_period("3小时", at(10).isoformat(), UTC) == Period(at(7), at(10))
    both = typed_period("7d", "1d", UTC)
    assert both.until - both.since == timedelta(days=6)
    assert typed_period("yesterday", "2999-01-01", UTC).since.year < 2998
