"""How well stories match a labelled day, by pairs of titles, against grouping by string similarity."""

import argparse
import asyncio
import json
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from datetime import datetime, timedelta
from difflib import SequenceMatcher
from itertools import groupby
from pathlib import Path

from benchmarks.workspace import CHINESE_WEEK, REFERENCE, hotspider, workspace
from hotspider.config.options import Options
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.store import open_store
from hotspider.trends.grouping import update_stories


def read_labels(path: Path) -> dict[str, Hashable]:
    """A title that is alone is its own label."""
    rows = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    return {row["title"]: row["title"] if row["event"] is None else row["event"] for row in rows}


def pairwise_scores(
    found: Mapping[str, Hashable], labels: Mapping[str, Hashable]
) -> tuple[float, float, float]:
    """F1, precision and recall over the labelled titles. One that was not found counts as alone."""

    def pairs(groups: Iterable[Hashable]) -> int:
        return sum(size * (size - 1) // 2 for size in Counter(groups).values())

    claimed = pairs(found.get(title, title) for title in labels)
    right = pairs((found.get(title, title), label) for title, label in labels.items())
    true = pairs(labels.values())
    return 2 * right / max(1, claimed + true), right / max(1, claimed), right / max(1, true)


def stories_by_title(options: Options, day: datetime) -> dict[str, Hashable]:
    period = ("--since", day.isoformat(), "--until", (day + timedelta(days=1)).isoformat())
    stories = json.loads(hotspider(options, "events", *period, "--json").output)
    return {entry["title"]: story["id"] for story in reversed(stories) for entry in story["entries"]}


async def replay(imported: Options, live: Options, until: datetime) -> None:
    """Store the snapshots again as a crawl would, with stories updated after each round of visits."""
    async with open_store(imported) as source, open_store(live) as store:
        snapshots = [one async for one in Snapshots(source).between(until=until)]
        for _, visits in groupby(snapshots, key=lambda snapshot: snapshot.taken_at):
            await Snapshots(store).save(list(visits))
            await update_stories(store)


def by_string_similarity(titles: Iterable[str]) -> dict[str, Hashable]:
    """Each title joins the first earlier leader that it resembles by 0.7, as in TrendRadar."""
    leaders: list[SequenceMatcher[str]] = []
    found: dict[str, Hashable] = {}
    for title in titles:
        for number, leader in enumerate(leaders):
            leader.set_seq1(title)
            if leader.real_quick_ratio() >= 0.7 and leader.quick_ratio() >= 0.7 and leader.ratio() >= 0.7:
                found[title] = number
                break
        else:
            found[title] = len(leaders)
            leaders.append(SequenceMatcher(b=title))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--history", type=Path, default=CHINESE_WEEK)
    parser.add_argument("--labels", type=Path, default=REFERENCE / "events" / "2025-12-23.jsonl")
    parser.add_argument("--day", type=datetime.fromisoformat, default="2025-12-23T00:00+08:00")
    parser.add_argument("--quick", action="store_true", help="only the import")
    arguments = parser.parse_args()
    if not (arguments.history.is_file() and arguments.labels.is_file()):
        parser.error("this needs a history file and its labels: see --history and --labels")
    labels = read_labels(arguments.labels)

    def report(name: str, found: Mapping[str, Hashable], labels: Mapping[str, Hashable]) -> None:
        f1, precision, recall = pairwise_scores(found, labels)
        print(f"{name:34} F1 {f1:.3f}  precision {precision:.3f}  recall {recall:.3f}")

    with workspace() as options:
        hotspider(options, "import", arguments.history.absolute())
        found = stories_by_title(options, arguments.day)
        print(
            f"{len(labels)} model-labelled titles, {len(labels.keys() & found.keys())} of them in the events"
        )
        report("hotspider, after an import", found, labels)
        stories = list(dict.fromkeys(labels.values()))
        for name, half in (("odd", set(stories[::2])), ("even", set(stories[1::2]))):
            report(f"  the {name} stories alone", found, {t: s for t, s in labels.items() if s in half})
        if not arguments.quick:
            live = options.model_copy(update={"mongo_database": "live"})
            asyncio.run(replay(options, live, arguments.day + timedelta(days=1)))
            report("hotspider, as snapshots arrive", stories_by_title(live, arguments.day), labels)
            report("string similarity of 0.7", by_string_similarity(labels), labels)


if __name__ == "__main__":
    main()
