"""The process that joins Chinese and English stories, the latest first. `linking.py` starts it."""

import asyncio
import os
import pickle
import sys
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime, timedelta

import numpy as np

from hotspider.config.options import Options
from hotspider.storage.entries import Entries
from hotspider.storage.leases import Leases
from hotspider.storage.meanings import Meanings
from hotspider.storage.store import Store, StoreFailure, open_store
from hotspider.storage.stories import LaterStep, Stories
from hotspider.stories import grouping
from hotspider.stories.languages import model
from hotspider.stories.languages.encoder import Encoder, Vectors
from hotspider.stories.languages.linking import LEASE, setting_of
from hotspider.stories.languages.matching import matching_pairs, sides_of, texts_of

_STEP, _STEP_STORIES = timedelta(hours=12), 10_000
_TITLES_PER_WRITE = 500
_NICENESS = 10


async def link_stories(store: Store, encoder: Encoder) -> None:
    """Link every story that waits for it. The caller holds the lease."""
    stories = Stories(store)
    while grown := await stories.waiting(LaterStep.LINK, _STEP, _STEP_STORIES):
        if pairs := await _find_pairs(store, encoder, grown):
            await _join(store, pairs)
        await stories.mark_done(LaterStep.LINK, grown)


async def _find_pairs(store: Store, encoder: Encoder, grown: dict[str, datetime]) -> list[tuple[str, str]]:
    sides = sides_of(await grouping.entries_around(store, grown))
    if not all(sides.values()):
        return []
    meanings = await _meanings(store, encoder, texts_of(sides))
    return await asyncio.to_thread(matching_pairs, sides, meanings, grown, encoder.encode)


async def _meanings(store: Store, encoder: Encoder, texts: Collection[str]) -> dict[str, Vectors]:
    stored, name = Meanings(store), store.options.model
    packed = await stored.get(name, texts)
    missing = sorted((text for text in texts if text not in packed), key=len)
    for start in range(0, len(missing), _TITLES_PER_WRITE):
        batch = missing[start : start + _TITLES_PER_WRITE]
        vectors = await asyncio.to_thread(encoder.encode, batch)
        new = {text: vector.astype("<f2").tobytes() for text, vector in zip(batch, vectors, strict=True)}
        await stored.add(name, new)
        packed |= new
    return {text: np.frombuffer(vector, "<f2").astype(np.float32) for text, vector in packed.items()}


async def _join(store: Store, pairs: list[tuple[str, str]]) -> None:
    """Grouping has gone on meanwhile, so a story may have another id by now."""
    stories = Stories(store)
    async with Leases(store).wait_for(grouping.LEASE):
        for pair in pairs:
            sizes = await stories.sizes({*pair, *(await Entries(store).story_ids(pair)).values()})
            if len(sizes) == 2:
                gone, kept = sorted(sizes, key=lambda story: (sizes[story], story))
                await stories.assign([], {gone: kept})
                await grouping.sum_up(store)
    await grouping.update_stories(store, wait=True)


def _load(name: str) -> Encoder:
    if not (folder := model.at_hand(name)):
        model.check_hub(name)
        folder = model.fetch(name)
    return Encoder(folder)


async def _run(options: Options) -> None:
    async with open_store(options) as store, Leases(store).hold(LEASE, options.lease) as held:
        try:
            if held:
                await link_stories(store, await asyncio.to_thread(_load, options.model))
                await Meanings(store).end_trouble()
        except StoreFailure:
            raise
        except (
            Exception
        ) as error:  # nobody reads this process's output, so the next reader of stories is told
            problem = (
                error
                if isinstance(error, model.NoModel)
                else model.NoModel(options.model, f"failed ({error!r})")
            )
            await Meanings(store).note_trouble(setting_of(options), str(problem))


if __name__ == "__main__":
    with suppress(AttributeError):  # Windows has no such call
        os.nice(_NICENESS)
    asyncio.run(_run(pickle.load(sys.stdin.buffer)))
