import subprocess

from warcio.archiveiterator import ArchiveIterator

from hotspider.demo.server import Answer
from hotspider.items import utc_now
from hotspider.storage.frontier import QUEUED
from tests.project import BIN
from tests.sites.pages import configure, page, stored


def test_a_warc_archive_passes_its_check_and_holds_no_secret(serve, project, monkeypatch):
    monkeypatch.setenv("SITE_KEY", "hunter2")
    site = serve({"/": page("/streamed", "/missing"), "/streamed": Answer([b"<p>one", b" two"])})
    configure(project, site, warc=project.folder / "warc", headers="{X-Key: '{{ env.SITE_KEY }}'}")
    project.crawl_here("site")
    (archive,) = (project.folder / "warc").iterdir()
    assert archive.name.endswith(".warc.gz")
    assert subprocess.run([BIN / "warcio", "check", archive]).returncode == 0
    with archive.open("rb") as file:
        records = [
            (one.rec_type, str(one.http_headers), one.content_stream().read())
            for one in ArchiveIterator(file)
        ]
    assert [kind for kind, _, _ in records] == ["warcinfo", *["response", "request"] * 4]
    assert b"<p>one two" in [body for _, _, body in records]
    assert site.hits[-1].headers["x-key"] == "hunter2"
    assert "hunter2" not in str(records)


def test_an_ambiguous_date_is_left_out_with_one_warning(serve, project, caplog):
    site = serve({"*": page("/a", "/b", text="03/04/2026")})
    configure(project, site, fields="{published: p}")
    project.crawl_here("site")
    assert list(stored(project, "extra").values()) == [{}] * 3
    warning = "`published` could not be read from “03/04/2026”. If it is ambiguous, set `time_format` or"
    unread, degraded = (one.getMessage() for one in caplog.records if one.levelname == "WARNING")
    assert warning in unread
    assert degraded.startswith("site is degraded: `published`")
    assert warning in project.hotspider("try", "site").stdout


def test_a_huge_page_is_cut_and_a_broken_one_harms_no_other(serve, project):
    broken = Answer(b"%PDF-1.4 not really", type="application/pdf")
    site = serve(
        {
            "/": page("/huge", "/broken.pdf", "/ok"),
            "/huge": page(text="热" * 6_000_000),
            "/broken.pdf": broken,
            "/ok": page(),
        }
    )
    configure(project, site, mime_types="[text/html, application/pdf]")
    spider = project.crawl_here("site")
    assert {path: len(text) for path, text in stored(project, "text").items()} == {
        "/": 14,
        "/huge": 1_000_000,
        "/ok": 0,
    }
    assert (spider.tally.visited["failed"], spider.exit_status()) == (1, 0)


def test_a_warc_folder_that_cannot_be_written_ends_the_crawl_with_one_message(serve, project, caplog):
    site = serve({"*": page("/a", "/b")})
    configure(project, site, warc=project.folder / "scrapy.cfg" / "warc")
    for _ in range(2):  # robots.txt is the first to be archived, unless a stored copy serves
        caplog.clear()
        assert project.crawl_here("site").exit_status() == 1
        (record,) = [one for one in caplog.records if one.levelname in ("WARNING", "ERROR")]
        assert "The WARC archive cannot be written" in record.getMessage()
        project.db.robots.replace_one({"_id": site.url}, {"body": b"", "fetched_at": utc_now()}, upsert=True)


def test_pages_that_mongodb_keeps_refusing_end_the_crawl_and_stay_queued(serve, project, monkeypatch):
    monkeypatch.setattr("hotspider.sites.writing.MAX_OUTAGE", 0.2)
    project.db.create_collection("pages", validator={"never": True})
    configure(project, serve({"/": page()}))
    spider = project.crawl_here("site")
    assert (spider.exit_status(), project.db.frontier.find_one()["due"]) == (1, QUEUED)
    assert "MongoDB" in str(spider.fatal)
