"""Ranks and heat, drawn in a terminal."""

from collections.abc import Sequence

from rich.text import Text

from hotspider.cli.output import plain
from hotspider.trends.history import Point

_BARS = "▁▂▃▄▅▆▇█"
_OFF_LIST = "·"


def sparkline(values: Sequence[float | None], width: int, floor: float, ceiling: float) -> str:
    """A bar for each value, or for the highest of each stretch if there are more than `width`."""
    count = min(width, len(values))
    bars = ""
    for place in range(count):
        stretch = values[place * len(values) // count : (place + 1) * len(values) // count]
        peak = max((value for value in stretch if value is not None), default=None)
        share = (peak - floor) / (ceiling - floor) if peak is not None and ceiling > floor else 1
        bars += _OFF_LIST if peak is None else _BARS[round(share * (len(_BARS) - 1))]
    return bars


def rank_line(points: Sequence[Point], width: int) -> str:
    """A full bar is rank 1."""
    worst = max([10, *(point.rank or 0 for point in points)])
    return sparkline([point.rank and -point.rank for point in points], width, -worst, -1)


def heat_line(points: Sequence[Point], width: int) -> str:
    heats = [point.heat for point in points if point.heat is not None]
    return sparkline([point.heat for point in points], width, min(0, *heats), max(heats)) if heats else ""


def short_number(number: float | None) -> str:
    for unit, size in (("B", 1e9), ("M", 1e6), ("k", 1e3)):
        if number and abs(number) >= 10 * size:
            return f"{number / size:,.0f}{unit}"
    return "" if number is None else f"{number:,.5g}"


def title_text(title: str, style: str = "") -> Text:
    """On one line, whatever the site put in it."""
    return Text(" ".join(plain(title).split()), style=style)
