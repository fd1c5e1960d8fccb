import pytest

from hotspider.errors import UsageError
from hotspider.storage.stories import Counterparts, Pair
from hotspider.stories.corrections import Overruled, decisions_on, join, keep_apart, take_out
from hotspider.stories.reading import top_stories, whole_story
from hotspider.stories.threads import top_threads
from hotspider.trends.scope import ALL_TIME
from tests.trends.samples import ALONE, BRIDGE, OUTAGE, PANDA, snapshot


def story_of(db, title):
    [story] = [one for one in db.call(top_stories, ALL_TIME) if title in titles(one)]
    return story


def titles(story):
    return {entry.title for entry in story.entries}


def remove(db, title, by="editor"):
    story = story_of(db, title)
    return db.call(take_out, story.id, [next(one.id for one in story.entries if one.title == title)], by=by)


@pytest.fixture
def bridge(db):
    db.add(*(snapshot(f"list{n}", n, title) for n, title in enumerate(BRIDGE)))
    return story_of(db, BRIDGE[0])


@pytest.mark.parametrize("stray", BRIDGE)
def test_a_title_that_is_taken_out_stays_out_of_the_story_and_its_figures(db, bridge, stray):
    new_id = remove(db, stray)
    rest = db.call(whole_story, bridge.id)
    assert (rest.id, titles(rest), rest.score, len(rest.sources)) == (bridge.id, {*BRIDGE} - {stray}, 200, 2)
    assert titles(db.call(whole_story, new_id)) == {stray}

    db.add(snapshot("late", 4, " ".join(BRIDGE)), snapshot("later", 5, *BRIDGE))
    assert db.call(whole_story, new_id).id != db.call(whole_story, bridge.id).id
    assert [len(thread.stories) for thread in db.call(top_threads, ALL_TIME)] == [1, 1]


def test_copies_of_a_title_leave_with_it_and_the_last_title_stays(db, bridge):
    db.add(snapshot("echo", 3, BRIDGE[1]))
    assert len(db.call(whole_story, remove(db, BRIDGE[1])).entries) == 2
    with pytest.raises(UsageError, match="at least one title"):
        remove(db, BRIDGE[1])


def test_every_id_leads_to_its_story_after_a_namesake_has_left_and_the_rest_is_merged_away(db, bridge):
    db.add(*(snapshot(f"zoo{n}", 1, PANDA[0]) for n in range(4)), snapshot("tea", 1, ALONE[0]))
    new_id = remove(db, next(entry.title for entry in bridge.entries if entry.id == bridge.id))
    panda = db.call(join, bridge.id, story_of(db, PANDA[0]).id, by="editor")
    tea = db.call(join, new_id, story_of(db, ALONE[0]).id, by="editor")
    assert panda != bridge.id
    assert [db.call(whole_story, one).id for one in (bridge.id, new_id)] == [panda, tea]


def test_joining_two_that_were_taken_out_keeps_both_from_the_rest(db, bridge):
    both = db.call(join, remove(db, BRIDGE[0]), remove(db, BRIDGE[1]), by="editor")
    decisions = db.call(decisions_on, bridge.id)
    assert [(one.is_same, one.story) for one in decisions] == [(False, both)] * 2
    db.call(join, bridge.id, both, by="editor")
    assert all(one.is_same for one in db.call(decisions_on, bridge.id))


def test_a_counterpart_is_no_absence_until_it_is_rejected(db, bridge):
    db.add(snapshot("west", 1, OUTAGE[0]))
    outage = story_of(db, OUTAGE[0]).id
    pair = [bridge.id, outage]
    db.run(Counterparts(db.store).replace(pair, pair, [Pair(*pair, 0.4)]))
    assert (story_of(db, BRIDGE[0]).counterparts, story_of(db, OUTAGE[0]).counterparts) == (
        [outage],
        [bridge.id],
    )
    assert not db.call(top_threads, ALL_TIME, only="en")

    db.call(keep_apart, outage, bridge.id, by="editor")
    assert not story_of(db, BRIDGE[0]).counterparts
    assert [one.id for one in db.call(top_threads, ALL_TIME, only="en")] == [outage]


def test_an_editors_word_stands_over_a_models(db, bridge):
    db.add(snapshot("west", 1, OUTAGE[0]))
    db.call(join, bridge.id, story_of(db, OUTAGE[0]).id, by="model")
    outage = remove(db, OUTAGE[0])
    assert [(one.by, one.is_same) for one in db.call(decisions_on, bridge.id)] == [("editor", False)]
    with pytest.raises(Overruled):
        db.call(join, bridge.id, outage, by="model")
    db.call(join, bridge.id, outage, by="editor")
    with pytest.raises(Overruled):
        remove(db, OUTAGE[0], by="model")
    assert OUTAGE[0] in titles(story_of(db, BRIDGE[0]))
