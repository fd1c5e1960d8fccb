import ast
import json
import re
import sys
import tempfile
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
import requests
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from hotspider.config.files import bundled_files
from tests.docs.installation import Installation
from tests.project import ROOT

WORK = "工作 目录"
PAGES = {
    "/plain": "<li><a href=/1>青川大桥深夜坍塌</a>",
    "/scripted": "<ul id=u></ul><script>u.innerHTML = '<li><a href=/2>Made by a script</a>'</script>",
}


@pytest.fixture
def installed():
    with tempfile.TemporaryDirectory() as folder:  # pytest's own folders are closed to other users
        Path(folder).chmod(0o755)
        installation = Installation(Path(folder))
        yield installation
        installation.run("db", "stop")


def test_a_new_user_gets_from_the_wheel_to_the_dashboard(installed, serve):
    installed.run("init", WORK)
    configs = installed.home / WORK / "spiders_config"
    assert {path.stem for path in configs.glob("*.yaml")} == set(bundled_files())
    for path in configs.glob("*.yaml"):  # they name real hosts
        path.unlink()
    site = serve(PAGES)
    for name, render in (("plain", "false"), ("scripted", "true")):
        config = f"url: {site.url}/{name}\nrender: {render}\ndelay: 0\nrows: li\nfields: {{title: a}}\n"
        (configs / f"{name}.yaml").write_text(config)

    installed.run("crawl", "trending", folder=WORK)
    output, _ = installed.run("query", "select title from entries order by source", "--json", folder=WORK)
    assert json.loads(output) == [{"title": "青川大桥深夜坍塌"}, {"title": "Made by a script"}]

    with installed.start("serve", "--edit", "--port", "0", folder=WORK) as server:
        try:
            url, port = next(
                filter(None, map(re.compile(r"Serving on (\S+:(\d+))").match, server.stderr))
            ).groups()
            page = requests.get(f"{url}/boards", timeout=60).text
            assert "青川大桥深夜坍塌" in page and "Made by a script" in page
            assert requests.get(url + re.search(r'href="([^"]+\.css[^"]*)"', page)[1], timeout=60).ok
            editor = requests.get(f"{url}/add/watch", timeout=60).text
            assert requests.get(url + re.search(r'src="([^"]+editing\.js[^"]*)"', editor)[1], timeout=60).ok
            assert requests.get(f"{url}/api/v1/configs/github", timeout=60).text == "extends: github\n"
            (line,) = installed.run("serve", "--port", port, status=1)[1].splitlines()
            assert port in line and "--port" in line
        finally:
            server.terminate()

    if installed.user:  # root may write anywhere
        (line,) = installed.run("top", status=1, HOTSPIDER_DATA_DIR=str(installed.bin))[1].splitlines()
        assert "HOTSPIDER_DATA_DIR" in line


def test_the_dependencies_are_exactly_what_is_imported():
    modules = set()
    for path in (ROOT / "hotspider").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                modules.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                modules.add(node.module)
    others = {module.partition(".")[0] for module in modules} - {
        "hotspider",
        "_typeshed",
        "compression",  # in the standard library from Python 3.14
        *sys.stdlib_module_names,
    }
    owners = packages_distributions()
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    held_back = {"cryptography"}  # declared only so that Intel Macs get a wheel
    assert {canonicalize_name(owners[module][0]) for module in others} | held_back == {
        canonicalize_name(Requirement(line).name) for line in declared
    }
