"""Time on the lists, and what it adds up to."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from hotspider.trends.coverage import HOUR, overlaps
from hotspider.trends.subjects import Appearance
from hotspider.trends.summary import rank_weight


@dataclass(slots=True)
class Stay:
    """An appearance, with the time that it stands for."""

    seen: Appearance
    since: datetime
    until: datetime


def hours(stays: Iterable[Stay]) -> float:
    return round(sum((stay.until - stay.since) / HOUR for stay in stays), 2)


def attention(stays: Iterable[Stay]) -> float:
    return sum((stay.until - stay.since) / HOUR * rank_weight(stay.seen.rank) for stay in stays)


def best_rank(stays: Iterable[Stay]) -> int:
    return min(stay.seen.rank for stay in stays)


def by(stays: Iterable[Stay], key: Callable[[Stay], str]) -> defaultdict[str, list[Stay]]:
    groups = defaultdict(list)
    for stay in stays:
        groups[key(stay)].append(stay)
    return groups


def stays_by_step(stays: Iterable[Stay], starts: Sequence[datetime]) -> list[list[Stay]]:
    """Each is cut where a step ends, so the steps add up to the whole."""
    steps: list[list[Stay]] = [[] for _ in starts]
    for stay in stays:
        for index, length in overlaps(starts, (stay.since, stay.until), stay.seen.taken_at):
            since = max(stay.since, starts[index])
            steps[index].append(Stay(stay.seen, since, since + length))
    return steps


def side_by_side(subjects: Sequence[Sequence[Stay]], coverage: float | None) -> list[dict[str, Any]]:
    """The fields of each subject's `Figures`. Without coverage there are none: unknown is not zero."""
    if coverage is None:
        return [{} for _ in subjects]
    attentions = weights = [attention(own) for own in subjects]
    if not any(weights):  # lone snapshots span no time, but still have ranks
        weights = [sum(rank_weight(stay.seen.rank) for stay in own) for own in subjects]
    return [
        {
            "entries": len({stay.seen.entry for stay in own}),
            "stories": len({stay.seen.story for stay in own}),
            "hours": hours(own),
            "best_rank": best_rank(own) if own else None,
            "attention": round(own_attention, 2),
            "share": weight / sum(weights) if any(weights) else None,
            "coverage": coverage,
        }
        for own, own_attention, weight in zip(subjects, attentions, weights, strict=True)
    ]
