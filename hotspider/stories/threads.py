"""Reading threads: running subjects, each with its stories."""

import asyncio
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from hotspider.storage.store import Store
from hotspider.storage.stories import Threads
from hotspider.stories.reading import BriefStory, hottest, in_brief, stories_in
from hotspider.stories.summary import score
from hotspider.text.words import has_chinese
from hotspider.trends.phrases import Title, whole_phrases
from hotspider.trends.scope import ALL_TIME, Period

Side = Literal["en", "zh"]

_MOST_RELATED = 6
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
    """By language, a name or phrase that most of its stories share, if there is one."""
    score: float
    """Of all its entries, as if they were one story."""
    sources: list[str]
    stories: list[BriefStory]
    """Hottest first."""

    def headline(self, language: str) -> str:
        return self.stories[0].headline(language)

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

    With `only`, the subjects whose stories have never had a title in the other language.
    """
    wanted = None if limit is None else offset + limit
    groups = (await hottest(store, period, sources, min_sources, wanted, by_thread=True, only=only))[offset:]
    events = await in_brief(store, {name: one for group in groups for name, one in group.items()})
    by_id = {event.id: event for event in events}
    return await asyncio.to_thread(lambda: [_thread([by_id[story] for story in group]) for group in groups])


async def whole_thread(store: Store, thread_id: str) -> Thread | None:
    """With its stories of all time."""
    stories = await stories_in(store, await Threads(store).stories(thread_id), ALL_TIME)
    return await asyncio.to_thread(_thread, stories) if stories else None


async def related_stories(store: Store, story: BriefStory) -> list[BriefStory]:
    """Those that have something in common with it, but are not in its thread. Hottest first."""
    found = await stories_in(store, await Threads(store).related(story.id), ALL_TIME)
    return [one for one in found if not one.thread or one.thread != story.thread][:_MOST_RELATED]


def _thread(stories: list[BriefStory]) -> Thread:
    stories = sorted(stories, key=lambda story: (-story.score, story.id))
    titles = (Title(entry.title, one.id, "") for one in stories for entry in one.entries[:_TITLES_NAMED])
    return Thread(
        id=stories[0].thread or stories[0].id,
        title=stories[0].title,
        headlines={language: text for one in reversed(stories) for language, text in one.headlines.items()},
        names=dict(_names(tuple(titles))) if len(stories) > 1 else {},
        score=score([entry for story in stories for entry in story.entries]),
        sources=list(dict.fromkeys(source for story in stories for source in story.sources)),
        stories=stories,
    )


@lru_cache(maxsize=500)  # every reader of a day asks for the same ones
def _names(titles: tuple[Title, ...]) -> dict[str, str]:
    stories = {title.story for title in titles}
    ranked = sorted(
        (
            len({titles[place].story for place in one.titles}),
            len(one.titles) * one.distinctness,
            one.as_written,
        )
        for one in whole_phrases(titles, 2)
    )
    return {
        "zh" if has_chinese(name) else "en": name for reach, _, name in ranked if reach > len(stories) / 2
    }
