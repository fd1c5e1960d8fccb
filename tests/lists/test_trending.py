import asyncio
import csv
import json
import os
import pty
import re
import subprocess
import time

import pytest
from rich.cells import cell_len

from hotspider.demo.server import Answer
from hotspider.errors import UsageError
from hotspider.fetching.fetcher import running
from hotspider.fetching.runtime import run
from hotspider.spiders.loader import spider_named
from hotspider.storage.migrations import latest_format
from tests.fetching.calls import in_turn, robots
from tests.lists.crawls import configure, hot_list, snapshots
from tests.project import BIN


def test_a_crawl_warns_of_an_ambiguous_number_and_not_of_a_row_without_one(serve, project, caplog):
    def rows(*heats):
        return Answer.json([{"title": f"With {heat}", "heat": heat} for heat in heats])

    site = serve({"/plain": rows("discuss", "12"), "/dotted": rows("discuss", "1.200", "2.400", "12")})
    for name in ("plain", "dotted"):
        configure(project, name, f"{site.url}/{name}")
    project.crawl_here()
    assert [one.getMessage() for one in caplog.records if one.levelname == "WARNING"] == [
        "dotted is degraded: `heat` could not be read from “1.200”. If it is ambiguous, set `decimal`."
    ]


def test_lists_reach_mongodb_and_the_feeds(serve, project):
    site = serve({"/a": hot_list("热点", "=1+1"), "/b": Answer.json([{"title": "Other", "by": "someone"}])})
    configure(project, "a", f"{site.url}/a")
    configure(project, "b", f"{site.url}/b", fields="{title: title, author: by}")
    configure(project, "off", f"{site.url}/off", enabled=False)
    project.write("broken", "urll: nowhere")
    log = project.crawl("trending", "-O", "out.jsonl", "-O", "out.csv").stderr
    assert "broken.yaml:1" in log
    assert f"Configs: {project.config_dir}. Database: {project.db.name}" in log
    assert "elnet" not in log and "RemoteControl" not in log
    assert sorted(site.targets()) == ["/a", "/b"]
    entry = project.db.entries.find_one({"title": "热点"})
    assert (entry["source"], entry["rank"], entry["best_rank"], entry["heat"]) == ("a", 1, 1, 13_820_000)
    assert project.db.meta.find_one({"_id": "format"})["version"] == latest_format()
    items = [json.loads(line) for line in (project.folder / "out.jsonl").read_text().splitlines()]
    assert sorted((item["source"], item["rank"]) for item in items) == [("a", 1), ("a", 2), ("b", 1)]
    assert items[0].keys() >= {"source", "rank", "key", "title", "url", "heat", "fetched_at", "extra"}
    with (project.folder / "out.csv").open(encoding="utf-8-sig") as file:
        rows = {row["title"]: row["extra.author"] for row in csv.DictReader(file)}
    assert rows == {"热点": "", "'=1+1": "", "Other": "someone"}
    assert project.run("scrapy", "list").stdout.split() == ["a", "b", "off", "source", "trending"]


def test_a_failing_source_harms_no_other_and_keeps_its_last_good_list(serve, project):
    good = serve({"*": hot_list("One")})
    walled = serve({"/": in_turn(hot_list("One", "Two"), hot_list("Sign in"))})
    hanging = serve({"/": lambda hit: time.sleep(5) or ""})
    forbidden = serve({"/robots.txt": robots("User-agent: *\nDisallow: /")})
    configure(project, "good", good.url)
    configure(project, "walled", walled.url, min_rows=2)
    configure(project, "hanging", hanging.url, timeout=1)
    configure(project, "forbidden", forbidden.url)
    assert [project.crawl_here().exit_status() for _ in range(2)] == [0, 0]
    assert (snapshots(project, "good"), snapshots(project, "walled")) == ([["One"]] * 2, [["One", "Two"]])
    health = {row["source"]: row for row in project.json("status")}
    assert {name: (row["status"], row["cause"], row["failures"]) for name, row in health.items()} == {
        "good": ("ok", None, 0),
        "walled": ("failing", "too_few_rows", 1),
        "hanging": ("failing", "timeout", 2),
        "forbidden": ("failing", "robots", 2),
    }
    assert health["walled"]["last_success"]
    assert "Sign in" in (project.options.data_dir / "failures" / "walled.response").read_text()


def test_sources_are_chosen_by_name_or_tag_and_a_disabled_one_runs_when_named(serve, project):
    site = serve({"*": hot_list("One")})
    configure(project, "a", site.url, tags="[x]")
    configure(project, "b", site.url)
    configure(project, "off", site.url, enabled=False, tags="[x]")
    configure(project, "extra", site.url, enabled=False, by_tag=True, tags="[x]")
    assert set(project.crawl_here().visits) == {"a", "b"}
    assert set(project.crawl_here(tags="x").visits) == {"a", "extra"}
    assert set(project.crawl_here(sources="b，off").visits) == {"b", "off"}
    assert set(project.crawl_here("off").visits) == {"off"}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"sources": "gitub"}, "github"),
        ({"tags": "x"}, "tag x"),
        ({"mode": "often"}, "once, due"),
        ({"tag": "x"}, "-a tag"),
    ],
)
def test_bad_arguments_are_named(project, arguments, words):
    configure(project, "github", "http://127.0.0.1:1/")
    with pytest.raises(UsageError, match=words):
        project.crawl_here(**arguments)


def test_exit_statuses(serve, project):
    configure(project, "github", serve().url)
    project.hotspider("crawl", "source", "-a", "name=github", status=1)
    assert "github" in project.crawl("gitub", status=2).stderr


def test_overlapping_runs_fetch_once_and_both_have_the_result(serve, project):
    site = serve({"/": lambda hit: time.sleep(1) or hot_list("One")})
    configure(project, "a", site.url)

    async def crawl():
        async with running(spider_named("a"), project.options) as crawler:
            while crawler.crawling:
                await asyncio.sleep(0.02)
        return crawler.stats.get_value("item_scraped_count")

    async def both():
        return await asyncio.gather(crawl(), crawl())

    assert run(both()) == [1, 1]
    assert (site.targets(), snapshots(project, "a")) == (["/"], [["One"]])


def test_a_terminal_gets_the_top_entries_aligned_and_a_line_per_source(serve, project):
    site = serve({"/a": hot_list("今日热点新闻", "[bold]English \x1b[2J")})
    configure(project, "a", f"{site.url}/a")
    configure(project, "missing", f"{site.url}/missing")
    ours, theirs = pty.openpty()
    environment = {**project.env, "TERM": "xterm", "COLUMNS": "100"}
    command = [BIN / "scrapy", "crawl", "trending"]
    with subprocess.Popen(
        command, cwd=project.folder, env=environment, stdout=theirs, stderr=theirs
    ) as crawl:
        os.close(theirs)
        raw = b"".join(iter(lambda: read_terminal(ours), b"")).decode()
    assert crawl.returncode == 0
    assert "\x1b[2J" not in raw
    text = re.sub(r"\x1b\[[\d;?]*\w", "", raw)
    chinese, english = (line for line in text.splitlines() if "13,820,000" in line)
    assert "今日热点新闻" in chinese and "[bold]English" in english
    assert cell_len(chinese) == cell_len(english)
    assert re.search(r"✓ a +2 rows +2 new", text)
    assert re.search(r"✗ missing .*404", text)
    assert "INFO" not in text


def read_terminal(descriptor):
    try:
        return os.read(descriptor, 65536)
    except OSError:  # how Linux says that the other end has closed
        return b""
