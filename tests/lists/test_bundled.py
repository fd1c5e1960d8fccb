"""Every bundled list, on a made-up response; and those that have one, on a real capture."""

import asyncio
import csv
import re
from urllib.parse import urlsplit

import pytest

from hotspider.config.catalogue import load_catalogue
from hotspider.config.files import default_name
from hotspider.items import utc_now
from hotspider.lists.reading import read_list
from hotspider.lists.requests import ListRequests
from hotspider.messages import Reply
from tests.lists.evidence import CAPTURES
from tests.lists.samples import FEED, FOLLOWED, OTHER_SAMPLES, SAMPLES
from tests.lists.support import as_bytes

BUNDLED = load_catalogue(None)
WALLS = {
    "reddit": "negative/reddit-block-2026-07-31.html",
    "weibo_html": "negative/weibo-visitor-wall-2024-05-13.html",
    "zhihu_searches": "negative/zhihu-empty-list-2026-08-22.html",
}


class Replay:
    """Answers for the real host, so that links resolve as they would there."""

    def __init__(self, body):
        self.body = body

    async def fetch(self, call):
        assert "{" not in call.url
        return Reply(url=call.url, body=as_bytes(FOLLOWED.get(urlsplit(call.url).path, self.body)))


@pytest.mark.parametrize(
    ("name", "sample"),
    [
        *((name, SAMPLES.get(default_name(BUNDLED.files[name]), FEED)) for name in BUNDLED.lists),
        *OTHER_SAMPLES.items(),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bundled_list_reads_its_sample(name, sample):
    source = BUNDLED.lists[name]
    params = {param: "x" for param, default in source.params.items() if default is None}
    visit = read_list(source.model_copy(update={"min_rows": 1}), Replay(sample.body), params=params)
    found = [(entry.title, entry.url, entry.heat) for entry in asyncio.run(visit).entries]
    assert found == [("T", sample.url.format(**source.params), sample.heat)]


@pytest.mark.parametrize("name", BUNDLED.lists)
def test_a_bundled_list_reads_the_same_in_every_users_zone(name, reference, monkeypatch):
    source = BUNDLED.lists[name].model_copy(update={"min_rows": 1})
    params = {param: "x" for param, default in source.params.items() if default is None}
    body = SAMPLES.get(default_name(BUNDLED.files[name]), FEED).body
    if name in CAPTURES:
        body = (reference / "captures" / CAPTURES[name]).read_bytes()
    now, seen = utc_now(), []
    for zone in ("Pacific/Kiritimati", "Pacific/Pago_Pago"):  # 25 hours apart, so never on one date
        monkeypatch.setenv("HOTSPIDER_TIMEZONE", zone)
        request = ListRequests(source, now, params, public_only=False).page(0)
        entries = asyncio.run(read_list(source, Replay(body), params=params)).entries
        seen.append((request.url, request.body, [entry.published for entry in entries]))
    assert seen[0] == seen[1]


def test_every_bundled_source_is_valid_and_labelled():
    assert not BUNDLED.problems
    for source in BUNDLED.lists.values():
        assert source.title, source.name
        assert source.tags or source.queries_only, source.name
        assert source.enabled or source.by_tag or source.note, source.name
        assert not ((source.enabled or source.by_tag) and (source.robots or "robots" in (source.note or "")))
        assert re.match(r"https://[\w.-]+/", source.url), source.name
    assert not any(site.enabled for site in BUNDLED.sites.values())


def test_the_captures_reach_mongodb_and_the_walls_are_failures(reference, project, serve):
    captures = {**CAPTURES, "github_2023": "github_trending/2023-05-18.html"}
    for name, file in {**captures, **{f"{name}_wall": file for name, file in WALLS.items()}}.items():
        bundled = re.sub("_2023|_wall", "", name)
        site = serve({"/robots.txt": "", "*": (reference / "captures" / file).read_bytes()})
        url = re.sub("https://[^/]+", site.url, BUNDLED.lists[bundled].url)
        project.write(name, f"extends: {bundled}\nurl: '{url}'\nenabled: true\nboards: null\ndelay: 0")
    project.crawl()

    assert set(project.db.snapshots.distinct("source")) == set(captures)
    with (reference / "captures/expected.tsv").open(encoding="utf-8") as lines:
        expected = list(csv.DictReader(lines, delimiter="\t"))
    names = {file: name for name, file in captures.items()}
    for row in expected:
        stored = list(project.db.entries.find({"source": names[row["file"]]}).sort("rank"))
        found = (len(stored), stored[0]["title"], stored[0]["heat"])
        assert found == (int(row["rows"]), row["first_title"], int(row["first_heat"]))
    health = project.json("status")
    assert {row["source"]: row["warnings"] for row in health if row["warnings"]} == {}
    failed = {row["source"]: row["cause"] for row in health if row["cause"]}
    assert failed == {
        "reddit_wall": "unreadable",
        "weibo_html_wall": "too_few_rows",
        "zhihu_searches_wall": "too_few_rows",
    }
