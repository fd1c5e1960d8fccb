"""Subjects, and their appearances on the lists. `watches.subjects` makes a subject of what people type."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any

from hotspider.errors import Phrase, UsageError
from hotspider.keyword_patterns import Keyword, KeywordSet
from hotspider.storage.entries import Entries, entry_id
from hotspider.storage.positions import Positions
from hotspider.storage.store import Document, Store
from hotspider.trends.periods import Period

MAX_APPEARANCES = 1_000_000


@dataclass(frozen=True, slots=True, kw_only=True)
class Subject:
    name: str
    """As it was typed."""
    title: str
    matches: Callable[[str, Mapping[str, Any]], bool]
    """Whether a row of a snapshot of that source is about it."""
    keywords: frozenset[Keyword] | None = None
    """If given, only a title that has one of these can match."""
    min_sources: int = 1


@dataclass(slots=True)
class Appearance:
    """One entry in one snapshot."""

    entry: str
    source: str
    taken_at: datetime
    rank: int
    title: str
    url: str | None
    story: str = ""


async def appearances(
    store: Store, subjects: Sequence[Subject], period: Period, sources: list[str] | None
) -> list[list[Appearance]]:
    """Those of each subject, oldest first. An entry counts while its title matches, not before or after."""
    found: list[list[Appearance]] = [[] for _ in subjects]
    id_of = lru_cache(maxsize=None)(entry_id)
    may_match = _sieve(subjects)

    def sort_out(snapshots: list[Document]) -> None:
        for snapshot in snapshots:
            source, moment = snapshot["source"], snapshot["taken_at"]
            for row in (row for row in snapshot["entries"] if may_match(row["title"])):
                for subject, own in zip(subjects, found, strict=True):
                    if subject.matches(source, row):
                        entry = id_of(source, row["key"])
                        own.append(
                            Appearance(entry, source, moment, row["rank"], row["title"], row.get("url"))
                        )

    async with aclosing(Positions(store).snapshots(period.since, period.until, sources)) as batches:
        async for batch in batches:
            await asyncio.to_thread(sort_out, batch)
            if sum(map(len, found)) > MAX_APPEARANCES:
                raise UsageError(
                    Phrase(
                        "The subjects match over {n:,} rows of snapshots. "
                        "Choose a shorter period, fewer sources or narrower keywords.",
                        n=MAX_APPEARANCES,
                    )
                )
    stories = await Entries(store).story_ids({one.entry for own in found for one in own})
    for one in (one for own in found for one in own):
        one.story = stories.get(one.entry, one.entry)
    return [await _widespread(store, own, one.min_sources) for one, own in zip(subjects, found, strict=True)]


def _sieve(subjects: Sequence[Subject]) -> Callable[[str], bool]:
    """One look at each title for all the subjects, however many snapshots it is in."""
    if not all(subject.keywords for subject in subjects):
        return lambda title: True
    keywords = KeywordSet(one for subject in subjects for one in subject.keywords or ())
    return lru_cache(maxsize=100_000)(lambda title: bool(keywords.found_in(title)))


async def _widespread(store: Store, found: list[Appearance], min_sources: int) -> list[Appearance]:
    if min_sources == 1:
        return found
    members = await Entries(store).of_stories({one.story for one in found})
    wide = {story for story, own in members.items() if len({one.source for one in own}) >= min_sources}
    return [one for one in found if one.story in wide]
