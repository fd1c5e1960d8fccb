"""The options by which commands choose sources and times."""

import re
import sys
from datetime import datetime
from typing import Annotated

import typer

from hotspider.config.options import Options
from hotspider.config.values import did_you_mean
from hotspider.errors import UsageError
from hotspider.storage.snapshots import LATEST, Snapshots
from hotspider.storage.store import Store
from hotspider.trends.periods import ALL_TIME, Period, parse_time

_TIME = "A date, `yesterday`, or a duration ago such as 6h."
Since = Annotated[str | None, typer.Option(metavar="TIME", help=f"From this time. {_TIME}")]
Until = Annotated[str | None, typer.Option(metavar="TIME", help="Up to this time, which is left out.")]
Sources = Annotated[
    list[str] | None,
    typer.Option("--source", "-s", metavar="NAME", help="Only these sources: a,b or repeated."),
]
Tags = Annotated[
    list[str] | None, typer.Option("--tag", "-t", metavar="TAG", help="Only sources with one of these tags.")
]

NOTHING_STORED = "Nothing is stored yet. Run `hotspider crawl trending`, or `hotspider import FILE`."


def typed_time(text: str | None, options: Options) -> datetime | None:
    if text is None:
        return None
    moment = parse_time(text, options.zone)
    if (number := text.strip()).isdigit() and moment != parse_time(number, options.zone, LATEST):
        meant = f"{number}-01-01 for that year" if len(number) == 4 else f"{number}d for days"
        print(
            f"{number} is read as {number} seconds ago: {shown_time(moment, options)}. Write {meant}.",
            file=sys.stderr,
        )
    return moment


def typed_period(since: str | None, until: str | None, options: Options) -> Period:
    """Open at an end that is not given."""
    return Period(typed_time(since, options) or ALL_TIME.since, typed_time(until, options) or ALL_TIME.until)


def shown_time(moment: datetime, options: Options) -> str:
    return f"{moment.astimezone(options.zone):%Y-%m-%d %H:%M}"


async def chosen_sources(store: Store, names: list[str] | None, tags: list[str] | None) -> list[str] | None:
    """Those that are named or tagged so, or None for all. A stored source needs no config file."""
    names, tags = _split(names), _split(tags)
    if not names and not tags:
        return None
    known = await Snapshots(store).sources()
    if not tags and set(names) <= set(known):
        return names

    from hotspider.config.catalogue import load_catalogue

    lists = load_catalogue(store.options.config_dir).lists
    _check("source", names, {*known, *lists})
    _check("tag", tags, {tag for source in lists.values() for tag in source.tags})
    tagged = sorted(name for name, source in lists.items() if not set(tags).isdisjoint(source.tags))
    return list(dict.fromkeys([*names, *tagged]))


def _split(values: list[str] | None) -> list[str]:
    parts = (part.strip() for value in values or [] for part in re.split("[,，]", value))
    return list(dict.fromkeys(filter(None, parts)))


def _check(kind: str, asked: list[str], known: set[str]) -> None:
    for name in asked:
        if name not in known:
            raise UsageError(f"There is no {kind} `{name}`.{did_you_mean(name, known)}")
