import pytest

from hotspider.reports.wording import link_of
from hotspider.storage.stories import Counterparts, Pair
from hotspider.stories.corrections import join
from hotspider.stories.reading import top_stories
from hotspider.text.words import as_headline
from hotspider.trends.scope import ALL_TIME
from tests.trends.samples import ALONE, BRIDGE, OUTAGE, snapshot

COLLAPSE = "Qingchuan bridge collapses, and three are missing"


def joined(db, *titles):
    ids = {entry["title"]: entry["event"] for entry in db.dump("entries")}
    for title in titles[1:]:
        story_id = db.call(join, ids[titles[0]], ids[title], by="editor")
    return next(story for story in db.call(top_stories, ALL_TIME) if story.id == story_id)


@pytest.mark.parametrize(
    ("ending", "is_publisher"),
    [("AP News", True), ("The Times of Israel", True), ("politico.eu", True), ("what we know", False)],
)
def test_only_a_publisher_is_cut_from_a_headline(ending, is_publisher):
    title = f"{COLLAPSE} - {ending}"
    assert as_headline(title) == (COLLAPSE if is_publisher else title)


def test_a_headline_links_to_its_own_page_or_to_none(db):
    db.add(
        snapshot("west", 0, f"{COLLAPSE} - AP News"),
        snapshot("north", 0, BRIDGE[0], url="https://n.example/"),
    )
    story = joined(db, f"{COLLAPSE} - AP News", BRIDGE[0])
    assert (story.headline("en"), link_of(story, "en"), link_of(story, "zh")) == (
        COLLAPSE,
        None,
        "https://n.example/",
    )


def test_a_title_of_the_day_before_gives_no_lead(db):
    earlier = "青川大桥将封闭检修一周"
    db.add(snapshot("west", 0, ALONE[2]), snapshot("north", 0, earlier), snapshot("west", 22, ALONE[2]))
    db.add(snapshot("west", 23, COLLAPSE), snapshot("south", 26, ALONE[0]), snapshot("south", 27, *BRIDGE))
    story = joined(db, COLLAPSE, earlier, *BRIDGE)
    assert (story.first_language, story.first_sources) == (None, ["north", "west"])


def test_a_sooner_counterpart_spoils_a_lead(db):
    db.add(snapshot("west", 0, OUTAGE[0]), snapshot("north", 1, BRIDGE[0]))
    db.add(snapshot("west", 5, OUTAGE[0]), snapshot("west", 6, COLLAPSE))
    story = joined(db, BRIDGE[0], COLLAPSE)
    assert (story.first_language, story.lead_seconds) == ("zh", 4 * 3600)
    pair = [one.id for one in db.call(top_stories, ALL_TIME)]
    db.run(Counterparts(db.store).replace(pair, pair, [Pair(*pair, 0.5)]))
    assert db.call(top_stories, ALL_TIME)[0].first_language is None
