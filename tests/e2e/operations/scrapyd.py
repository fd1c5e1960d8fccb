"""A real Scrapyd on loopback, outside the checkout, whose Python by default has only our dependencies."""

import json
import shutil
import socket
import subprocess
import venv
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import urlopen

import scrapy

from tests.project import BIN, ROOT, wait_until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def copy_checkout(folder):
    """What a clone holds of the product, so that building it leaves ours alone."""
    for name in ("hotspider", "spiders_config"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.py", "pyproject.toml", "MANIFEST.in", "README.md", "scrapy.cfg"):
        shutil.copy(ROOT / name, folder)
    return folder


def bare_python(folder):
    """A folder named in a .pth file is searched, but its own .pth files, which add our code, are not."""
    venv.create(folder, symlinks=True)
    (next(folder.glob("lib/*/site-packages")) / "dependencies.pth").write_text(
        str(Path(scrapy.__file__).parents[1])
    )
    python = folder / "bin" / "python"
    assert subprocess.run(
        [python, "-I", "-c", "import hotspider"], cwd=folder, capture_output=True
    ).returncode
    return python


def try_deploy(folder, nodes):
    """Name the nodes in the folder's scrapy.cfg, and give what scrapyd-deploy prints."""
    settings = (folder / "scrapy.cfg").read_text().partition("[deploy")[0]
    targets = "".join(f"[deploy:node{number}]\nurl = {node.url}\n" for number, node in enumerate(nodes))
    (folder / "scrapy.cfg").write_text(f"{settings}[deploy]\nproject = hotspider\n{targets}")
    command = [BIN / "scrapyd-deploy", "--deploy-all-targets"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
    return result.stdout + result.stderr


def deploy(folder, nodes):
    output = try_deploy(folder, nodes)
    assert output.count('"status": "ok"') == len(nodes), output


class Scrapyd:
    def __init__(self, folder, port):
        self.folder, self.url = folder, f"http://127.0.0.1:{port}/"

    def get(self, action, **parameters):
        with urlopen(
            f"{self.url}{action}.json?{urlencode({'project': 'hotspider', **parameters})}"
        ) as answer:
            return json.load(answer)

    def post(self, action, **parameters):
        with urlopen(
            f"{self.url}{action}.json", urlencode({"project": "hotspider", **parameters}).encode()
        ) as answer:
            result = json.load(answer)
        assert result["status"] == "ok", result
        return result

    def jobs(self, state):
        return {job["id"]: job for job in self.get("listjobs")[state]}

    def finish(self, job):
        """Wait for a job to end, and give its log."""
        wait_until(lambda: job in self.jobs("finished"), 120)
        log = next(self.folder.glob(f"logs/*/*/{job}.log")).read_text()
        assert "Traceback" not in log, log
        return log

    def is_up(self):
        with suppress(OSError):
            return self.get("daemonstatus")


@contextmanager
def running_scrapyd(folder, environment, has_hotspider=False):
    folder.mkdir(parents=True, exist_ok=True)
    python = BIN / "python" if has_hotspider else bare_python(folder / "python")
    node = Scrapyd(folder, port := free_port())
    (folder / "scrapyd.conf").write_text(
        f"[scrapyd]\nhttp_port = {port}\npoll_interval = 0.1\nmax_proc = 8\n"
    )
    with (folder / "scrapyd.log").open("wb") as log:
        process = subprocess.Popen(
            [python, "-m", "scrapyd"], cwd=folder, env=environment, stdout=log, stderr=log
        )
    try:
        wait_until(node.is_up)
        yield node
    finally:
        for job in node.jobs("running") if node.is_up() else ():
            node.post("cancel", job=job, signal="KILL")
        process.terminate()
        process.wait()
