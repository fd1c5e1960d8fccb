"""Exports of subjects and to workbooks, and CSV on its way back."""

import csv
import io
from datetime import datetime
from pathlib import Path

import openpyxl
import pytest

from tests.trends.three_days import CHIP, HOSTILE, PHONE, snapshot

LONG_ID = "1987823261409616988"


@pytest.fixture
def exported(db, cli, project):
    """The rows of the CSV, and the snapshots that it was made of. The database is empty again."""
    first, second = (
        snapshot("north", 0, {1: PHONE, 2: HOSTILE, 3: "'=quoted"}),
        snapshot("south", 1.5, {1: CHIP}),
    )
    phone = first.entries[0]
    phone.key = phone.id = LONG_ID
    phone.url, phone.heat, phone.extra = f"http://news.example/{LONG_ID}", 2.5, {"by": "a,b", "n": [1]}
    phone.published = first.taken_at
    db.add(first, second)
    cli("export", "out.csv")
    stored = project.db.snapshots.find({}, ["entries"]).to_list()
    project.db.snapshots.delete_many({})
    return list(csv.reader(io.StringIO(Path("out.csv").read_bytes().decode("utf-8-sig")))), stored


def save(rows, encoding="utf-8-sig", **dialect):
    with Path("saved.csv").open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows(rows)
    return "saved.csv"


def snapshots(project):
    return project.db.snapshots.find({}, ["entries"]).sort("_id").to_list()


def test_csv_imports_back_whole(exported, cli, project):
    assert "2 snapshots (2 new), 4 rows." in cli("import", "out.csv").out
    assert snapshots(project) == exported[1]


def test_also_after_excel_has_sorted_and_saved_it(exported, cli, project):
    (header, *rows), stored = exported
    changes = {LONG_ID: "1,98782E+18", "2.5": "2,5", "2026-03-01T01:30:00+00:00": "2026/3/1 1:30"}
    rows = [[changes.get(cell, cell) for cell in row] for row in sorted(rows, key=lambda row: row[2])]
    name = save([header, *rows, [""] * len(header)], "gbk", delimiter=";")
    assert "--encoding gbk" in cli("import", name, status=2).err
    cli("import", name, "--encoding", "gbk")
    assert snapshots(project) == stored


def test_ids_that_are_lost_do_not_merge_entries(cli):
    rows = [["north", "2026-03-01 08:00", title, "1.98782E+18"] for title in "ab"]
    printed = cli("import", save([["Source", "taken_at", "title", "key"], *rows]))
    assert "2 rows" in printed.out and "rounded, as in 1.2E+18, were left out: 2" in printed.err


def test_a_point_marks_thousands_only_where_that_is_sure(cli, project):
    rows = [["source", "taken_at", "title", "heat"], ["north", "2026-03-01 08:00", "a", "4.800"]]
    assert "line 2: the point in the heat 4.800" in cli("import", save(rows), status=2).err
    cli("import", save([*rows, ["north", "2026-03-01 08:00", "b", "1.200,5"]], delimiter=";"))
    assert sorted(project.db.entries.distinct("heat")) == [1200.5, 4800]


def test_a_bad_row_is_named_and_can_be_mended(exported, cli, project):
    rows, stored = exported
    bad = [*rows[:2], [*rows[2][:2], "second", *rows[2][3:]], *rows[3:]]
    printed = cli("import", save(bad))
    assert "line 3: `rank` is 'second'" in printed.err and "All 3 rows of its snapshot" in printed.err
    cli("import", "out.csv")
    assert snapshots(project) == stored
    assert "no column `taken_at`" in cli("import", save([["source", "title"], ["a", "b"]]), status=2).err


def test_the_csv_of_a_crawl_imports(cli, project):
    save(
        [
            ["source", "rank", "title", "fetched_at", "extra.by"],
            ["north", "1", CHIP, "2026-03-01T08:00:00Z", "me"],
        ]
    )
    cli("import", "saved.csv")
    assert project.db.entries.find_one()["extra"] == {"by": "me"}


def test_a_subject_as_a_workbook(history, cli, monkeypatch):
    monkeypatch.setenv("HOTSPIDER_TIMEZONE", "Asia/Shanghai")
    cli("export", "out.xlsx", "小米", "--source", "south")
    book = openpyxl.load_workbook("out.xlsx")
    _, first, *rest = book["snapshots"].rows
    assert [cell.value for cell in first[:4]] == [
        "south",
        datetime.fromisoformat("2026-03-01 08:00"),
        11,
        PHONE,
    ]
    assert first[4].hyperlink.target == first[4].value and book["about"]["A2"].value == "Asia/Shanghai"
    assert (len(rest), rest[-1][3].value, rest[-1][3].data_type, rest[-1][4].hyperlink) == (
        23,
        HOSTILE,
        "s",
        None,
    )


def test_a_page_is_a_report(cli):
    assert "hotspider report r.html" in cli("export", "r.html", status=2).err
    assert not Path("r.html").exists()


def test_a_source_in_another_case_is_the_same_and_control_codes_are_no_part_of_a_title(db, cli, project):
    rows = [
        ("NORTH", "\x1b[1;31mTea\x1b[0m"),
        ("north", "Ri\0ce"),
        ("north ", "Oats"),
        ("ｎｏｒｔｈ.", "Rye"),
    ]
    save([("source", "taken_at", "title"), *((name, "2026-03-01T08:00Z", title) for name, title in rows)])
    cli("import", "saved.csv")
    [stored] = project.db.snapshots.find()
    assert (stored["source"], [row["title"] for row in stored["entries"]]) == (
        "north",
        ["Tea", "Rice", "Oats", "Rye"],
    )
