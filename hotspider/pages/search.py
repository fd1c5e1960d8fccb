"""Finds stored pages by their words. The index ranks them, and the keyword rule has the last word."""

import asyncio
import logging
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

from hotspider.errors import Translatable, UsageError
from hotspider.pages.choice import PageChoice
from hotspider.pages.index import IndexFault, SearchIndex
from hotspider.pages.terms import query_for
from hotspider.storage.pages import Pages
from hotspider.storage.store import Document, Store
from hotspider.text.keywords import KeywordPattern, search_words
from hotspider.text.spelling import plain

logger = logging.getLogger(__name__)

PATIENCE = 5.0
"""Seconds for which a server's visitor waits for the index."""
EXCERPT = 240

_LONGEST_SEARCH = 20.0
_LINES_TRIED = 50

_catching_up: dict[Path, asyncio.Task[None]] = {}


@dataclass(frozen=True)
class FoundPages:
    pages: list[Document]
    """Each with its `excerpt`."""
    is_unranked: bool = False
    """The index was not ready, so the newest come first."""


async def find_pages(
    store: Store,
    text: str,
    choice: PageChoice,
    *,
    changed: bool = False,
    offset: int = 0,
    limit: int = 50,
    without: Collection[object] = (),
) -> FoundPages:
    """Best first. With no words, or with `changed`, the latest come first."""
    await store.open(Pages)
    keywords, index = search_words(text), SearchIndex(store)
    conditions = [] if changed else [one for keyword in keywords for one in query_for(keyword)]
    if conditions and await _is_ready(index):
        ranked = await _ranked(store, index, keywords, conditions, choice, offset + limit, without)
        return FoundPages(ranked[offset:])
    pages = await Pages(store).search(
        text, choice.sources, changed=changed, offset=offset, limit=limit, without=without, only=choice.has
    )
    await asyncio.to_thread(_matching, pages, keywords)
    return FoundPages(pages, is_unranked=bool(conditions))


def excerpt(text: str, keywords: Sequence[KeywordPattern] = ()) -> str:
    """From the first passage that has the most of the keywords. A sentence is preferred to a heading."""
    best, start, at, tried = (0, False), 0, 0, 0
    for line in text.split("\n") if keywords else ():
        plain_line = plain(line)
        if places := [place for one in keywords if (place := one.place_in(plain_line)) is not None]:
            if (merit := (len(places), len(line.encode()) > EXCERPT // 3)) > best:
                best, start = merit, at + (min(places) - EXCERPT // 6 if min(places) > EXCERPT // 3 else 0)
            if best == (len(keywords), True) or (tried := tried + 1) == _LINES_TRIED:
                break
        at += len(line) + 1
    if start and not text[start - 1].isspace():  # not in the middle of a word
        start = text.find(" ", start, start + 15) + 1 or start
    shown = "…" * bool(start) + text[start : start + EXCERPT] + "…" * (len(text) > start + EXCERPT)
    return " ".join(shown.split())


async def _is_ready(index: SearchIndex) -> bool:
    """A long catching up goes on in the background."""
    with suppress(TimeoutError):
        async with asyncio.timeout(PATIENCE):
            if earlier := _catching_up.get(index.path):  # which may have missed what was stored since
                await asyncio.wait([earlier])
            if not (task := _catching_up.get(index.path)) or task.done():
                task = _catching_up[index.path] = asyncio.create_task(index.catch_up())
                task.add_done_callback(lambda ended: _note_end(index.path, ended))
            with suppress(IndexFault):
                await asyncio.shield(task)
                return True
    return False


def _note_end(path: Path, task: asyncio.Task[None]) -> None:
    if _catching_up.get(path) is task:
        del _catching_up[path]
    if not task.cancelled() and isinstance(task.exception(), IndexFault):
        logger.warning("%s", task.exception())


async def _ranked(
    store: Store,
    index: SearchIndex,
    keywords: list[KeywordPattern],
    conditions: list[str],
    choice: PageChoice,
    count: int,
    without: Collection[object],
) -> list[Document]:
    found, seen, asked = list[Document](), set(without), 10 * count + len(without)
    deadline, size = monotonic() + _LONGEST_SEARCH, 0
    while True:
        best = await asyncio.to_thread(index.best, conditions, choice.sources, asked)
        ids = [one for one in best if one not in seen]
        seen.update(ids)
        while ids and len(found) < count:
            if monotonic() > deadline:
                raise UsageError(
                    Translatable("The search takes too long. Add a rarer word, or name a source.")
                )
            size = min(500, max(count - len(found), 2 * size))
            pages = [page for page in await Pages(store).in_order(ids[:size]) if choice.has(page)]
            found += await asyncio.to_thread(_matching, pages, keywords)
            del ids[:size]
        if len(found) >= count or len(best) < asked:
            return found[:count]
        asked *= 20


def _matching(pages: list[Document], keywords: list[KeywordPattern]) -> list[Document]:
    """Those that have every keyword. Each of the pages gets its excerpt."""
    kept = []
    for page in pages:
        page["excerpt"] = excerpt(page["text"], keywords)
        label = f"{page['title']}\n{page['url']}"
        if all(one.is_in(label) or _is_in_text(one, page["text"]) for one in keywords):
            kept.append(page)
    return kept


def _is_in_text(keyword: KeywordPattern, text: str) -> bool:
    """Most are found early in a long text, which then need not be made plain."""
    return keyword.is_in(text[: text.find("\n", 3000) + 1]) or keyword.is_in(text)
