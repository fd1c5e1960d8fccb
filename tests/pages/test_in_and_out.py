import csv
import io
import json
import zipfile
from datetime import UTC, datetime

import pytest
import requests
import yaml
from openpyxl import load_workbook

from hotspider.demo.server import Answer
from tests.parsing.pdfs import make_pdf
from tests.sites.pages import configure, page, stored
from tests.trends.samples import snapshot
from tests.web.server import running_server

DAY = datetime(2026, 3, 1, tzinfo=UTC)


def test_read_prints_a_page_or_a_pdf_and_stores_nothing(serve, project, cli, no_delay):
    site = serve(
        {
            "/old": '<meta http-equiv="refresh" content="0; url=/tea">',
            "/tea": page(title="Tea", text="Pour the water.\x1b"),
            "/file": Answer(make_pdf(["Annual report"]), type="application/octet-stream"),
        }
    )
    assert cli("read", f"{site.url}/old").out == "# Tea\n\nPour the water.\n"
    assert "Annual report" in cli("read", f"{site.url}/file", "--json")[0]["markdown"]
    assert "404" in cli("read", f"{site.url}/none", status=1).err
    (project.folder / "saved.html").write_text(page(text="From the disk."))
    assert "From the disk." in cli("read", f"{site.url}/saved", "--file", "saved.html").out
    assert "/saved" not in site.targets() and not project.db.pages.count_documents({})


def test_a_server_reads_only_public_addresses(serve, project):
    site = serve({"/": page(text="private")})
    with running_server(project.options) as server:
        assert [server.get(path, url=site.url).status_code for path in ("/read", "/api/v1/read")] == [
            502,
            502,
        ]
    assert not site.hits


def test_pages_are_exported_in_each_format(put, cli, project, server):
    put("/../a b", "=1+1", "Tea: 茶\n---", markdown="**Tea**", published=DAY, author="Ann")
    put("/long", "word " * 9000, source="news")
    for name in ("p.jsonl", "p.csv", "out"):
        assert "Wrote 1 page " in cli("export", "--pages", name, "-s", "site").err
    row = json.loads((project.folder / "p.jsonl").read_text())
    assert (row["markdown"], row["published"], row["author"]) == ("**Tea**", DAY.isoformat(), "Ann")
    assert (
        next(csv.DictReader(io.StringIO((project.folder / "p.csv").read_text("utf-8-sig"))))["text"]
        == "'=1+1"
    )
    [file] = (project.folder / "out" / "site").iterdir()
    front, body = file.read_text().removeprefix("---\n").split("\n---\n")
    assert yaml.safe_load(front)["title"] == "Tea: 茶\n---" and body.endswith("\n\n**Tea**\n")
    assert "marked `cut`: 1." in cli("export", "--pages", "p.xlsx").err
    rows = list(load_workbook(project.folder / "p.xlsx")["pages"].values)
    assert {row[-1] for row in rows} == {"cut", "text, markdown", None}
    archive = zipfile.ZipFile(io.BytesIO(server.get("/api/v1/pages.zip", source="site").content))
    assert archive.read(f"site/{file.name}") == file.read_bytes()


def test_export_says_what_it_cannot_write(put, cli, project):
    put("/", "text")
    assert "cannot write .parquet" in cli("export", "x.parquet", status=2).err
    assert "Add `--pages`" in cli("export", "--source", "site", status=2).err
    assert not (project.folder / "x.parquet").exists()


def test_forgetting_asks_first_and_a_later_crawl_begins_afresh(serve, project, cli, monkeypatch):
    site = serve({"/": page("/a", "/b"), "*": Answer(page(text="kettle"), headers={"ETag": '"1"'})})
    configure(project, site)
    project.crawl_here("site")
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    assert "This deletes 3 pages" in cli("forget", "site", status=1).out
    assert "not a regex" in cli("forget", "site", "--url", "(", "--yes", status=2).err
    assert "empty" in cli("forget", "site", "--url", "", "--yes", status=2).err
    assert "Deleted 1 page of" in cli("forget", "site", "--url", "/a$", "--yes").out
    assert [one["url"] for one in cli("search", "kettle", "--json")] == [f"{site.url}/b"]
    project.crawl_here("site")
    assert len(stored(project)) == 3
    cli("forget", "site", "--yes")
    assert not any(project.db[name].count_documents({}) for name in ("pages", "frontier", "sites", "sources"))
    project.crawl_here("site")
    assert len(stored(project)) == 3


def test_a_forgotten_list_leaves_its_stories_to_the_others(db, cli, project):
    shared = "Xiaomi unveils its first folding phone in Beijing"
    db.add(snapshot("north", 0, shared, "Only the north has this"), snapshot("south", 1, shared))
    assert "Deleted 1 snapshot, 2 entries of north" in cli("forget", "north", "--yes").out
    assert [(story["title"], story["sources"]) for story in project.db.events.find()] == [(shared, ["south"])]


@pytest.mark.parametrize("edit", [False, True])
def test_only_an_editor_forgets_through_the_server(put, project, edit):
    put("/a", "text")
    put("/b", "text")
    with running_server(project.options, edit=edit) as server, requests.Session() as session:
        session.trust_env = False
        answers = [
            session.get(f"{server.url}/forget/site"),
            session.delete(f"{server.url}/api/v1/stored/site?dry_run=true"),
            session.post(f"{server.url}/forget/site", {"url": "/b", "counted": ""}),
            session.post(f"{server.url}/forget/site", {"url": "/a", "counted": "/a"}),
        ]
        assert {answer.status_code for answer in answers} == {200 if edit else 403}
        assert len(stored(project)) == (1 if edit else 2)
        session.delete(f"{server.url}/api/v1/stored/site")
    assert len(stored(project)) == (0 if edit else 2)


def test_a_page_is_shown_as_a_document_in_which_the_sites_text_stays_text(put, server):
    markdown = (
        "# Tea\n\n## Prices\n\n| a | b |\n|--:|---|\n| 1 | 2 |\n\n<script>x()</script> [run](javascript:x()) "
        "[ours](/forget/site) [far](http://site.example/far) ![<b>cup](http://site.example/cup.png)"
    )
    html = server.get(f"/pages/{put('/', 'text', 'Tea', markdown=markdown)}").text
    article = html[html.index("<article") : html.index("</article>")]
    assert (
        "<h2>Prices</h2>" in article
        and "<td>1</td>" in article
        and 'href="http://site.example/far"' in article
    )
    for unwanted in ("<script", 'href="javascript', 'href="/forget', "<img", "<b>", "<h1>Tea"):
        assert unwanted not in article
