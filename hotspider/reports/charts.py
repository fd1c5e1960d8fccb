"""The geometry of the charts. Positions across are percentages, so that a chart fits any width."""

import math
from dataclasses import dataclass

from hotspider.reports.wording import Wording
from hotspider.trends.figures import Comparison, FiguresInStep, Step

COLOURS = (
    *("#e8501f", "#3584e4", "#22a463", "#a35de0", "#dba100", "#14b0bd"),
    *("#ee62a8", "#97694a", "#5566c4", "#93b51c", "#8a9099", "#b5365c"),
)
"""One for each subject that can be compared."""

_MOST_LABELS = 8
_HOURS_BETWEEN_LABELS = (1, 2, 3, 6, 12)


@dataclass(slots=True)
class Bar:
    """One step. Heights are percentages too, from the top."""

    x: float
    width: float
    figures: list[FiguresInStep]
    pieces: list[tuple[float, float]]
    """The top and the height of each subject's."""
    label: str


@dataclass(slots=True)
class StackedBars:
    bars: list[Bar]
    ticks: list[tuple[float, str]]


def attention_chart(comparison: Comparison, words: Wording) -> StackedBars:
    steps = [list(row) for row in zip(*(one.series for one in comparison.subjects), strict=True)]
    highest = max(sum(one.attention or 0 for one in row) for row in steps) or 1
    unit = _round_unit(highest / 5)
    top, width = unit * math.ceil(highest / unit), 100 / len(steps)
    bars = []
    for index, (row, label) in enumerate(zip(steps, _labels(comparison, words), strict=True)):
        pieces, level = [], 100.0
        for one in row:
            height = 100 * (one.attention or 0) / top
            level -= height
            pieces.append((round(level, 2), round(height, 2)))
        bars.append(Bar(index * width, width, row, pieces, label))
    ticks = [(round(100 - 100 * n * unit / top, 2), f"{n * unit:g}") for n in range(round(top / unit) + 1)]
    return StackedBars(bars, ticks)


def _round_unit(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)


def _labels(comparison: Comparison, words: Wording) -> list[str]:
    """Only some steps get one. Hours are round, and midnight is told by its date."""
    starts = [one.since.astimezone(words.zone) for one in comparison.subjects[0].series]
    least = math.ceil(len(starts) / _MOST_LABELS)
    if comparison.by is Step.DAY:
        return ["" if index % least else f"{one:%m-%d}" for index, one in enumerate(starts)]
    hours = next((one for one in _HOURS_BETWEEN_LABELS if one >= least), 24 * math.ceil(least / 24))
    return [
        "" if (one.toordinal() * 24 + one.hour) % hours else f"{one:%H:00}" if one.hour else f"{one:%m-%d}"
        for one in starts
    ]
