import random

import pytest

from hotspider.storage.stories import Threads
from hotspider.stories.reading import top_stories
from hotspider.stories.threads import top_threads
from hotspider.text.words import english_names
from hotspider.trends.retention import forget_before
from hotspider.trends.scope import ALL_TIME
from tests.trends.samples import ALONE, FESTIVAL, PANDA, at, snapshot


def threads(db):
    found = {}
    for story in db.call(top_stories, ALL_TIME):
        found.setdefault(story.thread, set()).add(story.title)
    return found


def test_stories_on_one_subject_share_a_thread_and_others_have_none(db):
    db.add(snapshot("s", 0, *FESTIVAL, *ALONE))
    found = threads(db)
    assert found.pop(None) == set(ALONE)
    assert list(found.values()) == [set(FESTIVAL)]


def test_a_thread_keeps_its_id_as_its_stories_come_and_grow(db):
    db.add(snapshot("north", 0, *FESTIVAL[:2], *ALONE))
    [thread] = threads(db).keys() - {None}
    db.add(snapshot("south", 1, *FESTIVAL[:2]))
    db.add(snapshot("west", 2, FESTIVAL[2]))
    assert threads(db)[thread] == set(FESTIVAL)


def test_the_last_story_of_a_thread_stands_alone(db):
    db.add(snapshot("north", 0, FESTIVAL[0]), snapshot("south", 5, FESTIVAL[1], *ALONE))
    assert len(threads(db)) == 2
    db.call(forget_before, at(1))
    assert threads(db) == {None: {FESTIVAL[1], *ALONE}}


def test_threads_are_finished_after_a_crash(db, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Threads, "apply", None)
        db.run(db.snapshots.save([snapshot("s", 0, *FESTIVAL, *ALONE)]))
        with pytest.raises(TypeError):
            db.add()
    assert threads(db).keys() == {None}
    db.add()
    assert set(FESTIVAL) in threads(db).values()


def test_a_speaker_is_neither_a_story_nor_a_thread(db):
    answers = [
        f"港务局回应{what}" for what in ("渡轮票价上涨", "码头仓库失火", "招聘考试泄题", "白鲸搁浅获救")
    ]
    db.add(*(snapshot(f"s{n}", 0, title, PANDA[0]) for n, title in enumerate(answers)))
    assert threads(db) == {None: {*answers, PANDA[0]}}


def test_a_publisher_is_no_story(db):
    headlines = {"Ferry fares rise again", "Fire guts a warehouse"}
    db.add(snapshot("s", 0, *(f"{what} - The Mistport Evening Courier" for what in headlines)))
    assert threads(db) == {None: headlines}


@pytest.mark.parametrize(
    "titles",
    [
        ("AG晋级挑战者杯六强", "Senators question AG Maria Holt over the files"),
        ("成都大学生失联九天", "成都见面会门票售罄"),
    ],
)
def test_a_common_name_makes_no_thread(db, titles):
    db.add(snapshot("s", 0, *titles, *ALONE))
    assert threads(db).keys() == {None}


def test_english_names_are_told_by_their_capitals():
    titles = ["Storm closes the port of Mistport", "Storm Hits The Port", "Why the storm spared NASA"]
    assert english_names(titles) == {"mistport", "nasa"}


def test_threads_and_lone_stories_are_ranked_together_on_every_page(db):
    others = [random.Random(number).randbytes(12).hex() for number in range(60)]
    db.add(snapshot("s", 0, *others[:45], *FESTIVAL, *others[45:]))
    whole = db.call(top_threads, ALL_TIME)
    assert [one.score for one in whole] == sorted((one.score for one in whole), reverse=True)
    assert sorted(len(one.stories) for one in whole) == [1] * 60 + [len(FESTIVAL)]
    pages = (db.call(top_threads, ALL_TIME, offset=offset, limit=5) for offset in range(0, 65, 5))
    assert [one.id for page in pages for one in page] == [one.id for one in whole]


@pytest.mark.parametrize(("older", "joins"), [(0, True), (20, False)])
def test_a_threads_older_stories_keep_it_from_drifting(db, project, older, joins):
    db.add(snapshot("north", 0, *FESTIVAL[:2], *ALONE))
    [thread] = threads(db).keys() - {None}
    story = project.db.events.find_one({"thread": thread}) | {"first_seen": at(-200), "last_seen": at(-200)}
    for number in range(older):
        project.db.events.insert_one(story | {"_id": f"old{number}"})
    db.add(snapshot("west", 2, FESTIVAL[2]))
    assert (FESTIVAL[2] in threads(db)[thread]) == joins
