"""What a story's entries add up to: its title, its score, its spread, and who had it first."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import filterfalse, pairwise, takewhile

from hotspider.storage.entries import EntrySummary, StoredEntry
from hotspider.storage.ranks import Ranks, Span
from hotspider.storage.snapshots import EARLIEST
from hotspider.storage.store import Store
from hotspider.storage.stories import StoredStory
from hotspider.text.spelling import fold
from hotspider.text.words import MAX_TITLE, as_headline, has_chinese, is_digest, language_of, stem, words

_LIKE, _MUCH_LIKE, _JUST_BEFORE = 0.25, 0.6, timedelta(hours=12)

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


async def origins(
    store: Store,
    stories: Mapping[str, Sequence[StoredEntry]],
    headed_by: Mapping[str, Sequence[StoredEntry]] | None = None,
) -> dict[str, Origin]:
    """By id, the origin of each story. Give all of its entries, and those that give it its headlines."""
    fetches = await Ranks(store).times_within(span for own in stories.values() for span in _waits(own))
    return {name: _origin(own, (headed_by or stories)[name], fetches) for name, own in stories.items()}


def _waits(entries: Sequence[StoredEntry]) -> list[Span]:
    start = min(entry.first_seen for entry in entries)
    return [Span(entry.source, start, entry.first_seen) for entry in entries if entry.first_seen > start]


def _origin(entries: Sequence[StoredEntry], headed_by: Sequence[StoredEntry], fetches: _Fetches) -> Origin:
    """A title that may tell an earlier happening can spoil another's claim to be first, but makes none."""

    def lacked_at(source: str, first_seen: datetime) -> datetime:
        times = fetches.get(source, [])
        return times[place - 1] if (place := bisect_left(times, first_seen)) else EARLIEST

    arrivals = spread(entries)
    sides, shown = by_language(entries), by_language(headed_by)
    told_at = {language: _first_told(own, shown.get(language, own)) for language, own in sides.items()}
    bare = (entry.first_seen for entry in entries if not language_of(entry.title))
    start = min([*told_at.values(), *bare])
    origin = Origin(
        first_seen=arrivals[0].first_seen,
        first_source=arrivals[0].source,
        first_sources=[one.source for one in arrivals if lacked_at(one.source, one.first_seen) < start],
    )
    if len(sides) > 1:
        language, other = sides
        lead = min(lacked_at(one.source, one.first_seen) for one in spread(sides[other])) - told_at[language]
        if lead.total_seconds() >= 0:
            origin.first_language, origin.lead_seconds = language, lead.total_seconds()
    return origin


def _first_told(entries: Sequence[StoredEntry], headed_by: Sequence[StoredEntry]) -> datetime:
    """When a title first told what the headline tells: one much like it, or one like it just before."""
    if len(entries) == 1:
        return entries[0].first_seen
    shown = _most_typical(headed_by)
    came = min(entry.first_seen for entry in headed_by if as_headline(entry.title) == shown)
    theirs = _pieces(shown)
    for entry in takewhile(lambda entry: entry.first_seen < came, entries):
        ours = _pieces(as_headline(entry.title))
        least = _LIKE if came - entry.first_seen <= _JUST_BEFORE else _MUCH_LIKE
        if len(ours & theirs) >= least * min(len(ours), len(theirs)):
            return entry.first_seen
    return came


def _pieces(title: str) -> set[str]:
    """Pairs of Chinese characters, or the stems of words."""
    folded = fold(title[:MAX_TITLE])
    if has_chinese(folded):
        return {one + other for one, other in pairwise(folded) if (one + other).isalnum()}
    return {stem(word.text) for word in words(folded) if not word.is_grammar}
