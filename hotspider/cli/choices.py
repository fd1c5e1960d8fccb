"""The options by which commands choose sources and times."""

from datetime import datetime
from typing import Annotated

import typer

from hotspider.config.options import Options
from hotspider.storage.store import Store
from hotspider.trends.scope import ALL_TIME, Period, parse_time, recent_period
from hotspider.trends.scope import chosen_sources as chosen_sources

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
    return None if text is None else parse_time(text, options.zone)


def typed_period(since: str | None, until: str | None, options: Options) -> Period:
    """Open at an end that is not given."""
    return Period(typed_time(since, options) or ALL_TIME.since, typed_time(until, options) or ALL_TIME.until)


def shown_time(moment: datetime, options: Options) -> str:
    return f"{moment.astimezone(options.zone):%Y-%m-%d %H:%M}"


async def recent_typed_period(store: Store, since: str | None, until: str | None) -> Period:
    return await recent_period(store, *(typed_time(text, store.options) for text in (since, until)))
