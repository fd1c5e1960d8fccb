"""Many generated sites on loopback addresses, in a process of their own, with a log of every request."""

import asyncio
import json
import multiprocessing
import random
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from aiohttp import web

WORDS = [
    f"{a}{b}{c}" for a in "bcdfgklmprst" for b in ("a", "ei", "o", "un") for c in ("lo", "ra", "tis", "n")
]


def generated_page(number: int, pages: int, links: int = 60, words: int = 2500, prefix: str = "") -> str:
    """About 18 KB. Every page can be reached from page 0."""
    chance = random.Random(number)
    targets = [(2 * number + 1) % pages, (2 * number + 2) % pages, *chance.choices(range(pages), k=links - 2)]
    anchors = "".join(f'<li><a href="{prefix}/p/{target}.html">Page {target}</a></li>' for target in targets)
    text = "".join(f"<p>{' '.join(chance.choices(WORDS, k=100))}</p>" for _ in range(words // 100))
    return f"<html><head><title>Page {number}</title></head><body>{text}<ul>{anchors}</ul></body></html>"


@dataclass
class Farm:
    hosts: int
    log: Path
    pages: int = 0
    latency: float = 0.0
    crawl_delay: float = 0.0
    sitemap_urls: int = 0
    """Listed in sitemaps of 50,000. These pages have no links."""
    turnover: float = 0.0
    """Every this many seconds each page changes, and each list is wholly new."""
    port: int = 0

    def address(self, host: int) -> str:
        return f"127.0.{1 + host // 250}.{1 + host % 250}"

    def url(self, host: int) -> str:
        return f"http://{self.address(host)}:{self.port}"

    def hits(self) -> list[tuple[float, str, str]]:
        """The time, host and path of each request."""
        rows = map(str.split, self.log.read_text().splitlines())
        return [(float(row[0]), row[1], row[2]) for row in rows if len(row) == 3]

    def change_every_page(self) -> None:
        self.log.with_suffix(".changed").touch()

    def _body(self, host: str, path: str) -> str | None:
        version = int(
            time.time() / self.turnover if self.turnover else self.log.with_suffix(".changed").exists()
        )
        if path == "/robots.txt":
            sitemaps = "".join(f"Sitemap: /map/{first}\n" for first in range(0, self.sitemap_urls, 50_000))
            return f"User-agent: *\nDisallow: /private\nCrawl-delay: {self.crawl_delay}\n{sitemaps}"
        if path == "/list":
            chances = (random.Random(f"{host} {50 * version + row}") for row in range(50))
            titles = (" ".join(chance.choices(WORDS, k=6)) for chance in chances)
            rows = (
                f'<li><a href="/{title.replace(" ", "-")}">{title}</a><b>1,234</b></li>' for title in titles
            )
            return f"<ul>{''.join(rows)}</ul>"
        if path.startswith("/map/"):
            numbers = range(int(path[5:]), min(int(path[5:]) + 50_000, self.sitemap_urls))
            urls = "".join(f"<url><loc>http://{host}/p/{number}.html</loc></url>" for number in numbers)
            return f"<urlset>{urls}</urlset>"
        if path.startswith("/p/"):
            number = int(path[3:-5])
            if self.sitemap_urls:
                return f"<title>Page {number}</title><p>{'Some words. ' * 200}"
            # A link to the next host, so that workers also write to each other's queues.
            neighbour = self.url(int(host.split(":")[0].split(".")[3]) % self.hosts)
            page = generated_page(number, self.pages, links=8, words=200)
            return f'{page}<a href="{neighbour}{path}">Version {version}</a>'
        return None

    async def _serve(self, ready) -> None:
        with self.log.open("w", buffering=1) as log:

            async def answer(request: web.BaseRequest) -> web.Response:
                log.write(f"{time.time()} {request.host} {request.path}\n")
                await asyncio.sleep(self.latency)
                body = self._body(request.host, request.path)
                return web.Response(text=body, status=404 if body is None else 200, content_type="text/html")

            addresses = [self.address(host) for host in range(self.hosts)]
            server = await asyncio.get_running_loop().create_server(web.Server(answer), addresses, self.port)
            ready.set()
            await server.serve_forever()

    def _run(self, ready) -> None:
        asyncio.run(self._serve(ready))

    @contextmanager
    def running(self) -> Iterator["Farm"]:
        self.port, context = free_port(), multiprocessing.get_context("spawn")
        process = context.Process(target=self._run, args=[ready := context.Event()], daemon=True)
        process.start()
        try:
            assert ready.wait(60)
            yield self
        finally:
            process.kill()
            process.join()

    def site(self, **keys: object) -> str:
        """A config file that crawls every host."""
        starts = [f"{self.url(host)}/p/0.html" for host in range(self.hosts)]
        return json.dumps({"kind": "site", "start_urls": starts, "delay": 0, **keys})

    def list_config(self, host: int, **keys: object) -> str:
        fields = {"title": "a", "url": "a::attr(href)", "heat": "b"}
        return json.dumps(
            {"url": f"{self.url(host)}/list", "rows": "li", "fields": fields, "delay": 0, **keys}
        )


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]
