"""Stories across languages, with the real model, which is fetched on the first run."""

import socket
from datetime import timedelta

import pytest

from hotspider.config.options import DEFAULT_MODEL
from hotspider.storage.stories import LaterStep, Stories
from hotspider.stories.languages import model
from hotspider.stories.languages.encoder import Encoder
from hotspider.stories.languages.linker import link_stories
from hotspider.stories.reading import top_stories, whole_story
from hotspider.trends.scope import ALL_TIME
from tests.project import wait_until
from tests.trends.samples import ALONE, line, snapshot

VOLCANO = "冰岛火山喷发 附近小镇居民紧急撤离", "Volcano erupts in Iceland, forcing a nearby town to evacuate"
STRIKE = "德国铁路工人举行全国大罢工", "Rail workers go on a nationwide strike across Germany"
ONLY_CHINESE, ONLY_ENGLISH = ALONE[1], ALONE[2]


@pytest.fixture(scope="session")
def folder():
    return model.at_hand(DEFAULT_MODEL) or model.fetch(DEFAULT_MODEL)


@pytest.fixture
def history(project):
    path = project.folder / "both.jsonl"
    chinese = line("north", 0, VOLCANO[0], STRIKE[0], ONLY_CHINESE)
    path.write_text(chinese + line("west", 1, VOLCANO[1], STRIKE[1], ONLY_ENGLISH))
    return path


def groups(stories):
    return {frozenset(entry["title"] for entry in story["entries"]) for story in stories}


def test_one_story_has_both_headlines_and_tells_which_side_was_first(db, folder, monkeypatch):
    db.add(snapshot("north", 0, VOLCANO[0], ONLY_CHINESE), snapshot("west", 3, ONLY_ENGLISH))
    db.add(snapshot("west", 4, VOLCANO[1], STRIKE[1]), snapshot("north", 5, STRIKE[0]))
    ids = [story["_id"] for story in db.dump("events")]
    db.call(link_stories, encoder := Encoder(folder))
    both = {one.headline("zh"): one for one in db.call(top_stories, ALL_TIME, min_sources=2)}
    assert {title: one.headline("en") for title, one in both.items()} == dict([VOLCANO, STRIKE])
    assert (both[VOLCANO[0]].first_language, both[VOLCANO[0]].lead_seconds) == ("zh", 3 * 3600)
    assert both[STRIKE[0]].first_language is None  # north was not fetched between 0 and 5
    assert all(db.call(whole_story, old) for old in ids)

    encoded, encode = [], encoder.encode
    monkeypatch.setattr(encoder, "encode", lambda titles: encoded.extend(titles) or encode(titles))
    db.add(snapshot("south", 6, "海边小镇举办风筝比赛"))
    db.call(link_stories, encoder)
    assert encoded == ["海边小镇举办风筝比赛"]
    assert not db.run(Stories(db.store).waiting(LaterStep.LINK, timedelta(0), 1))


def test_a_second_story_of_one_language_is_offered_and_not_pulled_in(db, folder):
    retold = "Lava from a volcanic fissure drives villagers from their homes"
    db.add(snapshot("north", 0, VOLCANO[0], ONLY_CHINESE), snapshot("west", 1, VOLCANO[1], retold))
    assert not any(story.is_compared for story in db.call(top_stories, ALL_TIME))
    db.call(link_stories, Encoder(folder))
    both, alone, other = sorted(
        db.call(top_stories, ALL_TIME), key=lambda one: (-len(one.entries), one.sources)
    )
    assert {entry.title for entry in both.entries} == set(VOLCANO)
    assert (both.counterparts, other.counterparts, other.title) == ([other.id], [both.id], retold)
    assert alone.is_compared and not alone.counterparts


def test_an_import_leaves_the_linking_to_the_background_and_events_waits_for_it(project, folder, history):
    project.env["HOTSPIDER_MODEL"] = str(folder)
    assert "in the background" in project.hotspider("import", history).stderr
    expected = {frozenset(one) for one in (VOLCANO, STRIKE, [ONLY_CHINESE], [ONLY_ENGLISH])}
    assert groups(project.json("events")) == expected
    wait_until(lambda: not project.db.leases.count_documents({"_id": "links"}))


def test_a_hub_that_never_answers_is_told_of_once_and_words_still_group(project, history, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        mirror = f"http://127.0.0.1:{silent.getsockname()[1]}"
        project.env |= {
            "HOTSPIDER_MODEL": DEFAULT_MODEL,
            "HF_ENDPOINT": mirror,
            "HF_HUB_CACHE": str(tmp_path),
        }
        assert "cannot be fetched" in project.hotspider("import", history).stderr
        again = project.hotspider("events")
    assert not again.stderr and VOLCANO[0] in again.stdout and VOLCANO[1] in again.stdout


def test_one_language_needs_no_model(project, cli, monkeypatch):
    monkeypatch.setenv("HOTSPIDER_MODEL", "./absent")
    (path := project.folder / "one.jsonl").write_text(line("north", 0, VOLCANO[0], "iPhone 17"))
    assert not cli("import", path).err


def test_a_folder_without_the_model_is_named(cli, history, monkeypatch, tmp_path):
    monkeypatch.setenv("HOTSPIDER_MODEL", str(tmp_path))
    assert "lacks config.json" in cli("import", history).err


def test_a_damaged_model_is_told_of_by_the_next_reader(project, cli, history, monkeypatch, tmp_path):
    for name in model.FILES:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("cut short")
    monkeypatch.setenv("HOTSPIDER_MODEL", str(tmp_path))
    cli("import", history)
    assert "joined by their words only" in cli("events").err
    assert len(cli("events", "--json")) == 6


def test_a_long_wait_is_told_of_without_a_terminal_too(cli, folder, history, monkeypatch):
    monkeypatch.setenv("HOTSPIDER_MODEL", "off")
    cli("import", history)
    monkeypatch.setenv("HOTSPIDER_MODEL", str(folder))
    monkeypatch.setattr("hotspider.cli.progress._SILENT_SECONDS", 0)
    assert "Joining Chinese and English stories: 6 to go." in cli("events").err
