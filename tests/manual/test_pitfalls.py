"""Faults that people meet with crawlers, and that belong to no one part."""

import subprocess
import sys

from tests.project import ROOT

IMPORT_EVERYTHING = """
import importlib, pkgutil, sys, hotspider
for module in pkgutil.walk_packages(hotspider.__path__, "hotspider."):
    if module.name != "hotspider.__main__":
        importlib.import_module(module.name)
        assert "twisted.internet.reactor" not in sys.modules, module.name
"""


def test_no_module_installs_a_reactor_when_imported():
    """Scrapyd imports the project before Scrapy has chosen the asyncio reactor."""
    subprocess.run([sys.executable, "-c", IMPORT_EVERYTHING], cwd=ROOT, check=True)
