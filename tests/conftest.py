"""Real parts for every test: a mongod, sites on loopback, and a project folder to run commands in."""

import asyncio
import itertools
import json
import signal
import sys
import tempfile
import uuid
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings
from pymongo import MongoClient

from hotspider.cli.main import main
from hotspider.config.options import Options
from hotspider.demo.server import LocalSite
from hotspider.fetching.fetcher import open_fetcher
from hotspider.fetching.runtime import run
from hotspider.storage.mongod import PrivateMongod
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.store import Store
from hotspider.stories.grouping import update_stories
from tests.project import ROOT, Project

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A shell starts its background jobs with Ctrl-C ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def mongo_uri():
    with tempfile.TemporaryDirectory() as folder:
        mongod = PrivateMongod(Options(data_dir=Path(folder), mongod_idle=30))
        yield mongod.join()
        mongod.stop()


@pytest.fixture
def project(tmp_path, mongo_uri):
    """An empty working folder with a database of its own."""
    with MongoClient(mongo_uri, tz_aware=True) as client:
        project = Project(tmp_path / "project", mongo_uri, client[f"test_{uuid.uuid4().hex}"])
        yield project
        project.end_processes()
        client.drop_database(project.db)


@pytest.fixture
def serve():
    """`serve(routes)` starts a site, each on its own loopback address."""
    sites, numbers = [], itertools.count(2)

    def start(routes=None):
        sites.append(LocalSite(routes, f"127.0.0.{next(numbers)}"))
        return sites[-1]

    yield start
    for site in sites:
        site.close()


@pytest.fixture(scope="session")
def reference():
    """Other people's files, which are read in place and never committed."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the reference data in ../shared is absent")
    return folder


@pytest.fixture
def fetch(project):
    """`fetch(call, ...)` makes the calls at once in one run. Each gives Content or a SourceError."""

    async def fetch_all(calls):
        async with open_fetcher(project.options) as fetcher:
            results = await asyncio.gather(*map(fetcher.fetch, calls), return_exceptions=True)
        return results[0] if len(results) == 1 else results

    return lambda *calls: run(fetch_all(calls))


@pytest.fixture
def db(project):
    """The store without `await`: `db.call(function, ...)` passes it as the first argument."""
    with asyncio.Runner() as runner:
        store = Store(project.options)
        snapshots = Snapshots(store)

        def add(*some):
            runner.run(snapshots.save(list(some)))
            runner.run(update_stories(store))

        yield SimpleNamespace(
            store=store,
            snapshots=snapshots,
            run=runner.run,
            add=add,
            call=lambda function, *args, **keywords: runner.run(function(store, *args, **keywords)),
            dump=lambda name: list(project.db[name].find({}, {"stored_at": False}).sort("_id")),
        )
        runner.run(store.close())


@pytest.fixture
def cli(project, monkeypatch, capfd):
    """Runs a command in this process, and gives its `.out` and `.err`, or its parsed `--json`."""
    monkeypatch.chdir(project.folder)
    for name, value in project.env.items():
        monkeypatch.setenv(name, value)

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["hotspider", *map(str, arguments)])
        with pytest.raises(SystemExit) as end:
            main()
        printed = capfd.readouterr()
        assert end.value.code == status, printed
        return json.loads(printed.out) if "--json" in arguments else printed

    return run


@pytest.fixture
def no_delay(project, monkeypatch):
    """For this process only: `project` has copied the environment already."""
    monkeypatch.setenv("SCRAPY_SETTINGS_MODULE", "tests.query.settings")
