"""Hot keywords: names and phrases that are in far more new titles than they used to be."""

import asyncio
import math
from collections import Counter
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import asdict, dataclass
from datetime import timedelta
from itertools import chain
from statistics import fmean

from hotspider import __version__
from hotspider.storage.entries import Entries, StoredEntry
from hotspider.storage.ranks import TitleSpan
from hotspider.storage.revisions import DayKeywords, Revisions
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.store import Store
from hotspider.storage.stories import Stories, Threads
from hotspider.stories.summary import rank_weight
from hotspider.text.keywords import KeywordSet, search_words
from hotspider.trends.history import as_worded, search, with_wordings
from hotspider.trends.phrases import Phrase, Title, phrases_in, titles_of, whole_phrases
from hotspider.trends.scope import Period, day_of

PAST = timedelta(days=7)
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
    if limit > MAX_KEYWORDS or not (revision := await _revision_of_past_day(store, period, sources)):
        return await _work_out(store, period, sources, limit)
    if (found := await stored_keywords(store, period, sources)) is None:
        found = await _work_out(store, period, sources, MAX_KEYWORDS)
        await DayKeywords(store).put(period.since, period.until, revision, list(map(asdict, found)))
    return found[:limit]


async def stored_keywords(store: Store, period: Period, sources: list[str] | None) -> list[Keyword] | None:
    """What `hot_keywords` gave for a past day, unless the history has changed since."""
    revision = await _revision_of_past_day(store, period, sources)
    found = await DayKeywords(store).get(period.since, period.until, revision) if revision else None
    return None if found is None else [Keyword(**one) for one in found]


async def _revision_of_past_day(store: Store, period: Period, sources: list[str] | None) -> str | None:
    """None for other periods and for a choice of lists, of which there is no end."""
    last = await Snapshots(store).last_time()
    if (
        sources is not None
        or not last
        or period.until > last
        or period != day_of(period.since, store.options.zone)
    ):
        return None
    return f"{__version__} {await Revisions(store).up_to(period.until)}"


async def _work_out(store: Store, period: Period, sources: list[str] | None, limit: int) -> list[Keyword]:
    listed, is_whole = await _listed(store, period, sources)
    new = [as_worded(entry, wordings) for entry, wordings in listed if entry.first_seen in period]
    titles = titles_of(new, await Threads(store).of({str(entry.event) for entry in new}))
    past = await Entries(store).titles(period.since - PAST, period.since, sources, MAX_TITLES) if new else []
    found = await asyncio.to_thread(bursts, titles, past, limit)
    if is_whole:
        await asyncio.to_thread(_count, found, listed, period)
    for one in [] if is_whole else found:
        matches = await search(store, one.keyword, period, sources=sources, limit=MAX_TITLES)
        one.count, one.new = len(matches), sum(entry.first_seen in period for entry in matches)
    return found


def bursts(titles: Sequence[Title], past: Sequence[str], limit: int) -> list[Keyword]:
    """The phrases that `past` explains least. Of several that come from the same titles, only one."""
    phrases = {phrase.folded: phrase for phrase in whole_phrases(titles, _MIN_TITLES)}
    forms = {form.folded for phrase in phrases.values() for form in (phrase, *phrase.short_forms)}
    before = Counter(key for title in past for key in phrases_in(title) & forms)

    def as_keyword(phrase: Phrase) -> Keyword:
        count, usual = len(phrase.titles), before[phrase.folded] * len(titles) / max(1, len(past))
        own = [titles[place] for place in phrase.titles]
        height = fmean(rank_weight(title.rank) for title in own) * len({title.source for title in own})
        return Keyword(
            keyword=phrase.as_written,
            score=round(_surprise(count, usual) * phrase.distinctness * height**0.5, 1),
            count=count,
            new=count,
            expected=round(usual, 1),
            example=min((title.text for title in own), key=lambda text: (len(text), text)),
        )

    keywords = {key: as_keyword(phrase) for key, phrase in phrases.items()}
    for key, phrase in phrases.items():
        keywords[key].score = max(
            [keywords[key].score, *(as_keyword(one).score for one in phrase.short_forms)]
        )
    chosen: list[str] = []
    explained: set[int] = set()
    for key in sorted(keywords, key=lambda key: (-keywords[key].score, -len(key), key)):
        if len(chosen) == limit or not keywords[key].score:
            break
        own = phrases[key].titles.union(*(one.titles for one in phrases[key].short_forms))
        if len(own & explained) < len(own) / 2 and not any(key in one or one in key for one in chosen):
            explained |= own
            chosen.append(key)
    return [keywords[key] for key in chosen]


def _surprise(count: int, usual: float) -> float:
    """The Poisson log-likelihood ratio of `count`, or 0 unless that is twice what is usual."""
    expected = usual + 0.5  # so that a word without a past is not infinitely surprising
    return count * math.log(count / expected) - count + expected if count >= 2 * expected else 0


async def _listed(
    store: Store, period: Period, sources: list[str] | None
) -> tuple[list[tuple[StoredEntry, list[TitleSpan]]], bool]:
    """The entries that were on a list in the period, and whether those are all."""
    listed: list[tuple[StoredEntry, list[TitleSpan]]] = []
    until = min(period.until, (await Snapshots(store).last_time() or period.since) + timedelta(seconds=1))
    batches = Stories(store).hottest(
        period.since, until, sources=sources, min_sources=1, batch=_STORIES_PER_READ, by_thread=False
    )
    async with aclosing(batches):
        async for batch in batches:
            if len(listed) >= MAX_TITLES:
                return listed, False
            members = await Entries(store).of_stories(story for one in batch for story in one.stories)
            chosen = (one for one in chain(*members.values()) if sources is None or one.source in sources)
            listed += await with_wordings(store, chosen, period)
    return listed, True


def _count(
    keywords: list[Keyword], listed: list[tuple[StoredEntry, list[TitleSpan]]], period: Period
) -> None:
    """By the rule of search, which also finds a keyword inside a longer word, and in other spellings."""
    needed = [set(search_words(one.keyword)) for one in keywords]
    finder = KeywordSet(chain(*needed))
    found = [(entry, [finder.found_in(one.title) for one in wordings]) for entry, wordings in listed]
    found = [(entry, titles) for entry, titles in found if any(titles)]
    for keyword, wanted in zip(keywords, needed, strict=True):
        matches = [entry for entry, titles in found if any(wanted <= title for title in titles)]
        keyword.count, keyword.new = len(matches), sum(entry.first_seen in period for entry in matches)
