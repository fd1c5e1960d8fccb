"""Makes releases/COMMIT by running that release on made-up sites on loopback.

    python -m tests.e2e.upgrades.record 22e097d

The result is a record of what that release wrote, so it is never edited by hand.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from bson import json_util
from pymongo import MongoClient

from hotspider.config.options import Options
from hotspider.demo.server import Answer
from hotspider.storage.mongod import PrivateMongod
from tests.e2e.upgrades.release import BRIDGE, COMET, FIRST, RELEASES, TEA, WAITING, Web, hot_list, page

LIST = "format: json\nrows: '@'\nfields: {title: title, url: url, heat: heat}\ndelay: 0\n"


def write_sources(commit, folder, web):
    for bundled in folder.glob("*.yaml"):  # they name real hosts. One stays, turned off
        if bundled.stem == "github":
            bundled.write_text(
                bundled.read_text().replace("extends: github", "extends: github\nenabled: false")
            )
        else:
            bundled.unlink()
    (folder / "schema.json").unlink()
    (folder / "本地").mkdir()
    hook = web.hooks.url.replace("http", "json")
    sources = {
        "news": f"url: {web.lists.url}/news\n{LIST}",
        "本地/论坛": f"url: {web.lists.url}/forum\n{LIST}",
        "broken": f"url: {web.lists.url}/missing\n{LIST}",
        "handbook": f"kind: site\nstart_urls: {web.site.url}/\ndelay: 0\n",
        "bridge": f"kind: watch\nmatch: 大桥\nnotify: {hook}/bridge\n",
        "comet": f"kind: watch\nmatch: comet\nnotify: {hook}/comet\n",
    }
    if commit != FIRST:
        sources["news"] += "tags: [daily]\n"
        sources |= {
            "climber": f"kind: watch\nmatch: 大桥\nescalate: {{max_rank: 1}}\nnotify: {hook}/climber\n",
            "mover": f"kind: watch\ntags: [daily]\nmatch: 春茶\nchanged: rank\nnotify: {hook}/mover\n",
            "tea": f"kind: watch\nsources: handbook\nmatch: yuan\nnotify: {hook}/tea\n",
            "outage": f"kind: watch\nfailures: 2\nnotify: {hook}/outage\n",
        }
    for name, text in sources.items():
        (folder / f"{name}.yaml").write_text(text, "utf-8")


def use_release(commit, release, folder, uri, web):
    def hotspider(*arguments, uri=uri):
        environment = {
            "PATH": os.environ["PATH"],
            "PYTHONPATH": str(release),
            "HOTSPIDER_DATA_DIR": str(folder / "data"),
            "HOTSPIDER_MODEL": "off",
            "MONGO_URI": uri,
        }
        subprocess.run(
            [sys.executable, "-m", "hotspider", *arguments], cwd=folder, env=environment, check=True
        )

    hotspider("init")
    write_sources(commit, folder / "spiders_config", web)
    today = web.lists.routes | web.site.routes
    web.hooks.routes["/comet"] = Answer(status=500)
    web.lists.routes["/news"] = hot_list(TEA, BRIDGE)
    web.site.routes |= {"/prices": page("Prices", "Tea costs 3 yuan."), "/old": page("Old", "Soon gone.")}
    hotspider("crawl", "trending")
    hotspider("crawl", "handbook")

    web.lists.routes["/news"] = hot_list(BRIDGE, COMET, TEA)
    web.site.routes["/prices"] = today["/prices"]
    del web.site.routes["/old"]
    hotspider("crawl", "trending")
    hotspider("crawl", "handbook")

    if commit != FIRST:
        hotspider("events")

    web.lists.routes["/news"] = hot_list(BRIDGE, WAITING)
    hotspider("crawl", "news", uri=f"mongodb://{str(folder / 'absent.sock').replace('/', '%2F')}")


def save(recorded, folder, db):
    shutil.rmtree(recorded, ignore_errors=True)
    shutil.copytree(folder, recorded / "project", ignore=shutil.ignore_patterns("data", "__pycache__", ".*"))
    shutil.copytree(folder / "data/waiting/hotspider", recorded / "waiting")
    (recorded / "database").mkdir()
    for collection in db.list_collections():
        stored = db[collection["name"]]
        dump = {
            "options": collection["options"],
            "indexes": list(stored.list_indexes()),
            "documents": list(stored.find()),
        }
        text = json_util.dumps(
            dump, json_options=json_util.CANONICAL_JSON_OPTIONS, ensure_ascii=False, indent=1
        )
        (recorded / f"database/{stored.name}.json").write_text(f"{text}\n", "utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary, Web() as web:
        mongod, folder = PrivateMongod(Options(data_dir=Path(temporary))), Path(temporary, "project")
        folder.mkdir()
        commit, code = sys.argv[1], Path(temporary, "code")
        code.mkdir()
        archive = subprocess.check_output(["git", "archive", commit])
        subprocess.run(["tar", "-x", "-C", code], input=archive, check=True)
        try:
            use_release(commit, code, folder, uri := mongod.join(), web)
            save(RELEASES / commit, folder, MongoClient(uri).hotspider)
        finally:
            mongod.stop()
