"""Lists under many watches, against the same crawl with none."""

import argparse
import json
import random
from statistics import median

from benchmarks.crawls import Installation, Measured
from benchmarks.farm import WORDS, Farm
from benchmarks.workspace import workspace


def keywords(chance: random.Random, count: int) -> list[str]:
    """Five are phrases that the lists may have. Of the others, which they lack, half are Chinese."""
    phrases = [" ".join(chance.choices(WORDS, k=2)) for _ in range(5)]
    chinese = ["".join(chr(chance.randrange(0x4E00, 0x5E00)) for _ in range(3)) for _ in range(count // 2)]
    latin = ["".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=7)) for _ in range(count)]
    return [*phrases, *chinese, *latin][:count]


def two_crawls(options, farm: Farm, watches: int, size: int) -> tuple[Measured, Measured, int]:
    """Into a new database, and again when nothing has changed. Then the number of alerts."""
    installation, chance = Installation(options), random.Random(1)
    for host in range(farm.hosts):
        installation.write(f"list{host}", farm.list_config(host))
    for number in range(watches):
        words = json.dumps(keywords(chance, size), ensure_ascii=False)
        installation.write(f"watch{number}", f"kind: watch\nmatch: {words}")
    first, again = installation.crawl("trending"), installation.crawl("trending")
    assert installation.db.snapshots.count_documents({}) == 2 * farm.hosts
    return first, again, installation.db.alerts.count_documents({})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lists", type=int, default=60)
    parser.add_argument("--watches", type=int, default=100)
    parser.add_argument("--keywords", type=int, default=50)
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    with workspace() as options, Farm(arguments.lists, options.data_dir / "hits").running() as farm:
        runs = [
            [two_crawls(options, farm, watches, arguments.keywords) for watches in (0, arguments.watches)]
            for _ in range(arguments.runs)
        ]
    print(f"{farm.hosts} lists, {arguments.watches} watches of {arguments.keywords}: {runs[0][1][2]} alerts")
    for index, case in enumerate(("first crawl", "nothing changed")):
        for measure in ("seconds", "cpu_seconds"):
            bare, watched = (median(getattr(run[side][index], measure) for run in runs) for side in (0, 1))
            print(f"  {case}, {measure}: {watched:.2f} against {bare:.2f} with none: {watched / bare:.2f}x")


if __name__ == "__main__":
    main()
