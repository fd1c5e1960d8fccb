import csv
import gzip
import json
from datetime import UTC, datetime

import pytest

from hotspider.cli.transfer import MAX_COMPLAINTS
from hotspider.config.lists import MAX_ENTRIES
from hotspider.text.spreadsheet import safe_cell
from hotspider.trends.history_format import LineReader
from hotspider.trends.importing import MAX_LINE
from tests.trends.samples import START, at, line, news, snapshot

COLLECTIONS = ("snapshots", "entries", "events")


@pytest.fixture
def load(cli, project):
    def load(content, *arguments, **keywords):
        (project.folder / "in.jsonl").write_bytes(content.encode() if isinstance(content, str) else content)
        return cli("import", "in.jsonl", *arguments, **keywords)

    return load


def read(text):
    return LineReader({}, START.tzinfo).read(text.encode())


def test_an_export_imports_back_whole_in_any_order_and_only_once(db, cli, load, project):
    full = snapshot("east", 3, "a\u2028b", url="https://a.example/", heat=0, published=at(0), id="007")
    full.entries[0].key, full.entries[0].extra = "its key", {"title": "other", "tags": ["x", 1.5], "n": None}
    db.add(*news(), full)
    expected = [db.dump(name) for name in COLLECTIONS]
    cli("export", "out.jsonl.gz")
    packed = (project.folder / "out.jsonl.gz").read_bytes()
    for name in COLLECTIONS:
        project.db[name].delete_many({})
    assert load(b"\n".join(reversed(gzip.decompress(packed).splitlines())), "--json")[0]["new_snapshots"] == 5
    assert load(packed, "--json")[0]["new_snapshots"] == 0
    assert [db.dump(name) for name in COLLECTIONS] == expected
    assert not project.db.snapshots.find_one({"stored_at": {"$exists": True}})


def test_rows_join_by_their_sources_rule_else_by_title(load, project):
    common = "url: http://127.0.0.1/\nrows: li\n"
    project.write("links", common + "fields: {title: a, url: a::attr(href)}")
    project.write("terms", common + 'fields: {title: a, url: {template: "https://t.example/?q={{ title }}"}}')
    row = {"title": "a b", "url": "https://a.example/1?utm_source=x"}
    load(line("links", 0, row) + line("terms", 0, "a b") + line("unknown", 0, row | {"title": " a\xa0b"}))
    assert {entry["source"]: entry["key"] for entry in project.db.entries.find()} == {
        "links": "https://a.example/1",
        "terms": "https://t.example/?q=a%20b",
        "unknown": "a b",
    }


