"""Searches by keyword. MongoDB leaves out what cannot match, and the keyword rule decides on the rest."""

import asyncio
from collections.abc import Callable, Sequence

from pymongo.asynchronous.cursor import AsyncCursor

from hotspider.storage.store import Document
from hotspider.text.keywords import KeywordPattern, has_all


def may_have(keyword: KeywordPattern, *names: str) -> Document:
    """A filter that passes every document with the keyword in one of these fields, and a few more."""
    return {"$or": [{name: {"$regex": keyword.sieve}} for name in names]}


async def sift(
    cursor: AsyncCursor[Document],
    keywords: Sequence[KeywordPattern],
    text_of: Callable[[Document], str],
    *,
    offset: int,
    limit: int,
    only: Callable[[Document], bool] = bool,
) -> list[Document]:
    """A page of the cursor's documents that have every keyword. It reads no further than it must."""

    def passing(batch: list[Document]) -> list[Document]:
        return [one for one in batch if only(one) and (not keywords or has_all(keywords, text_of(one)))]

    kept: list[Document] = []
    size = min(500, 2 * (offset + limit))
    async with cursor.batch_size(size):
        while len(kept) < limit and (batch := await cursor.to_list(size)):
            found = await asyncio.to_thread(passing, batch)
            kept += found[offset:]
            offset = max(0, offset - len(found))
    return kept[:limit]
