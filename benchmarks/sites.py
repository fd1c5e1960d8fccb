"""Whole-site crawls from nginx, beside other crawlers; then what a second crawl transfers.

Needs nginx and Debian's python3.11-doc. Each PYTHON is that of an environment with the peer installed:
crawlee[parsel] or crawl4ai.
"""

import argparse
import json
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median

from benchmarks.crawls import Installation, Measured
from benchmarks.farm import free_port, generated_page
from benchmarks.releases import argument_parser, python_of
from benchmarks.workspace import workspace

DOCS = Path("/usr/share/doc/python3.11/html")
CONCURRENCY = 32
NGINX = """
daemon off; master_process off; pid {folder}/nginx.pid;
events {{}}
http {{
  types {{ text/html html; text/plain txt py; }}
  log_format sizes '$request_method $request_uri $status $bytes_sent';
  access_log {folder}/access.log sizes;
  keepalive_requests 100000;
  server {{ listen 127.0.0.1:{port}; root {root}; }}
}}
"""


@contextmanager
def nginx(root: Path, folder: Path) -> Iterator[str]:
    port = free_port()
    (folder / "nginx.conf").write_text(NGINX.format(folder=folder, port=port, root=root))
    server = subprocess.Popen(["nginx", "-c", folder / "nginx.conf", "-e", folder / "error.log"])
    try:
        while server.poll() is None:
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.05)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.terminate()
        server.wait()


def take_log(folder: Path) -> list[list[str]]:
    lines = (folder / "access.log").read_text().splitlines()
    (folder / "access.log").write_text("")
    return [line.split() for line in lines]


def pages_in(log: list[list[str]]) -> list[str]:
    return [path for method, path, status, _ in log if (method, status) == ("GET", "200") and ".html" in path]


def crawl(options, python: object, url: str) -> tuple[Installation, Measured]:
    installation = Installation(options, python)
    source = {"kind": "site", "start_urls": url, "delay": 0, "concurrency": CONCURRENCY}
    installation.write("site", json.dumps(source))
    return installation, installation.crawl("site", "-s", f"CONCURRENT_REQUESTS={CONCURRENCY}")


def compare(options, root: Path, start: str, arguments: argparse.Namespace) -> None:
    folder, runs, earlier = options.data_dir, [], []
    with nginx(root, folder) as url:
        for _ in range(arguments.runs):
            if arguments.against:
                earlier.append(crawl(options, python_of(arguments.against), url + start)[1].seconds)
                take_log(folder)
            ours, run = crawl(options, sys.executable, url + start)
            runs.append(run)
            log = take_log(folder)
        seconds, fetched = median(run.seconds for run in runs), pages_in(log)
        stored, twice, last = ours.db.pages.count_documents({}), len(fetched) - len(set(fetched)), runs[-1]
        print(f"  hotspider   {seconds:5.1f} s, {last.cpu_seconds:.1f} s of CPU, {last.megabytes:.0f} MB")
        print(f"  {stored} pages stored, {twice} requested twice")
        if earlier:
            print(f"  earlier     {median(earlier):5.1f} s: we take {seconds / median(earlier):.2f} of that")
        ours.crawl("site")
        first, second = (sum(int(line[3]) for line in lines) for lines in (log, take_log(folder)))
        print(f"  a second crawl transfers {second / first:.2%} of the bytes of the first")
        (folder / "urls").write_text("\n".join(url + path for path in fetched))
        peers = {
            "CrawlSpider": (sys.executable, "scrapy_site.py", url + start),
            "Crawlee": (arguments.crawlee, "crawlee_site.py", url + start),
            "Crawl4AI": (root == DOCS and arguments.crawl4ai, "crawl4ai_site.py", url + start),
            "Scrapy only": (sys.executable, "scrapy_floor.py", folder / "urls"),
            "aiohttp": (sys.executable, "bare_site.py", url + start),
        }
        for name, (python, *script) in peers.items():
            if python and not arguments.alone:
                theirs = ours.peer(python, *script, CONCURRENCY).seconds
                same = "the same" if set(pages_in(take_log(folder))) == set(fetched) else "other"
                print(
                    f"  {name:11} {theirs:5.1f} s, {same} pages: hotspider is {theirs / seconds:.1f}x as fast"
                )


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--pages", type=int, default=5000)
    parser.add_argument("--runs", type=int, default=3)
    for peer in ("--crawlee", "--crawl4ai"):
        parser.add_argument(peer, metavar="PYTHON")
    parser.add_argument("--alone", action="store_true", help="skip the peers")
    arguments = parser.parse_args()
    with workspace() as options:
        print("Python 3.11 docs:")
        compare(options, DOCS, "/index.html", arguments)
        (pages := options.data_dir / "generated" / "p").mkdir(parents=True)
        for number in range(arguments.pages):
            (pages / f"{number}.html").write_text(generated_page(number, arguments.pages))
        print(f"{arguments.pages} generated pages of 18 KB and 60 links:")
        compare(options, pages.parent, "/p/0.html", arguments)


if __name__ == "__main__":
    main()
