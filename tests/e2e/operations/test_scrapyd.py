import re
import shutil
import time

import psutil
from pymongo import MongoClient

from hotspider.demo.server import Answer
from hotspider.storage.mongod import PrivateMongod
from tests.e2e.operations.scrapyd import copy_checkout, deploy, running_scrapyd
from tests.lists.crawls import configure, hot_list, snapshots
from tests.project import wait_until

SHELL = "<ul></ul><script>document.querySelector('ul').innerHTML = '<li>Rendered</li>'</script>"


def test_an_egg_alone_runs_jobs_that_share_the_private_mongod_and_can_be_cancelled(serve, project, tmp_path):
    site, stuck = (
        serve({"/a": hot_list("One"), "/shell": SHELL, "/paper.pdf": Answer(b"%PDF-1.4")}),
        serve({"/": lambda hit: time.sleep(90) or ""}),
    )
    configure(project, "a", f"{site.url}/a")
    configure(project, "stuck", stuck.url, timeout=100)
    project.write(
        "shell", f"{{url: '{site.url}/shell', render: true, rows: li, fields: {{title: .}}, delay: 0}}"
    )
    project.write("paper", f"{{url: '{site.url}/paper.pdf', format: pdf, delay: 0}}")
    checkout = copy_checkout(tmp_path / "checkout")
    shutil.rmtree(checkout / "spiders_config")
    shutil.copytree(project.config_dir, checkout / "spiders_config")
    del project.env["HOTSPIDER_CONFIG_DIR"], project.env["MONGO_URI"]
    mongod = PrivateMongod(project.options)
    try:
        with running_scrapyd(tmp_path / "node", project.env) as node:
            deploy(checkout, [node])
            assert node.get("listspiders")["spiders"] == [
                "a",
                "paper",
                "shell",
                "source",
                "stuck",
                "trending",
            ]
            jobs = [
                node.post("schedule", spider="trending", sources="a,paper")["jobid"],
                node.post("schedule", spider="shell")["jobid"],
            ]
            endless = node.post("schedule", spider="stuck", mode="forever")["jobid"]
            logs = "".join(node.finish(job) for job in jobs)
            assert re.search("paper failed: .*PDF", logs) and "No module" not in logs
            with MongoClient(mongod.uri()) as client:
                assert sorted(client[project.db.name].entries.distinct("title")) == ["One", "Rendered"], logs
            wait_until(stuck.targets)
            process = node.jobs("running")[endless]["pid"]
            node.post("cancel", job=endless)
            wait_until(lambda: not psutil.pid_exists(process), 20)
            assert "Spider closed (shutdown)" in node.finish(endless)
    finally:
        mongod.stop()


def test_files_in_the_config_folder_apply_without_a_redeploy(serve, project, tmp_path):
    site = serve({"/first": hot_list("First"), "/edited": hot_list("Edited"), "/added": hot_list("Added")})
    configure(project, "a", f"{site.url}/first")
    with running_scrapyd(tmp_path / "node", project.env) as node:
        deploy(checkout := copy_checkout(tmp_path / "checkout"), [node])
        configure(project, "a", f"{site.url}/edited")
        configure(project, "b", f"{site.url}/added")
        edited = node.post("schedule", spider="a")["jobid"]
        targets = (checkout / "scrapy.cfg").read_text() + "[deploy:down]\nurl = http://127.0.0.1:1/\n"
        (project.folder / "scrapy.cfg").write_text(targets)
        report = project.hotspider("schedule", "b", "-a", "mode=due").stdout
        assert "down: failed" in report
        for job in (edited, re.search(r"node0: job (\w+)", report)[1]):
            node.finish(job)
    assert (snapshots(project, "a"), snapshots(project, "b")) == ([["Edited"]], [["Added"]])
