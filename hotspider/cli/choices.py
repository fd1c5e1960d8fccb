"""The options by which commands choose sources and times."""

from datetime import datetime
from typing import Annotated

import typer

from hotspider.config.options import Options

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


def shown_time(moment: datetime, options: Options) -> str:
    return f"{moment.astimezone(options.zone):%Y-%m-%d %H:%M}"
