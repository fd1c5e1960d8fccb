"""Faults that people meet with crawlers, and that belong to no one part."""

import asyncio
import subprocess
import sys
import threading
import time

from hotspider.storage.pages import Pages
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


def test_a_site_crawl_stops_fetching_while_its_pages_cannot_be_written(project, serve, monkeypatch):
    site = serve({"/": "".join(f"<a href=/{number}></a>" for number in range(5000)), "*": "Tea"})
    project.write("site", f"kind: site\nstart_urls: {site.url}/\ndelay: 0\nconcurrency: 8")
    save, waiting, released = Pages.save, threading.Event(), threading.Event()

    async def slow_save(self, contents, keep):
        if any(content.page.depth for content in contents):
            waiting.set()
            await asyncio.to_thread(released.wait, 60)
        return await save(self, contents, keep)

    def has_stopped_fetching():
        if waiting.is_set() and time.time() - site.hits[-1].at > 1:
            counts.append(len(site.hits))
            released.set()
        return released.is_set()

    counts = []
    monkeypatch.setattr(Pages, "save", slow_save)
    project.crawl_here("site", until=has_stopped_fetching)
    assert counts[0] < 2500
