from hotspider.trends.rising import rising_stories
from hotspider.trends.scope import Period
from tests.trends.samples import ALONE, BRIDGE, PANDA, at, snapshot


def test_a_story_that_spreads_comes_before_one_that_climbs(db):
    db.add(
        snapshot("north", 1, ALONE[0], BRIDGE[0], ALONE[1], PANDA[0]),
        snapshot("south", 1, ALONE[2]),
        snapshot("north", 4, PANDA[0], BRIDGE[0], ALONE[1], ALONE[0]),
        snapshot("south", 4, ALONE[2], BRIDGE[1]),
        snapshot("south", 9, PANDA[1]),
    )
    found = db.call(rising_stories, Period(at(0), at(4.5)))
    assert [(one.rise.before, one.rise.now) for one in found] == [
        ({"north": 2}, {"north": 2, "south": 2}),
        ({"north": 4}, {"north": 1}),
    ]


def test_a_list_that_was_not_crawled_before_shows_no_rise(db):
    db.add(snapshot("north", 0, ALONE[0]), snapshot("north", 20, BRIDGE[0]), snapshot("south", 20, BRIDGE[1]))
    assert db.call(rising_stories, Period(at(0), at(24))) == []


def test_the_command_tells_the_facts(db, cli):
    db.add(snapshot("north", 0, ALONE[0], BRIDGE[0]), snapshot("south", 0, ALONE[1]))
    db.add(snapshot("north", 3, BRIDGE[0]), snapshot("south", 3, ALONE[1], BRIDGE[1]))
    [story] = cli("events", "--rising", "--json")
    assert story["rise"]["now"] == {"north": 1, "south": 2}
    assert "1 → 2 lists · best rank #2 → #1" in cli("events", "--rising").out
    assert "does not go with" in cli("events", "--rising", "--threads", status=2).err
