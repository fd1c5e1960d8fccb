"""A folder made by `hotspider init` is a Scrapy project, and what the user adds to it reaches Scrapyd."""

import json
import shutil
import subprocess
import zipfile

import pytest

from tests.e2e.operations.own_project import add_pipeline, init, seen_by_pipeline
from tests.e2e.operations.scrapyd import deploy, running_scrapyd, try_deploy
from tests.e2e.upgrades.release import FIRST, RELEASES
from tests.lists.crawls import configure, hot_list, snapshots
from tests.project import BIN

FEED = "<rss><channel><item><title>Inherited</title></item></channel></rss>"
SIGNER = """
from dataclasses import replace

from helpers.words import SIGNATURE

def sign(call):
    return replace(call, headers={**call.headers, "X-Signature": SIGNATURE})
"""
SPIDER = """
import scrapy

class Quotes(scrapy.Spider):
    name = "quotes"

    async def start(self):
        yield scrapy.Request(self.url)

    def parse(self, response):
        yield {"source": "quotes", "title": response.css("q::text").get()}
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.mark.parametrize("has_hotspider", [False, True], ids=["bare node", "node with hotspider"])
def test_scrapyd_runs_the_users_sources_settings_and_modules(project, serve, tmp_path, has_hotspider):
    site = serve({"/signed": hot_list("Signed"), "/": "<title>Home</title>", "/feed": FEED})
    init(project)
    add_pipeline(project)
    write(project.folder, {"signer.py": SIGNER, "helpers/words.py": "SIGNATURE = 'mine'"})
    (project.config_dir / "本地").mkdir()
    configure(project, "本地/signed", f"{site.url}/signed", python="{request: 'signer:sign'}")
    project.write("news", f"extends: bbc\nurl: {site.url}/feed\nboards: null\nmin_rows: 1\ndelay: 0")
    project.write("handbook", f"kind: site\nstart_urls: {site.url}/\ndelay: 0")
    with running_scrapyd(tmp_path / "node", project.env, has_hotspider) as node:
        deploy(project.folder, [node])
        shutil.rmtree(project.folder)  # the node has only the egg
        assert node.get("listspiders")["spiders"] == ["handbook", "news", "signed", "source", "trending"]
        for spider in ("trending", "handbook"):
            assert ".egg/spiders_config" in node.finish(node.post("schedule", spider=spider)["jobid"])
    assert (snapshots(project, "signed"), snapshots(project, "news")) == ([["Signed"]], [["Inherited"]])
    assert project.db.pages.distinct("title") == ["Home"]
    assert [hit.headers["x-signature"] for hit in site.hits if hit.path == "/signed"] == ["mine"]
    assert seen_by_pipeline(project) == [("handbook", "Home"), ("news", "Inherited"), ("signed", "Signed")]


def test_scrapyd_runs_the_users_spider(project, serve, tmp_path):
    site = serve({"/": "<q>Tea first</q>"})
    init(project)
    add_pipeline(project)
    write(project.folder, {"myproject/spiders/quotes.py": SPIDER})
    with running_scrapyd(tmp_path / "node", project.env) as node:
        deploy(project.folder, [node])
        assert node.get("listspiders")["spiders"] == ["quotes", "source", "trending"]
        node.finish(node.post("schedule", spider="quotes", url=site.url)["jobid"])
    assert seen_by_pipeline(project) == [("quotes", "Tea first")]


def test_an_egg_holds_code_and_package_data_but_no_exports_or_secrets(project, tmp_path):
    init(project)
    shipped = ["signer.py", "helpers/words.py", "myproject/spiders/quotes.py", "myproject/data/words.txt"]
    private = [".env", "environment", "out.csv", "downloads/a.pdf", "myproject/.env", "tests/test_a.py"]
    write(project.folder, dict.fromkeys([*shipped, *private, "env/pyvenv.cfg", "env/lib/a.py"], ""))
    command = [BIN / "scrapyd-deploy", "--build-egg", tmp_path / "mine.egg"]
    subprocess.run(command, cwd=project.config_dir, check=True)
    with zipfile.ZipFile(tmp_path / "mine.egg") as egg:
        names = [name for name in egg.namelist() if not name.startswith(("hotspider", "EGG-INFO"))]
        assert "spiders_config/" in names  # empty, and so the node runs no bundled source
    made = ["myproject/__init__.py", "myproject/settings.py", "myproject/spiders/__init__.py"]
    assert {name for name in names if not name.endswith("/")} == {*shipped, *made}


def test_a_folder_without_our_setup_py_is_refused_with_the_cure(project, tmp_path):
    """Release 1.0.0 made such folders. scrapyd-deploy then writes a setup.py that packs no sources."""
    shutil.copytree(RELEASES / FIRST / "project", project.folder, dirs_exist_ok=True)
    del project.env["HOTSPIDER_CONFIG_DIR"]
    with running_scrapyd(tmp_path / "node", project.env, has_hotspider=True) as node:
        output = try_deploy(project.folder, [node])
        answer = json.loads(next(line for line in output.splitlines() if line.startswith("{")))
        assert answer["status"] == "error"
        (project.folder / "setup.py").write_text(answer["message"].partition("deploy again:\n\n")[2])
        deploy(project.folder, [node])
        own = ["broken", "github", "handbook", "news", "source", "trending", "论坛"]
        assert node.get("listspiders")["spiders"] == own


def test_init_keeps_the_settings_that_scrapy_cfg_already_names(project):
    before = (project.folder / "scrapy.cfg").read_text()
    project.hotspider("init")
    assert (project.folder / "scrapy.cfg").read_text() == before
    assert (project.folder / "setup.py").exists() and not (project.folder / "myproject").exists()
