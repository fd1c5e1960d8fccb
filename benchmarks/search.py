"""How long the server takes to search many stored pages, and to index them first.

Three pages in four are passages of the Python docs, and the others are Chinese headlines, drawn at random.
Needs Debian's python3.11-doc.
"""

import argparse
import gzip
import json
import random
import sys
import time
from datetime import timedelta
from statistics import median

import psutil
import requests

from benchmarks.crawls import Installation
from benchmarks.farm import free_port
from benchmarks.sites import DOCS
from benchmarks.workspace import CHINESE_WEEK, workspace
from hotspider.items import utc_now
from hotspider.storage.frontier import url_id

SEARCHES = [
    "tkinter",
    "socket",
    "socket timeout",
    '"context manager"',
    "async*",
    "the",
    "小米",
    "中国",
    "人工智能",
    "的",
]
PAGE_BYTES, SOURCES = 3000, 10


def passages() -> tuple[list[str], list[str]]:
    texts = (file.read_text() for file in sorted((DOCS / "_sources").rglob("*.txt")))
    english = [
        " ".join(part.split()) for text in texts for part in text.split("\n\n") if 80 < len(part) < 800
    ]
    with gzip.open(CHINESE_WEEK) as lines:
        chinese = {row["title"] for line in lines for row in json.loads(line)["entries"]}
    return english, sorted(chinese)


def fill(installation: Installation, count: int) -> None:
    (english, chinese), then = passages(), utc_now() - timedelta(hours=1)

    def page(number: int) -> dict[str, object]:
        lines, size, source = [], 0, f"site{number % SOURCES}"
        while size < PAGE_BYTES:
            lines.append(random.choice(english if number % 4 else chinese))
            size += len(lines[-1].encode())
        url, text = f"https://{source}.example/{number}", "\n".join(lines)
        times = dict.fromkeys(("first_seen", "fetched_at", "changed_at", "stored_at"), then)
        content = {"url": url, "title": lines[0][:60], "text": text, "extra": {}}
        return {"_id": url_id(source, url), "source": source, "depth": 1, "gone": False, **content, **times}

    for start in range(0, count, 2000):
        installation.db.pages.insert_many(map(page, range(start, min(count, start + 2000))))


def measure(session: requests.Session, url: str, processes: list[psutil.Process], **query: str) -> None:
    def cpu() -> float:
        return sum(sum(one.cpu_times()[:2]) for one in processes)

    times, cpu_before = [], cpu()
    for _ in range(5):
        began, answer = time.perf_counter(), session.get(url, params=query)
        times.append(time.perf_counter() - began)
        assert answer.json()["items"] and "Hotspider-Ranking" not in answer.headers, answer.text
    print(f"  {median(times):.3f} s, {(cpu() - cpu_before) / 5:.3f} s of CPU: {' in '.join(query.values())}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100_000)
    count, port = parser.parse_args().pages, free_port()
    random.seed(1)
    with workspace() as options, requests.Session() as session:
        installation, command = Installation(options), (sys.executable, "-m", "hotspider")
        server = installation.start(*command, "serve", "--port", port)
        try:
            fill(installation, count)
            run = installation.measure(time.monotonic(), installation.start(*command, "search", "socket"))
            size = sum(file.stat().st_size for file in (options.data_dir / "search").iterdir()) / 2**20
            print(f"Indexing them: {run.seconds:.0f} s, {run.cpu_seconds:.0f} s of CPU, {size:.0f} MB")
            mongod = installation.db.client.admin.command("serverStatus")["pid"]
            processes, session.trust_env = [psutil.Process(server.pid), psutil.Process(mongod)], False
            url = f"http://127.0.0.1:{port}/api/v1/pages"
            session.get(url, params={"q": "warm 热"})
            print("The best 30, with their excerpts. The CPU is the server's and mongod's:")
            for words in SEARCHES:
                measure(session, url, processes, q=words)
            measure(session, url, processes, q="the", source="site1")
        finally:
            server.terminate()
            server.wait()


if __name__ == "__main__":
    main()
