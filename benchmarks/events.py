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

import psutil
from pymongo import MongoClient

from benchmarks.story_measures import Scores, across_languages, b_cubed, read_labels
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


def measures(options: Options, day: str) -> Iterator[tuple[str, Scores]]:
    since, until = (moment.isoformat() for moment in day_of(day))
    stories = json.loads(hotspider(options, "events", "--since", since, "--until", until, "--json").output)
    titles = [(entry["title"], story) for story in reversed(stories) for entry in story["entries"]]
    found = {title: story["id"] for title, story in titles}
    yield "stories", b_cubed(found, read_labels(LABELS / f"{day}.jsonl"))
    if threads := read_labels(LABELS / f"{day}.jsonl", threads=True):
        yield "threads", b_cubed({title: story["thread"] or story["id"] for title, story in titles}, threads)
    if (world := LABELS / f"world-{day}.jsonl").is_file():
        english, chinese = (read_labels(world, language=language) for language in ("en", "zh"))
        yield "English", b_cubed(found, english)
        with_chinese = {story["id"] for title, story in titles if has_chinese(title)}
        yield "cross-language", across_languages(found, english, chinese, with_chinese)


def report(heading: str, scores: Iterable[tuple[str, str, Scores]]) -> None:
    print(f"\n{heading:42} F1     precision  recall")
    for measure, rows in groupby(sorted(scores), key=lambda row: row[0]):
        days = {f"{day}{', held out' * (day == HELD_OUT)}": one for _, day, one in rows}
        for day, one in (days | {"mean": Scores(*map(fmean, zip(*days.values(), strict=True)))}).items():
            print(
                f"  {measure:16} {day:23} {one.f1:.3f}  {one.precision:.3f}      {one.recall:.3f}", flush=True
            )


def report_days(heading: str, options: Options) -> None:
    report(heading, ((name, day, scores) for day in DAYS for name, scores in measures(options, day)))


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
            peer = (("stories", day, b_cubed(by_string_similarity(own), own)) for day, own in labels.items())
            report("String similarity of 0.7", peer)


if __name__ == "__main__":
    main()
