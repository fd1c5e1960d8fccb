"""Finding stories by the words in their titles."""

from hotspider.errors import Phrase, UsageError
from hotspider.storage.store import Store
from hotspider.trends.history import search
from hotspider.trends.periods import Period
from hotspider.trends.stories import Event, stories_in, top_stories

MAX_MATCHES = 10_000


async def find_stories(
    store: Store,
    text: str,
    period: Period,
    *,
    sources: list[str] | None = None,
    min_sources: int = 1,
    offset: int = 0,
    limit: int | None = None,
) -> list[Event]:
    """As `top_stories`. With `text`, only those in which some title has every word of it."""
    if not text.strip():
        return await top_stories(
            store, period, sources=sources, min_sources=min_sources, offset=offset, limit=limit
        )
    matches = {
        entry.id: entry.event
        for entry in await search(store, text, period, sources=sources, limit=MAX_MATCHES + 1)
    }
    if len(matches) > MAX_MATCHES:  # the hottest stories could be among those left out
        raise UsageError(
            Phrase("Over {n:,} entries match. Add a word, or choose a shorter period.", n=MAX_MATCHES)
        )
    found = [
        story
        for story in await stories_in(store, set(filter(None, matches.values())), period)
        if len(story.sources) >= min_sources and any(entry.id in matches for entry in story.entries)
    ]
    return found[offset:][:limit]
