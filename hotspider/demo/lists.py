"""Five made-up hot lists. What they show is a function of the time, so they have a past and keep moving."""

import math
import random
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from importlib.resources import files

import yaml

from hotspider.items import Entry, Snapshot

_TOP_HEAT = {"demo_search": 1e7, "demo_forum": 5e5, "demo_news": 1e4, "demo_links": 1e3, "demo_videos": 2e6}
SOURCES = tuple(_TOP_HEAT)
_CYCLE_HOURS = 72
_ROWS = 10


@dataclass(frozen=True)
class DemoRow:
    story: int
    title: str
    heat: int


@cache
def stories() -> list[list[str]]:
    titles: list[list[str]] = yaml.safe_load((files("hotspider.demo") / "stories.yaml").read_text("utf-8"))
    return titles


def rows_at(source: str, moment: datetime) -> list[DemoRow]:
    """Each story flares up once in a cycle, a little earlier or later on each site, and fades."""
    rows, column, hour = [], SOURCES.index(source), moment.timestamp() / 3600
    for story, titles in enumerate(stories()):
        chance = random.Random(f"{source} {story}")
        began = story * _CYCLE_HOURS / len(stories()) + chance.uniform(0, 3)
        age = (hour - began) % _CYCLE_HOURS
        ripple = 1 + 0.15 * math.sin(hour * chance.uniform(1, 3) + story)
        heat = chance.uniform(0.3, 1) * (1 - math.exp(-age / 2)) * math.exp(-age / 12) * ripple
        if chance.random() < 0.8:
            rows.append(DemoRow(story, titles[column], round(heat * _TOP_HEAT[source])))
    return sorted(rows, key=lambda row: -row.heat)[:_ROWS]


def past_snapshots(url: str, now: datetime) -> Iterator[Snapshot]:
    """Half a cycle of them, so that today's stories are new, and have hot keywords.

    They end two hours ago, and fall on the half hour.
    """
    latest = now.replace(minute=now.minute // 30 * 30, second=0, microsecond=0)
    for moment in (latest - timedelta(minutes=30 * step) for step in range(_CYCLE_HOURS, 4, -1)):
        for source in SOURCES:
            entries = [
                Entry(
                    source=source,
                    rank=rank,
                    key=row.title,
                    title=row.title,
                    url=f"{url}/story/{row.story}",
                    heat=None if source == "demo_news" else row.heat,
                    fetched_at=moment,
                )
                for rank, row in enumerate(rows_at(source, moment), 1)
            ]
            yield Snapshot(source, moment, entries)
