"""Deletes history that is older than HOTSPIDER_RETENTION, or all that one source has stored."""

import re
from datetime import datetime

from hotspider.storage.articles import Articles
from hotspider.storage.entries import Entries
from hotspider.storage.forgetting import SourceData
from hotspider.storage.leases import Leases
from hotspider.storage.llm import Answers
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.store import Store
from hotspider.storage.stories import Stories
from hotspider.stories.grouping import LEASE, sum_up

_BATCH = 2000


async def forget_before(store: Store, moment: datetime) -> bool:
    """Delete older snapshots, entries not seen since with their articles, and stories left empty.

    False if the lease is taken.
    """
    entries, stories = Entries(store), Stories(store)
    async with Leases(store).hold(LEASE, store.options.lease) as held:
        if held:
            await Snapshots(store).delete_before(moment)
            await Answers(store).delete_before(moment)
            while old := await entries.last_seen_before(moment, _BATCH):
                await stories.mark_stale([entry.event for entry in old if entry.event])
                await Articles(store).delete([entry.id for entry in old])
                await entries.delete([entry.id for entry in old], moment)
                await sum_up(store)
        return held


async def forget_source(store: Store, name: str, url: re.Pattern[str] | None = None) -> None:
    """With `url`, only the pages that it matches. Stories lose its entries, and keep those of other lists."""
    data = SourceData(store)
    if url:
        await data.delete_pages(name, url)
        await Articles(store).drop_stray_openings(name)
        return
    async with Leases(store).wait_for(LEASE):
        await data.delete_history(name)
        await sum_up(store)
    await data.delete_the_rest(name)
