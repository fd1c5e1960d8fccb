"""`scrapy crawl trending` reads real sites' recorded responses, through a user's pipeline, into MongoDB."""

import csv
import re

import pytest

from hotspider.config.catalogue import load_catalogue
from tests.e2e.operations.own_project import add_pipeline, init, seen_by_pipeline
from tests.e2e.operations.scrapyd import copy_checkout, deploy, running_scrapyd
from tests.lists.evidence import CAPTURES

BUNDLED = load_catalogue(None)


@pytest.fixture
def captures(reference):
    return reference / "captures"


def serve_captures(project, serve, captures):
    """Each bundled list that has a capture, pointed at a loopback site that answers with it."""
    for name, file in CAPTURES.items():
        site = serve({"/robots.txt": "", "*": (captures / file).read_bytes()})
        url = re.sub("https://[^/]+", site.url, BUNDLED.lists[name].url)
        project.write(name, f"extends: {name}\nurl: '{url}'\nenabled: true\nboards: null\ndelay: 0")


def check_stored(project, captures):
    entries = list(project.db.entries.find().sort("rank"))
    assert {entry["source"] for entry in entries} == set(CAPTURES)
    assert sorted(one["source"] for one in project.db.snapshots.find()) == sorted(CAPTURES)
    assert sorted((entry["source"], entry["title"]) for entry in entries) == seen_by_pipeline(project)
    assert all(entry["extra"]["checked"] for entry in entries)
    with (captures / "expected.tsv").open(encoding="utf-8") as lines:
        expected = {row["file"]: row for row in csv.DictReader(lines, delimiter="\t")}
    known = {name: expected[file] for name, file in CAPTURES.items() if file in expected}
    assert known
    for name, row in known.items():
        stored = [entry for entry in entries if entry["source"] == name]
        found = (len(stored), stored[0]["title"], stored[0]["heat"])
        assert found == (int(row["rows"]), row["first_title"], int(row["first_heat"]))
    health = {row["source"]: row["status"] for row in project.json("status")}
    assert health == dict.fromkeys(CAPTURES, "ok")


def test_from_the_checkout(captures, project, serve):
    """A copy of the checkout, whose own settings.py gets the pipeline."""
    project.config_dir.rmdir()
    copy_checkout(project.folder)
    project.config_dir = project.folder / "recorded"
    project.config_dir.mkdir()
    project.env |= {"HOTSPIDER_CONFIG_DIR": str(project.config_dir), "PYTHONPATH": str(project.folder)}
    add_pipeline(project, "hotspider")
    serve_captures(project, serve, captures)
    project.crawl("trending")
    check_stored(project, captures)


def test_from_an_init_folder_deployed_to_scrapyd(captures, project, serve, tmp_path):
    init(project)
    add_pipeline(project)
    serve_captures(project, serve, captures)
    with running_scrapyd(tmp_path / "node", project.env) as node:
        deploy(project.folder, [node])
        assert node.get("listspiders")["spiders"] == sorted([*CAPTURES, "source", "trending"])
        node.finish(node.post("schedule", spider="trending")["jobid"])
    check_stored(project, captures)


def test_a_backup_of_it_restores_elsewhere_with_the_same_answers(captures, project, serve, tmp_path):
    def answers():
        lists = [project.hotspider("export").stdout, project.json("top"), project.json("events")]
        return [*lists, project.json("query", "select * from entries order by source, rank, title")]

    serve_captures(project, serve, captures)
    project.crawl("trending")
    assert set(project.db.snapshots.distinct("source")) == set(CAPTURES)
    before = answers()
    assert all(before)
    project.hotspider("db", "backup", "all.backup")
    project.env |= {"MONGO_URI": "", "MONGO_DATABASE": "moved", "HOTSPIDER_DATA_DIR": str(tmp_path / "new")}
    try:
        project.hotspider("db", "restore", "all.backup")
        assert answers() == before
    finally:
        project.hotspider("db", "stop")
