import pytest

from hotspider.cli.charts import sparkline
from tests.trends.samples import BRIDGE, news, snapshot


def test_an_empty_database(cli):
    assert "hotspider crawl" in cli("top").out
    assert "No stories" in cli("events").out
    assert "No hot keywords" in cli("keywords").out
    for command in (["top"], ["events"], ["keywords"], ["history", "x"], ["export"]):
        assert cli(*command, "--json") == []


def test_top_by_source_tag_and_time(db, cli, project):
    db.add(*news())
    project.write("south", "url: http://127.0.0.1/\nformat: feed\ntags: warm")
    assert "▲1" in cli("top", "north").out
    assert {row["source"] for row in cli("top", "--tag", "warm", "--json")} == {"south"}
    assert {row["source"] for row in cli("top", "-s", "west,north", "--json")} == {"north", "west"}
    assert cli("top", "--at", "2025-03-01T00:30", "--json")[0]["title"] == BRIDGE[0]


def test_history_and_stories_show_the_last_stored_day(db, cli):
    db.add(*news(), snapshot("west", 8, "Rain is due"))  # so west is known to have lacked the story
    assert "rank █▇  best 1, last 2" in cli("history", "大桥").out
    assert "first on north or south; also on west" in cli("events").out
    (story,) = cli("events", "--limit", 1, "--json")
    assert [entry["title"] for entry in story["entries"]] == BRIDGE
    shown = cli("events", story["id"]).out
    assert "south  perhaps first" in shown and "west  9h later" in shown
    assert "大桥" in cli("keywords").out


def test_a_title_cannot_drive_the_terminal(db, cli):
    db.add(*(snapshot(source, 0, "\x1b[2J[bold]trap[/bold]\nline 雾港") for source in "abc"))
    for command in (["top"], ["events"], ["keywords"], ["history", "trap"]):
        assert "[2J[bold]trap[/bold] line" in (printed := cli(*command).out)
        assert "\x1b" not in printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["top", "nort"], "Did you mean `north`?"),
        (["top", "--tag", "x"], "There is no tag `x`"),
        (["top", "--compare", "soon"], "expected a duration"),
        (["events", "--since", "01/02/2025"], "is not a time"),
        (["events", "--since", "1h", "--until", "2h"], "must be earlier"),
        (["events", "0" * 20], "There is no story"),
    ],
)
def test_mistakes(db, cli, arguments, message):
    db.add(snapshot("north", 0, "a"))
    assert message in cli(*arguments, status=2).err


def test_a_sparkline_keeps_peaks_and_gaps():
    assert sparkline([0, None, 7], 10, 0, 7) == "▁·█"
    assert sparkline([0, 7, None, None, 0, 0], 3, 0, 7) == "█·▁"
