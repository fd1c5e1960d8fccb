import asyncio
import json
import socket
import threading
from contextlib import closing, suppress
from urllib.parse import unquote

from hotspider.demo.server import Answer
from hotspider.fetching.fetcher import running
from hotspider.fetching.runtime import run
from hotspider.spiders.loader import spider_named
from hotspider.storage import outage
from hotspider.storage.store import Repository, open_store
from tests.lists.crawls import configure, hot_list, snapshots

NOWHERE = "mongodb://me:hunter2@127.0.0.1:1/?serverSelectionTimeoutMS=200"


def test_results_wait_on_disk_and_are_stored_exactly_once(serve, project, mongo_uri):
    configure(project, "a", serve({"/": hot_list("热点")}).url)
    project.env["MONGO_URI"] = NOWHERE
    log = project.crawl("trending", "-O", "out.jsonl").stderr
    assert ": 1. A later run will store them" in log and "not available" in log
    assert "hunter2" not in log
    assert "热点" in (project.folder / "out.jsonl").read_text()
    (waiting,) = project.options.data_dir.glob("waiting/*/*")
    waiting.with_stem("left-by-a-crash").write_bytes(waiting.read_bytes())
    project.env["MONGO_URI"] = mongo_uri
    project.crawl_here()
    assert snapshots(project, "a") == [["热点"]] * 2
    assert list(waiting.parent.iterdir()) == []


def test_a_mongod_that_cannot_start_does_not_stop_the_crawl(serve, project):
    configure(project, "a", serve({"/": hot_list("One")}).url)
    project.env |= {"MONGO_URI": "", "HOTSPIDER_MONGOD": str(project.folder / "missing")}
    spider = project.crawl_here()
    assert (spider.exit_status(), spider.crawler.stats.get_value("snapshots/waiting")) == (0, 1)


def test_results_that_cannot_be_kept_anywhere_are_a_failure(serve, project):
    configure(project, "a", serve({"/": hot_list("One")}).url)
    project.env |= {"MONGO_URI": NOWHERE, "HOTSPIDER_DATA_DIR": str(project.folder / "scrapy.cfg")}
    assert project.crawl_here().exit_status() == 1


def test_a_frozen_mongodb_is_given_up_on(project, monkeypatch):
    monkeypatch.setattr(outage, "DEADLINE", 0.05)

    async def attempt():
        async with open_store(project.options) as store:
            optional = outage.OptionalStore(store)
            slow = {"$where": "sleep(2000) || true"}
            return await optional.attempt(Repository, lambda it: it.db.meta.find_one(slow)), optional.problem

    assert run(attempt()) == (None, "MongoDB did not answer within 0.05 s.")


def test_a_newer_format_is_refused_before_anything_is_fetched(serve, project):
    site = serve()
    configure(project, "a", site.url)
    project.db.meta.insert_one({"_id": "format", "version": 99})
    spider = project.crawl_here()
    assert (spider.exit_status(), site.hits) == (1, [])
    assert "Upgrade hotspider" in str(spider.fatal)


def test_awkward_values_do_not_spoil_the_batch(serve, project):
    rows = [{"title": "a\ud800", "n": 2**63, "m": {"$a.b\0": 1}}, {"title": "b", "m": "x" * 17_000_000}]
    site = serve({"/odd": Answer(json.dumps(rows)), "/plain": hot_list("One")})
    configure(project, "odd", f"{site.url}/odd", fields="{title: title, n: n, m: m}")
    configure(project, "plain", f"{site.url}/plain")
    project.crawl_here()
    assert (snapshots(project, "odd"), snapshots(project, "plain")) == ([["a\ufffd", "b"]], [["One"]])
    assert project.db.entries.find_one({"source": "odd", "rank": 1})["extra"]["n"] == str(2**63)


def test_the_event_loop_runs_on_while_mongodb_is_slow(serve, project, mongo_uri):
    """A relay holds up MongoDB's answer to the snapshot's write until the loop has shown that it is alive."""
    configure(project, "a", serve({"/": hot_list("One")}).url)
    held, alive = threading.Event(), threading.Event()

    def pump(source, sink):
        with suppress(OSError), source:
            while data := source.recv(65536):
                if b"$setOnInsert" in data and b"taken_at" in data:
                    held.set()
                    alive.wait(20)
                sink.sendall(data)

    def relay(listener):
        with suppress(OSError):
            while client := listener.accept()[0]:
                server = socket.socket(socket.AF_UNIX)
                server.connect(unquote(mongo_uri.removeprefix("mongodb://")))
                for ends in ((client, server), (server, client)):
                    threading.Thread(target=pump, args=ends, daemon=True).start()

    async def crawl():
        async with running(spider_named("a"), project.options) as crawler:
            while crawler.crawling:
                await asyncio.sleep(0.01)
                if held.is_set() and not snapshots(project, "a"):
                    alive.set()

    with closing(socket.create_server(("127.0.0.1", 0))) as listener:
        threading.Thread(target=relay, args=[listener], daemon=True).start()
        project.env["MONGO_URI"] = f"mongodb://127.0.0.1:{listener.getsockname()[1]}"
        run(crawl())
    assert alive.is_set()
    assert snapshots(project, "a") == [["One"]]
