"""On-topic pages among the first fetches of the Python docs, with `focus` and breadth-first.

python -m benchmarks.focus [--pages N] [--docs DIR]

A page is on topic if the docs' own table of contents puts it in the topic's chapter.
"""

import argparse
import json
import mimetypes
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from parsel import Selector

from hotspider.config.options import Options
from hotspider.demo.server import Answer, Hit, LocalSite
from hotspider.storage.mongod import PrivateMongod

DOCS = Path("/usr/share/doc/python3.11/html")
TOPICS = {
    "asyncio.html": ["asyncio", "coroutine"],
    "markup.html": ["xml", "html", "markup"],
    "internet.html": ["http", "url", "protocol"],
}


def chapter(docs: Path, name: str) -> set[str]:
    contents = Selector((docs / "library" / name).read_text()).css(".toctree-wrapper a::attr(href)").getall()
    return {f"/library/{href.partition('#')[0]}" for href in [name, *contents]}


def crawl(docs: Path, folder: Path, name: str, keys: dict[str, Any]) -> list[str]:
    """The paths that `scrapy crawl` fetched, in order."""

    def answer(hit: Hit) -> Answer:
        path = docs / hit.path.lstrip("/")
        if not path.is_file():
            return Answer(status=404)
        return Answer(path.read_bytes(), type=mimetypes.guess_type(path)[0])

    site = LocalSite({"*": answer})
    source = {"kind": "site", "start_urls": f"{site.url}/index.html", "delay": 0, **keys}
    (folder / "config" / f"{name}.yaml").write_text(json.dumps(source))
    environment = {key: value for key, value in os.environ.items() if key not in Options.setting_names()}
    environment |= {
        "SCRAPY_SETTINGS_MODULE": "hotspider.settings",
        "HOTSPIDER_CONFIG_DIR": str(folder / "config"),
        "HOTSPIDER_DATA_DIR": str(folder / "data"),
    }
    try:
        command = [sys.executable, "-m", "scrapy", "crawl", name]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    finally:
        site.close()
    if done.returncode:
        sys.exit(done.stderr)
    return [hit.path for hit in site.hits if hit.method == "GET" and hit.path != "/robots.txt"]


def compare(docs: Path, folder: Path, pages: int) -> None:
    plain = set(crawl(docs, folder, "plain", {"max_pages": pages})[:pages])
    focused_total = plain_total = 0
    for name, keywords in TOPICS.items():
        wanted = chapter(docs, name)
        keys = {"max_pages": pages, "focus": {"keywords": keywords}}
        focused = len(wanted.intersection(crawl(docs, folder, Path(name).stem, keys)[:pages]))
        print(f"{name:14} of {len(wanted)}: focus {focused:3}, breadth-first {len(wanted & plain):3}")
        focused_total += focused
        plain_total += len(wanted & plain)
    print(f"In the first {pages} fetches of all topics: focus {focused_total}, breadth-first {plain_total}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=60)
    parser.add_argument("--docs", type=Path, default=DOCS)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "config").mkdir()
        mongod = PrivateMongod(Options(data_dir=folder / "data"))
        mongod.join()
        try:
            compare(arguments.docs, folder, arguments.pages)
        finally:
            mongod.stop()


if __name__ == "__main__":
    main()
