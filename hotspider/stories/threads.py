"""Reading threads: running subjects, each with its stories."""

import asyncio
from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache
from typing import Literal

from hotspider.storage.entries import Entries
from hotspider.storage.store import Store
from hotspider.storage.stories import Counterparts, Threads
from hotspider.stories.reading import BriefStory, hottest, in_brief, stories_in, top_stories
from hotspider.stories.summary import by_language, score
from hotspider.text.words import has_chinese
from hotspider.trends.phrases import Title, whole_phrases
from hotspider.trends.scope import ALL_TIME, Period

Side = Literal["en", "zh"]

_MOST_RELATED = 6
_STORIES_PAIRED, _WORTH_ASKING = 200, 0.4
_TITLES_AROUND = 10_000
_TITLES_NAMED = 10  # of each story


@dataclass(slots=True, kw_only=True)
class Thread:
    """A running subject in a period, or a story that stands alone."""

    id: str
    """The `thread` of its stories, or else the story's own id."""
    title: str
    """That of its hottest story."""
    headlines: dict[str, str]
    """By language, that of the hottest story that has one."""
    names: dict[str, str]
    """By language, a name or phrase that most of its stories share and few others, if there is one."""
    score: float
    """Of all its entries, as if they were one story."""
    sources: list[str]
    stories: list[BriefStory]
    """Hottest first."""

    def headline(self, language: str) -> str:
        return self.stories[0].headline(language)

    @property
    def is_compared(self) -> bool:
        return all(story.is_compared for story in self.stories)

    def name(self, language: str) -> str | None:
        return self.names.get(language) or next(iter(self.names.values()), None)


async def top_threads(
    store: Store,
    period: Period,
    *,
    sources: list[str] | None = None,
    min_sources: int = 1,
    offset: int = 0,
    limit: int | None = None,
    only: Side | None = None,
) -> list[Thread]:
    """The stories of `top_stories`, with those of a thread together, so that each item is another subject.

    With `only`, the subjects whose stories have no title and no counterpart in the other language.
    """
    wanted = None if limit is None else offset + limit
    groups = (await hottest(store, period, sources, min_sources, wanted, by_thread=True, only=only))[offset:]
    events = await in_brief(store, {name: one for group in groups for name, one in group.items()})
    by_id = {event.id: event for event in events}
    return await _threads(store, [[by_id[story] for story in group] for group in groups], period)


async def whole_thread(store: Store, thread_id: str) -> Thread | None:
    """With its stories of all time."""
    stories = await stories_in(store, await Threads(store).stories(thread_id), ALL_TIME)
    return (await _threads(store, [stories], ALL_TIME))[0] if stories else None


async def related_stories(store: Store, story: BriefStory) -> list[BriefStory]:
    """Those that have something in common with it, but are not in its thread. Hottest first."""
    found = await stories_in(store, await Threads(store).related(story.id), ALL_TIME)
    return [one for one in found if not one.thread or one.thread != story.thread][:_MOST_RELATED]


async def counterpart_stories(store: Store, story: BriefStory) -> list[BriefStory]:
    """Likeliest first."""
    found = await stories_in(store, story.counterparts, ALL_TIME)
    return sorted(found, key=lambda one: story.counterparts.index(one.id))


async def likely_pairs(store: Store, period: Period, limit: int) -> list[tuple[BriefStory, BriefStory]]:
    """Hot stories in one language, each with its likeliest counterpart, if that is fairly likely."""
    hot = await top_stories(
        store, period, limit=_STORIES_PAIRED, keep=lambda one: len(by_language(one.ever)) == 1
    )
    near = await Counterparts(store).of([story.id for story in hot])
    pairs: dict[frozenset[str], BriefStory] = {}
    for story in hot:
        likely = (frozenset(one[:2]) for one in near[story.id] if one.chance >= _WORTH_ASKING)
        if story.counterparts and (pair := frozenset((story.id, story.counterparts[0]))) in likely:
            pairs.setdefault(pair, story)
    chosen = list(pairs.values())[:limit]
    others = {
        one.id: one for one in await stories_in(store, (one.counterparts[0] for one in chosen), ALL_TIME)
    }
    return [(story, others[story.counterparts[0]]) for story in chosen if story.counterparts[0] in others]


async def _threads(store: Store, groups: list[list[BriefStory]], period: Period) -> list[Thread]:
    arrivals = [
        entry.first_seen for group in groups if len(group) > 1 for one in group for entry in one.entries
    ]
    around = []
    if arrivals:
        since, until = max(min(arrivals), period.since), max(arrivals) + timedelta(seconds=1)
        around = await Entries(store).titles(since, until, None, _TITLES_AROUND)
    return await asyncio.to_thread(lambda: [_thread(group, around) for group in groups])


def _thread(stories: list[BriefStory], around: list[str]) -> Thread:
    """A name that is as common in the other titles `around` the thread is not its name."""
    stories = sorted(stories, key=lambda story: (-story.score, story.id))
    titles = (Title(entry.title, one.id, "") for one in stories for entry in one.entries[:_TITLES_NAMED])
    own, names = {entry.title for story in stories for entry in story.entries}, {}
    for name in _names(tuple(titles)) if len(stories) > 1 else ():
        if (language := "zh" if has_chinese(name) else "en") not in names:
            uses = Counter(title in own for title in around if name in title)
            if uses[False] < max(1, uses[True]):
                names[language] = name
    return Thread(
        id=stories[0].thread or stories[0].id,
        title=stories[0].title,
        headlines={language: text for one in reversed(stories) for language, text in one.headlines.items()},
        names=names,
        score=score([entry for story in stories for entry in story.entries]),
        sources=list(dict.fromkeys(source for story in stories for source in story.sources)),
        stories=stories,
    )


@lru_cache(maxsize=500)  # every reader of a day asks for the same ones
def _names(titles: tuple[Title, ...]) -> list[str]:
    """The phrases that most of the stories share, the best first."""
    stories = {title.story for title in titles}
    ranked = sorted(
        (
            len({titles[place].story for place in one.titles}),
            len(one.titles) * one.distinctness,
            one.as_written,
        )
        for one in whole_phrases(titles, 2)
    )
    return [name for reach, _, name in reversed(ranked) if reach > len(stories) / 2]
