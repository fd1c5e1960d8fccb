"""`make deploy` and the workers of deploy/compose.yaml."""

import subprocess
from urllib.parse import urlsplit

import pytest
import yaml

from hotspider.config.options import read_scrapy_cfg
from hotspider.demo.server import Answer
from tests.e2e.operations.scrapyd import copy_checkout
from tests.project import BIN, ROOT


def test_every_worker_is_a_target_and_gets_secrets_and_a_time_zone():
    services = yaml.safe_load((ROOT / "deploy/compose.yaml").read_text())["services"]
    workers = [service for service in services.values() if "build" in service]
    targets = {urlsplit(one["url"]).netloc for one in read_scrapy_cfg(ROOT).values() if "url" in one}
    assert {worker["ports"][0].rpartition(":")[0] for worker in workers} == targets
    assert all(one["env_file"] and "HOTSPIDER_TIMEZONE" in one["environment"] for one in workers)


@pytest.mark.parametrize("status", ["ok", "error"])
def test_make_deploy_fails_unless_every_node_takes_the_egg(serve, tmp_path, status):
    checkout = copy_checkout(tmp_path)
    nodes = [serve({"/addversion.json": Answer.json({"status": one})}) for one in ("ok", status)]
    config = (checkout / "scrapy.cfg").read_text()
    for port, node in zip((6800, 6801), nodes, strict=True):
        config = config.replace(f"http://127.0.0.1:{port}", node.url)
    (checkout / "scrapy.cfg").write_text(config)
    command = ["make", "-f", ROOT / "Makefile", "--assume-old=.venv/.scrapyd", f"BIN={BIN}", "deploy"]
    done = subprocess.run(command, cwd=checkout, capture_output=True, text=True, timeout=120)
    assert [len(node.hits) for node in nodes] == [1, 1], done.stdout
    assert (done.returncode == 0) is (status == "ok")
