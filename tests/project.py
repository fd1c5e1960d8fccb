"""A user's working folder, and the commands that they would type in it."""

import asyncio
import json
import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

from pymongo import MongoClient

from hotspider.config.options import Options
from hotspider.fetching import runtime
from hotspider.fetching.fetcher import running
from hotspider.spiders.loader import spider_named

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent


def wait_until(condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return result


class Project:
    def __init__(self, folder, mongo_uri, db):
        self.folder, self.db = folder, db
        self.config_dir = folder / "spiders_config"
        self.config_dir.mkdir(parents=True)
        (folder / "scrapy.cfg").write_text("[settings]\ndefault = hotspider.settings\n")
        self.env = {
            **{name: value for name, value in os.environ.items() if name not in Options.setting_names()},
            "HOTSPIDER_CONFIG_DIR": str(self.config_dir),
            "HOTSPIDER_DATA_DIR": str(folder / "data"),
            "HOTSPIDER_MODEL": "off",
            "HOTSPIDER_TIMEZONE": "UTC",
            "MONGO_URI": mongo_uri,
            "MONGO_DATABASE": db.name,
        }
        self._processes = []

    @property
    def options(self):
        return Options.from_settings(self.env)

    def write(self, name, text):
        """Save a source file."""
        path = self.config_dir / f"{name}.yaml"
        path.write_text(textwrap.dedent(text))
        return path

    def run(self, program, *arguments, status=0, input=None, timeout=120):
        """Run `scrapy` or `hotspider` to its end, and check the exit status."""
        result = subprocess.run(
            [BIN / program, *map(str, arguments)],
            cwd=self.folder,
            env=self.env,
            input=input or "",
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        assert result.returncode == status, result.stdout + result.stderr
        assert "Traceback" not in result.stderr, result.stderr
        return result

    def hotspider(self, *arguments, **keywords):
        return self.run("hotspider", *arguments, **keywords)

    def json(self, *arguments):
        return json.loads(self.hotspider(*arguments, "--json").stdout)

    def crawl(self, spider="trending", *arguments, **keywords):
        return self.run("scrapy", "crawl", spider, *arguments, **keywords)

    def crawl_here(self, spider="trending", until=None, **arguments):
        """Crawl in this process, which is quicker. `until` says when to stop a crawl early."""

        async def crawl():
            async with (
                running(spider_named(spider), self.options, **arguments) as crawler,
                asyncio.timeout(90),
            ):
                while crawler.crawling and not (until and await asyncio.to_thread(until)):
                    await asyncio.sleep(0.02)
            return crawler.spider

        return runtime.run(crawl())

    def start(self, program, *arguments):
        """Run a command in the background. Its output goes to the file `process.log`."""
        log = self.folder / f"process-{len(self._processes)}.log"
        with log.open("wb") as output:
            process = subprocess.Popen(
                [BIN / program, *map(str, arguments)],
                cwd=self.folder,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        process.log = log
        self._processes.append(process)
        return process

    def end_processes(self):
        for process in self._processes:
            process.kill()
            process.wait()


def pid_of(uri):
    with MongoClient(uri) as client:
        return client.admin.command("serverStatus")["pid"]