def test_rows_as_other_programs_write_them():
    rows = [{"rank": "3", "title": 996, "heat": "1.2万", "id": 2**63, "by": "x"}, {"rank": 5, "title": "996"}]
    (entry,) = read(line("s", 0, *rows)).entries
    assert (entry.rank, entry.title, entry.heat, entry.id, entry.extra) == (
        3,
        "996",
        12000,
        str(2**63),
        {"by": "x"},
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"source": "s"', "not JSON"),
        ("7", "expected an object"),
        ('{"source": "s", "entries": []}', "`taken_at` is missing"),
        ('{"source": "s", "taken_at": "last week", "entries": []}', "expected a time"),
        (line("s", 0, "a", {"rank": 2}), "`entries` #2 `title` is missing"),
        (line("s", 0, {"title": "a", "rank": 0}), "`rank` is 0"),
        (line("s", 0, {"title": "a", "heat": "hot"}), "`heat` is 'hot': expected a number"),
        (line("s", 0, *"a" * (MAX_ENTRIES + 1)), "at most 10000"),
        ('{"a": ' * 5000, "recursion limit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_line_says_what_is_wrong(text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_bad_lines_are_reported_by_number_and_the_rest_is_kept(load, project):
    good = ("\ufeff" + line("s", 0, "甲") + "\n").replace("\n", "\r\n").encode()
    printed = load(good + b"oops\n" + line("s", 1, "乙").encode("gbk") + line("s", 2, "丙").encode().strip())
    assert "in.jsonl, line 3: not JSON" in printed.err and "line 4: not JSON in UTF-8" in printed.err
    assert sorted(project.db.entries.distinct("title")) == ["丙", "甲"]
    assert load("oops\n" * 500, status=1).err.count("not JSON") == MAX_COMPLAINTS


def test_other_formats_and_damaged_files_are_named(load):
    assert "UTF-16" in load(line("s", 0, "a").encode("utf-16"), status=2).err
    assert "one JSON value" in load(json.dumps([json.loads(line("s", 0, "a"))]), status=2).err
    packed = gzip.compress("".join(line("s", hours, "a") for hours in range(3)).encode())
    assert "line 4: the file is damaged" in load(packed[:-4]).err
    assert "line 1: longer than 20 MB" in load(gzip.compress(b"x" * (MAX_LINE + 1), 1), status=1).err


def test_a_time_without_a_zone_is_in_the_configured_one(load, project, monkeypatch):
    monkeypatch.setenv("HOTSPIDER_TIMEZONE", "Asia/Shanghai")
    assert "read as Asia/Shanghai" in load(line("s", 8, "a").replace("+00:00", "")).err
    assert project.db.snapshots.find_one()["taken_at"] == at(0)


def test_csv_is_safe_for_excel(db, cli, project):
    db.add(snapshot("s", 0, "=1+1", '中文,"引号"\n换行', heat=-5), snapshot("s", 1, "later"))
    cli("export", "表 格.CSV", "--until", at(1).isoformat())
    path = project.folder / "表 格.CSV"
    assert path.read_bytes().startswith(b"\xef\xbb\xbfsource,")
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = [(row["title"], row["heat"]) for row in csv.DictReader(file)]
    assert rows == [("'=1+1", "-5"), ('中文,"引号"\n换行', "-5")]
    assert "Cannot write" in cli("export", "missing/out.csv", status=1).err


@pytest.mark.parametrize("text", ["=a", "+a", "-a", "@a", "\ta", "\ra", " \n=a", "＝a"])
def test_no_text_is_a_formula(text):
    assert safe_cell(text) == f"'{text}"


def test_an_import_reads_times_as_a_crawl_does_and_refuses_an_empty_title():
    reader = LineReader({}, UTC)

    def read(taken_at="2025-12-25T08:00Z", **row):
        line = {"source": "s", "taken_at": taken_at, "entries": [{"title": "a", **row}]}
        return reader.read(json.dumps(line).encode())

    for written in ("20251224", 20251224, "2025/12/24", "12月24日", "32小时前", 1766534400, "1766534400000"):
        assert read(published=written).entries[0].published == datetime(2025, 12, 24, tzinfo=UTC)
    assert read("2025/12/24 0:00").taken_at == datetime(2025, 12, 24, tzinfo=UTC)
    for wrong in ({"title": " "}, {"published": "03/04/2026"}, {"taken_at": "yesterday"}):
        with pytest.raises(ValueError, match=next(iter(wrong))):
            read(**wrong)


def test_whole_snapshots_complete_those_of_an_export_by_subject(db, cli, load, project):
    db.add(*news())
    expected = db.dump("snapshots")
    part, whole = cli("export", "-", "大桥").out, cli("export").out
    for files in ([part, whole], [whole, part], [part + whole]):
        for name in COLLECTIONS:
            project.db[name].delete_many({})
        for content in files:
            load(content)
        assert db.dump("snapshots") == expected
        assert project.db.entries.count_documents({"event": {"$ne": None}}) == 11


def test_another_list_of_the_same_time_is_not_mixed_in(db, load):
    load(line("s", 0, "a", "b"))
    assert load(line("s", 0, "x", "y", "z"), "--json")[0]["new_snapshots"] == 0
    assert [row["title"] for row in db.dump("snapshots")[0]["entries"]] == ["a", "b"]
