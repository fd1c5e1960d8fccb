import asyncio
import json
import sys
from types import SimpleNamespace

import pytest

from hotspider.cli.main import main
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.store import Store
from hotspider.stories.grouping import update_stories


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
