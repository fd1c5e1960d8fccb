"""What each release left behind, in releases/, and the made-up web that it read. record.py made it."""

import json
import shutil
import tempfile
from pathlib import Path

from bson import json_util
from filelock import FileLock

from hotspider.demo.server import Answer, LocalSite

RELEASES = Path(__file__).parent / "releases"
FIRST = "f4c27e4"
BRIDGE, BRIDGE_RETOLD = "青川大桥深夜坍塌 三人获救", "青川大桥深夜坍塌，三人已获救"
COMET, TEA = "Amateur finds a green comet over Lake Orla", "春茶价格比去年上涨两成"
WAITING = "Night trains return to Port Selwin"

# Stored ids are hashes of URLs, so the addresses cannot change. The port is below the range that the
# system hands out, and tests that run at the same time take turns.
_PORT = 18611
_TURN = FileLock(Path(tempfile.gettempdir(), f"hotspider-tests-{_PORT}.lock"), mode=0o666)


def hot_list(*titles):
    return Answer.json([{"title": title, "url": f"/read/{title[:4]}", "heat": "12万"} for title in titles])


def page(title, text):
    return f"<title>{title}</title><p>{text}</p>"


class Web:
    """The lists and the site as they last were, and webhooks that now all work."""

    def __enter__(self):
        _TURN.acquire()
        lists = {"/news": hot_list(BRIDGE, WAITING), "/forum": hot_list(BRIDGE_RETOLD, "周末去哪里爬山")}
        home = page("Handbook", "<a href=/prices>Prices</a> <a href=/old>Old</a>")
        pages = {"/": Answer(home, headers={"ETag": '"1"'}), "/prices": page("Prices", "Tea costs 4 yuan.")}
        self.lists = LocalSite(lists, "127.0.1.1", _PORT)
        self.site = LocalSite(pages, "127.0.1.2", _PORT)
        self.hooks = LocalSite({"*": "ok"}, "127.0.1.3", _PORT)
        return self

    def __exit__(self, *error):
        for site in (self.lists, self.site, self.hooks):
            site.close()
        _TURN.release()

    def messages(self, watch):
        return [json.loads(hit.body)["message"] for hit in self.hooks.hits if hit.path == f"/{watch}"]


class Release:
    """Puts the release's folder, database and waiting snapshots into a project."""

    def __init__(self, commit, project, web):
        self.web, self.documents, recorded = web, {}, RELEASES / commit
        shutil.copytree(recorded / "project", project.folder, dirs_exist_ok=True)
        del project.env["HOTSPIDER_CONFIG_DIR"]  # the folder is found by its scrapy.cfg
        shutil.copytree(recorded / "waiting", project.options.data_dir / "waiting" / project.db.name)
        for path in (recorded / "database").iterdir():
            dump = json_util.loads(path.read_text("utf-8"), json_options=json_util.CANONICAL_JSON_OPTIONS)
            collection = project.db.create_collection(path.stem, **dump["options"])
            project.db.command("createIndexes", collection.name, indexes=dump["indexes"])
            if dump["documents"]:
                collection.insert_many(dump["documents"])
            self.documents[collection.name] = list(collection.find())
