"""Reading thirteen real weeks, by command and through the server."""

import asyncio
import time
from datetime import date, timedelta
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

from benchmarks.releases import Release, argument_parser, fetch, real_snapshots, releases, show

SUBJECTS = ["小米,Xiaomi", "华为,Huawei", "苹果,Apple"]
MONTH, ALL = {"since": "2025-07-01", "until": "2025-07-31"}, {"since": "2025-01-01"}
QUESTIONS = {
    "compare, a month": ("compare", SUBJECTS, MONTH),
    "compare, all": ("compare", SUBJECTS, ALL),
    "keywords, a month": ("keywords", [], MONTH),
    "report, a month": ("report.html", SUBJECTS, MONTH),
}
OTHER_COMMANDS = (["top"], ["history", "金价"], ["events"], ["keywords"])
READERS = 10
DAYS = [date(2025, 5, 10) + timedelta(n) for n in range(80)]


def commands(both: list[Release], runs: int) -> None:
    print("Commands: the median CPU time, with mongod's and the start.")
    lines = {" ".join(one): one for one in OTHER_COMMANDS}
    for name, (what, subjects, period) in QUESTIONS.items():
        command = ["report", what] if what.startswith("report") else [what]
        lines[name] = [*command, *subjects, *(f"--{end}={value}" for end, value in period.items())]

    def cost(release: Release, line: list[str]) -> float:
        before = release.cpu_seconds()
        return release.run(*line) + release.cpu_seconds() - before

    for name, line in lines.items():  # they take turns, so that they meet the same load
        costs = [[cost(release, line) for release in both] for _ in range(runs)]
        show(name, list(map(median, zip(*costs, strict=True))))


async def server(release: Release, runs: int) -> dict[str, float]:
    found, days = {}, iter(DAYS)

    async def readers(path: str, at_once: int, rounds: int) -> float:
        times = []
        for _ in range(rounds):
            times += await asyncio.gather(
                *(fetch(client, f"{path}?date={next(days)}") for _ in range(at_once))
            )
        return median(times)

    async def pages(when: str, rounds: int) -> None:
        found[f"{READERS} readers, each on an unread day, {when}"] = await readers("/", READERS, rounds)
        found[f"an unread day's Keywords page, {when}"] = await readers("/keywords", 1, 5)

    async with release.serving() as (client, process):
        await pages("at once", 1)
        began, before = time.monotonic(), release.cpu_seconds(process)
        await release.until_days_are_prepared()
        if release.db.days.find_one():
            cpu, size = release.cpu_seconds(process) - before, release.db.command("collStats", "days")["size"]
            seconds = time.monotonic() - began
            print(f"Preparing all days took {seconds:.0f} s, {cpu:.0f} s of CPU and {size:,} bytes.")
        await pages("later", 3)
        for name, (what, subjects, period) in QUESTIONS.items():
            costs = []
            for run in range(runs):  # each time from another second, so that no answer is kept
                asked = period | {"subject": subjects, "since": f"{period['since']} 00:00:{run:02}"}
                before = release.cpu_seconds(process)
                await fetch(client, f"/api/v1/{what}?{urlencode(asked, doseq=True)}")
                costs.append(release.cpu_seconds(process) - before)
            found[f"CPU for the API's {name}"] = median(costs)
    return found


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the databases for the next run")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", choices=["commands", "server"])
    arguments = parser.parse_args()
    with releases(arguments.against, arguments.keep) as both:
        for release in both:
            release.open(real_snapshots())
        if arguments.only != "server":
            commands(both, arguments.runs)
        if arguments.only != "commands":
            print("The server: medians.")
            results = [asyncio.run(server(one, arguments.runs)) for one in both]
            for name in results[0]:
                show(name, [one[name] for one in results])


if __name__ == "__main__":
    main()
