"""The entries and stories that new ones are compared with, kept in memory from one step to the next."""

import secrets
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from datetime import datetime, timedelta

from hotspider.storage.snapshots import EARLIEST
from hotspider.storage.store import Store
from hotspider.storage.stories import Candidate, Standing, Stories

WINDOW = timedelta(hours=48)
"""A new entry is compared with those that first appeared within this time of it."""
MAX_CANDIDATES = 20_000


class Window:
    """It reads only what it lacks, so whoever changes the stories must tell it, with `add` and `forget`."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.is_new = True
        self._entries: dict[str, Candidate] = {}
        self._stories: dict[str, Standing] = {}
        self._thread_sizes: dict[str, int] = {}
        self._since = self._until = EARLIEST
        """It has all the grouped entries that first appeared between these times."""

    async def around(self, times: Collection[datetime]) -> list[Candidate]:
        """In order of arrival, those that entries or stories of these times are compared with."""
        since, until = min(times) - WINDOW, max(times) + WINDOW
        for start, end in (since, min(until, self._since)), (max(since, self._until), until):
            if start < end:
                self.add(await Stories(self.store).candidates(start, end, MAX_CANDIDATES))
        entries = sorted([one for one in self._entries.values() if since <= one.first_seen < until])
        if len(entries) >= MAX_CANDIDATES:
            entries = entries[-MAX_CANDIDATES:]
            since = entries[0].first_seen + timedelta(milliseconds=1)
        self._entries, self._since, self._until = {one.id: one for one in entries}, since, until
        return entries

    async def stories(self, ids: set[str]) -> dict[str, Standing]:
        """Those of them that exist."""
        kept = {story: standing for story, standing in self._stories.items() if story in ids}
        self._stories = kept | await Stories(self.store).standings(ids - kept.keys())
        return self._stories

    async def thread_sizes(self, threads: set[str]) -> dict[str, int]:
        kept = {thread: size for thread, size in self._thread_sizes.items() if thread in threads}
        self._thread_sizes = kept | await Stories(self.store).thread_sizes(threads - kept.keys())
        return self._thread_sizes

    def add(self, entries: Collection[Candidate]) -> None:
        """As they are now stored. Those without a story are not taken."""
        if any(
            not one.event and one.id in self._entries for one in entries
        ):  # the history was deleted by hand
            self._entries, self._stories, self._thread_sizes = {}, {}, {}
            self._since = self._until = EARLIEST
        self._entries.update((one.id, one) for one in entries if one.event)

    def forget(self, stories: Collection[str]) -> None:
        """These have changed, and so the others of their threads may have too."""
        threads = {self._stories[story].thread for story in stories if story in self._stories} - {None}
        self._thread_sizes = {name: size for name, size in self._thread_sizes.items() if name not in threads}
        self._stories = {
            story: standing
            for story, standing in self._stories.items()
            if story not in stories and standing.thread not in threads
        }


_last: dict[str, Window] = {}
"""The window that this process used last, by the seal that it left on the stories."""


@asynccontextmanager
async def resumed_window(store: Store) -> AsyncIterator[Window]:
    """The last one, if nothing else has changed the stories since. The caller holds their lease."""
    window = _last.pop(await Stories(store).break_seal(), None) or Window(store)
    window.store = store
    _last.clear()
    yield window
    window.is_new, seal = False, secrets.token_hex(8)
    await Stories(store).seal(seal)
    _last[seal] = window
