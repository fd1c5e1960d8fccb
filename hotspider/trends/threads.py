"""Reading threads: running subjects, each with its stories."""

from dataclasses import dataclass

from hotspider.storage.store import Store
from hotspider.trends.periods import Period
from hotspider.trends.stories import Event, as_events, hottest
from hotspider.trends.summary import score


@dataclass(slots=True, kw_only=True)
class Thread:
    """A running subject in a period, or a story that stands alone."""

    id: str
    """The `thread` of its stories, or else the story's own id."""
    title: str
    """That of its hottest story."""
    headlines: dict[str, str]
    """By language, that of the hottest story that has one."""
    score: float
    """Of all its entries, as if they were one story."""
    sources: list[str]
    stories: list[Event]
    """Hottest first."""

    def headline(self, language: str) -> str:
        return self.stories[0].headline(language)


async def top_threads(
    store: Store,
    period: Period,
    *,
    sources: list[str] | None = None,
    min_sources: int = 1,
    offset: int = 0,
    limit: int | None = None,
) -> list[Thread]:
    """The stories of `top_stories`, with those of a thread together, so that each item is another subject."""
    wanted = None if limit is None else offset + limit
    groups = (await hottest(store, period, sources, min_sources, wanted, by_thread=True))[offset:]
    events = await as_events(store, {name: one for group in groups for name, one in group.items()})
    by_id = {event.id: event for event in events}
    return [_thread([by_id[story_id] for story_id in group]) for group in groups]


def _thread(stories: list[Event]) -> Thread:
    stories = sorted(stories, key=lambda story: (-story.score, story.id))
    return Thread(
        id=stories[0].thread or stories[0].id,
        title=stories[0].title,
        headlines={language: text for one in reversed(stories) for language, text in one.headlines.items()},
        score=score([entry for story in stories for entry in story.entries]),
        sources=list(dict.fromkeys(source for story in stories for source in story.sources)),
        stories=stories,
    )
