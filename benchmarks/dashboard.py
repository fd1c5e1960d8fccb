"""The dashboard's and the API's response times over real weeks, and many clients while a crawl runs."""

import argparse
import asyncio
import json
import random
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from statistics import median, quantiles

import aiohttp

from benchmarks.releases import Release, argument_parser, fetch, real_snapshots, releases, show
from hotspider.demo.server import LocalSite

Paths = dict[str, Callable[[], str]]

REPLAYED_FROM = datetime(2025, 7, 27, tzinfo=UTC)
_LIST = "format: json\nrows: entries\nfields: {title: title, url: url}\ndelay: 0\nmin_rows: 1"


def history_and_future(days: int) -> tuple[list[dict], dict[str, list[dict]]]:
    """So many days, moved so that they end now, and by source the snapshots that came next."""
    history, future, shift = [], defaultdict(list), datetime.now(UTC) - REPLAYED_FROM
    for snapshot in real_snapshots():
        if (moment := datetime.fromisoformat(snapshot["taken_at"])) >= REPLAYED_FROM:
            future[snapshot["source"]].append(snapshot)
        elif moment >= REPLAYED_FROM - timedelta(days):
            history.append(snapshot | {"taken_at": (moment + shift).isoformat()})
    return history, future


async def paths_to_try(client: aiohttp.ClientSession, release: Release) -> Paths:
    """The stories are the day's hottest, which have the most sources and the longest charts."""
    async with client.get("/api/v1/events") as response:
        stories = [story["id"] for story in (await response.json())["items"]]
    days = sorted({moment.date() for moment in release.db.snapshots.distinct("taken_at")})
    sources = release.db.snapshots.distinct("source")
    return {
        "the page of lists": lambda: "/boards",
        "one list's page": lambda: f"/boards/{random.choice(sources)}",
        "the latest stories": lambda: "/",
        "any day's stories": lambda: f"/?date={random.choice(days)}",
        "a story's page": lambda: f"/stories/{random.choice(stories)}",
        "the API's lists": lambda: "/api/v1/boards",
        "the API's stories": lambda: "/api/v1/events",
        "the API's story": lambda: f"/api/v1/events/{random.choice(stories)}",
    }


async def crowd(client: aiohttp.ClientSession, paths: Paths, clients: int, seconds: float) -> list[float]:
    """Each client asks again as soon as it has its answer."""
    deadline, times, errors = time.monotonic() + seconds, [], Counter()

    async def ask() -> None:
        while time.monotonic() < deadline:
            try:
                times.append(await fetch(client, random.choice(list(paths.values()))()))
            except (aiohttp.ClientError, TimeoutError) as error:
                errors[getattr(error, "status", type(error).__name__)] += 1

    await asyncio.gather(*(ask() for _ in range(clients)))
    print(f"{len(times):,} answers, and errors: {dict(errors) or 'none'}.")
    return times


def percentile(times: list[float], share: int) -> float:
    return quantiles(times, n=100)[share - 1]


async def measure(release: Release, arguments: argparse.Namespace) -> dict[str, float]:
    random.seed(1)
    history, future = history_and_future(arguments.days)
    release.open(history)
    replays = {f"/{source}": iter(own) for source, own in future.items()}
    site = LocalSite({path: lambda hit: json.dumps(next(replays[hit.path])) for path in replays})
    (configs := release.folder / "spiders_config").mkdir()
    for name in future:
        (configs / f"{name}.yaml").write_text(
            f"url: {site.url}/{name}\n{_LIST}\nrevisit: {arguments.revisit}"
        )
    found = {}
    async with release.serving() as (client, _):
        await release.until_days_are_prepared()
        paths = await paths_to_try(client, release)
        for name, path in paths.items():
            found[f"p95 of {name}"] = percentile(
                [await fetch(client, path()) for _ in range(arguments.requests)], 95
            )
        before = release.db.snapshots.count_documents({})
        crawl = release.start("crawl", "trending", "-a", "mode=forever")
        try:
            while release.db.snapshots.count_documents({}) == before:
                assert crawl.poll() is None, (release.folder / "log").read_text()
                await asyncio.sleep(0.2)
            times = await crowd(client, paths, arguments.clients, arguments.seconds)
        finally:
            crawl.terminate()
            crawl.wait()
    site.close()
    print(f"The crawl stored {release.db.snapshots.count_documents({}) - before} snapshots.")
    crowded = {"median": median(times), "p95": percentile(times, 95), "p99": percentile(times, 99)}
    return found | {f"{name} of {arguments.clients} clients in a crawl": one for name, one in crowded.items()}


def main() -> None:
    parser = argument_parser(__doc__)
    for name, default in {"days": 14, "requests": 60, "clients": 50, "seconds": 30, "revisit": 3}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    arguments = parser.parse_args()
    with releases(arguments.against) as both:
        results = [asyncio.run(measure(release, arguments)) for release in both]
    for name in results[0]:
        show(name, [one[name] for one in results])


if __name__ == "__main__":
    main()
