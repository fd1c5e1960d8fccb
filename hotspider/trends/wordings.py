"""Keeps every title that an entry has had searchable: its `folded` has a line for each."""

from collections.abc import Iterable, Mapping

from hotspider.spelling import fold
from hotspider.storage.entries import Entries, StoredEntry, entry_id
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.store import Store
from hotspider.storage.stories import Candidate, Stories
from hotspider.storage.story_upgrade import StoryUpgrade

MAX_SEARCHED = 1000
"""Characters of a title that are kept for search."""
MAX_WORDINGS = 100
"""Of more, such as those of a title with a counter in it, the first and the latest are kept."""

_BATCH = 1000


def new_or_reworded(
    entries: Iterable[StoredEntry], titles: Mapping[str, Iterable[str]]
) -> dict[str, Candidate]:
    """By id, those for which one of their `titles` is news, with the `folded` that they should now have."""
    return {
        entry.id: Candidate(
            entry.first_seen, entry.id, entry.source, folded, entry.url, entry.event, entry.title
        )
        for entry in entries
        if (folded := _with_titles(entry.folded, titles[entry.id])) != entry.folded
    }


async def upgrade(store: Store) -> None:
    """Find the earlier titles of entries that the first release grouped. The caller holds the lease."""

    async def save(titles: dict[str, list[str]]) -> None:
        grouped = (entry for entry in (await Entries(store).get(titles)).values() if entry.event)
        await Stories(store).assign(new_or_reworded(grouped, titles).values(), {})
        titles.clear()

    titles: dict[str, list[str]] = {}
    for source in await Snapshots(store).sources():
        async for key, own in StoryUpgrade(store).reworded(source):
            titles[entry_id(source, key)] = own
            if len(titles) == _BATCH:
                await save(titles)
    await save(titles)
    await StoryUpgrade(store).finish()


def _with_titles(folded: str | None, titles: Iterable[str]) -> str:
    known = [] if folded is None else folded.split("\n")
    first, *later = dict.fromkeys([*known, *(fold(one[:MAX_SEARCHED]).replace("\n", " ") for one in titles)])
    return "\n".join([first, *later[1 - MAX_WORDINGS :]])
