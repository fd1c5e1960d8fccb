"""How well stories and threads match each labelled day: after an import, and as snapshots arrive."""

import argparse
import asyncio
import json
from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from difflib import SequenceMatcher
from itertools import groupby
from statistics import fmean
from typing import Any

import psutil
from pymongo import MongoClient

from benchmarks.story_measures import (
    across_languages,
    b_cubed,
    false_absences,
    offered_share,
    read_labels,
    stray_share,
)
from benchmarks.workspace import CHINESE_WEEK, REFERENCE, WORLD_WEEK, hotspider, workspace
from hotspider.config.options import DEFAULT_MODEL, Options
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.store import open_store
from hotspider.stories.grouping import update_stories
from hotspider.stories.languages import model
from hotspider.stories.languages.encoder import Encoder
from hotspider.stories.languages.linker import link_stories
from hotspider.text.words import has_chinese

LABELS = REFERENCE / "events"
DAYS = sorted({path.stem.removeprefix("world-") for path in LABELS.glob("*.jsonl")})
HELD_OUT = "2025-12-24"
"""The constants were chosen on the other days."""


def day_of(name: str) -> tuple[datetime, datetime]:
    start = datetime.fromisoformat(f"{name}T00:00+08:00")
    return start, start + timedelta(days=1)


def measures(options: Options, day: str) -> Iterator[tuple[str, float]]:
    since, until = (moment.isoformat() for moment in day_of(day))

    def events(*flags: str) -> list[dict[str, Any]]:
        period = ("--since", since, "--until", until)
        found: list[dict[str, Any]] = json.loads(
            hotspider(options, "events", *period, "--json", *flags).output
        )
        return found

    def titles_of(*stories: dict[str, Any]) -> list[str]:
        return [entry["title"] for story in stories for entry in story["entries"]]

    stories = events()
    story_of = {title: story for story in reversed(stories) for title in titles_of(story)}
    found = {title: story["id"] for title, story in story_of.items()}
    labels = read_labels(LABELS / f"{day}.jsonl")
    yield "B-cubed F1: Chinese stories", b_cubed(found, labels).f1
    if subjects := read_labels(LABELS / f"{day}.jsonl", threads=True):
        threads = {title: story["thread"] or story["id"] for title, story in story_of.items()}
        yield "B-cubed F1: threads", b_cubed(threads, subjects).f1
        yield "Stray titles: stories", stray_share(map(titles_of, stories), subjects)
        hottest = (titles_of(*thread["stories"]) for thread in events("--threads", "-n", "300"))
        yield "Stray titles: threads", stray_share(hottest, subjects)
    else:  # a stricter measure, by which another happening of the same subject is stray
        yield "Stray titles: stories, no thread labels", stray_share(map(titles_of, stories), labels)
    if (world := LABELS / f"world-{day}.jsonl").is_file():
        english, chinese = (read_labels(world, language=language) for language in ("en", "zh"))
        yield "B-cubed F1: English stories", b_cubed(found, english).f1
        with_chinese = {story["id"] for story in stories if any(map(has_chinese, titles_of(story)))}
        across = across_languages(found, english, chinese, with_chinese)
        yield "Across languages: precision", across.precision
        yield "Across languages: F1", across.f1
        by_id = {story["id"]: story for story in stories}
        offers = {
            title: titles_of(story, *(by_id[one] for one in story["counterparts"] if one in by_id))
            for title, story in story_of.items()
        }
        yield "Offered", offered_share(offers, english, chinese)
        wrong, claimed = false_absences(map(titles_of, events("--only", "en")), english, chinese)
        yield "False absences", wrong
        yield "False absences: out of", claimed


def report(heading: str, figures: Iterable[tuple[str, str, float]]) -> None:
    print(
        f"\n{heading:44}",
        *(f"{day[5:]}{'*' * (day == HELD_OUT):2}" for day in DAYS),
        "mean   (* no weight was fitted on it)",
    )
    for measure, rows in groupby(sorted(figures), key=lambda row: row[0]):
        days = {day: figure for _, day, figure in rows}
        cells = (f"{days[day]:<7.3f}" if day in days else " " * 7 for day in DAYS)
        print(f"  {measure:42}", *cells, f"{fmean(days.values()):.3f}", flush=True)


def report_days(heading: str, options: Options) -> None:
    report(heading, ((name, day, figure) for day in DAYS for name, figure in measures(options, day)))


async def replay(imported: Options, live: Options) -> None:
    """Store the snapshots again as a crawl would, with all work done after each half hour's visits."""
    with MongoClient(imported.mongo_uri) as client:  # the titles need not be encoded again
        for one in client[imported.mongo_database].meanings.find():
            client[live.mongo_database].meanings.insert_one(one)
    folder = None if live.model == model.OFF else model.at_hand(live.model)
    encoder = folder and Encoder(folder)
    async with open_store(imported) as source, open_store(live) as store:
        snapshots = [one async for one in Snapshots(source).between(until=day_of(DAYS[-1])[1])]
        for _, visits in groupby(snapshots, key=lambda snapshot: snapshot.taken_at.timestamp() // 1800):
            await Snapshots(store).save(list(visits))
            await update_stories(store)
            if encoder:
                await link_stories(store, encoder)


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


def watch_linker(options: Options) -> None:
    """Follow the process that the import left behind, to its end."""
    for process in psutil.process_iter(["cmdline", "cwd"]):
        if "hotspider.stories.languages.linker" in (process.info["cmdline"] or ()) and process.info[
            "cwd"
        ] == str(options.data_dir):
            seconds = megabytes = 0
            while psutil.wait_procs([process], 0.5)[1]:
                with suppress(psutil.Error):
                    seconds = max(seconds, sum(process.cpu_times()[:2]))
                    megabytes = max(megabytes, process.memory_info().rss / 2**20)
            print(f"Linking in the background: {seconds:.0f} s of CPU, {megabytes:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=DEFAULT_MODEL, help="as HOTSPIDER_MODEL")
    parser.add_argument("--quick", action="store_true", help="only the import")
    arguments = parser.parse_args()
    if not DAYS:
        parser.error(f"this needs the histories and their labels in {REFERENCE}")
    with workspace() as plain:
        options = plain.model_copy(update={"model": arguments.model, "mongo_database": "imported"})
        for one in (options,) if arguments.quick else (plain, options):
            run = hotspider(one, "import", CHINESE_WEEK, WORLD_WEEK)
            print(
                f"Import with the model {one.model}: {run.cpu_seconds:.1f} s of CPU, {run.megabytes:.0f} MB"
            )
        watch_linker(options)
        report_days("After an import (model-labelled titles)", options)
        if not arguments.quick:
            live = options.model_copy(update={"mongo_database": "live"})
            asyncio.run(replay(options, live))
            report_days("As snapshots arrive", live)
            labels = {day: read_labels(LABELS / f"{day}.jsonl") for day in DAYS}
            peer = (
                ("B-cubed F1", day, b_cubed(by_string_similarity(own), own).f1) for day, own in labels.items()
            )
            report("String similarity of 0.7", peer)


if __name__ == "__main__":
    main()
