"""What a story's entries add up to: its title, its score, its spread, and who had it first."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import filterfalse, pairwise

from hotspider.storage.entries import EntrySummary, StoredEntry
from hotspider.storage.ranks import Ranks, Span
from hotspider.storage.snapshots import EARLIEST
from hotspider.storage.store import Store
from hotspider.storage.stories import StoredStory
from hotspider.text.spelling import fold
from hotspider.text.words import MAX_TITLE, as_headline, is_digest, language_of

_Fetches = Mapping[str, list[datetime]]
"""By source, the times of its snapshots between a story's start and its arrival there, at the least."""


@dataclass(slots=True)
class Arrival:
    """A story's time on one source."""

    source: str
    first_seen: datetime
    last_seen: datetime
    best_rank: int


def summarise(story_id: str, entries: Sequence[StoredEntry]) -> StoredStory:
    sources = [arrival.source for arrival in spread(entries)]
    return StoredStory(
        id=story_id,
        title=headline(entries),
        score=score(entries),
        first_seen=min(entry.first_seen for entry in entries),
        last_seen=max(entry.last_seen for entry in entries),
        first_source=sources[0],
        sources=sources,
        size=len(entries),
        days=sorted({day for entry in entries for day in entry.days}),
    )


def rank_weight(rank: int) -> float:
    return 10 / (9 + rank)


def score(entries: Sequence[EntrySummary]) -> float:
    """Rank 1 is worth 100, rank 11 half of that. A source's second entry counts half, its third a quarter.

    Leaving an entry out never raises the score. `stories.reading` relies on that.
    """
    ranks = defaultdict(list)
    for entry in entries:
        ranks[entry.source].append(entry.best_rank)
    points = (
        100 * rank_weight(rank) * 0.5**n for own in ranks.values() for n, rank in enumerate(sorted(own))
    )
    return round(sum(sorted(points)), 1)


def spread(entries: Sequence[StoredEntry]) -> list[Arrival]:
    """The sources, in the order in which the story reached them."""
    arrivals: dict[str, Arrival] = {}
    for entry in in_order_of_arrival(entries):
        source, rank = entry.source, entry.best_rank
        arrival = arrivals.setdefault(source, Arrival(source, entry.first_seen, entry.last_seen, rank))
        arrival.last_seen = max(arrival.last_seen, entry.last_seen)
        arrival.best_rank = min(arrival.best_rank, rank)
    return list(arrivals.values())


def in_order_of_arrival(entries: Sequence[StoredEntry]) -> list[StoredEntry]:
    return sorted(entries, key=lambda entry: (entry.first_seen, entry.best_rank, entry.id))


def by_language(entries: Sequence[StoredEntry]) -> dict[str, list[StoredEntry]]:
    """In order of arrival. A bare name such as `iPhone 17` is in neither, unless there is nothing else."""
    sides = defaultdict(list)
    for entry in in_order_of_arrival(entries):
        sides[language_of(entry.title)].append(entry)
    return {language: own for language, own in sides.items() if language} or {"en": list(entries)}


def headlines(entries: Sequence[StoredEntry]) -> dict[str, str]:
    return {language: _most_typical(own) for language, own in by_language(entries).items()}


def headline(entries: Sequence[StoredEntry]) -> str:
    """In the language in which the story is hottest."""
    return _most_typical(max(by_language(entries).values(), key=score))


def _most_typical(entries: Sequence[StoredEntry]) -> str:
    """The title that says most of what the others say, and least besides. Among equals, the best ranked."""
    if len(entries) == 1:
        return as_headline(entries[0].title)
    by_rank = sorted(entries, key=lambda entry: (-entry.best_rank, entry.id), reverse=True)
    titles = tuple(as_headline(entry.title) for entry in by_rank)
    return _most_typical_title(tuple(filterfalse(is_digest, titles)) or titles)


@lru_cache(maxsize=2000)  # every reader of a day asks for the same ones
def _most_typical_title(titles: tuple[str, ...]) -> str:
    pairs = {title: set(pairwise(fold(title[:MAX_TITLE]))) for title in titles}
    uses = Counter(pair for title in titles for pair in pairs[title])
    usual_length = uses.total() / len(titles) + 1
    return max(
        titles, key=lambda one: sum(uses[pair] - 1 for pair in pairs[one]) / (len(pairs[one]) + usual_length)
    )


@dataclass(slots=True, kw_only=True)
class Origin:
    """Who had a story first, as far as the times of fetching can tell.

    A story reached a list at some moment after the last fetch that lacked it. A source that was fetched at
    10:00 and 11:00, and had the story at 11:00, may therefore have been before one that had it at 10:30.
    """

    first_seen: datetime
    first_source: str
    first_sources: list[str]
    first_language: str | None = None
    lead_seconds: float | None = None


async def origins(store: Store, stories: Mapping[str, Sequence[StoredEntry]]) -> dict[str, Origin]:
    """By id, the origin of each story. Give all of its entries, of whatever time."""
    fetches = await Ranks(store).times_within(span for own in stories.values() for span in _waits(own))
    return {story_id: _origin(entries, fetches) for story_id, entries in stories.items()}


def _waits(entries: Sequence[StoredEntry]) -> list[Span]:
    start = min(entry.first_seen for entry in entries)
    return [Span(entry.source, start, entry.first_seen) for entry in entries if entry.first_seen > start]


def _origin(entries: Sequence[StoredEntry], fetches: _Fetches) -> Origin:
    def lacked_at(source: str, first_seen: datetime) -> datetime:
        times = fetches.get(source, [])
        return times[place - 1] if (place := bisect_left(times, first_seen)) else EARLIEST

    arrivals = spread(entries)
    start = arrivals[0].first_seen
    origin = Origin(
        first_seen=start,
        first_source=arrivals[0].source,
        first_sources=[one.source for one in arrivals if lacked_at(one.source, one.first_seen) < start],
    )
    if len(sides := by_language(entries)) > 1:
        (language, first), (_, second) = ((language, spread(own)) for language, own in sides.items())
        lead = min(lacked_at(one.source, one.first_seen) for one in second) - first[0].first_seen
        if lead.total_seconds() >= 0:
            origin.first_language, origin.lead_seconds = language, lead.total_seconds()
    return origin
