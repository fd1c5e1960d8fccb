"""The stories of the first release gain what it did not keep."""

import pytest

from tests.e2e.upgrades.release import BRIDGE, FIRST


def test_every_id_that_the_release_gave_out_leads_to_its_story(project, release):
    for old in release.documents["events"]:
        [story] = project.json("events", old["_id"])
        assert (story["id"], story["thread"]) == (old["_id"], None)
        assert old["first_source"] in story["first_sources"]


@pytest.mark.parametrize("release", [FIRST], indirect=True)
def test_a_title_that_was_reworded_before_the_upgrade_is_found_by_its_earlier_words(project, release):
    first = project.db.snapshots.find_one({"source": "news"}, sort=[("taken_at", 1)])
    row = {"_id": first["_id"], "entries.title": BRIDGE}
    project.db.snapshots.update_one(row, {"$set": {"entries.$.title": "紫藤渡口传出巨响"}})
    [entry] = project.json("history", "紫藤渡口")
    assert [one["title"] for one in entry["wordings"]] == ["紫藤渡口传出巨响", BRIDGE]
