"""The dashboard's and the API's response times over a large history, and many clients while a crawl runs."""

import argparse
import asyncio
import random
import sys
import time
from collections import Counter
from collections.abc import Callable
from statistics import median, quantiles

import aiohttp

from benchmarks.archive import ROWS, fill
from benchmarks.crawls import Installation
from benchmarks.farm import free_port
from benchmarks.workspace import workspace
from hotspider.demo.server import LocalSite

Paths = dict[str, Callable[[], str]]


def changing_list(hit) -> str:
    """A list that gets a new title every few seconds."""
    newest = int(time.time() / 3)
    return "".join(
        f"<li>{hit.path} {random.Random(f'{hit.path}{newest - n}').randbytes(9).hex()}</li>"
        for n in range(ROWS)
    )


async def fetch(session: aiohttp.ClientSession, path: str) -> float:
    started = time.perf_counter()
    async with session.get(path, raise_for_status=True) as response:
        await response.read()
    return 1000 * (time.perf_counter() - started)


async def paths_to_try(
    session: aiohttp.ClientSession, installation: Installation, sources: list[str]
) -> Paths:
    """The stories are the day's hottest, which have the most sources and the longest charts."""
    for _ in range(600):
        try:
            async with session.get("/api/v1/events") as response:
                stories = [story["id"] for story in (await response.json())["items"]]
            break
        except aiohttp.ClientConnectorError:
            await asyncio.sleep(0.1)
    days = sorted({moment.date() for moment in installation.db.snapshots.distinct("taken_at")})
    return {
        "boards page (30 boards)": lambda: "/boards",
        f"boards page, limit={len(sources)}": lambda: f"/boards?limit={len(sources)}",
        "one board's page": lambda: f"/boards/{random.choice(sources)}",
        "stories page, latest": lambda: "/",
        "stories page, any day": lambda: f"/?date={random.choice(days)}",
        "a story's page": lambda: f"/stories/{random.choice(stories)}",
        "API boards": lambda: "/api/v1/boards",
        "API events": lambda: "/api/v1/events",
        "API event": lambda: f"/api/v1/events/{random.choice(stories)}",
    }


async def crowd(session: aiohttp.ClientSession, paths: Paths, clients: int, seconds: float) -> None:
    """Each client asks again as soon as it has its answer."""
    deadline, times, errors = time.monotonic() + seconds, [], []

    async def client() -> None:
        while time.monotonic() < deadline:
            try:
                times.append(await fetch(session, random.choice(list(paths.values()))()))
            except (aiohttp.ClientError, TimeoutError) as error:
                errors.append(error)

    await asyncio.gather(*(client() for _ in range(clients)))
    print(f"{clients} clients during a crawl: {len(times):,} answers, {len(errors)} errors, {summary(times)}")
    print(f"  p99 {quantiles(times, n=100)[-1]:.0f} ms, the slowest {max(times):.0f} ms")
    for kind, count in Counter(getattr(error, "status", type(error).__name__) for error in errors).items():
        print(f"  {count} errors: {kind}")


def summary(times: list[float]) -> str:
    return f"median {median(times):4.0f} ms, p95 {quantiles(times, n=20)[-1]:4.0f} ms"


async def measure(
    installation: Installation, url: str, sources: list[str], arguments: argparse.Namespace
) -> None:
    async with aiohttp.ClientSession(url, timeout=aiohttp.ClientTimeout(30)) as session:
        paths = await paths_to_try(session, installation, sources)
        for name, path in paths.items():
            print(f"{name:<24} {summary([await fetch(session, path()) for _ in range(arguments.requests)])}")
        before = installation.db.snapshots.estimated_document_count()
        crawl = installation.start_crawl("trending", "-a", "mode=forever")
        try:
            while installation.db.snapshots.estimated_document_count() == before:
                assert crawl.poll() is None
                await asyncio.sleep(0.2)
            await crowd(session, paths, arguments.clients, arguments.seconds)
        finally:
            crawl.terminate()
            crawl.wait()
        print(f"The crawl stored {installation.db.snapshots.estimated_document_count() - before} snapshots.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {
        "entries": 1_000_000,
        "sources": 50,
        "requests": 100,
        "clients": 50,
        "seconds": 20,
        "revisit": 5,
    }.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    arguments = parser.parse_args()
    random.seed(1)
    sources, site, port = (
        [f"board{n}" for n in range(arguments.sources)],
        LocalSite({"*": changing_list}),
        free_port(),
    )
    with workspace() as options:
        installation = Installation(options)
        for name in sources:
            pace = f"delay: 0\nrevisit: {arguments.revisit}"
            installation.write(name, f"url: {site.url}/{name}\nrows: li\nfields: {{title: .}}\n{pace}")
        fill(installation, sources, arguments.entries)
        counts = (
            f"{installation.db[name].estimated_document_count():,} {name}"
            for name in ("entries", "events", "snapshots")
        )
        print(", ".join(counts))
        server = installation.start(sys.executable, "-m", "hotspider", "serve", "--port", port)
        try:
            asyncio.run(measure(installation, f"http://127.0.0.1:{port}", sources, arguments))
        finally:
            server.terminate()
            server.wait()


if __name__ == "__main__":
    main()
