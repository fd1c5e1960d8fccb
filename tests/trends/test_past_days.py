from dataclasses import replace
from datetime import UTC

import pytest

from hotspider.items import Page
from hotspider.storage.articles import Articles
from hotspider.storage.entries import entry_id
from hotspider.stories.corrections import take_out
from hotspider.stories.grouping import update_stories
from hotspider.trends.front_page import THREADS, prepare, unprepared_days
from hotspider.trends.retention import forget_before, forget_source
from hotspider.trends.scope import day_of
from tests.trends.samples import ALONE, BRIDGE, PANDA, at, news, snapshot

DAY, LATER_DAY = day_of(at(1), UTC), day_of(at(480), UTC)
BRIDGE_ID = entry_id("north", BRIDGE[0])


@pytest.fixture(autouse=True)
def history(db):
    db.store.options = db.store.options.model_copy(update={"timezone": UTC})
    db.add(
        *news(), snapshot("north", 480, "Ferry fares go up"), snapshot("north", 600, "Snow closes schools")
    )


def stored(db, day=DAY):
    return db.call(THREADS.stored, day)


def unprepared(db):
    async def read():
        return [day async for day in unprepared_days(db.store)]

    return db.run(read())


def test_every_past_day_is_prepared_once_and_reads_as_it_was_worked_out(db):
    assert unprepared(db) == [LATER_DAY, DAY]
    db.call(prepare, DAY)
    assert unprepared(db) == [LATER_DAY]
    db.add(snapshot("north", 601, "A later story"))
    assert stored(db) == db.call(THREADS.find, DAY) != []


def read_article(db):
    page = Page(
        source="north", url="https://example.org/", title="Bridge", text="Text", fetched_at=at(1), depth=0
    )
    db.run(Articles(db.store).save(BRIDGE_ID, page, "example.org", "Two cars fell into the river at night."))


def correct(db):
    story = next(one["event"] for one in db.dump("entries") if one["_id"] == BRIDGE_ID)
    db.call(take_out, story, [BRIDGE_ID], by="editor")


@pytest.mark.parametrize(
    "change",
    [
        lambda db: db.add(snapshot("east", 3, PANDA[0])),
        lambda db: db.add(
            snapshot("north", 601, ALONE[0], extra={"summary": "What it has come to say since."})
        ),
        lambda db: db.call(forget_source, "south"),
        lambda db: db.call(forget_before, at(2)),
        read_article,
        correct,
    ],
)
def test_a_change_drops_the_day(db, change):
    before = db.call(THREADS.of, DAY)
    assert stored(db) == before
    change(db)
    assert stored(db) is None
    assert db.call(THREADS.of, DAY) == db.call(THREADS.find, DAY) != before


def test_retention_keeps_the_days_that_it_cannot_have_changed(db):
    before = db.call(THREADS.of, LATER_DAY)
    db.call(forget_before, at(30))
    assert stored(db, LATER_DAY) == before != []


def test_an_answer_is_not_stored_if_the_day_changed_while_it_was_worked_out(db):
    async def find(store, day):
        found = await THREADS.find(store, day)
        await db.snapshots.save([snapshot("east", 3, PANDA[0])], imported=True)
        await update_stories(store)
        return found

    db.call(replace(THREADS, find=find).of, DAY)
    assert stored(db) is None
