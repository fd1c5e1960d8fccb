"""Hot keywords: names and phrases that are in far more new titles than they used to be."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from datetime import datetime, timedelta
from heapq import heapify, heappop, heappush
from itertools import chain
from statistics import fmean

from hotspider.storage.entries import Entries, StoredEntry
from hotspider.storage.ranks import Positions
from hotspider.storage.revisions import PAST
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.store import Store
from hotspider.storage.stories import Stories, Threads
from hotspider.stories.summary import rank_weight
from hotspider.text.keywords import KeywordPattern, KeywordSet, search_words
from hotspider.trends.history import as_seen_in, with_wordings
from hotspider.trends.past_days import DayAnswer, is_past_day
from hotspider.trends.phrases import Phrase, PhraseCounts, Title, titles_of, whole_phrases
from hotspider.trends.scope import Period

MAX_KEYWORDS = 50
"""So many are stored for a past day, and given by the server."""
MAX_TITLES = 10_000
"""About so many titles are read of the period, from its hottest stories, and as many of its past."""

_MIN_TITLES = 3
_STORIES_PER_READ = 1000


@dataclass(slots=True, kw_only=True)
class Keyword:
    keyword: str
    score: float
    count: int
    """The entries that a search for it finds in the period."""
    new: int
    """Those of them that first appeared in the period."""
    expected: float
    """How many new ones there would be, at its rate in the days before."""
    example: str


async def hot_keywords(
    store: Store, period: Period, *, sources: list[str] | None = None, limit: int = 20
) -> list[Keyword]:
    """It reads and cuts thousands of titles, so a server should do it elsewhere. A past day's are stored."""
    if sources is None and limit <= MAX_KEYWORDS and await is_past_day(store, period):
        return (await KEYWORDS.of(store, period))[:limit]
    return await _work_out(store, period, sources, limit)


async def _work_out(
    store: Store, period: Period, sources: list[str] | None = None, limit: int = MAX_KEYWORDS
) -> list[Keyword]:
    last = await Snapshots(store).last_time() or period.since
    until = min(period.until, last + timedelta(seconds=1))
    listed, is_whole = await _listed(store, period, until, sources)
    new = [entry for entry in listed if entry.first_seen in period]
    titles = titles_of(new, await Threads(store).of({str(entry.event) for entry in new}))
    past = await Entries(store).titles(period.since - PAST, period.since, sources, MAX_TITLES) if new else []
    found = await asyncio.to_thread(bursts, titles, past, limit)
    if not found:
        return []
    if is_whole:
        titled = [(entry, [entry.title]) for entry in listed if not entry.was_reworded]
        unread = [entry.id for entry in listed if entry.was_reworded]
    else:
        longest = {max(search_words(one.keyword), key=lambda word: len(word.bare)) for one in found}
        likely = await Positions(store).entries_with(longest, period.since, until, sources)
        titled, unread = [], [one["_id"] for one in likely]
    for entry, wordings in await with_wordings(store, (await Entries(store).get(unread)).values(), period):
        titled.append((entry, [one.title for one in wordings]))
    await asyncio.to_thread(_count, found, titled, period)
    return found


KEYWORDS = DayAnswer("keywords", Keyword, _work_out)


def bursts(titles: Sequence[Title], past: Sequence[str], limit: int) -> list[Keyword]:
    """The phrases that `past` explains least. Of several that come from the same titles, only one."""
    phrases = {phrase.folded: phrase for phrase in whole_phrases(titles, _MIN_TITLES)}
    before = PhraseCounts(past)

    def usual(phrase: Phrase) -> float:
        return before.of(phrase) * len(titles) / max(1, len(past))

    def score(phrase: Phrase, usual: Callable[[Phrase], float]) -> float:
        return max(_score(form, titles, usual(form)) for form in (phrase, *phrase.short_forms))

    # The past only lowers a score, so it is looked up for the few phrases that would be best without one.
    queue = [(-score(phrase, lambda _: 0), -len(key), key, False) for key, phrase in phrases.items()]
    heapify(queue)
    chosen: dict[str, Keyword] = {}
    explained: set[int] = set()
    while queue and queue[0][0] and len(chosen) < limit:
        points, _, key, is_final = heappop(queue)
        phrase = phrases[key]
        own = phrase.titles.union(*(one.titles for one in phrase.short_forms))
        if len(own & explained) >= len(own) / 2 or any(key in one or one in key for one in chosen):
            continue
        if not is_final:
            heappush(queue, (-score(phrase, usual), -len(key), key, True))
            continue
        explained |= own
        chosen[key] = Keyword(
            keyword=phrase.as_written,
            score=-points,
            count=len(phrase.titles),
            new=len(phrase.titles),
            expected=round(usual(phrase), 1),
            example=min((titles[place].text for place in phrase.titles), key=lambda text: (len(text), text)),
        )
    return list(chosen.values())


def _score(phrase: Phrase, titles: Sequence[Title], usual: float) -> float:
    own = [titles[place] for place in phrase.titles]
    height = fmean([rank_weight(title.rank) for title in own]) * len({title.source for title in own})
    return round(_surprise(len(own), usual) * phrase.distinctness * math.sqrt(height), 1)


def _surprise(count: int, usual: float) -> float:
    """The Poisson log-likelihood ratio of `count`, or 0 unless that is twice what is usual."""
    expected = usual + 0.5  # so that a word without a past is not infinitely surprising
    return count * math.log(count / expected) - count + expected if count >= 2 * expected else 0


async def _listed(
    store: Store, period: Period, until: datetime, sources: list[str] | None
) -> tuple[list[StoredEntry], bool]:
    """The entries that were on a list in the period, as they were then, and whether those are all."""
    listed: list[StoredEntry] = []
    batches = Stories(store).hottest(
        period.since, until, sources=sources, min_sources=1, batch=_STORIES_PER_READ, by_thread=False
    )
    async with aclosing(batches):
        async for batch in batches:
            if len(listed) >= MAX_TITLES:
                return listed, False
            members = await Entries(store).of_stories(story for one in batch for story in one.stories)
            chosen = (one for one in chain(*members.values()) if sources is None or one.source in sources)
            listed += await as_seen_in(store, chosen, period)
    return listed, True


def _count(keywords: list[Keyword], titled: list[tuple[StoredEntry, list[str]]], period: Period) -> None:
    """By the rule of search, which also finds a keyword inside a longer word, and in other spellings."""
    needed = [set(search_words(one.keyword)) for one in keywords]
    finder = KeywordSet(chain(*needed))
    having = defaultdict[frozenset[KeywordPattern], set[str]](set)
    for entry, titles in titled:
        for title in titles:
            having[frozenset(finder.found_in(title))].add(entry.id)
    new = {entry.id for entry, _ in titled if entry.first_seen in period}
    for keyword, wanted in zip(keywords, needed, strict=True):
        matches = {entry for found, entries in having.items() if wanted <= found for entry in entries}
        keyword.count, keyword.new = len(matches), len(matches & new)
