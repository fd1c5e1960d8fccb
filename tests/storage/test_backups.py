import asyncio
import gzip
import io
from datetime import UTC, datetime

import bson
import pytest

from hotspider.errors import HotspiderError
from hotspider.storage.backups import Backups, Restores
from hotspider.storage.leases import Leases
from hotspider.storage.migrations import latest_format
from hotspider.storage.store import StoreError, open_store
from tests.project import Project, wait_until
from tests.sites.pages import configure, page, stored


@pytest.fixture
def other(project, tmp_path, mongo_uri):
    """The same sources, with an empty database and data folder."""
    other = Project(tmp_path / "other", mongo_uri, project.db.client[f"{project.db.name}_b"])
    other.env["HOTSPIDER_CONFIG_DIR"] = str(project.config_dir)
    yield other
    other.end_processes()
    other.db.client.drop_database(other.db)


def backed_up(project, progress=lambda left: None):
    async def write():
        async with open_store(project.options) as store:
            await Backups(store, progress).write(stream := io.BytesIO(), "events")
        return stream.getvalue()

    return asyncio.run(write())


def restore(project, content, progress=lambda left: None):
    async def read():
        async with open_store(project.options) as store:
            await Restores(store).read(file, progress, keep_waiting=False)

    (file := project.folder / "backup").write_bytes(content)
    asyncio.run(read())


def contents(db):
    names = set(db.list_collection_names()) - {"leases", "system.views"}
    return {name: found for name in names if (found := [bson.encode(one) for one in db[name].find()])}


def test_every_value_index_and_view_comes_back(project, other):
    odd = {"_id": 1, "n": bson.Int64(1), "nan": float("nan"), "old": bson.DatetimeMS(-(2**60)), "a.b": b"\0"}
    project.db.own.insert_many([odd, *({"_id": n, "big": "长" * 3_000_000} for n in (2, 3, 4))])
    project.db.own.create_index("n", sparse=True, unique=True)
    project.db.create_collection("few", viewOn="own", pipeline=[{"$match": {"_id": 2}}])
    project.hotspider("db", "backup", file := project.folder / "own.gz")
    assert "Restored 4 documents" in other.hotspider("db", "restore", file).stdout
    for one in (project, other):
        one.db = one.db.with_options(
            bson.CodecOptions(datetime_conversion=bson.DatetimeConversion.DATETIME_MS)
        )
    assert contents(other.db) == contents(project.db)
    assert other.db.own.index_information() == project.db.own.index_information()
    assert "is not empty" in other.hotspider("db", "restore", file, status=1).stderr
    assert contents(other.db) == contents(project.db)


def later_release(whole):
    old, new = (bson.encode({"format": number}) for number in (latest_format(), 999))
    return gzip.compress(gzip.decompress(whole).replace(old, new))


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda whole: whole[: len(whole) // 2], "cut short"),
        (lambda whole: whole[:-1], "cut short"),
        (lambda whole: whole[:-50] + bytes([whole[-50] ^ 1]) + whole[-49:], "damaged"),
        (lambda whole: gzip.compress(gzip.decompress(whole)[: -len(bson.encode({"total": 1}))]), "cut short"),
        (lambda whole: b"", "was not made by"),
        (lambda whole: b"title,url\n", "was not made by"),
        (lambda whole: gzip.compress(b'{"source": "an export"}\n'), "was not made by"),
        (later_release, "later release"),
    ],
)
def test_a_bad_file_is_refused_and_leaves_nothing(project, other, spoil, words):
    project.db.pages.insert_many([{"text": str(n)} for n in range(2000)])
    whole = backed_up(project)
    with pytest.raises(HotspiderError, match=words):
        restore(other, spoil(whole))
    assert set(contents(other.db)) == {"meta"}
    restore(other, whole)
    assert contents(other.db) == contents(project.db)


def test_a_restore_that_fails_is_undone_and_one_that_was_killed_is_refused_until_repeated(project, other):
    def fail(left):
        if not left:
            killed.update(contents(other.db))
            raise OSError

    async def connect():
        async with open_store(other.options) as store:
            await store.open(Leases)

    project.db.pages.insert_many([{"text": str(n)} for n in range(200)])
    whole, killed = backed_up(project), {}
    with pytest.raises(OSError):
        restore(other, whole, fail)
    assert set(contents(other.db)) == {"meta"}
    asyncio.run(connect())
    for name, documents in killed.items():
        other.db[name].drop()
        other.db[name].insert_many(map(bson.decode, documents))
    with pytest.raises(StoreError, match="has not finished"):
        asyncio.run(connect())
    restore(other, whole)
    assert contents(other.db) == contents(project.db)


def test_no_old_alert_is_sent_again(project, other, serve):
    site, hook = serve({"/": "<li>old tea</li>"}), serve({"*": "ok"})
    project.write("news", f"url: {site.url}/\nrows: li\nfields: {{title: .}}\ndelay: 0")
    project.write("tea", f"kind: watch\nmatch: tea\nnotify: ['{hook.url}/hook']")
    project.crawl_here()
    site.routes["/"] += "<li>late tea</li>"
    hook.routes.clear()
    project.crawl_here()
    project.hotspider("db", "backup", file := project.folder / "backup")
    hook.routes["*"] = "ok"
    hook.hits.clear()
    site.routes["/"] += "<li>new tea</li>"

    assert "waiting when the backup was made: 1." in other.hotspider("db", "restore", file).stdout
    other.crawl_here()
    (sent,) = (hit.body for hit in hook.hits)
    assert (b"old tea" in sent, b"late tea" in sent, b"new tea" in sent) == (False, False, True)

    other.db.client.drop_database(other.db)
    other.hotspider("db", "restore", file, "--send-waiting")
    assert other.db.alerts.distinct("title", {"unsent": True}) == ["late tea"]


def test_a_backup_made_during_a_site_crawl_can_finish_it(project, other, serve):
    def tree(hit):
        number = int(hit.path[1:] or 0)
        return page(*(f"/{n}" for n in (2 * number + 1, 2 * number + 2) if n < 400))

    def let_the_crawl_go_on(left):
        count = project.db.pages.count_documents({})
        wait_until(lambda: project.db.pages.count_documents({}) > count or crawl.poll() is not None)

    configure(project, serve({"/robots.txt": "", "*": tree}), delay=0.02)
    crawl = project.start("scrapy", "crawl", "site")
    wait_until(lambda: project.db.pages.count_documents({}) > 70)
    whole = backed_up(project, let_the_crawl_go_on)
    crawl.kill()
    restore(other, whole)
    assert 70 < len(stored(other)) < 400
    other.crawl_here("site")
    assert len(stored(other)) == 400


def test_stories_are_not_regrouped_while_they_are_read(project):
    def try_to_group(left):
        held.append(project.db.leases.count_documents({"_id": "events", "until": {"$gt": datetime.now(UTC)}}))

    for name in ("snapshots", "entries", "events", "alerts"):
        project.db[name].insert_one({})
    held = []
    backed_up(project, try_to_group)
    assert held[-4:] == [0, 1, 1, 0]
